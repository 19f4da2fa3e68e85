/* One kernel's work, as flat tables: the arrays it touches, its scalars, and the ops between. */
#ifndef GPUOPS_KERNEL_PROGRAM_H
#define GPUOPS_KERNEL_PROGRAM_H

#include "array/layout.h"
#include "kernel/op.h"

enum {
    MAX_OPERANDS = 48,
    MAX_STEPS = 192,
    MAX_ARGUMENTS = 768,
    MAX_SCALARS = 320,
    MAX_SCALAR_BYTES = 3072,
    MAX_RESULTS = 320,
    MAX_STREAMS = 4,
    /* The room that an accumulator of unknown size is given. */
    OPAQUE_ACCUMULATOR_BYTES = 128,
};

/* Names an operand's element, a scalar, or a step's result. */
typedef uint16_t Ref;
enum { REF_OPERAND = 0, REF_SCALAR = 0x4000, REF_RESULT = 0x8000, REF_INDEX = 0x3fff };

static inline int ref_kind(Ref ref) {
    return ref & ~REF_INDEX;
}

static inline int ref_index(Ref ref) {
    return ref & REF_INDEX;
}

typedef enum {
    ROLE_READ,
    ROLE_POSITION, /* reads no memory: the element is `address` plus its offset, as an int64 */
    ROLE_WRITE,
    ROLE_UPDATE, /* written, and what was there is the result's first value */
} Role;

typedef struct {
    Role role;
    const Dtype *dtype;
    intptr_t address;
    const int64_t *strides; /* one for each axis of the program */
    Ref source;             /* the result that is written */
} Operand;

/* Its arguments and results follow those of the step before. */
typedef struct {
    Op *op;
    uint16_t first_argument, first_result;
    Ref row_result; /* of a row reduction: the scalar that the kernel sets anew for each row */
} Step;

/* A reducer accumulates the result of the step before it. */
static inline Ref step_reduced(const Step *reducer) {
    return (Ref)(REF_RESULT | reducer[-1].first_result);
}

typedef struct {
    Shape shape;
    int operand_count, step_count, argument_count, result_count, scalar_count;
    size_t scalar_bytes, scalar_alignment;
    size_t whole_array_bytes; /* of the arrays that are passed among the scalars */
    /* Some of those arrays, which the program reads an element at a time, in order. */
    int stream_count;
    struct {
        intptr_t address;
        size_t itemsize;
    } streams[MAX_STREAMS];

    /* A reduction's last step is its reducer, and the operands that take that step's results have
     * a stride of 0 along the reduced axes. */
    bool reduces;
    /* A scan is a reduction that gives every running total, so its results have all the axes. */
    bool scans, exclusive;
    AxisSet reduced_axes;
    /* Any other program may hold row reductions: along the last axis, for later steps to use. */
    int row_reductions;
    const OpDefinition *reducer; /* the one that the plan is made for */
    /* The layout and element size that fix the order of summation. */
    const int64_t *order_strides;
    size_t order_itemsize;

    Operand operands[MAX_OPERANDS];
    Step steps[MAX_STEPS];
    Ref arguments[MAX_ARGUMENTS];
    const Port *scalar_ports[MAX_SCALARS];
    _Alignas(16) char scalars[MAX_SCALAR_BYTES]; /* laid out as a C struct of them */
} Program;

void program_init(Program *program, const Shape *shape);

/* These three return false when the program is full. An operand that is read through the same view
 * as an earlier one is that one. */
bool program_add_operand(Program *program, const Operand *operand, Ref *ref);
/* Reserves room for a scalar, which the caller fills. */
bool program_add_scalar(Program *program, const Port *port, size_t bytes, size_t alignment,
                        void **room, Ref *ref);
/* The step's further results follow `first_result`. */
bool program_add_step(Program *program, Op *op, const Ref *arguments, Ref *first_result);

/* A hint for the planner, which may be dropped. */
void program_note_stream(Program *program, intptr_t address, size_t itemsize);

static inline bool operand_is_written(const Operand *operand) {
    return operand->role == ROLE_WRITE || operand->role == ROLE_UPDATE;
}

static inline bool program_reduces_rows_at(const Program *program, int step) {
    return !program->reduces && program->steps[step].op->is.form == OP_REDUCER;
}

static inline bool program_reduces_into(const Program *program, const Operand *operand) {
    return program->reduces && operand_is_written(operand) &&
           ref_index(operand->source) >= program->steps[program->step_count - 1].first_result;
}

/* Whether the operand is written once for each output of a reduction, rather than by lanes. */
static inline bool program_finishes_into(const Program *program, const Operand *operand) {
    return !program->scans && program_reduces_into(program, operand);
}

/* Whether any step must run exactly once for each element. */
bool program_runs_alone(const Program *program);

const Step *program_step_of(const Program *program, Ref result);
const Port *program_result_port(const Program *program, Ref result);

/* The first step that has this step's op. The op's text is in namespace _opN for that step N. */
int program_first_use(const Program *program, int step);

/* The operand whose contents are this result's first value, or -1. */
int program_updated_operand(const Program *program, int result);

#endif
