#include "kernel/reductions.h"

#include <stdio.h>
#include <string.h>

const Reduction reductions[] = {
    {"sum", "Sum", REDUCTION_TOTAL},
    {"prod", "Product", REDUCTION_TOTAL},
    {"mean", "Mean", REDUCTION_MEAN},
    {"mean", "GuardedMean", REDUCTION_GUARDED_MEAN},
    {"min", "Minimum", REDUCTION_EXTREME},
    {"max", "Maximum", REDUCTION_EXTREME},
    {"argmin", "PositionOfMinimum", REDUCTION_POSITION},
    {"argmax", "PositionOfMaximum", REDUCTION_POSITION},
    {"all", "Minimum", REDUCTION_TRUTH},
    {"any", "Maximum", REDUCTION_TRUTH},
    {"cumsum", "Sum", REDUCTION_RUNNING},
    {"cumprod", "Product", REDUCTION_RUNNING},
    {NULL, NULL, REDUCTION_TOTAL},
};

const Reduction *reduction_guarded_mean(void) {
    return reduction_named("mean") + 1;
}

const Reduction *reduction_named(const char *name) {
    const Reduction *reduction = reductions;
    while (reduction->name && strcmp(reduction->name, name) != 0)
        reduction++;
    return reduction->name ? reduction : NULL;
}

/* The dtype that elements are converted to. */
static const Dtype *element_dtype(ReductionKind kind, const Dtype *input, const Dtype *requested) {
    if (kind == REDUCTION_TRUTH)
        return dtype_of(DTYPE_BOOL);
    if (requested)
        return requested;
    if (dtype_is_inexact(input) || kind == REDUCTION_EXTREME || kind == REDUCTION_POSITION)
        return input;
    return reduction_is_mean(kind) ? dtype_of(DTYPE_FLOAT64) : dtype_sum(input);
}

typedef struct {
    char text[64];
} TypeName;

static TypeName located_type(const Dtype *element) {
    TypeName type;
    snprintf(type.text, sizeof type.text, "gpuops::reducers::Located<%s>", element->ctype);
    return type;
}

static Status define_locator(const Dtype *element, Op **op) {
    TypeName located = located_type(element);
    OpDefinition definition = {
        .form = OP_EXPRESSION,
        .text = "gpuops::reducers::locate",
        .label = "locate",
        .ports = {port_of(element), port_of(dtype_of(DTYPE_INT64)), {NULL, located.text}},
        .input_count = 2,
        .output_count = 1};
    return op_intern(&definition, op);
}

static TypeName guarded_type(const Dtype *element) {
    TypeName type;
    snprintf(type.text, sizeof type.text, "gpuops::reducers::Guarded<%s>",
             dtype_sum(element)->ctype);
    return type;
}

static Status define_guard(const Dtype *element, Op **op) {
    TypeName guarded = guarded_type(element);
    OpDefinition definition = {.form = OP_EXPRESSION,
                               .text = "gpuops::reducers::guard",
                               .label = "guard",
                               .ports = {port_of(element), {NULL, guarded.text}},
                               .input_count = 1,
                               .output_count = 1};
    return op_intern(&definition, op);
}

static Status define_element_op(ReductionKind kind, const Dtype *element, Op **op) {
    if (kind == REDUCTION_POSITION)
        return define_locator(element, op);
    return kind == REDUCTION_GUARDED_MEAN ? define_guard(element, op) : op_identity(element, op);
}

static Status define_reducer(const Reduction *reduction, const Dtype *element, Op **reducer) {
    bool sums = reduction->kind == REDUCTION_TOTAL || reduction->kind == REDUCTION_RUNNING ||
                reduction_is_mean(reduction->kind);
    const Dtype *working = sums && element->kind == KIND_FLOAT ? dtype_sum(element) : element;
    /* A host compiler vectorises bytes, but not bools. */
    if (!sums && reduction->kind != REDUCTION_POSITION && element->kind == KIND_BOOL)
        working = dtype_of(DTYPE_UINT8);
    char text[128];
    snprintf(text, sizeof text, "typedef gpuops::reducers::%s<%s> _Reducer;\n", reduction->reducer,
             working->ctype);
    OpDefinition definition = {.form = OP_REDUCER,
                               .text = text,
                               .label = reduction->name,
                               .output_count = 1,
                               .accumulator = port_of(working),
                               .accumulator_bytes = working->itemsize,
                               .any_order = !dtype_is_inexact(working),
                               .combines_plainly = true};
    if (reduction_is_mean(reduction->kind))
        definition.ports[definition.input_count++] = port_of(dtype_of(DTYPE_FLOAT64));
    definition.ports[definition.input_count] = port_of(element);
    TypeName located = located_type(element);
    TypeName guarded = guarded_type(element);
    if (reduction->kind == REDUCTION_GUARDED_MEAN) {
        definition.accumulator = (Port){NULL, guarded.text};
        definition.accumulator_bytes *= 2;
    }
    if (reduction->kind == REDUCTION_POSITION) {
        definition.accumulator = (Port){NULL, located.text};
        definition.accumulator_bytes = 2 * (element->itemsize > 8 ? element->itemsize : 8);
        definition.any_order = true;
        definition.ports[0] = port_of(dtype_of(DTYPE_INT64));
    }
    return op_intern(&definition, reducer);
}

Status reduction_resolve(const Reduction *reduction, const Dtype *input, const Dtype *requested,
                         Op **op, Op **reducer) {
    static _Atomic(Op *) known[sizeof reductions / sizeof *reductions][SCALAR_DTYPES][2];
    if (input->kind == KIND_RECORD || (requested && requested->kind == KIND_RECORD))
        return FAIL("not defined for %s",
                    input->kind == KIND_RECORD ? input->name : requested->name);
    bool fixed = reduction->kind == REDUCTION_POSITION || reduction->kind == REDUCTION_TRUTH;
    const Dtype *result = dtype_of(reduction->kind == REDUCTION_TRUTH ? DTYPE_BOOL : DTYPE_INT64);
    if (fixed && requested && requested != result)
        return FAIL("the result is %s, and cannot be asked for as %s: use :astype", result->name,
                    requested->name);
    const Dtype *element = element_dtype(reduction->kind, input, fixed ? NULL : requested);
    _Atomic(Op *) *slots = known[reduction - reductions][element->id];
    *reducer = slots[1];
    *op = slots[0];
    if (*reducer)
        return STATUS_OK;
    TRY(define_element_op(reduction->kind, element, op));
    TRY(define_reducer(reduction, element, reducer));
    slots[0] = *op;
    slots[1] = *reducer;
    return STATUS_OK;
}
