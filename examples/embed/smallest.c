/* Lends a C array to a script, which changes it in place.
 *
 *   cc smallest.c $(pkg-config --cflags --libs gpuops) */
#include <gpuops.h>
#include <lauxlib.h>
#include <stdio.h>

int main(void) {
    float samples[4] = {1, 2, 3, 4};
    gpuops_view view = {.data = samples,
                        .dtype = "float32",
                        .device = "cpu",
                        .ndim = 1,
                        .shape = {4},
                        .strides = {sizeof(float)}};
    lua_State *L = gpuops_newstate();
    if (gpuops_push_array(L, &view, NULL, NULL) != 0) {
        fprintf(stderr, "%s\n", gpuops_error(L));
        return 1;
    }
    lua_setglobal(L, "samples");
    int failed = luaL_dostring(L, "samples:assign(samples / samples:sum())");
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    printf("%g %g %g %g\n", samples[0], samples[1], samples[2], samples[3]);
    return failed;
}
