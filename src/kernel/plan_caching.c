/* Plans what a GPU's map tells the cache: what to fetch early, and what to drop first. */
#include "kernel/planner.h"

#include <stdlib.h>

enum {
    /* Memory is read in pieces of this size, so a smaller stride leaves none out. */
    SECTOR_BYTES = 32,

    /* With fewer, a thread spends little of its life on arithmetic. */
    MANY_INSTRUCTIONS = 8,
};

/* The bytes that the plan walks through from start to end, reading nearly all; or 0. */
static int64_t bytes_swept(const Plan *plan, int operand, int64_t size) {
    int64_t step = plan->strides[0][operand], reach = step;
    if (step <= 0 || step > SECTOR_BYTES)
        return 0;
    for (int axis = 0; axis < plan->form.axes; axis++) {
        if (plan->strides[axis][operand] < reach)
            return 0;
        reach = plan->strides[axis][operand] * plan->extents[axis];
    }
    return reach / step - size <= size / 8 ? reach : 0;
}

/* Views of one array that are a little apart need one range, which starts at the foremost.
 * Returns how far this view is from such a range, or -1 if it gets one of its own. */
static int64_t add_range(GpuopsLookahead *ahead, int64_t first, int64_t bytes, int64_t blocks) {
    for (int k = 0; k < ahead->count; k++) {
        int64_t apart = llabs(ahead->range[k].first - first);
        if (apart < bytes / 8) {
            ahead->range[k].first = greatest(ahead->range[k].first, first);
            return apart;
        }
    }
    if (ahead->count < GPUOPS_LOOKAHEAD_RANGES)
        ahead->range[ahead->count++] = (GpuopsRange){first, bytes / blocks};
    return -1;
}

static int count_arithmetic(const Program *program) {
    int count = 0;
    for (int index = 0; index < program->instruction_count; index++) {
        const Op *op = program->instructions[index].op;
        count += !op || op->is.text[0]; /* a copy has no text */
    }
    return count;
}

/* Each block may fetch for a later one. Threads that share their loads, as in a stencil, that
 * compute for long, or whose loads through pointers wait for the stores before them, have too few
 * bytes in flight to keep the memory busy. The others are at its limit already, and would only
 * lose. */
void plan_lookahead(const Program *program, const Limits *limits, const Plan *plan,
                    GpuopsLookahead *ahead) {
    int64_t size = shape_size(&program->shape), block_bytes = 0;
    ahead->blocks = ahead->count = 0;
    if (size < (int64_t)limits->cache_bytes / 64)
        return;
    bool pays = count_arithmetic(program) >= MANY_INSTRUCTIONS || program->swept_count > 0;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        int64_t bytes = bytes_swept(plan, k, size);
        /* Views that are less than a step apart take turns in memory, and share no element. */
        if (bytes > 0 && operand->role == ROLE_READ)
            pays |= add_range(ahead, operand->address, bytes, plan->blocks) >= plan->strides[0][k];
    }
    for (int k = 0; k < program->swept_count; k++)
        add_range(ahead, program->swept[k].address, size * (int64_t)program->swept[k].itemsize,
                  plan->blocks);
    for (int k = 0; k < ahead->count; k++)
        block_bytes += ahead->range[k].bytes_per_block;
    if (!pays || block_bytes == 0 || block_bytes * plan->blocks <= (int64_t)limits->cache_bytes / 2)
        return;
    /* Pointers are best fetched by their own block, all at once instead of lane after lane. */
    int64_t lead = program->swept_count > 0
                       ? 0
                       : (int64_t)limits->cache_bytes / LOOKAHEAD_CACHE_SHARE / block_bytes;
    for (int k = 0; k < ahead->count; k++)
        ahead->range[k].first += lead * ahead->range[k].bytes_per_block;
    ahead->blocks = plan->blocks - lead;
}

/* When a step of a loop reads one array and writes another, the cache may have room for either but
 * not for both. If what was read goes first, the next step finds its input there. Where the results
 * would not stay anyway, the hint only costs time. */
uint64_t plan_evictions(const Program *program, const Limits *limits, const Plan *plan) {
    int64_t size = shape_size(&program->shape), written = 0, spent = 0;
    int64_t usable = (int64_t)limits->cache_bytes * 2 / 3;
    uint64_t walks = 0;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        int64_t bytes = size * (int64_t)operand->dtype->itemsize;
        uint64_t walk = UINT64_C(1) << operand->walk;
        if (operand->role == ROLE_WRITE) {
            written += bytes;
        } else if (operand->role == ROLE_READ && operand->is_spent && !(walks & walk) &&
                   bytes_swept(plan, k, size) > 0) {
            walks |= walk;
            spent += bytes;
        }
    }
    return written <= usable && written + spent > usable ? walks : 0;
}
