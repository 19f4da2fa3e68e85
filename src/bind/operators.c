/* The elementwise functions, and Lua's operators on arrays. */
#include "kernel/operators.h"
#include "bind/operations.h"
#include "bind/pacing.h"
#include "bind/records.h"
#include "bind/warnings.h"
#include "kernel/cheaper_ops.h"

#include <string.h>

/* One call: the operands are at stack indices 1 to subject->arity. */
typedef struct {
    Binding *binding;
    const Operator *subject;
    OperandType types[MAX_ARITY];
    const Array *arrays[MAX_ARITY];
    Number numbers[MAX_ARITY]; /* of scalars, but for records */
    bool has_array, has_weak_array, has_typed_scalar;
} OperatorCall;

/* Field by field, since clearing the whole costs a warm call too much. */
static void begin_call(lua_State *L, OperatorCall *call) {
    call->binding = bind_binding(L);
    call->subject = lua_touserdata(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    call->has_array = call->has_weak_array = call->has_typed_scalar = false;
#pragma GCC unroll 3
    for (int k = 0; k < MAX_ARITY; k++) {
        call->types[k] = (OperandType){0};
        call->arrays[k] = NULL;
        call->numbers[k] = (Number){0};
    }
}

/* `a == 2` is a Lua false. A boolean is likelier to be meant where it is chosen or compared. */
static void check_boolean(lua_State *L, const OperatorCall *call, int k, bool has_array) {
    bool is_choice = call->subject->arity == MAX_ARITY;
    bool is_logic = string_starts_with(call->subject->name, "logical_");
    if (is_choice ? k == 0 : (has_array || is_logic) && !(call->subject->flags & OPERATOR_COMPARES))
        bind_warn_of_boolean(L, k + 1);
}

static void read_operands(lua_State *L, OperatorCall *call) {
    Device *device = NULL;
    const Dtype *record = NULL; /* what a table of fields stands for */
    for (int k = 0; k < call->subject->arity; k++) {
        call->arrays[k] = binding_test_object(L, call->binding, k + 1, CLASS_ARRAY);
        if (call->arrays[k] && !device)
            device = call->arrays[k]->device;
        if (call->arrays[k] && call->arrays[k]->dtype->kind == KIND_RECORD)
            record = call->arrays[k]->dtype;
    }
    for (int k = 0; k < call->subject->arity; k++) {
        const Dtype *dtype = NULL;
        if (!call->arrays[k] && bind_test_number(L, k + 1, &call->numbers[k])) {
            call->types[k] = (OperandType){NULL, call->numbers[k].kind};
            if (call->numbers[k].kind == KIND_BOOL)
                check_boolean(L, call, k, device != NULL);
            continue;
        }
        if (call->arrays[k] && call->arrays[k]->is_weak) {
            call->types[k] = (OperandType){NULL, call->arrays[k]->dtype->kind};
            call->has_weak_array = true;
            continue;
        }
        const void *element = call->arrays[k] ? NULL : bind_test_scalar(L, k + 1, &dtype);
        if (!element && !call->arrays[k])
            call->arrays[k] = bind_check_array_as(L, k + 1, device, k > 0 ? record : NULL);
        if (!element)
            dtype = call->arrays[k]->dtype;
        else if (dtype->kind != KIND_RECORD)
            call->numbers[k] = number_load(dtype, element);
        call->types[k] = (OperandType){dtype, dtype->kind};
        call->has_typed_scalar |= element != NULL;
        call->has_array |= element == NULL;
    }
}

static bool is_weak_integer_beyond(const OperatorCall *call, int k, const Dtype *dtype) {
    return !call->types[k].dtype && call->types[k].kind == KIND_SIGNED && dtype &&
           dtype_is_integer(dtype) && number_check_fit(call->numbers[k], dtype) != STATUS_OK;
}

/* An integer that the array's dtype cannot hold is still greater or less than its elements. */
static void widen_compared_integers(OperatorCall *call) {
    for (int k = 0; k < 2; k++)
        if (is_weak_integer_beyond(call, k, call->types[1 - k].dtype))
            call->types[k].dtype = dtype_of(DTYPE_INT64);
}

static Op *resolve(lua_State *L, const OperatorCall *call, const Dtype *requested) {
    Op *op = NULL;
    bind_check(L, operator_resolve(call->subject, call->types, requested, &op));
    return op;
}

static void pass_scalar(lua_State *L, const OperatorCall *call, int k, const Dtype *dtype,
                        void *element) {
    if (dtype->kind == KIND_RECORD) {
        bind_check_element(L, k + 1, dtype, element);
        return;
    }
    if (!call->types[k].dtype && dtype_is_integer(dtype))
        bind_check(L, number_check_fit(call->numbers[k], dtype));
    number_store(call->numbers[k], dtype, element);
}

/* `out_index` holds an array to write, or nothing. */
static int run(lua_State *L, const OperatorCall *call, Op *op, int out_index) {
    Operation operation;
    Elements elements;
    elements.used = 0;
    operation_init(&operation, op);
    for (int k = 0; k < op->is.input_count; k++) {
        operation.arguments[k] = (Argument){.kind = INPUT_ARRAY, .array = call->arrays[k]};
        if (call->arrays[k]) {
            bind_broadcast(L, &operation, call->arrays[k]);
            continue;
        }
        void *element = bind_reserve_element(L, &elements, op->is.ports[k].dtype);
        pass_scalar(L, call, k, op->is.ports[k].dtype, element);
        operation.arguments[k] = (Argument){.kind = INPUT_SCALAR, .scalar = element};
    }
    const Dtype *dtype = op_output(op, 0)->dtype;
    Output *output = operation.outputs;
    *output = (Output){.target = out_index ? bind_opt_out(L, out_index, dtype) : NULL};
    if (output->target) {
        bind_broadcast(L, &operation, output->target);
        lua_pushvalue(L, out_index);
    } else if (call->has_array || (call->has_weak_array && dtype_is_inexact(dtype))) {
        output->result = binding_new_array(L, call->binding);
    } else {
        output->element = bind_reserve_element(L, &elements, dtype);
    }
    Context *context = binding_context(L, call->binding);
    BIND_RUN_IN(L, context, operation_submit(context, &operation));
    if (output->result && !call->has_array)
        output->result->is_weak = !call->has_typed_scalar;
    if (output->element)
        (call->has_typed_scalar ? bind_push_scalar : bind_push_element)(L, dtype, output->element);
    return 1;
}

typedef struct {
    int out_index;
    const Dtype *dtype;
} Options;

static Options read_options(lua_State *L, int arity) {
    static const char *const names[] = {"out", "dtype", NULL};
    if (lua_gettop(L) == arity)
        return (Options){0};
    bind_options(L, arity, 1, names);
    return (Options){arity + 1, bind_opt_dtype(L, arity + 2, NULL)};
}

/* For an operator that takes its operands, then the usual options. */
static Options read_call(lua_State *L, OperatorCall *call) {
    begin_call(L, call);
    Options options = read_options(L, call->subject->arity);
    read_operands(L, call);
    return options;
}

/* Gives the op that takes only the other operand, if there is one for this number. */
static Op *fold_number_in(lua_State *L, OperatorCall *call, Op *op) {
    int constant = call->arrays[1] ? 0 : 1;
    Op *cheaper = NULL;
    if (!call->arrays[constant])
        bind_check(L, cheaper_op(call->subject, op, constant, call->numbers[constant], &cheaper));
    if (cheaper && constant == 0)
        call->arrays[0] = call->arrays[1];
    return cheaper ? cheaper : op;
}

static int call_function(lua_State *L) {
    OperatorCall call;
    Options options = read_call(L, &call);
    if (call.subject->flags & OPERATOR_COMPARES)
        widen_compared_integers(&call);
    Op *op = resolve(L, &call, options.dtype);
    if (call.subject->flags & OPERATOR_HAS_CHEAPER_FORMS)
        op = fold_number_in(L, &call, op);
    return run(L, &call, op, options.out_index);
}

static void take_synonym(lua_State *L, int option, int synonym, const char *names) {
    if (lua_isnil(L, synonym))
        return;
    if (!lua_isnil(L, option))
        bind_raise(L, "%s are the same option: give one", names);
    lua_copy(L, synonym, option);
}

/* A bound may be nil, and an integer one beyond the dtype's range bounds nothing. */
static int call_clip(lua_State *L) {
    static const char *const names[] = {"min", "max", "out", "dtype", "a_min", "a_max", NULL};
    bind_options(L, 1, 3, names);
    take_synonym(L, 2, 6, "min and a_min");
    take_synonym(L, 3, 7, "max and a_max");
    lua_settop(L, 5);
    const Dtype *requested = bind_opt_dtype(L, 5, NULL);
    const Array *array = bind_test_array(L, 1);
    bool bounded[2];
    for (int side = 0; side < 2; side++) {
        Number bound;
        bool idle = array && dtype_is_integer(array->dtype) &&
                    bind_test_number(L, 2 + side, &bound) && bound.kind == KIND_SIGNED &&
                    (bound.integer > 0) == side &&
                    number_check_fit(bound, array->dtype) != STATUS_OK;
        bounded[side] = !idle && !lua_isnil(L, 2 + side);
    }
    OperatorCall call;
    begin_call(L, &call);
    if (!bounded[0] || !bounded[1]) {
        call.subject = operator_named(bounded[0] ? "maximum" : "minimum");
        lua_copy(L, bounded[0] ? 2 : bounded[1] ? 3 : 1, 2);
    }
    read_operands(L, &call);
    return run(L, &call, resolve(L, &call, requested), 4);
}

/* With only a condition, it is `nonzero`. */
static int call_where(lua_State *L) {
    if (lua_gettop(L) != 1)
        return call_function(L);
    bind_call(L, SLOT_CORE, "nonzero", 1, LUA_MULTRET);
    return lua_gettop(L);
}

static int call_angle(lua_State *L) {
    static const char *const names[] = {"deg", "out", "dtype", NULL};
    bind_options(L, 1, 1, names);
    bool in_degrees = bind_opt_boolean(L, 2, "deg", false);
    const Dtype *requested = bind_opt_dtype(L, 4, NULL);
    OperatorCall call;
    begin_call(L, &call);
    read_operands(L, &call);
    if (in_degrees) {
        run(L, &call, resolve(L, &call, requested), 0);
        lua_replace(L, 1);
        requested = NULL;
        call.subject = operator_named("rad2deg");
        read_operands(L, &call);
    }
    return run(L, &call, resolve(L, &call, requested), 3);
}

/* Lua gives a unary metamethod its operand twice. */
static int call_unary_metamethod(lua_State *L) {
    lua_settop(L, 1);
    return call_function(L);
}

static void set_function(lua_State *L, int table, const char *key, const char *name,
                         const Operator *subject, bool is_metamethod) {
    lua_CFunction function = call_function;
    if (strcmp(subject->name, "clip") == 0)
        function = call_clip;
    else if (strcmp(subject->name, "where") == 0)
        function = call_where;
    else if (strcmp(subject->name, "angle") == 0)
        function = call_angle;
    else if (is_metamethod && subject->arity == 1)
        function = call_unary_metamethod;
    lua_pushlightuserdata(L, (void *)subject);
    bind_push_function(L, name, function, 1);
    lua_setfield(L, table, key);
}

void bind_open_operators(lua_State *L, const BindTables *tables) {
    static const char *const other_names[][2] = {{"eq", "equal"},
                                                 {"ne", "not_equal"},
                                                 {"lt", "less"},
                                                 {"le", "less_equal"},
                                                 {"gt", "greater"},
                                                 {"ge", "greater_equal"},
                                                 {"abs", "absolute"},
                                                 {"conj", "conjugate"},
                                                 {"mod", "remainder"},
                                                 {"pow", "power"},
                                                 {"true_divide", "divide"},
                                                 {"bitwise_not", "invert"},
                                                 {"bitwise_invert", "invert"},
                                                 {"bitwise_left_shift", "left_shift"},
                                                 {"bitwise_right_shift", "right_shift"},
                                                 {"radians", "deg2rad"},
                                                 {"degrees", "rad2deg"},
                                                 {"asin", "arcsin"},
                                                 {"acos", "arccos"},
                                                 {"atan", "arctan"},
                                                 {"atan2", "arctan2"},
                                                 {"asinh", "arcsinh"},
                                                 {"acosh", "arccosh"},
                                                 {"atanh", "arctanh"}};
    static const char *const metamethods[][2] = {
        {"__add", "add"},        {"__sub", "subtract"},      {"__mul", "multiply"},
        {"__div", "divide"},     {"__idiv", "floor_divide"}, {"__mod", "remainder"},
        {"__pow", "power"},      {"__unm", "negative"},      {"__band", "bitwise_and"},
        {"__bor", "bitwise_or"}, {"__bxor", "bitwise_xor"},  {"__bnot", "invert"},
        {"__shl", "left_shift"}, {"__shr", "right_shift"}};
    for (const Operator *subject = operators; subject->name; subject++)
        set_function(L, subject->flags & OPERATOR_IS_INTERNAL ? tables->core : tables->module,
                     subject->name, subject->name, subject, false);
    lua_newtable(L);
    for (size_t k = 0; k < sizeof other_names / sizeof *other_names; k++) {
        set_function(L, tables->module, other_names[k][0], other_names[k][0],
                     operator_named(other_names[k][1]), false);
        lua_pushstring(L, other_names[k][1]);
        lua_setfield(L, -2, other_names[k][0]);
    }
    lua_setfield(L, tables->core, "operator_synonyms");
    for (size_t k = 0; k < sizeof metamethods / sizeof *metamethods; k++)
        set_function(L, tables->operators, metamethods[k][0], metamethods[k][1],
                     operator_named(metamethods[k][1]), true);
}
