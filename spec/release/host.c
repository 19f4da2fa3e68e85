/* A host that calls everything in the gpuops.h of 0.1.0. It stands for users' programs, so it is
 * never brought up to date. */
#include <gpuops.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(L, condition, #condition)

static void require(lua_State *L, int holds, const char *condition) {
    if (holds)
        return;
    fprintf(stderr, "%s fails: %s\n", condition, gpuops_error(L));
    exit(1);
}

static void count_release(void *count) {
    ++*(int *)count;
}

static void lend_and_revoke(lua_State *L) {
    float rows[2][4] = {{1, 2, 3, -1}, {4, 5, 6, -1}};
    int releases = 0;
    /* By position, since the order of the members is promised too. */
    gpuops_view view = {rows, "float32", "cpu", 2, 0, {2, 3}, {sizeof rows[0], sizeof(float)}};
    REQUIRE(gpuops_push_array(L, &view, count_release, &releases) == 0);
    lua_pushvalue(L, -1);
    lua_setglobal(L, "lent");
    REQUIRE(luaL_dostring(L, "lent:assign(lent * 10)") == LUA_OK);
    REQUIRE(gpuops_revoke(L, -1) == 0);
    printf("lent %g %g %g, released %d\n", rows[0][0], rows[1][2], rows[1][3], releases);
    REQUIRE(luaL_dostring(L, "return lent:sum()") != LUA_OK);
}

static void borrow_through_dlpack(lua_State *L) {
    struct DLManagedTensorVersioned *tensor = NULL;
    gpuops_view view;
    REQUIRE(luaL_dostring(L, "return (gpuops.arange(6) * 2):reshape(2, 3):to 'cpu'") == LUA_OK);
    REQUIRE(gpuops_to_dlpack(L, -1, &tensor) == 0);
    REQUIRE(gpuops_push_dlpack(L, tensor) == 0);
    REQUIRE(gpuops_to_array(L, -1, &view) == 0);
    printf("borrowed %s on %s, %d axes, %d x %d, strides %d %d, readonly %d, last %d\n", view.dtype,
           view.device, view.ndim, (int)view.shape[0], (int)view.shape[1], (int)view.strides[0],
           (int)view.strides[1], view.readonly, (int)((const int64_t *)view.data)[5]);
}

int main(void) {
    lua_State *L = gpuops_newstate();
    REQUIRE(gpuops_set_stream(L, NULL) == 0);
    lend_and_revoke(L);
    REQUIRE(gpuops_set_stream(L, GPUOPS_OWN_STREAM) == 0);
    borrow_through_dlpack(L);
    REQUIRE(gpuops_synchronize(L) == 0);

    gpuops_view view;
    lua_pushnil(L);
    REQUIRE(gpuops_to_array(L, -1, &view) != 0 && gpuops_error(L)[0] != '\0');

    luaL_requiref(L, "gpuops", luaopen_gpuops, 0);
    REQUIRE(lua_getfield(L, -1, "zeros") == LUA_TFUNCTION);
    lua_getfield(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_getfield(L, -1, "gpuops.comm");
    REQUIRE(lua_tocfunction(L, -1) == luaopen_gpuops_comm);
    REQUIRE(GPUOPS_VERSION[0] != '\0' && GPUOPS_MAX_DIMS >= 16);
    lua_close(L);
    return 0;
}
