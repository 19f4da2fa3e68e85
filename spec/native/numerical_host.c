/* numerical_host SCRIPT: a host that uses FFTW and OpenBLAS itself, and lets the script say when.
 * It is linked with both, and declares what it calls, so that it needs neither's headers. */
#include "gpuops.h"

#include <lauxlib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *fftw_plan_dft_1d(int length, void *input, void *output, int sign, unsigned flags);
void fftw_execute(void *plan);
void fftw_destroy_plan(void *plan);
void fftw_cleanup(void);
int fftw_init_threads(void);
void fftw_plan_with_nthreads(int count);
int fftw_planner_nthreads(void);
char *fftw_export_wisdom_to_string(void);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int count);

enum { FFTW_FORWARD = -1, FFTW_ESTIMATE = 1 << 6, LONGEST = 300 };

static atomic_bool is_planning;
static pthread_t planner;
static int wrong_transforms;

/* The first term of the transform of ones is their number. */
static void *plan_until_told(void *unused) {
    static double input[LONGEST][2], output[LONGEST][2];
    for (int k = 0; k < LONGEST; k++)
        input[k][0] = 1;
    for (int length = 1; is_planning; length = length % LONGEST + 1) {
        void *plan = fftw_plan_dft_1d(length, input, output, FFTW_FORWARD, FFTW_ESTIMATE);
        fftw_execute(plan);
        fftw_destroy_plan(plan);
        wrong_transforms += (int)(output[0][0] + 0.5) != length;
    }
    return unused;
}

/* (fn): calls fn while another thread plans and runs transforms. Returns how many were wrong. */
static int while_planning(lua_State *L) {
    is_planning = true;
    pthread_create(&planner, NULL, plan_until_told, NULL);
    lua_call(L, 0, 0);
    is_planning = false;
    pthread_join(planner, NULL);
    lua_pushinteger(L, wrong_transforms);
    return 1;
}

static int clean_up(lua_State *L) {
    (void)L;
    fftw_cleanup();
    return 0;
}

static int set_threads(lua_State *L) {
    fftw_init_threads();
    fftw_plan_with_nthreads((int)luaL_checkinteger(L, 1));
    openblas_set_num_threads((int)luaL_checkinteger(L, 2));
    return 0;
}

static int threads(lua_State *L) {
    lua_pushinteger(L, fftw_planner_nthreads());
    lua_pushinteger(L, openblas_get_num_threads());
    return 2;
}

static int wisdom(lua_State *L) {
    char *text = fftw_export_wisdom_to_string();
    lua_pushstring(L, text);
    free(text);
    return 1;
}

int main(int count, char **words) {
    lua_State *L = gpuops_newstate();
    lua_register(L, "while_planning", while_planning);
    lua_register(L, "clean_up", clean_up);
    lua_register(L, "set_threads", set_threads);
    lua_register(L, "threads", threads);
    lua_register(L, "wisdom", wisdom);
    bool failed = count != 2 || luaL_dofile(L, words[1]) != LUA_OK;
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    fftw_cleanup();
    return failed;
}
