/* Writes a step out as a program, whose operands name slots. They get addresses later, once the
 * step's results have been given memory. */
#ifndef GPUOPS_SCHEDULE_LOWER_H
#define GPUOPS_SCHEDULE_LOWER_H

#include "schedule/steps.h"

/* The memory that an operand, or an array that is taken whole, lies in. */
typedef struct {
    Slot *slot; /* NULL for a position, and for memory that belongs to no value */
    char *base; /* these two are the slot's, once the program is bound */
    Block *block;
    bool is_written;
    /* Writes that name the same slot here are to separate parts of it. */
    const Slot *part_of;
} Memory;

typedef struct {
    const Input *input;
    char *address_field; /* among the program's scalars */
    Memory memory;
} WholeArray;

/* Where one of a node's scalars lies among the program's. */
typedef struct {
    const Input *input;
    uint16_t offset, bytes;
} PlacedScalar;

struct Lowered {
    bool in_use;
    int whole_count, placed_count;
    Memory memories[MAX_OPERANDS];
    Program program; /* until it is bound, an operand's address is an offset into its memory */
    Plan plan;
    int64_t order_strides[MAX_DIMS], strides[MAX_OPERANDS][MAX_DIMS];
    WholeArray wholes[MAX_SCALARS];
    PlacedScalar placed[MAX_SCALARS];
};

Status lower_step(Step *step, Lowered *lowered);

#endif
