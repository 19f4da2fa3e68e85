/* Constructors. Each stores its array at once, so running out of memory is raised there, except in
 * a compiled call. */
#include "array/view.h"
#include "bind/arrays.h"

Array *bind_push_empty(lua_State *L, Device *device, const Dtype *dtype, const Shape *shape,
                       bool pitched) {
    bind_check(L, shape_check(shape, dtype->itemsize));
    if (!device)
        device = bind_current_device(L);
    Array *array = bind_new_array(L);
    BIND_RUN(L, array_create(bind_context(L), device, dtype, shape, pitched, array));
    return array;
}

Array *bind_push_uploaded(lua_State *L, Device *device, const Dtype *dtype, const Shape *shape,
                          const void *host) {
    Array *array = bind_push_empty(L, device, dtype, shape, false);
    size_t bytes = array_bytes(array);
    if (bytes > 0)
        BIND_RUN(L, array_upload_bytes(bind_context(L), array, 0, bytes, host));
    return array;
}

/* The options of every constructor, in this order; some also take a shape. */
enum { OPTION_DTYPE, OPTION_DEVICE, OPTION_PITCH, OPTION_SHAPE };
static const char *const options[] = {"dtype", "device", "pitch", NULL};
static const char *const options_with_shape[] = {"dtype", "device", "pitch", "shape", NULL};

typedef struct {
    const Dtype *dtype; /* NULL, like the device, where nothing says */
    Device *device;
    bool pitched;
    Shape shape;
} Request;

static Request check_request(lua_State *L, int required, const char *const *names) {
    bind_options(L, required, 1, names);
    int first = required + 1;
    return (Request){
        .dtype = bind_opt_dtype(L, first + OPTION_DTYPE, NULL),
        .device = bind_opt_device(L, first + OPTION_DEVICE),
        .pitched = bind_opt_boolean(L, first + OPTION_PITCH, "pitch", false),
    };
}

static void default_to(Request *request, const Array *model) {
    request->dtype = request->dtype ? request->dtype : model->dtype;
    request->device = request->device ? request->device : model->device;
}

static Request check_shaped_request(lua_State *L, int required) {
    Request request = check_request(L, required, options);
    bind_check_shape(L, 1, &request.shape);
    return request;
}

static Request check_like_request(lua_State *L, int required) {
    Request request = check_request(L, required, options_with_shape);
    const Array *model = bind_check_array(L, 1, request.device);
    default_to(&request, model);
    request.shape = model->layout.shape;
    if (!lua_isnil(L, required + 1 + OPTION_SHAPE))
        bind_check_shape(L, required + 1 + OPTION_SHAPE, &request.shape);
    return request;
}

static Array *push_requested(lua_State *L, const Request *request) {
    const Dtype *dtype = request->dtype ? request->dtype : dtype_of(DTYPE_FLOAT64);
    return bind_push_empty(L, request->device, dtype, &request->shape, request->pitched);
}

static int return_empty(lua_State *L, Request request) {
    push_requested(L, &request);
    context_count_call(bind_context(L), PRIMITIVE_ALLOCATE);
    return 1;
}

static int return_zeros(lua_State *L, Request request) {
    const Array *array = push_requested(L, &request);
    BIND_RUN(L, array_zero(bind_context(L), array));
    return 1;
}

static int return_full(lua_State *L, Request request, int value) {
    const Array *array = push_requested(L, &request);
    int result = lua_gettop(L);
    bind_initialise(L, array, value);
    lua_settop(L, result);
    return 1;
}

static int return_ones(lua_State *L, Request request) {
    lua_pushinteger(L, 1);
    return return_full(L, request, lua_gettop(L));
}

static int make_empty(lua_State *L) {
    return return_empty(L, check_shaped_request(L, 1));
}

static int make_zeros(lua_State *L) {
    return return_zeros(L, check_shaped_request(L, 1));
}

static int make_ones(lua_State *L) {
    return return_ones(L, check_shaped_request(L, 1));
}

static int make_full(lua_State *L) {
    Request request = check_shaped_request(L, 2);
    const Array *value = bind_test_array(L, 2);
    if (value)
        default_to(&request, value);
    if (!request.dtype)
        request.dtype = bind_detect_dtype(L, 2);
    return return_full(L, request, 2);
}

static int make_empty_like(lua_State *L) {
    return return_empty(L, check_like_request(L, 1));
}

static int make_zeros_like(lua_State *L) {
    return return_zeros(L, check_like_request(L, 1));
}

static int make_ones_like(lua_State *L) {
    return return_ones(L, check_like_request(L, 1));
}

static int make_full_like(lua_State *L) {
    return return_full(L, check_like_request(L, 2), 2);
}

/* Returns the new contiguous array on top of the stack, or a pitched one in its place. */
static int return_with_pitch(lua_State *L, const Array *array, bool pitched) {
    if (pitched) {
        bind_push_copy(L, array, array->device, array->dtype, true);
        bind_drop_intermediate(L);
    }
    return 1;
}

static int convert(lua_State *L, bool always_copy) {
    enum { COPY = 2 + OPTION_PITCH + 1 };
    static const char *const options_with_copy[] = {"dtype", "device", "pitch", "copy", NULL};
    Request request = check_request(L, 1, always_copy ? options : options_with_copy);
    bool may_copy = always_copy || bind_opt_boolean(L, COPY, "copy", true);
    always_copy = always_copy || lua_toboolean(L, COPY);
    if (!bind_test_array(L, 1) && may_copy)
        return return_with_pitch(L, bind_push_from_list(L, 1, request.device, request.dtype),
                                 request.pitched);
    const Array *source = bind_test_array(L, 1) ? bind_check_array(L, 1, NULL) : NULL;
    if (source)
        default_to(&request, source);
    if (source && !always_copy && !request.pitched && request.dtype == source->dtype &&
        request.device == source->device) {
        lua_settop(L, 1);
        return 1;
    }
    if (!may_copy || !source)
        bind_raise(L, "copy is false, but this needs a copy");
    const Array *copy = bind_push_copy(L, source, request.device, request.dtype, request.pitched);
    if (always_copy && !bind_context(L)->call.is_open)
        BIND_RUN(L, array_store(bind_context(L), &copy, 1));
    return 1;
}

static int make_array(lua_State *L) {
    return convert(L, true);
}

static int make_asarray(lua_State *L) {
    return convert(L, false);
}

/* Kernels take a bool's byte to be 0 or 1. */
static const char *push_as_booleans(lua_State *L, const char *bytes, size_t length) {
    char *booleans = bind_push_scratch(L, length);
    for (size_t position = 0; position < length; position++)
        booleans[position] = (char)(bytes[position] != 0);
    return booleans;
}

static int make_frombytes(lua_State *L) {
    Request request = check_request(L, 1, options_with_shape);
    const Dtype *dtype = request.dtype ? request.dtype : dtype_of(DTYPE_FLOAT64);
    if (lua_type(L, 1) != LUA_TSTRING)
        bind_raise(L, "expected a string of bytes, got %s", bind_describe(L, 1));
    size_t length = 0;
    const char *bytes = lua_tolstring(L, 1, &length);
    if (length % dtype->itemsize != 0)
        bind_raise(L, "%zu bytes are not a whole number of %s elements, of %zu bytes each", length,
                   dtype->name, dtype->itemsize);
    Shape shape = {.ndim = 1, .extent = {-1}};
    if (!lua_isnil(L, 2 + OPTION_SHAPE))
        bind_check_shape(L, 2 + OPTION_SHAPE, &shape);
    bind_check(L, view_resolve_shape(&shape, (int64_t)(length / dtype->itemsize), dtype->itemsize));
    if (dtype->kind == KIND_BOOL)
        bytes = push_as_booleans(L, bytes, length);
    return return_with_pitch(L, bind_push_uploaded(L, request.device, dtype, &shape, bytes),
                             request.pitched);
}

void bind_open_make(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"array", make_array},
        {"asarray", make_asarray},
        {"empty", make_empty},
        {"zeros", make_zeros},
        {"ones", make_ones},
        {"full", make_full},
        {"empty_like", make_empty_like},
        {"zeros_like", make_zeros_like},
        {"ones_like", make_ones_like},
        {"full_like", make_full_like},
        {"frombytes", make_frombytes},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->module, functions);
}
