/* Filters sound through a script that can be edited while it plays. The program holds its kernels,
 * so the machine that runs it needs no compiler. Samples are raw float32, on one channel:
 *
 *   cmake -B build && cmake --build build
 *   sox song.wav -t f32 -c 1 -r 48000 - | build/audio_effect echo.lua | play -t f32 -c 1 -r 48000 -
 *
 * The script returns a function that changes a block in place. While that is broken, the sound
 * passes unchanged. */
#include <gpuops.h>
#include <lauxlib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SAMPLES = 1024, WATCHDOG_SECONDS = 1 };

/* The effect is at the bottom of the Lua stack, and is nil while there is none that works. */
enum { EFFECT = 1 };

/* From gpuops_add_pack, in CMakeLists.txt. */
extern const char kernels[];
extern const size_t kernels_size;

/* Goes up at the start and at the end of each call, so it is odd while a script is running. */
static atomic_ulong call_edges;

static void check(lua_State *L, int status) {
    if (status == 0)
        return;
    fprintf(stderr, "audio_effect: %s\n", gpuops_error(L));
    exit(1);
}

/* Interrupts a call that it sees twice. */
static void *watch(void *L) {
    for (unsigned long seen = 0;; seen = call_edges) {
        sleep(WATCHDOG_SECONDS);
        if (seen % 2 == 1 && seen == call_edges)
            gpuops_interrupt(L);
    }
    return NULL;
}

static bool call(lua_State *L, int arguments, int results) {
    call_edges++;
    int status = gpuops_call(L, arguments, results);
    call_edges++;
    return status == LUA_OK;
}

/* Pops the error. */
static void complain(lua_State *L, const char *consequence) {
    const char *message = lua_tostring(L, -1);
    fprintf(stderr, "%s\n%s\n", message ? message : "the script failed", consequence);
    lua_pop(L, 1);
}

static void reload_if_changed(lua_State *L, const char *path) {
    static struct stat loaded;
    struct stat file;
    if (stat(path, &file) != 0 ||
        (file.st_ino == loaded.st_ino && file.st_size == loaded.st_size &&
         memcmp(&file.st_mtim, &loaded.st_mtim, sizeof file.st_mtim) == 0))
        return;
    loaded = file;
    if (luaL_loadfilex(L, path, "t") != LUA_OK || !call(L, 0, 1)) {
        complain(L, "the effect stays as it was");
        return;
    }
    lua_replace(L, EFFECT);
    fprintf(stderr, "loaded %s\n", path);
}

/* The script works on a copy, since one that fails may have written half of its result. Revoking
 * the loan stops a script from keeping the block. */
static void apply_effect(lua_State *L, float *samples, size_t count) {
    static float block[BLOCK_SAMPLES];
    gpuops_view view = {.data = memcpy(block, samples, count * sizeof *block),
                        .dtype = "float32",
                        .device = "cpu",
                        .ndim = 1,
                        .shape = {(int64_t)count},
                        .strides = {sizeof *block}};
    check(L, gpuops_push_array(L, &view, NULL, NULL));
    lua_pushvalue(L, EFFECT);
    lua_pushvalue(L, -2);
    if (call(L, 1, 0)) {
        memcpy(samples, block, count * sizeof *block);
    } else {
        complain(L, "the sound passes unchanged until the script changes");
        lua_pushnil(L);
        lua_replace(L, EFFECT);
    }
    check(L, gpuops_revoke(L, -1));
    lua_settop(L, EFFECT);
}

int main(int count, char **words) {
    if (count != 2 || access(words[1], R_OK) != 0) {
        fprintf(stderr,
                "usage: audio_effect SCRIPT <samples >samples, with a script that exists\n");
        return 1;
    }
    lua_State *L = gpuops_newstate();
    pthread_t watchdog;
    if (!L || pthread_create(&watchdog, NULL, watch, L) != 0)
        return 1;
    check(L, gpuops_set_option(L, "device", "cpu"));
    check(L, gpuops_set_option(L, "compile", "never"));
    check(L, gpuops_set_option(L, "memory_limit", "100000000"));
    check(L, gpuops_use_pack(L, kernels, kernels_size));
    lua_settop(L, EFFECT);

    float samples[BLOCK_SAMPLES];
    for (size_t got; (got = fread(samples, sizeof *samples, BLOCK_SAMPLES, stdin)) > 0;) {
        reload_if_changed(L, words[1]);
        if (!lua_isnil(L, EFFECT))
            apply_effect(L, samples, got);
        if (fwrite(samples, sizeof *samples, got, stdout) != got || fflush(stdout) != 0)
            break;
    }
    pthread_cancel(watchdog);
    pthread_join(watchdog, NULL);
    lua_close(L);
    return ferror(stdin) || ferror(stdout);
}
