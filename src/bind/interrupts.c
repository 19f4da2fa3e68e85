#include "bind/interrupts.h"

#include "base/clock.h"
#include "base/lock.h"
#include "gpuops.h"

#include <lualib.h>
#include <stdlib.h>

/* Lua's own limit on nested coroutines is lower. */
enum { MOST_ENTERED = 256 };

/* Work that is stopped loses its arrays, so work that is nearly done is let finish. */
static const double GRACE_SECONDS = 0.1;

/* One state's. Recycled and never freed, since a thread may go on watching its deadline. */
typedef struct Interrupts {
    _Atomic double deadline; /* 0 unless the script is being interrupted */
    int call_depth;          /* of gpuops_call */
    /* The rest is guarded by LOCK_INTERRUPTS. */
    struct Interrupts *next;
    const void *registry; /* tells the state; NULL while this is free */
    lua_State *main_thread, *entered[MOST_ENTERED];
    int entered_count;
    lua_Hook former_hook;
    int former_mask, former_count;
} Interrupts;

static Interrupts *all_interrupts;

/* Its address is the registry's key for the state's binding. */
static const char interrupts_key = 0;

/* NULL once the state is closing. */
static Interrupts *interrupts_of(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &interrupts_key);
    const Binding *binding = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return binding ? binding->interrupts : NULL;
}

/* The hook ------------------------------------------------------------------------------------- */

static bool has_lua_frames(lua_State *L, int first_level) {
    lua_Debug frame;
    for (int level = first_level; lua_getstack(L, level, &frame); level++)
        if (lua_getinfo(L, "S", &frame) && frame.what[0] != 'C')
            return true;
    return false;
}

/* How many coroutines have been entered up to this one; 0 if it is none of them. */
static int depth_of(const Interrupts *own, const lua_State *thread) {
    int depth = own->entered_count;
    while (depth > 0 && own->entered[depth - 1] != thread)
        depth--;
    return depth;
}

static void on_event(lua_State *L, lua_Debug *event);

static void remove_hook(lua_State *L, const Interrupts *own) {
    lock_acquire(LOCK_INTERRUPTS);
    if (own->deadline == 0 && lua_gethook(L) == on_event)
        lua_sethook(L, own->former_hook, own->former_mask, own->former_count);
    lock_release(LOCK_INTERRUPTS);
}

/* A call with no Lua function beneath it is the host's, and begins new work. The library's own Lua
 * is left to reach its next kernel, or its end. */
static void on_event(lua_State *L, lua_Debug *event) {
    Interrupts *own = interrupts_of(L);
    if (!own)
        return;
    if (event->event == LUA_HOOKCALL && own->call_depth == 0 && depth_of(own, L) == 0 &&
        !has_lua_frames(L, 1))
        own->deadline = 0;
    if (own->deadline == 0) {
        remove_hook(L, own);
    } else if (event->event == LUA_HOOKCOUNT && lua_getinfo(L, "S", event) &&
               !bind_is_library(event)) {
        luaL_where(L, 0);
        lua_pushliteral(L, "interrupted by the host");
        lua_concat(L, 2);
        lua_error(L);
    }
}

static void set_hook(lua_State *thread) {
    lua_sethook(thread, on_event, LUA_MASKCALL | LUA_MASKCOUNT, 1);
}

static void interrupt(lua_State *L, Interrupts *own) {
    if (own->deadline == 0)
        own->deadline = clock_seconds() + GRACE_SECONDS;
    if (lua_gethook(own->main_thread) != on_event) {
        own->former_hook = lua_gethook(own->main_thread);
        own->former_mask = lua_gethookmask(own->main_thread);
        own->former_count = lua_gethookcount(own->main_thread);
    }
    set_hook(own->main_thread);
    set_hook(L);
    for (int k = 0; k < own->entered_count; k++)
        set_hook(own->entered[k]);
}

/* The registry's address is all that is read of the state, which another thread is using. */
void gpuops_interrupt(lua_State *L) {
    const void *registry = L ? lua_topointer(L, LUA_REGISTRYINDEX) : NULL;
    lock_acquire(LOCK_INTERRUPTS);
    for (Interrupts *own = all_interrupts; own && registry; own = own->next)
        if (own->registry == registry)
            interrupt(L, own);
    lock_release(LOCK_INTERRUPTS);
}

void interrupts_enter_call(lua_State *L) {
    Interrupts *own = interrupts_of(L);
    if (own && own->call_depth++ == 0 && own->deadline != 0 && !has_lua_frames(L, 0))
        own->deadline = 0;
}

void interrupts_leave_call(lua_State *L) {
    Interrupts *own = interrupts_of(L);
    if (!own || --own->call_depth > 0 || own->deadline == 0)
        return;
    own->deadline = 0;
    remove_hook(L, own);
}

/* Coroutines ----------------------------------------------------------------------------------- */

/* The upvalues of the replacements. Lua's function from `wrap` wants its coroutine first. */
enum { COROUTINE = 1, ORIGINAL, ANCHORS, UPVALUES = ANCHORS };

/* An error may have left coroutines in the list that are no longer running. ANCHORS keeps all that
 * are listed alive. */
static void leave_to(lua_State *L, Interrupts *own, int depth) {
    int former_count = own->entered_count;
    if (former_count <= depth)
        return;
    lock_acquire(LOCK_INTERRUPTS);
    own->entered_count = depth;
    lock_release(LOCK_INTERRUPTS);
    for (; former_count > depth; former_count--) {
        lua_pushboolean(L, false);
        lua_rawseti(L, lua_upvalueindex(ANCHORS), former_count);
    }
}

static int enter(lua_State *L, int index) {
    Interrupts *own = interrupts_of(L);
    lua_CFunction original = lua_tocfunction(L, lua_upvalueindex(ORIGINAL));
    if (!own)
        return original(L);
    lua_State *thread = lua_tothread(L, index);
    int depth = depth_of(own, L);
    leave_to(L, own, depth);
    if (thread && thread != own->main_thread && depth < MOST_ENTERED &&
        depth_of(own, thread) == 0) {
        lua_pushvalue(L, index);
        lua_rawseti(L, lua_upvalueindex(ANCHORS), depth + 1);
        lock_acquire(LOCK_INTERRUPTS);
        own->entered[own->entered_count++] = thread;
        if (own->deadline != 0)
            set_hook(thread);
        lock_release(LOCK_INTERRUPTS);
    }
    int results = original(L);
    if (lua_checkstack(L, 1))
        leave_to(L, own, depth);
    return results;
}

static int enter_argument(lua_State *L) {
    return enter(L, 1);
}

static int enter_upvalue(lua_State *L) {
    return enter(L, lua_upvalueindex(COROUTINE));
}

static int wrap(lua_State *L) {
    lua_tocfunction(L, lua_upvalueindex(ORIGINAL))(L);
    if (!lua_getupvalue(L, -1, COROUTINE))
        return 1;
    lua_pushcfunction(L, lua_tocfunction(L, -2));
    lua_pushvalue(L, lua_upvalueindex(ANCHORS));
    lua_pushcclosure(L, enter_upvalue, UPVALUES);
    return 1;
}

/* The stack ends with the library's table, and the anchors. What the host has replaced stays. */
static void replace(lua_State *L, const char *name, lua_CFunction replacement) {
    int anchors = lua_gettop(L);
    lua_pushnil(L);
    lua_getfield(L, anchors - 1, name);
    if (lua_iscfunction(L, -1) && !lua_getupvalue(L, -1, 1)) {
        lua_pushvalue(L, anchors);
        lua_pushcclosure(L, replacement, UPVALUES);
        lua_setfield(L, anchors - 1, name);
    }
    lua_settop(L, anchors);
}

/* Opening and closing -------------------------------------------------------------------------- */

static Interrupts *take_interrupts(const void *registry, lua_State *main_thread) {
    lock_acquire(LOCK_INTERRUPTS);
    Interrupts *own = all_interrupts;
    while (own && own->registry)
        own = own->next;
    if (!own && (own = calloc(1, sizeof *own))) {
        own->next = all_interrupts;
        all_interrupts = own;
    }
    if (own) {
        own->registry = registry;
        own->main_thread = main_thread;
    }
    lock_release(LOCK_INTERRUPTS);
    return own;
}

void bind_close_interrupts(Binding *binding) {
    Interrupts *own = binding->interrupts;
    if (!own)
        return;
    binding->interrupts = NULL;
    binding->deadline = NULL;
    lock_acquire(LOCK_INTERRUPTS);
    own->registry = NULL;
    own->deadline = 0;
    own->call_depth = own->entered_count = 0;
    lock_release(LOCK_INTERRUPTS);
}

void bind_open_interrupts(lua_State *L, const BindTables *tables) {
    (void)tables;
    Binding *binding = bind_binding(L);
    int top = lua_gettop(L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    Interrupts *own = take_interrupts(lua_topointer(L, LUA_REGISTRYINDEX), lua_tothread(L, -1));
    if (!own)
        bind_check(L, FAIL_HOST_MEMORY());
    binding->interrupts = own;
    binding->deadline = &own->deadline;
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_rawsetp(L, LUA_REGISTRYINDEX, &interrupts_key);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, -1, LUA_COLIBNAME) == LUA_TTABLE) {
        lua_newtable(L);
        replace(L, "resume", enter_argument);
        replace(L, "close", enter_argument);
        replace(L, "wrap", wrap);
    }
    lua_settop(L, top);
}
