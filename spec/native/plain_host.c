/* plain_host SCRIPT [STACK_KIB]: runs a script in a state as gpuops_newstate makes it, on a thread
 * with the default stack or one of that size. The script's lend() gives an array of the host's. */
#include "gpuops.h"

#include <lauxlib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static int exit_status = EXIT_FAILURE;

static int lend(lua_State *L) {
    static double sample;
    gpuops_view view = {.data = &sample, .dtype = "float64", .device = "cpu"};
    return gpuops_push_array(L, &view, NULL, NULL) == 0 ? 1 : luaL_error(L, "%s", gpuops_error(L));
}

static void *run_script(void *path) {
    lua_State *L = gpuops_newstate();
    lua_register(L, "lend", lend);
    if (luaL_dofile(L, path) == LUA_OK)
        exit_status = EXIT_SUCCESS;
    else
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return NULL;
}

int main(int count, char **words) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (count > 2 && pthread_attr_setstacksize(&attributes, strtoul(words[2], NULL, 10) << 10) != 0)
        return EXIT_FAILURE;
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run_script, words[1]) == 0)
        pthread_join(thread, NULL);
    return exit_status;
}
