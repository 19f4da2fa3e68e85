#include "backend/cuda/nvrtc_signals.h"

#include "base/signals.h"

#include <pthread.h>
#include <signal.h>

static const int replaced[] = {SIGINT, SIGTERM, SIGXFSZ};
enum { REPLACED_COUNT = sizeof replaced / sizeof *replaced };

/* A macro with an illegal name is the first fault that NVRTC finds after it has set itself up. */
static void fail_to_compile(const Nvrtc *nvrtc) {
    static const char *const flags[] = {"-D1", "--no-cache"};
    nvrtcProgram program;
    if (nvrtc->nvrtcCreateProgram(&program, "", "empty.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return;
    nvrtc->nvrtcCompileProgram(program, nvrtc_has_cache(nvrtc) ? 2 : 1, flags);
    nvrtc->nvrtcDestroyProgram(&program);
}

static void fail_and_restore_handlers(const Nvrtc *nvrtc) {
    struct sigaction handlers[REPLACED_COUNT];
    for (int k = 0; k < REPLACED_COUNT; k++)
        sigaction(replaced[k], NULL, &handlers[k]);
    fail_to_compile(nvrtc);
    for (int k = 0; k < REPLACED_COUNT; k++)
        sigaction(replaced[k], &handlers[k], NULL);
}

/* A thread that only waits for the mutex blocks the signals too, or it would be given them. */
void nvrtc_protect_signals(const Nvrtc *nvrtc) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static const Nvrtc *last_set_up;
    sigset_t former = signals_block_all();
    pthread_mutex_lock(&mutex);
    if (last_set_up != nvrtc)
        fail_and_restore_handlers(nvrtc);
    last_set_up = nvrtc;
    pthread_mutex_unlock(&mutex);
    signals_restore_mask(&former);
}
