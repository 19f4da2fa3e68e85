#include "kernel/background.h"

#include "base/lock.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

enum { NICENESS = 10 };

/* The state that asked for it may be closed by its turn. */
typedef struct Job {
    struct Job *next;
    Build build;
    bool has_folder;
    char cache_folder[];
} Job;

/* Changed under LOCK_BACKGROUND. */
static Job *jobs;
static atomic_bool is_running, is_exiting;

static Job *take_job(void) {
    lock_acquire(LOCK_BACKGROUND);
    Job *job = is_exiting ? NULL : jobs;
    if (job)
        jobs = job->next;
    is_running = job != NULL;
    lock_release(LOCK_BACKGROUND);
    return job;
}

/* On Linux the priority is the thread's, and its compilers inherit it. */
static void *serve(void *unused) {
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    for (Job *job; (job = take_job()); free(job)) {
        KernelCounts counts = {0};
        KernelSupply supply = {.cache_folder = job->has_folder ? job->cache_folder : NULL,
                               .counts = &counts};
        (void)build_all(&job->build, 1, &supply);
        text_free(&job->build.source);
    }
    return unused;
}

/* NVRTC and the driver are about to be torn down, and must not be in use then. */
static void finish_current_job(void) {
    is_exiting = true;
    while (is_running)
        usleep(1000);
}

static void forget_thread(void) {
    is_running = false;
}

static void watch_process(void) {
    pthread_atfork(NULL, NULL, forget_thread);
    (void)atexit(finish_current_job);
}

Status background_build(Build *build, const KernelSupply *supply) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    const char *folder = supply->cache_folder ? supply->cache_folder : "";
    Job *job = malloc(sizeof *job + strlen(folder) + 1);
    if (!job)
        return FAIL_HOST_MEMORY();
    *job = (Job){.build = *build, .has_folder = supply->cache_folder != NULL};
    memcpy(job->cache_folder, folder, strlen(folder) + 1);
    build->source = (Text){0};
    build->kernel->is_queued = true;
    supply->counts->compiles++;
    pthread_once(&watching, watch_process);
    lock_acquire(LOCK_BACKGROUND);
    LL_APPEND(jobs, job);
    pthread_t thread;
    if (!is_running && thread_start(&thread, serve, NULL)) {
        is_running = true;
        pthread_detach(thread);
    }
    lock_release(LOCK_BACKGROUND);
    return STATUS_OK;
}
