/* What the binding keeps for one Lua state, and the classes of value that it makes. */
#ifndef GPUOPS_BIND_STATE_H
#define GPUOPS_BIND_STATE_H

#include "bind/bind.h"

#include <assert.h>

typedef enum {
    CLASS_ARRAY,
    CLASS_SCALAR,
    CLASS_COMPLEX,
    CLASS_DTYPE,
    CLASS_NEWAXIS,
    CLASS_STREAM,
    CLASS_EVENT,
    CLASS_CAPTURE,
    CLASS_TEXTURE,
    CLASS_RESOURCE, /* one that no script sees */
    CLASS_LIST,     /* shapes and strides, which are tables */
    CLASS_NONE,
} Class;

/* The binding's user values: each class's metatable, then these tables. */
typedef enum {
    SLOT_DTYPES = CLASS_NONE + 1, /* by address: each Dtype's object, and what records keep */
    SLOT_MODULE,
    SLOT_OPERATORS,
    SLOT_CORE,
    SLOT_RULES,          /* see traces.h */
    SLOT_CONSTANT_RULES, /* likewise */
    SLOT_WARNED,         /* the slips that have had their warning */
    SLOT_SENTINEL,       /* weak: shows whether a collection has found what died just before it */
    SLOT_SUSPENDED, /* weak keys: for each thread whose compiled call is suspended, its function */
    SLOT_CALLER,    /* no table, but the thread of the open compiled call; or nil */
    SLOT_END,
} Slot;

/* A line of a script, and the number of that script's name. */
typedef struct {
    const char *source;
    int line;
    uint32_t script;
} KnownLine;

enum { KNOWN_LINES = 128 };

typedef struct {
    const void *metatables[CLASS_NONE];
    bool closed;
    bool forbids_text, forbids_files;
    struct Interrupts *interrupts;
    const _Atomic double *deadline; /* of those */
    size_t uncharged_bytes;         /* see pacing.h */
    struct RecordName *record_names;
    struct Resource *resources;
    /* See compile.h. While threads are watched, `thread` is the last to have called gpuops. */
    bool watches_threads;
    lua_State *thread;
    lua_Integer function; /* of the open call */
    size_t suspended_calls;
    Context context;
    KnownLine known_lines[KNOWN_LINES];
} Binding;

#define STATE_IS_CLOSING "the Lua state is closing, and its arrays are gone"

/* How the chunk name of each embedded Lua module begins. */
#define LIBRARY_CHUNK_PREFIX "=[gpuops library] "

/* `frame` has been filled with "S". */
static inline bool bind_is_library(const lua_Debug *frame) {
    return string_starts_with(frame->source, LIBRARY_CHUNK_PREFIX);
}

/* Pushes "script.lua:3: sum: ". */
void bind_push_origin(lua_State *L);

/* The name in that. It is valid while the function runs. */
const char *bind_public_name(lua_State *L);

/* Pushes a new binding, with its tables empty and its context not yet open. */
void bind_new_binding(lua_State *L);

static inline Binding *bind_binding(lua_State *L) {
    assert(lua_rawlen(L, lua_upvalueindex(1)) == sizeof(Binding));
    return lua_touserdata(L, lua_upvalueindex(1));
}

static inline void bind_push_slot(lua_State *L, Slot slot) {
    assert(slot >= SLOT_DTYPES && slot < SLOT_END);
    lua_getiuservalue(L, lua_upvalueindex(1), (int)slot);
}

static inline void bind_push_metatable(lua_State *L, Class object_class) {
    lua_getiuservalue(L, lua_upvalueindex(1), (int)object_class + 1);
}

/* The address of a value's metatable, or NULL. */
static inline const void *bind_metatable_of(lua_State *L, int index) {
    if (!lua_getmetatable(L, index))
        return NULL;
    const void *metatable = lua_topointer(L, -1);
    lua_pop(L, 1);
    return metatable;
}

/* The binding_ functions spare the warmest paths from fetching the binding again. */
static inline void *binding_test_object(lua_State *L, const Binding *binding, int index,
                                        Class object_class) {
    void *object = lua_touserdata(L, index);
    return object && bind_metatable_of(L, index) == binding->metatables[object_class] ? object
                                                                                      : NULL;
}

static inline Context *binding_context(lua_State *L, Binding *binding) {
    if (binding->closed)
        bind_raise(L, STATE_IS_CLOSING);
    return &binding->context;
}

/* The memory of a userdata of that class, or NULL. */
static inline void *bind_test_object(lua_State *L, int index, Class object_class) {
    return binding_test_object(L, bind_binding(L), index, object_class);
}

static inline void *bind_new_object(lua_State *L, Class object_class, size_t bytes) {
    assert(object_class < CLASS_LIST);
    void *object = lua_newuserdatauv(L, bytes, 0);
    bind_push_metatable(L, object_class);
    lua_setmetatable(L, -2);
    return object;
}

Class bind_class_of(lua_State *L, int index);

typedef struct {
    const char *event; /* NULL ends a list */
    const char *name;  /* what its errors call it */
    lua_CFunction function;
} Metamethod;

void bind_set_metamethods(lua_State *L, Class object_class, const Metamethod *metamethods);

/* Calls the function of that name in one of the binding's tables, on the top `arguments` values. */
void bind_call(lua_State *L, Slot slot, const char *name, int arguments, int results);

/* gpu.eval: computes the arrays on the stack, and returns all of it. */
int bind_eval(lua_State *L);

/* The `..` of every class: joins what tostring gives. */
int bind_concatenate(lua_State *L);

#endif
