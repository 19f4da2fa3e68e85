#include "cli/packing.h"

#include "backend/devices.h"
#include "gpuops.h"
#include "kernel/packer.h"

#include <lauxlib.h>

static void check(lua_State *L, Status status) {
    if (status != STATUS_OK)
        luaL_error(L, "--pack: %s", status_message());
}

void packing_start(lua_State *L, const CommandLine *line) {
    check(L, packer_start(line->pack, line->targets));
}

/* Stands for os.exit, which is its upvalue. */
static int finish_and_exit(lua_State *L) {
    bool succeeds = lua_isboolean(L, 1) ? lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0) == 0;
    if (succeeds && packer_is_on)
        packing_finish(L);
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

/* The emulator runs a GPU's plans, and so stands in where there is no card. */
static void choose_device_for_gpus(lua_State *L, const char *chosen) {
    Device *device = NULL;
    check(L, chosen ? device_open(chosen, &device) : device_open_default(false, &device));
    if (device->limits.skeletons == SKELETONS_SIMT)
        return;
    if (chosen)
        luaL_error(L, "--target is for a GPU or the emulator, and not for --device %s", chosen);
    if (gpuops_set_option(L, "device", "emulator") != 0)
        luaL_error(L, "--target: %s", gpuops_error(L));
}

void packing_prepare_state(lua_State *L, const CommandLine *line) {
    if (line->targets)
        choose_device_for_gpus(L, line->device);
    lua_getglobal(L, "os");
    lua_getfield(L, -1, "exit");
    lua_pushcclosure(L, finish_and_exit, 1);
    lua_setfield(L, -2, "exit");
    lua_pop(L, 1);
}

/* Deferred writes have kernels too. */
void packing_finish(lua_State *L) {
    if (gpuops_synchronize(L) != 0)
        luaL_error(L, "%s", gpuops_error(L));
    check(L, packer_finish());
}
