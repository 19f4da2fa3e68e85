/* One call of a user's kernel: from Lua's arguments to an operation. */
#include "bind/kernels.h"

#include "bind/operations.h"
#include "bind/pacing.h"
#include "bind/records.h"

#include <stdio.h>

enum { FIRST_ARGUMENT = 2 };

typedef struct {
    lua_State *L;
    Binding *binding;
    UserKernel *kernel;
    const Parameter *parameters;
    int count;
    int options; /* the stack index of the first */
    ArgumentType types[MAX_PARAMETERS];
    const Array *arrays[MAX_PARAMETERS];
    const Variant *variant;
    uint64_t weak_arrays; /* bit k: argument k is one */
    int64_t length;       /* the text's `n` */
    Layout positions;
    /* For a kernel that uses them; see user/counters.h. */
    Ranks ranks;
    int64_t output_count, extents[MAX_DIMS];
    Layout output_positions;
    Operation operation;
    Elements elements;
} KernelCall;

/* After the arguments on the stack come these, in the order of their names. */
enum { SIZE, RANGE, AXIS = 1, OUT, KEEPDIMS, EXCLUSIVE = KEEPDIMS, OPTION_COUNT };
static const char *const scan_options[] = {"size", "axis", "out", "exclusive", NULL};
static const char *const elementwise_options[] = {"size", "range", "out", NULL};
static const char *const reduction_options[] = {"size", "axis", "out", "keepdims", NULL};

static bool is_reduction(const KernelCall *call) {
    return call->kernel->text.reduce_expr != NULL;
}

static _Noreturn void raise_count(const KernelCall *call, int given) {
    char names[MAX_PARAMETERS * (NAME_BYTES + 2)] = "";
    int inputs = call->kernel->input_count, length = 0;
    for (int k = 0; k < inputs; k++)
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", k ? ", " : "",
                           call->parameters[k].name);
    if (inputs == call->count)
        bind_raise(call->L, "takes %d argument%s (%s), but got %d", inputs, inputs == 1 ? "" : "s",
                   names, given);
    bind_raise(call->L, "takes %d argument%s (%s), or %d with its outputs, but got %d", inputs,
               inputs == 1 ? "" : "s", names, call->count, given);
}

/* Leaves on the stack a value for each parameter (nil for an absent output), then the options. */
static void arrange_stack(KernelCall *call) {
    lua_State *L = call->L;
    int top = lua_gettop(L), given = top - 1, inputs = call->kernel->input_count;
    bool has_options = given > inputs && bind_is_options(L, top);
    given -= has_options;
    luaL_checkstack(L, 2 * MAX_PARAMETERS + LUA_MINSTACK, NULL);
    /* As for the built-in reductions, the axis may stand in the place of its option. */
    bool has_axis = is_reduction(call) && given == inputs + 1 &&
                    (lua_type(L, given + 1) == LUA_TNUMBER || lua_istable(L, given + 1));
    given -= has_axis;
    if (given != inputs && given != call->count)
        raise_count(call, given);
    call->options = FIRST_ARGUMENT + call->count;
    if (!has_options && !has_axis) {
        lua_settop(L, call->options + OPTION_COUNT - 1);
        return;
    }
    lua_settop(L, top + call->count - given);
    if (given < call->count)
        lua_rotate(L, FIRST_ARGUMENT + given, call->count - given);
    if (has_axis) {
        lua_pushnil(L);
        lua_insert(L, call->options);
    }
    bind_options(L, call->count + 1, has_axis ? 2 : 0,
                 call->kernel->text.scan_expr ? scan_options
                 : is_reduction(call)         ? reduction_options
                                              : elementwise_options);
    lua_settop(L, call->options + OPTION_COUNT - 1);
    if (!lua_isnil(L, call->options + OUT)) {
        if (call->count != inputs + 1 || given != inputs)
            bind_raise(L, "out is for a kernel with one output that is not given already");
        lua_copy(L, call->options + OUT, FIRST_ARGUMENT + inputs);
    }
}

static void note_array(KernelCall *call, int k, const Array *array) {
    const Parameter *parameter = &call->parameters[k];
    if (operation_admit(&call->operation, array) != STATUS_OK)
        bind_raise(call->L, "\"%s\": %s", parameter->name, status_message());
    bool strided = parameter_is_whole(parameter) && !array_is_contiguous(array);
    if (strided && parameter->is_pointer)
        bind_raise(
            call->L,
            "\"%s\" is a pointer, so its array must be contiguous: pass its :contiguous() copy, "
            "or declare it raw",
            parameter->name);
    if (call->kernel->text.arguments && !parameter_is_whole(parameter) && !parameter->is_output)
        bind_raise(call->L, "\"%s\" is not a pointer, so it takes a scalar, not an array",
                   parameter->name);
    if (parameter->is_scalar)
        bind_raise(call->L, "\"%s\" takes a scalar, not an array", parameter->name);
    call->arrays[k] = array;
    call->types[k] = (ArgumentType){strided ? ARGUMENT_STRIDED : ARGUMENT_ARRAY, array->dtype, 0};
    if (parameter->is_raw && call->kernel->uses & USES_RAW_SHAPES)
        call->types[k].ndim = array->layout.shape.ndim;
}

static void note_texture(KernelCall *call, int k, const Array *handle) {
    if (operation_admit(&call->operation, handle) != STATUS_OK)
        bind_raise(call->L, "\"%s\": %s", call->parameters[k].name, status_message());
    call->arrays[k] = handle;
    call->types[k] = (ArgumentType){ARGUMENT_TEXTURE, dtype_of(DTYPE_UINT64), 0};
}

/* Returns whether the argument is a list, which is left for later. */
static bool classify(KernelCall *call, int k) {
    lua_State *L = call->L;
    const Parameter *parameter = &call->parameters[k];
    int index = FIRST_ARGUMENT + k;
    ArgumentType *argument = &call->types[k];
    *argument = (ArgumentType){.kind = ARGUMENT_ABSENT};
    call->arrays[k] = NULL;
    const Array *array = binding_test_object(L, call->binding, index, CLASS_ARRAY);
    Number number;
    if (array && array->is_weak && !parameter->is_pointer && !parameter_is_written(parameter)) {
        *argument =
            (ArgumentType){ARGUMENT_WEAK_SCALAR, dtype_promote_weak(NULL, array->dtype->kind), 0};
        call->weak_arrays |= UINT64_C(1) << k;
    } else if (array) {
        note_array(call, k, array);
    } else if (parameter_is_written(parameter)) {
        if (!lua_isnil(L, index) || parameter_is_whole(parameter))
            bind_raise(L, "\"%s\" is written, so it must be given an array, not %s",
                       parameter->name, bind_describe(L, index));
    } else if (lua_istable(L, index) &&
               (lua_rawlen(L, index) > 0 || parameter_is_whole(parameter))) {
        return true;
    } else if (parameter->is_pointer) {
        bind_raise(L, "\"%s\" must be an array, not %s", parameter->name, bind_describe(L, index));
    } else if (bind_test_number(L, index, &number)) {
        *argument = (ArgumentType){ARGUMENT_WEAK_SCALAR, dtype_promote_weak(NULL, number.kind), 0};
    } else if (bind_test_scalar(L, index, &argument->dtype)) {
        argument->kind = ARGUMENT_TYPED_SCALAR;
    } else if (lua_istable(L, index)) {
        lua_pushnil(L);
        if (!lua_next(L, index))
            return true;
        lua_pop(L, 2);
        argument->dtype = bind_record_dtype(L, index);
        argument->kind = argument->dtype ? ARGUMENT_TYPED_SCALAR : ARGUMENT_TABLE;
    } else if ((array = bind_test_texture(L, index))) {
        note_texture(call, k, array);
    } else {
        bind_raise(L, "\"%s\" must be an array or a scalar, not %s", parameter->name,
                   bind_describe(L, index));
    }
    return false;
}

/* A list takes the dtype that the other arguments imply, where that loses no kind of value. */
static void convert_list(KernelCall *call, int k) {
    lua_State *L = call->L;
    const Dtype *implied = user_kernel_implied_dtype(call->kernel, call->types, k);
    int index = FIRST_ARGUMENT + k, copy = lua_gettop(L) + 1;
    if (!parameter_is_whole(&call->parameters[k]) && bind_is_record(L, index, implied)) {
        call->types[k].kind = ARGUMENT_TABLE;
        return;
    }
    lua_pushvalue(L, index);
    const Array *array = NULL;
    if (!implied || implied->kind != KIND_RECORD)
        array = bind_check_array(L, copy, call->operation.device);
    if (implied &&
        (!array || shape_size(&array->layout.shape) == 0 ||
         (array->dtype != implied && dtype_promote_weak(implied, array->dtype->kind) == implied)))
        array = bind_check_array_as(L, index, call->operation.device, implied);
    else
        lua_copy(L, copy, index);
    lua_pop(L, 1);
    note_array(call, k, array);
}

static void read_arguments(KernelCall *call) {
    uint64_t lists = 0;
    for (int k = 0; k < call->count; k++)
        lists |= (uint64_t)classify(call, k) << k;
    for (int k = 0; k < call->count && lists; k++)
        if (lists >> k & 1)
            convert_list(call, k);
}

static void find_variant(KernelCall *call) {
    call->variant = user_kernel_find_variant(call->kernel, call->types, call->ranks);
    if (!call->variant)
        call->variant = bind_add_variant(call->L, call->types, call->ranks);
}

/* The weak arrays have been taken for numbers, which has given each its dtype. One stays on the
 * device if the parameter can take an array, and is otherwise read. */
static void convert_weak_arrays(KernelCall *call) {
    lua_State *L = call->L;
    for (uint64_t left = call->weak_arrays; left; left &= left - 1) {
        int k = __builtin_ctzll(left);
        const Array *weak = bind_test_array(L, FIRST_ARGUMENT + k);
        const Dtype *dtype = call->variant->dtypes[k];
        if (user_kernel_takes_array(call->kernel, k) && dtype_is_inexact(dtype) &&
            dtype_can_cast(weak->dtype, dtype, CASTING_SAME_KIND))
            note_array(call, k, bind_push_copy(L, weak, weak->device, dtype, false));
        else
            bind_push_element_at(L, weak, weak->layout.offset);
        lua_replace(L, FIRST_ARGUMENT + k);
    }
    find_variant(call);
}

static void find_shape(KernelCall *call) {
    Shape *shape = &call->operation.shape;
    bool has_size = !lua_isnil(call->L, call->options + SIZE);
    bool known = has_size, indexes_by_hand = false;
    Shape size;
    if (has_size) {
        bind_check_shape(call->L, call->options + SIZE, &size);
        *shape = size;
    }
    for (int k = 0; k < (is_reduction(call) ? call->kernel->input_count : call->count); k++) {
        const Parameter *parameter = &call->parameters[k];
        indexes_by_hand |= parameter_is_whole(parameter) && call->arrays[k];
        if (!argument_is_array(&call->types[k]) ||
            (parameter_is_whole(parameter) && (known || !call->kernel->text.arguments)))
            continue;
        const Shape *own = &call->arrays[k]->layout.shape;
        if (!shape_equal(shape, own) && shape_broadcast(shape, own) != STATUS_OK)
            bind_raise(call->L, "\"%s\": %s", parameter->name, status_message());
        known = true;
    }
    if (!known && indexes_by_hand)
        bind_raise(call->L, "no argument gives the number of elements: pass {size = n}");
    if (has_size && !shape_equal(&size, shape))
        bind_raise(call->L, "size is %s, but the arrays have shape %s", shape_text(&size).text,
                   shape_text(shape).text);
    bind_check(call->L, shape_check(shape, 1));
}

/* {start, stop[, step]}, as a C loop. */
static void apply_range(KernelCall *call) {
    lua_State *L = call->L;
    int index = call->options + RANGE;
    int64_t range[3] = {0, 0, 1};
    lua_Unsigned given = lua_istable(L, index) ? lua_rawlen(L, index) : 0;
    if (given != 2 && given != 3)
        bind_raise(L, "range must be {start, stop} or {start, stop, step}");
    for (int k = 0; k < call->count; k++)
        if (!parameter_is_whole(&call->parameters[k]) &&
            (argument_is_array(&call->types[k]) || call->parameters[k].is_output))
            bind_raise(L, "range is for kernels that index by hand, but \"%s\" is broadcast",
                       call->parameters[k].name);
    for (int k = 0; k < (int)given; k++) {
        lua_rawgeti(L, index, k + 1);
        range[k] = bind_check_integer(L, lua_gettop(L), "each part of range");
        lua_pop(L, 1);
        if (range[k] > INT64_MAX / 8 || range[k] < -INT64_MAX / 8)
            bind_raise(L, "%lld is too large for a range", (long long)range[k]);
    }
    int64_t step = range[2], distance = step > 0 ? range[1] - range[0] : range[0] - range[1];
    if (step == 0)
        bind_raise(L, "the step of a range cannot be 0");
    call->operation.shape =
        (Shape){1, {distance > 0 ? (distance - 1) / (step > 0 ? step : -step) + 1 : 0}};
    call->positions.offset = range[0];
    call->positions.strides[0] = step;
}

static void check_indexed_pointers(const KernelCall *call) {
    Span span =
        strided_span(&call->operation.shape, call->positions.strides, call->positions.offset, 1);
    for (int k = 0; k < call->count && span.first < span.end; k++) {
        int64_t size =
            call->kernel->indexed_by_i >> k & 1 ? shape_size(&call->arrays[k]->layout.shape) : -1;
        if (size >= 0 && (span.first < 0 || span.end > size))
            bind_raise(call->L,
                       "\"%s\" has %lld elements, too short for %s[i] with i from %lld to %lld",
                       call->parameters[k].name, (long long)size, call->parameters[k].name,
                       (long long)span.first, (long long)span.end - 1);
    }
}

/* The variant for a kernel that has a position along each axis depends on how many there are. */
static void describe_axes(KernelCall *call) {
    const Operation *operation = &call->operation;
    const Shape *shape = &operation->shape;
    call->output_count =
        operation_number_elements(operation, ~operation->axes, 0, &call->output_positions);
    if (call->kernel->uses & USES_FINISHED_PLACE && call->length == 0 && call->output_count > 1)
        bind_raise(call->L, "post_map_expr cannot have _i or _out_ind over an empty axis");
    if (!(call->kernel->uses & USES_AXES))
        return;
    int reduced = 0;
    for (int axis = 0; axis < shape->ndim; axis++)
        if (operation->axes >> axis & 1)
            call->extents[reduced++] = shape->extent[axis];
    call->ranks = (Ranks){shape->ndim, shape->ndim - reduced};
    for (int axis = 0; axis < shape->ndim; axis++)
        if (!(operation->axes >> axis & 1))
            call->extents[reduced++] = shape->extent[axis];
    find_variant(call);
    call->operation.op = call->variant->op;
    call->operation.reducer = call->variant->reducer;
}

static void number_elements(KernelCall *call) {
    Operation *operation = &call->operation;
    AxisSet numbered = ~(AxisSet)0;
    if (is_reduction(call)) {
        numbered = operation->axes =
            bind_check_axes(call->L, call->options + AXIS, operation->shape.ndim);
        operation->keepdims =
            bind_opt_boolean(call->L, call->options + KEEPDIMS, "keepdims", false);
    }
    call->length = operation_number_elements(operation, numbered, 0, &call->positions);
    if (call->kernel->uses & (USES_AXES | USES_OUTPUT_COUNT))
        describe_axes(call);
    if (call->kernel->text.arguments)
        operation_number_elements(operation, ~(AxisSet)0, 0, &call->positions);
    if (!is_reduction(call) && !lua_isnil(call->L, call->options + RANGE))
        apply_range(call);
    if (call->kernel->indexed_by_i)
        check_indexed_pointers(call);
}

static Argument scalar_argument(KernelCall *call, int k) {
    const Dtype *dtype = call->variant->dtypes[k];
    void *element = bind_reserve_element(call->L, &call->elements, dtype);
    Number number;
    if (dtype->kind == KIND_RECORD || !bind_test_number(call->L, FIRST_ARGUMENT + k, &number))
        bind_check_element(call->L, FIRST_ARGUMENT + k, dtype, element);
    else if (number_check_fit(number, dtype) == STATUS_OK)
        number_store(number, dtype, element);
    else
        bind_raise(call->L, "\"%s\": %s", call->parameters[k].name, status_message());
    return (Argument){.kind = INPUT_SCALAR, .scalar = element};
}

static Argument counter_argument(KernelCall *call, int feed) {
    if (feed == FEED_POSITION || feed == FEED_OUTPUT_POSITION)
        return (Argument){.kind = INPUT_POSITION,
                          .positions =
                              feed == FEED_POSITION ? &call->positions : &call->output_positions};
    if (feed <= FEED_FIRST_EXTENT)
        return (Argument){.kind = INPUT_SCALAR, .scalar = &call->extents[FEED_FIRST_EXTENT - feed]};
    return (Argument){.kind = INPUT_SCALAR,
                      .scalar = feed == FEED_LENGTH ? &call->length : &call->output_count};
}

static InputKind input_kind(const KernelCall *call, int k) {
    if (call->parameters[k].is_pointer || call->types[k].kind == ARGUMENT_TEXTURE)
        return INPUT_POINTER;
    if (!call->parameters[k].is_raw)
        return INPUT_ARRAY;
    if (call->kernel->uses & USES_RAW_SHAPES)
        return INPUT_RAW_SHAPED;
    return call->types[k].kind == ARGUMENT_STRIDED ? INPUT_RAW_STRIDED : INPUT_RAW_CONTIGUOUS;
}

static Argument array_argument(const KernelCall *call, int k) {
    return (Argument){.kind = input_kind(call, k),
                      .array = call->arrays[k],
                      .written = parameter_is_written(&call->parameters[k]),
                      .swept = call->kernel->swept >> k & 1 && call->positions.offset == 0 &&
                               call->length == shape_size(&call->operation.shape)};
}

static void add_arguments(KernelCall *call) {
    Operation *operation = &call->operation;
    int count = operation->op->is.input_count;
    for (int k = 0; k < count; k++) {
        int feed = call->variant->feeds[k];
        if (feed < 0)
            operation->arguments[k] = counter_argument(call, feed);
        else if (call->arrays[feed])
            operation->arguments[k] = array_argument(call, feed);
        else
            operation->arguments[k] = scalar_argument(call, feed);
    }
    for (int k = 0; operation->reducer && k < operation->reducer->is.input_count; k++)
        operation->arguments[count + k] = operation->arguments[k];
}

/* Runs the operation, and leaves each output in its parameter's place on the stack. */
static void run(KernelCall *call, bool stands_for_numbers) {
    lua_State *L = call->L;
    Operation *operation = &call->operation;
    bool has_array = operation->device || operation->shape.ndim > 0;
    bool to_host = (operation->reducer || !has_array) && !operation->keepdims &&
                   operation_result_shape(operation).ndim == 0;
    Output *output = operation->outputs;
    for (int k = call->kernel->input_count; k < call->count; k++) {
        if (parameter_is_whole(&call->parameters[k]))
            continue;
        *output = (Output){.target = call->arrays[k]};
        if (!output->target && to_host) {
            output->element = bind_reserve_element(L, &call->elements, call->variant->dtypes[k]);
        } else if (!output->target) {
            output->result = binding_new_array(L, call->binding);
            lua_replace(L, FIRST_ARGUMENT + k);
        }
        output++;
    }
    Context *context = binding_context(L, call->binding);
    BIND_RUN_IN(L, context, operation_submit(context, operation));
    for (const Output *each = operation->outputs; stands_for_numbers && each < output; each++)
        if (each->result)
            each->result->is_weak =
                each->result->layout.shape.ndim == 0 && dtype_is_inexact(each->result->dtype);
    for (int k = call->count - 1; to_host && k >= call->kernel->input_count; k--)
        if (!parameter_is_whole(&call->parameters[k]) && (--output)->element) {
            bind_push_element(L, call->variant->dtypes[k], output->element);
            lua_replace(L, FIRST_ARGUMENT + k);
        }
}

static int run_scan(KernelCall *call) {
    if (!argument_is_array(&call->types[0]))
        bind_raise(call->L, "a scan takes an array, not %s",
                   bind_describe(call->L, FIRST_ARGUMENT));
    call->operation.exclusive =
        bind_opt_boolean(call->L, call->options + EXCLUSIVE, "exclusive", false);
    AxisSet axes = bind_check_scan_axes(call->L, call->options + AXIS, call->operation.shape.ndim);
    call->length = operation_number_elements(&call->operation, axes, 0, &call->positions);
    add_arguments(call);
    bind_run_scan(call->L, &call->operation, call->options + AXIS, FIRST_ARGUMENT + 1);
    return 1;
}

static void begin_call(lua_State *L, UserKernel *kernel, KernelCall *call) {
    call->L = L;
    call->binding = bind_binding(L);
    call->kernel = kernel;
    call->parameters = kernel->signature.parameters;
    call->count = kernel->signature.parameter_count;
    call->elements.used = 0;
    call->weak_arrays = 0;
    call->ranks = (Ranks){0};
    operation_init(&call->operation, NULL);
    arrange_stack(call);
    read_arguments(call);
    find_variant(call);
}

/* Sets `key` of the table on top of the stack to the dtype, if there is one. */
static void set_dtype(lua_State *L, const char *key, const Dtype *dtype) {
    if (!dtype)
        return;
    bind_push_dtype(L, dtype);
    lua_setfield(L, -2, key);
}

int bind_resolve_kernel_call(lua_State *L, UserKernel *kernel) {
    KernelCall call;
    begin_call(L, kernel, &call);
    find_shape(&call);
    lua_newtable(L);
    for (int k = 0; k < call.count; k++) {
        lua_pushvalue(L, FIRST_ARGUMENT + k);
        lua_rawseti(L, -2, k + 1);
        set_dtype(L, call.parameters[k].name, call.variant->dtypes[k]);
    }
    lua_newtable(L);
    for (int k = 0; k < kernel->signature.placeholder_count; k++)
        set_dtype(L, kernel->signature.placeholders[k], call.variant->placeholders[k]);
    bind_push_integers(L, call.operation.shape.extent, call.operation.shape.ndim);
    lua_pushvalue(L, call.options + AXIS);
    lua_pushvalue(L, call.options + KEEPDIMS);
    return 5;
}

int bind_call_kernel(lua_State *L, UserKernel *kernel) {
    KernelCall call;
    begin_call(L, kernel, &call);
    bool stands_for_numbers = call.weak_arrays && !call.operation.device;
    if (call.weak_arrays)
        convert_weak_arrays(&call);
    call.operation.op = call.variant->op;
    call.operation.reducer = call.variant->reducer;
    call.operation.starts_from_targets = true;
    if (call.variant->reducer)
        call.operation.primitive = PRIMITIVE_REDUCE;
    find_shape(&call);
    if (kernel->text.scan_expr)
        return run_scan(&call);
    number_elements(&call);
    add_arguments(&call);
    run(&call, stands_for_numbers);
    lua_settop(L, call.options - 1);
    return call.count - kernel->input_count;
}
