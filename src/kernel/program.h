/* One kernel's work, as flat tables: the arrays it touches, its scalars, and the instructions that
 * lead from what it reads to what it writes. Everything happens once for each element of `shape`,
 * except what follows a reduction and needs only its total. */
#ifndef GPUOPS_KERNEL_PROGRAM_H
#define GPUOPS_KERNEL_PROGRAM_H

#include "array/layout.h"
#include "kernel/op.h"
#include "kernel/reduction_order.h"

enum {
    MAX_OPERANDS = 128,
    MAX_WALKS = 64,
    MAX_INSTRUCTIONS = 320,
    MAX_ARGUMENTS = 1280,
    MAX_SCALARS = 320,
    MAX_SCALAR_BYTES = 3072,
    MAX_RESULTS = 448,
    MAX_SWEPT_ARRAYS = 4,
    /* The room that an accumulator of unknown size is given. */
    OPAQUE_ACCUMULATOR_BYTES = 128,
    /* A reduction with a larger one is the only reduction of its kernel. */
    LARGEST_SHARING_ACCUMULATOR = 16,
};

/* Names an operand's element, a scalar, or an instruction's result. */
typedef uint16_t Ref;
enum {
    REF_OPERAND = 0,
    REF_SCALAR = 0x4000,
    REF_RESULT = 0x8000,
    REF_NONE = 0xc000,
    REF_INDEX = 0x3fff,
};

static inline int ref_kind(Ref ref) {
    return ref & ~REF_INDEX;
}

static inline int ref_index(Ref ref) {
    return ref & REF_INDEX;
}

typedef enum {
    ROLE_READ,
    ROLE_POSITION, /* reads no memory: the element is the integer `address` plus its offset */
    ROLE_ADDRESS,  /* is only located, and then read by an INSTRUCTION_LOAD */
    ROLE_WRITE,
} Role;

typedef struct {
    Role role;
    const Dtype *dtype;
    intptr_t address;
    const int64_t *strides; /* one for each axis of the program */
    /* Operands of one `array` with the same strides, such as slices of a grid, are given the same
     * walk. A kernel finds the offset of a walk once. */
    const void *array;
    uint8_t walk;
    bool in_loop;  /* whether a pass over the elements uses it, and not only the finishing pass */
    bool is_spent; /* nothing reads its memory after this program, which does not write there */
    Ref source;    /* the result that is written; or, for an address, the bytes added to it */
    int64_t displacement_unit; /* of an address: those bytes are a multiple of this */
} Operand;

typedef enum {
    INSTRUCTION_APPLY,  /* the op, to its inputs */
    INSTRUCTION_LOAD,   /* its one argument is an operand of ROLE_ADDRESS */
    INSTRUCTION_REDUCE, /* one element for each step along the program's reduced axes */
    INSTRUCTION_FOLD,   /* a short reduction, all of whose elements are arguments */
} InstructionKind;

/* Its arguments are the op's inputs, then the elements that it reduces, then, if it has first
 * values, one for each result. A result with none, or with REF_NONE, starts as zero. */
typedef struct {
    Op *op; /* NULL for a load */
    uint8_t kind, element_count, has_first_values;
    uint8_t fold_lanes, fold_team; /* the ReductionOrder that a fold keeps to */
    uint8_t passes_before;         /* how many passes must have ended for its results to exist */
    uint16_t first_argument, first_result;
} Instruction;

typedef struct {
    const Port *port;
    uint16_t offset, bytes, alignment;
} ScalarPlace;

typedef struct {
    Shape shape;
    int operand_count, walk_count, instruction_count, argument_count, result_count, scalar_count;
    size_t scalar_bytes, scalar_alignment;
    size_t whole_array_bytes; /* of the arrays that are passed among the scalars */
    /* Some of those arrays, which the program reads an element at a time, in order. */
    int swept_count;
    struct {
        intptr_t address;
        size_t itemsize;
    } swept[MAX_SWEPT_ARRAYS];

    /* The reduced axes are taken in row-major order. An operand that is written once for each total
     * has a stride of 0 along them. */
    bool reduces;
    AxisSet reduced_axes;
    ReductionOrder order;
    bool order_is_free; /* every reducer gives the same bits in any order */
    /* A scan is a reduction that gives every running total, so its results have all the axes. */
    bool scans, exclusive;
    /* The layout and element size that the reduced operand would have with fusion off. */
    const int64_t *order_strides;
    size_t order_itemsize;

    /* Found by program_close. Each pass goes over the elements once, for the reductions that do not
     * depend on one another. */
    int pass_count;
    int element_work; /* in additions, of the instructions that differ from one element to the next
                       */
    bool has_last_pass; /* elements are written in a pass of their own, after all of those */
    bool has_loads, has_effects, indexes_by_hand;
    size_t accumulator_bytes; /* a bound on any one pass's */

    Operand operands[MAX_OPERANDS];
    Instruction instructions[MAX_INSTRUCTIONS];
    uint16_t instruction_of[MAX_RESULTS];
    Ref arguments[MAX_ARGUMENTS];
    ScalarPlace scalar_places[MAX_SCALARS];
    _Alignas(16) char scalars[MAX_SCALAR_BYTES]; /* laid out as a C struct of them */
} Program;

/* Building. The caller must keep within the limits above. ------------------------------------- */

void program_init(Program *program, const Shape *shape);

Ref program_add_operand(Program *program, const Operand *operand);

Ref program_add_scalar(Program *program, const Port *port, const void *bytes, size_t size,
                       size_t alignment);

/* Returns its first result, which the others follow. */
Ref program_add_instruction(Program *program, Instruction instruction, const Ref *arguments);

/* A hint for the planner, which may be dropped. */
void program_note_sweep(Program *program, intptr_t address, size_t itemsize);

/* To be called once everything has been added. */
void program_close(Program *program);

/* To be called once the operands' strides are final. */
void program_assign_walks(Program *program);

/* Reading ---------------------------------------------------------------------------------------
 */

static inline int instruction_input_count(const Instruction *instruction) {
    return instruction->op ? instruction->op->is.input_count : 1;
}

static inline int instruction_result_count(const Instruction *instruction) {
    return instruction->op ? instruction->op->is.output_count : 1;
}

static inline int instruction_argument_count(const Instruction *instruction) {
    return instruction_input_count(instruction) + instruction->element_count +
           (instruction->has_first_values ? instruction_result_count(instruction) : 0);
}

static inline const Ref *program_arguments(const Program *program, const Instruction *instruction) {
    return program->arguments + instruction->first_argument;
}

static inline const Ref *program_elements(const Program *program, const Instruction *instruction) {
    return program_arguments(program, instruction) + instruction_input_count(instruction);
}

static inline const Instruction *program_instruction_of(const Program *program, Ref result) {
    return &program->instructions[program->instruction_of[ref_index(result)]];
}

/* The op that has the kernel to itself, or NULL. */
static inline const OpDefinition *program_isolated_op(const Program *program) {
    const Op *first = program->instructions[0].op;
    return first && first->is.is_isolated ? &first->is : NULL;
}

/* Whether the operand is written once for each total of a reduction, rather than by lanes. */
bool program_writes_totals(const Program *program, const Operand *operand);

/* The dtype and C type of what `ref` names. */
Port program_port(const Program *program, Ref ref);

/* The first instruction that has this one's op. The op's text is in namespace _opN for that N. */
int program_first_use(const Program *program, const Instruction *instruction);

/* Whether the operand has other elements along any of those axes. */
bool operand_moves_along(const Program *program, const Operand *operand, AxisSet axes);

#endif
