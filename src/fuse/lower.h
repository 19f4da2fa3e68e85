/* Gathers pending nodes, and perhaps one op on top of them, into a program, and runs it. */
#ifndef GPUOPS_FUSE_LOWER_H
#define GPUOPS_FUSE_LOWER_H

#include "fuse/graph.h"

typedef struct {
    Context *context;
    Tenancy *tenancy;
    uint64_t stamp;
    bool full;          /* the program overflowed, and cannot run */
    bool shallow;       /* pending values are read as if stored: such a program is only compiled */
    bool takes_pending; /* it holds more than one op, so its work could be done in pieces */
    bool takes_rows;    /* row reductions may join the program */
    /* A pending value that this kernel cannot compute, and that must be stored before it runs. */
    Value *blocker;
    Value *first_row_reduction;
    int node_count, store_count, block_count;
    Node *nodes[MAX_STEPS];
    struct {
        Value *value;
        Block *block;
        Operand *operand;
        Layout layout;
    } stores[MAX_OPERANDS];
    Block *blocks[MAX_OPERANDS + 2 * MAX_PORTS];
    int64_t row_major[MAX_DIMS];
    Program program;
    uint64_t most_computations; /* of any of its nodes */
    bool lacks_room;            /* for a value that a loop needs stored */
    size_t root_bytes;          /* that the roots will need */
} Lowering;

static inline bool lower_is_stuck(const Lowering *lowering) {
    return lowering->full || lowering->blocker;
}

void lower_begin(Lowering *lowering, Context *context, Tenancy *tenancy, const Shape *shape);

/* Adds a node, and stores all of its outputs that are pending. */
void lower_root(Lowering *lowering, Node *node);

/* Adds an op that is not in the graph. Returns its first result. */
Ref lower_op(Lowering *lowering, Op *op, const Link *links);

/* Makes the program a reduction, before any step is added. The caller sets its order. */
void lower_reduction(Lowering *lowering, const Op *reducer, AxisSet axes);

/* Writes a result to the block, or to mapped host memory for a NULL block. */
void lower_output(Lowering *lowering, const Operand *operand, Block *block);

/* Sets *ran to false, having changed nothing, if the program is full, has a blocker, or is not
 * worth compiling yet. A program that takes in no pending node always runs. */
Status lower_run(Lowering *lowering, bool *ran);

Status lower_compile(Lowering *lowering);

/* Prints nothing if there is a blocker. */
void lower_print(Lowering *lowering, Text *source);

#endif
