/* What a host may set in one state, and what that forbids to its scripts. */
#include "bind/host_options.h"

#include "bind/entry.h"
#include "kernel/packer.h"
#include "kernel/packs.h"

#include <stdlib.h>
#include <string.h>

void bind_check_text_allowed(lua_State *L) {
    if (bind_binding(L)->forbids_text)
        bind_raise(
            L, "the host forbids kernel text, and the names and packs that would reach a compiler");
}

void bind_check_files_allowed(lua_State *L) {
    if (bind_binding(L)->forbids_files)
        bind_raise(L, "the host forbids files");
}

/* Options -------------------------------------------------------------------------------------- */

/* Each is given the value as its second argument too. */
typedef void Setter(lua_State *L, const char *name, const char *value);

static int choose(lua_State *L, const char *name, const char *value, const char *const *choices,
                  const char *listed) {
    for (int k = 0; choices[k]; k++)
        if (strcmp(value, choices[k]) == 0)
            return k;
    bind_raise(L, "%s must be %s, not \"%s\"", name, listed, value);
}

static void set_device(lua_State *L, const char *name, const char *value) {
    (void)name, (void)value;
    bind_context(L)->device = bind_check_device(L, 2);
}

static void set_cache_dir(lua_State *L, const char *name, const char *value) {
    (void)name;
    KernelSupply *supply = &bind_context(L)->supply;
    char *copy = strdup(value);
    if (!copy)
        bind_check(L, FAIL_HOST_MEMORY());
    free(supply->cache_folder);
    supply->cache_folder = copy;
}

static void set_memory_limit(lua_State *L, const char *name, const char *value) {
    lua_Integer bytes = 0;
    int is_integer = 0;
    if (lua_stringtonumber(L, value))
        bytes = lua_tointegerx(L, -1, &is_integer);
    if (!is_integer || bytes < 0)
        bind_raise(L, "%s must be a whole number of bytes, or 0 for none, not \"%s\"", name, value);
    bind_check(L, memory_set_hosts_limit(bind_context(L), (size_t)bytes));
}

static void set_compile(lua_State *L, const char *name, const char *value) {
    static const char *const policies[] = {[COMPILE_AND_WAIT] = "wait",
                                           [COMPILE_IN_BACKGROUND] = "background",
                                           [COMPILE_NEVER] = "never",
                                           NULL};
    bind_context(L)->supply.policy =
        (CompilePolicy)choose(L, name, value, policies, "\"wait\", \"background\" or \"never\"");
}

static bool forbids(lua_State *L, const char *name, const char *value) {
    return choose(L, name, value, (const char *const[]){"allow", "forbid", NULL},
                  "\"allow\" or \"forbid\"");
}

static void set_kernel_text(lua_State *L, const char *name, const char *value) {
    bind_binding(L)->forbids_text = forbids(L, name, value);
}

static void set_files(lua_State *L, const char *name, const char *value) {
    bind_binding(L)->forbids_files = forbids(L, name, value);
}

static int set_option(lua_State *L) {
    static const char *const names[] = {
        "device", "cache_dir", "memory_limit", "compile", "kernel_text", "files", NULL};
    static Setter *const setters[] = {set_device,  set_cache_dir,   set_memory_limit,
                                      set_compile, set_kernel_text, set_files};
    const char *const *request = lua_touserdata(L, 1);
    if (!request[0] || !request[1])
        bind_raise(L, "the option's %s is NULL", request[0] ? "value" : "name");
    int option = choose(L, "the option", request[0], names,
                        "device, cache_dir, memory_limit, compile, kernel_text or files");
    lua_pushstring(L, request[1]);
    setters[option](L, request[0], request[1]);
    return 0;
}

int gpuops_set_option(lua_State *L, const char *name, const char *value) {
    return entry_call(L, (Entry){__func__, set_option, (const char *[]){name, value}, NULL});
}

/* Packs ---------------------------------------------------------------------------------------- */

typedef struct {
    const void *data;
    size_t size;
} PackBytes;

static int use_pack_bytes(lua_State *L) {
    const PackBytes *pack = lua_touserdata(L, 1);
    if (!pack->data)
        bind_raise(L, "the pack's data is NULL");
    bind_check(L, packs_add(pack->data, pack->size));
    bind_context(L)->supply.has_pack = true;
    return 0;
}

int gpuops_use_pack(lua_State *L, const void *data, size_t size) {
    return entry_call(L, (Entry){__func__, use_pack_bytes, &(PackBytes){data, size}, NULL});
}

/* A pack is native code. A warm-up may be the application's own script, whose pack is yet to be
 * made. */
static int use_pack_file(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    bind_check_files_allowed(L);
    bind_check_text_allowed(L);
    const char *path = bind_check_string(L, 1, "the path");
    if (packer_is_on)
        return 0;
    bind_check(L, packs_add_file(path));
    bind_context(L)->supply.has_pack = true;
    return 0;
}

/* "making", "using" or nil. The library then keeps to kernels that serve every size. */
static int core_pack_role(lua_State *L) {
    const char *role = bind_context(L)->supply.has_pack ? "using" : NULL;
    lua_pushstring(L, packer_is_on ? "making" : role);
    return 1;
}

void bind_open_host_options(lua_State *L, const BindTables *tables) {
    bind_set_functions(L, tables->module, (const luaL_Reg[]){{"use_pack", use_pack_file}, {0}});
    bind_set_functions(L, tables->core, (const luaL_Reg[]){{"pack_role", core_pack_role}, {0}});
}
