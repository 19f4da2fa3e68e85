/* The order in which a reduction combines its elements, which decides how its result rounds.
 *
 * The order follows from the shape, layout and element size that the operand has with fusion off,
 * and from the accumulator. It never depends on what the operand is computed from, or on what else
 * shares the kernel. That is why fusion changes no bit. */
#ifndef GPUOPS_KERNEL_REDUCTION_ORDER_H
#define GPUOPS_KERNEL_REDUCTION_ORDER_H

#include "backend/backend.h"
#include "kernel/axes.h"

/* A reduction of at most so many elements has an order that device/fold.cuh can follow, so one
 * thread may do it unrolled, inside other work. */
enum { LONGEST_SHORT_REDUCTION = 32 };

/* A step is `lanes` neighbouring elements of one total, or one element each of `lanes` totals. An
 * item is the totals that a step adds to. */
typedef struct {
    bool along; /* whether the lanes run along the reduced axes */
    int lanes;
    int threads;    /* in a block */
    int team;       /* the threads that share an item, taking its steps in turn */
    int64_t splits; /* the blocks that share an item */
} ReductionOrder;

typedef struct {
    AxisGroup reduced, kept;
    size_t itemsize, accumulator_bytes;
    bool prefers_across; /* lanes should run along the kept axes, whichever are the faster */
} ReductionLayout;

ReductionOrder reduction_order(const ReductionLayout *layout, const Limits *limits);

static inline bool reduction_orders_equal(const ReductionOrder *a, const ReductionOrder *b) {
    return a->along == b->along && a->lanes == b->lanes && a->threads == b->threads &&
           a->team == b->team && a->splits == b->splits;
}

/* A tile is the items that one block works on together. */
int64_t reduction_items_per_tile(const ReductionOrder *order, const ReductionLayout *layout,
                                 const Limits *limits);
int64_t reduction_tiles(const ReductionOrder *order, const ReductionLayout *layout,
                        const Limits *limits);

/* Whether one block can do a whole tile at little loss, as it must for later work in the same
 * kernel to go over the elements again. */
bool reduction_suits_one_block(const ReductionOrder *order, const ReductionLayout *layout,
                               const Limits *limits);

#endif
