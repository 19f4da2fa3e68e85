/* The copies that let a write leave a value readable: of what surrounds the written part, or of the
 * few elements that the write itself still needs. */
#include "schedule/run.h"

enum {
    /* Below this, one copy of a whole array is quicker than several of its parts, unless the parts
     * can share a launch. */
    SMALL_ARRAY_BYTES = 4 << 20,
    /* Up to this, a kernel that shares a launch beats a copy by the driver. */
    SMALL_COPY_BYTES = 1 << 20,
};

static Status submit_copy(Run *run, const Memory *to, const Region *written, const Memory *from,
                          const Region *read, const Dtype *dtype) {
    Op *identity = NULL;
    Lowered *lowered = NULL;
    TRY(op_identity(dtype, &identity));
    TRY(run_take_buffer(run, &lowered));
    Program *program = &lowered->program;
    program_init(program, read->shape);
    for (int axis = 0; axis < read->shape->ndim; axis++) {
        lowered->strides[0][axis] = read->strides[axis];
        lowered->strides[1][axis] = written->strides[axis];
    }
    Ref source = program_add_operand(program, &(Operand){.role = ROLE_READ,
                                                         .dtype = dtype,
                                                         .address = (intptr_t)read->offset,
                                                         .strides = lowered->strides[0],
                                                         .array = from});
    source = program_add_instruction(program, (Instruction){.op = identity}, &source);
    program_add_operand(program, &(Operand){.role = ROLE_WRITE,
                                            .dtype = dtype,
                                            .address = (intptr_t)written->offset,
                                            .strides = lowered->strides[1],
                                            .array = to,
                                            .source = source});
    lowered->whole_count = lowered->placed_count = 0;
    lowered->memories[0] = (Memory){.base = from->base, .block = from->block};
    lowered->memories[1] = *to;
    lowered->memories[1].is_written = true;
    run_count_copy(run, (size_t)shape_size(read->shape) * dtype->itemsize);
    return run_submit(run, lowered, NULL);
}

/* `box` has its bytes as its last axis. */
static Status copy_box(Run *run, const Memory *to, const Memory *from, Layout box) {
    int last = box.shape.ndim - 1;
    int64_t bits = box.offset | box.shape.extent[last] | (intptr_t)to->base | (intptr_t)from->base;
    for (int axis = 0; axis < last; axis++)
        bits |= box.strides[axis];
    const Dtype *word = dtype_of(bits % 4 == 0 ? DTYPE_UINT32 : DTYPE_UINT8);
    box.strides[last] = (int64_t)word->itemsize;
    box.shape.extent[last] /= box.strides[last];
    Region region = {&box.shape, box.strides, box.offset, word->itemsize};
    return submit_copy(run, to, &region, from, &region, word);
}

static Status copy_span(Run *run, const Memory *to, const Memory *from, Span span) {
    if (span.first >= span.end)
        return STATUS_OK;
    if (!run->may_bundle || span.end - span.first > SMALL_COPY_BYTES)
        return run_copy_bytes(run, to, from, span);
    return copy_box(run, to, from, (Layout){{1, {span.end - span.first}}, .offset = span.first});
}

Status copy_whole(Run *run, const Memory *to, const Memory *from, size_t bytes) {
    Memory whole = *to;
    whole.part_of = NULL;
    return copy_span(run, &whole, from, (Span){0, (int64_t)bytes});
}

/* Whether each step along an axis clears everything that the faster axes reach. */
static bool is_nested(const Region *region, const AxisOrder *order) {
    int64_t reach = (int64_t)region->itemsize;
    for (int at = 0; at < order->count; at++) {
        int axis = order->axis[at];
        if (region->strides[axis] == 0 || stride_rank(region->strides[axis]) < reach)
            return false;
        reach += (region->shape->extent[axis] - 1) * stride_rank(region->strides[axis]);
    }
    return order->count < MAX_DIMS;
}

/* The bytes between one step and the next of order->axis[level], where a step covers `reach`. */
static Layout gaps_at(const Region *region, const AxisOrder *order, int level, int64_t first,
                      int64_t reach) {
    Layout gaps = {.offset = first + reach};
    int ndim = 0;
    for (int at = order->count - 1; at >= level; at--, ndim++) {
        gaps.shape.extent[ndim] = region->shape->extent[order->axis[at]] - (at == level);
        gaps.strides[ndim] = stride_rank(region->strides[order->axis[at]]);
    }
    gaps.shape.extent[ndim] = stride_rank(region->strides[order->axis[level]]) - reach;
    gaps.shape.ndim = ndim + 1;
    return gaps;
}

Status copy_around(Run *run, const Memory *to, const Memory *from, size_t bytes,
                   const Region *region) {
    AxisOrder order = order_axes(region->shape, ~(AxisSet)0, region->strides);
    if ((bytes < SMALL_ARRAY_BYTES && !run->may_bundle) || !is_nested(region, &order))
        return copy_whole(run, to, from, bytes);
    int64_t reach = (int64_t)region->itemsize;
    Span span = strided_span(region->shape, region->strides, region->offset, region->itemsize);
    TRY(copy_span(run, to, from, (Span){0, span.first}));
    TRY(copy_span(run, to, from, (Span){span.end, (int64_t)bytes}));
    for (int level = 0; level < order.count; level++) {
        int axis = order.axis[level];
        int64_t stride = stride_rank(region->strides[axis]);
        if (stride > reach)
            TRY(copy_box(run, to, from, gaps_at(region, &order, level, span.first, reach)));
        reach += (region->shape->extent[axis] - 1) * stride;
    }
    return STATUS_OK;
}

/* The region without the axes along which it is broadcast. */
static Shape distinct_elements(const Region *region) {
    Shape shape = *region->shape;
    for (int axis = 0; axis < shape.ndim; axis++)
        shape.extent[axis] = region->strides[axis] == 0 ? 1 : shape.extent[axis];
    return shape;
}

size_t compact_bytes(const Region *region) {
    Shape shape = distinct_elements(region);
    return (size_t)shape_size(&shape) * region->itemsize;
}

Status copy_compactly(Run *run, const Memory *to, const Memory *from, const Region *region,
                      const Dtype *dtype, int64_t *strides) {
    Shape shape = distinct_elements(region);
    Layout compact;
    layout_contiguous(&compact, &shape, region->itemsize);
    Region read = {&shape, region->strides, region->offset, region->itemsize};
    TRY(submit_copy(run, to, &(Region){&shape, compact.strides, 0, region->itemsize}, from, &read,
                    dtype));
    for (int axis = 0; axis < shape.ndim; axis++)
        strides[axis] = shape.extent[axis] == 1 ? 0 : compact.strides[axis];
    return STATUS_OK;
}
