/* Many states on many threads, which share kernels and a pool, and hand tensors to one another.
 * Prints how many results were right. */
#include "bind/dlpack.h"
#include "gpuops.h"

#include <lauxlib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, STATES_A_THREAD = 5, COUNT = 200000 };

static const char script[] = //
    "local gpu, count = gpuops, ...\n"
    "local twice = gpu.ElementwiseKernel('T x', 'T y', 'y = x + x')\n"
    "local x = gpu.ones(count)\n"
    "local step = gpu.capture(function() x:assign(twice(x)) end)\n"
    "gpu.stream():run(step)\n"
    "step()\n"
    "assert(not pcall(function() return x + gpu.ones(2) end))\n"
    "gpu.memory.trim()\n"
    "return x\n";

static atomic_int right;
static _Atomic(Tensor *) left_behind;

static void check(lua_State *L, int failed) {
    if (failed)
        fprintf(stderr, "%s %s\n", gpuops_error(L), luaL_tolstring(L, -1, NULL));
}

static void check_sum(lua_State *L) {
    lua_setglobal(L, "x");
    check(L, luaL_dostring(L, "return x:sum()"));
    right += lua_tonumber(L, -1) == 4.0 * COUNT;
}

/* Each state sums the tensor that another left behind, and leaves its own. */
static void *use_states(void *unused) {
    for (int round = 0; round < STATES_A_THREAD; round++) {
        lua_State *L = gpuops_newstate();
        luaL_loadstring(L, script);
        lua_pushinteger(L, COUNT);
        check(L, lua_pcall(L, 1, 1, 0));
        Tensor *own = NULL;
        check(L, gpuops_to_dlpack(L, -1, &own));
        check_sum(L);
        Tensor *other = atomic_exchange(&left_behind, own);
        if (other) {
            check(L, gpuops_push_dlpack(L, other));
            check_sum(L);
        }
        lua_close(L);
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int k = 0; k < THREADS; k++)
        pthread_create(&threads[k], NULL, use_states, NULL);
    for (int k = 0; k < THREADS; k++)
        pthread_join(threads[k], NULL);
    Tensor *last = left_behind;
    last->deleter(last);
    printf("%d of %d\n", right, 2 * THREADS * STATES_A_THREAD - 1);
    return 0;
}
