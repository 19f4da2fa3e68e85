/* One call of a raw kernel: from Lua's arguments to a launch. */
#include "bind/raw.h"

#include "backend/launch_shape.h"
#include "bind/records.h"

#include <string.h>

enum { FIRST_ARGUMENT = 2 };

typedef struct {
    RawCall core;
    size_t used;
    _Alignas(16) char bytes[MAX_PARAMETER_BYTES];
} RawArguments;

static _Noreturn void raise_mismatch(lua_State *L, int index, int k, const RawType *type) {
    bind_raise(L, "argument %d: the kernel takes %s, not %s", k + 1, raw_type_name(type).text,
               bind_describe(L, index));
}

static const Array *read_pointer(lua_State *L, int index, int k, const RawSymbol *kernel) {
    const Array *array = bind_test_array(L, index);
    if (array)
        return array;
    const RawType *type = &kernel->types[k];
    if (!lua_istable(L, index) || !type->dtype)
        raise_mismatch(L, index, k, type);
    if (!type->is.is_const)
        bind_raise(L, "argument %d: the pointer is not const, so it takes an array, not a list",
                   k + 1);
    return bind_check_array_as(L, index, kernel->instance->device, type->dtype);
}

/* A struct that the module has no dtype for takes any record that has its size and alignment. */
static const Dtype *record_dtype(lua_State *L, int index, int k, const RawType *type) {
    const Dtype *own = bind_record_dtype(L, index);
    if (!own)
        bind_test_scalar(L, index, &own);
    if (own && !raw_type_takes(type, own))
        bind_raise(L, "argument %d: the kernel takes %s, not %s, of size %zu and alignment %zu",
                   k + 1, raw_type_name(type).text, own->name, own->itemsize, own->alignment);
    if (!own && !lua_istable(L, index))
        raise_mismatch(L, index, k, type);
    if (!own && !type->dtype)
        bind_raise(L,
                   "argument %d: the kernel takes %s, whose fields are not known: pass a value of "
                   "a struct dtype, or use register_dtype before making the module",
                   k + 1, raw_type_name(type).text);
    return own ? own : type->dtype;
}

static void read_number(lua_State *L, int index, int k, const RawType *type, void *value) {
    Number number;
    if (!bind_test_number(L, index, &number)) {
        const Dtype *own = NULL;
        const void *element = bind_test_scalar(L, index, &own);
        if (!element || own->kind == KIND_RECORD)
            raise_mismatch(L, index, k, type);
        number = number_load(own, element);
    }
    if (number_check_fit(number, type->dtype) != STATUS_OK)
        bind_raise(L, "argument %d: %s", k + 1, status_message());
    number_store(number, type->dtype, value);
}

static void *read_value(lua_State *L, int index, int k, RawArguments *call) {
    const RawType *type = &call->core.kernel->types[k];
    if (type->is.size > sizeof call->bytes - call->used)
        bind_raise(L, "the arguments take over %zu bytes", sizeof call->bytes);
    char *value = call->bytes + call->used;
    call->used += type->is.size;
    if (type->dtype && type->dtype->kind != KIND_RECORD)
        read_number(L, index, k, type, value);
    else
        bind_check_element(L, index, record_dtype(L, index, k, type), value);
    return value;
}

static uint32_t read_extent(lua_State *L, int index, const char *what) {
    int64_t extent = bind_check_integer(L, index, what);
    if (extent < 1 || extent > INT32_MAX)
        bind_raise(L, "%s is out of range: an extent runs from 1 to %d, not %lld", what, INT32_MAX,
                   (long long)extent);
    return (uint32_t)extent;
}

static void read_extents(lua_State *L, int index, const char *what, uint32_t extents[3]) {
    extents[0] = extents[1] = extents[2] = 1;
    if (!lua_istable(L, index)) {
        extents[0] = read_extent(L, index, what);
        return;
    }
    lua_Unsigned count = lua_rawlen(L, index);
    if (count < 1 || count > 3)
        bind_raise(L, "%s must be a number, or a list of 1 to 3", what);
    for (int axis = 0; axis < (int)count; axis++) {
        lua_rawgeti(L, index, axis + 1);
        extents[axis] = read_extent(L, lua_gettop(L), what);
        lua_pop(L, 1);
    }
}

static size_t read_shared(lua_State *L, int index) {
    int64_t bytes = lua_isnil(L, index) ? 0 : bind_check_integer(L, index, "shared");
    if (bytes < 0)
        bind_raise(L, "shared must be a number of bytes, not %lld", (long long)bytes);
    return (size_t)bytes;
}

/* On the device of the first array. */
static const RawSymbol *choose_kernel(lua_State *L, FunctionObject *function, int first) {
    const Array *array = NULL;
    for (int index = first, top = lua_gettop(L); index <= top && !array; index++)
        array = bind_test_array(L, index) ? bind_test_array(L, index) : bind_test_texture(L, index);
    return bind_raw_kernel(L, function, array ? array->device : bind_current_device(L));
}

/* A last table in a struct's place is that struct, unless it has the key `option`. */
static void check_count(lua_State *L, const RawSymbol *kernel, int first, const char *option) {
    int top = lua_gettop(L), given = top - first + 1, count = kernel->type_count;
    if (given > 0 && lua_istable(L, top)) {
        bool is_options = given > count && bind_is_options(L, top);
        if (given <= count && !bind_record_dtype(L, top)) {
            lua_pushstring(L, option);
            is_options = lua_rawget(L, top) != LUA_TNIL;
            lua_pop(L, 1);
        }
        given -= is_options;
    }
    if (given != count)
        bind_raise(L, "takes %d argument%s, but got %d", count, count == 1 ? "" : "s", given);
}

static void launch(lua_State *L, const FunctionObject *function, RawArguments *call, int first) {
    RawCall *core = &call->core;
    call->used = 0;
    for (int k = 0; k < core->kernel->type_count; k++) {
        const RawType *type = &core->kernel->types[k];
        /* To the compiler, a cudaTextureObject_t is an integer. */
        if (type->is.is_pointer)
            core->arrays[k] = read_pointer(L, first + k, k, core->kernel);
        else
            core->arrays[k] =
                type->dtype == dtype_of(DTYPE_UINT64) ? bind_test_texture(L, first + k) : NULL;
        core->values[k] = core->arrays[k] ? NULL : read_value(L, first + k, k, call);
    }
    /* The library keeps in one namespace those of its kernels that may be started early. */
    core->awaits_predecessor =
        function->module->is_librarys && string_starts_with(function->name, "gpuops::early::");
    core->exposures = function->module->exposures;
    BIND_RUN(L, raw_launch(bind_context(L), core));
}

void bind_raw_call(lua_State *L, FunctionObject *function) {
    static const char *const options[] = {"grid", "block", "shared", "cooperative", NULL};
    RawArguments call;
    call.core.kernel = choose_kernel(L, function, FIRST_ARGUMENT);
    check_count(L, call.core.kernel, FIRST_ARGUMENT, "block");
    int grid = FIRST_ARGUMENT + call.core.kernel->type_count, block = grid + 1;
    bind_options(L, grid - 1, 0, options);
    if (lua_isnil(L, block))
        bind_raise(L, "the arguments must be followed by a table such as {grid = 4, block = 256}");
    if (lua_isnil(L, grid))
        call.core.grid[0] = call.core.grid[1] = call.core.grid[2] = 1;
    else
        read_extents(L, grid, "grid", call.core.grid);
    read_extents(L, block, "block", call.core.block);
    call.core.shared_bytes = read_shared(L, block + 1);
    call.core.is_cooperative = bind_opt_boolean(L, block + 2, "cooperative", false);
    launch(L, function, &call, FIRST_ARGUMENT);
}

void bind_raw_prepared_call(lua_State *L, FunctionObject *function) {
    static const char *const options[] = {"shared", "cooperative", NULL};
    enum { GRID = FIRST_ARGUMENT, BLOCK, FIRST };
    if (!function->is_prepared)
        bind_raise(L, "call prepare before prepared_call");
    if (lua_gettop(L) < BLOCK)
        bind_raise(L, "prepared_call takes a grid and a block before the kernel's arguments");
    RawArguments call;
    read_extents(L, GRID, "grid", call.core.grid);
    read_extents(L, BLOCK, "block", call.core.block);
    call.core.kernel = choose_kernel(L, function, FIRST);
    check_count(L, call.core.kernel, FIRST, "shared");
    int shared = FIRST + call.core.kernel->type_count;
    bind_options(L, shared - 1, 0, options);
    call.core.shared_bytes = read_shared(L, shared);
    call.core.is_cooperative = bind_opt_boolean(L, shared + 1, "cooperative", false);
    launch(L, function, &call, FIRST);
}

static void add_to_format(lua_State *L, int index, ArgumentFormat *format) {
    const Dtype *dtype = bind_test_dtype(L, index);
    if (dtype) {
        bind_check(L, argument_format_add(format, (FormatItem){.dtype = dtype}));
        return;
    }
    if (lua_type(L, index) != LUA_TSTRING)
        bind_raise(L, "a format lists dtypes and \"P\", not %s", bind_describe(L, index));
    if (lua_rawlen(L, index) != 1)
        bind_check_dtype(L, index);
    bind_check(L, argument_format_parse(lua_tostring(L, index), 1, format));
}

void bind_raw_prepare(lua_State *L, FunctionObject *function) {
    enum { FORMAT = FIRST_ARGUMENT };
    bind_options(L, FORMAT, 0, bind_no_options);
    ArgumentFormat format = {0};
    if (lua_type(L, FORMAT) == LUA_TSTRING)
        bind_check(L,
                   argument_format_parse(lua_tostring(L, FORMAT), lua_rawlen(L, FORMAT), &format));
    else if (!lua_istable(L, FORMAT))
        bind_raise(L, "prepare takes a format or a list of dtypes, not %s",
                   bind_describe(L, FORMAT));
    for (lua_Unsigned k = 1; lua_istable(L, FORMAT) && k <= lua_rawlen(L, FORMAT); k++) {
        lua_rawgeti(L, FORMAT, (lua_Integer)k);
        add_to_format(L, FORMAT + 1, &format);
        lua_pop(L, 1);
    }
    const RawSymbol *kernel = bind_raw_kernel(L, function, bind_current_device(L));
    bind_check(L, raw_types_check_format(kernel->types, kernel->type_count, &format));
    function->is_prepared = true;
}
