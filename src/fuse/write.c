#include "fuse/write.h"

#include "array/recording.h"
#include "fuse/capture.h"
#include "fuse/lower.h"
#include "fuse/store.h"
#include "kernel/planner.h"

/* Below this, one copy of a whole buffer is quicker than several of its parts. */
enum { SMALL_BUFFER_BYTES = 4 << 20 };

static Status copy_bytes(const Value *from, const Value *to, int64_t first, int64_t end) {
    if (first >= end)
        return STATUS_OK;
    Stream *stream = from->tenancy->stream;
    TRY(block_use(from->block, stream));
    TRY(block_use(to->block, stream));
    return stream_copy(stream, to->block->address + first, from->block->address + first,
                       (size_t)(end - first));
}

/* `region` has its bytes as its last axis. */
static Status copy_region(Context *context, Value *from, const Value *to, Layout region) {
    int last = region.shape.ndim - 1;
    int64_t bits = region.offset | region.shape.extent[last];
    for (int axis = 0; axis < last; axis++)
        bits |= region.strides[axis];
    const Dtype *word = dtype_of(bits % 4 == 0 ? DTYPE_UINT32 : DTYPE_UINT8);
    region.strides[last] = (int64_t)word->itemsize;
    region.shape.extent[last] /= region.strides[last];
    Op *copy = NULL;
    TRY(op_identity(word, &copy));

    Lowering lowering;
    lower_begin(&lowering, context, from->tenancy, &region.shape);
    Link source = {.kind = INPUT_ARRAY,
                   .value = from,
                   .dtype = word,
                   .offset = region.offset,
                   .strides = region.strides};
    Operand output = {ROLE_WRITE, word, (intptr_t)(to->block->address + region.offset),
                      region.strides, lower_op(&lowering, copy, &source)};
    lower_output(&lowering, &output, to->block);
    bool ran = false;
    return lower_run(&lowering, &ran);
}

/* Whether each step along an axis clears everything that the faster axes reach. */
static bool is_nested(const Layout *layout, const AxisOrder *order, int64_t reach) {
    for (int at = 0; at < order->count; at++) {
        int axis = order->axis[at];
        if (layout->strides[axis] == 0 || stride_rank(layout->strides[axis]) < reach)
            return false;
        reach += (layout->shape.extent[axis] - 1) * stride_rank(layout->strides[axis]);
    }
    return order->count < MAX_DIMS;
}

/* The bytes between one step and the next of order->axis[level], where a step covers `reach`. */
static Layout gaps_at(const Layout *layout, const AxisOrder *order, int level, int64_t first,
                      int64_t reach) {
    Layout gaps = {.offset = first + reach};
    int ndim = 0;
    for (int at = order->count - 1; at >= level; at--, ndim++) {
        gaps.shape.extent[ndim] = layout->shape.extent[order->axis[at]] - (at == level);
        gaps.strides[ndim] = stride_rank(layout->strides[order->axis[at]]);
    }
    gaps.shape.extent[ndim] = stride_rank(layout->strides[order->axis[level]]) - reach;
    gaps.shape.ndim = ndim + 1;
    return gaps;
}

/* Copies at least the bytes of the target's buffer that are not the target's. */
static Status copy_around(Context *context, const Array *target, const Value *to) {
    Value *from = target->buffer->value;
    const Layout *layout = &target->layout;
    int64_t reach = (int64_t)target->dtype->itemsize;
    AxisOrder order = order_axes(&layout->shape, ~(AxisSet)0, layout->strides);
    if (from->bytes < SMALL_BUFFER_BYTES || !is_nested(layout, &order, reach))
        return copy_bytes(from, to, 0, (int64_t)from->bytes);
    Span span = strided_span(&layout->shape, layout->strides, layout->offset, (size_t)reach);
    TRY(copy_bytes(from, to, 0, span.first));
    TRY(copy_bytes(from, to, span.end, (int64_t)from->bytes));
    for (int level = 0; level < order.count; level++) {
        int axis = order.axis[level];
        int64_t stride = stride_rank(layout->strides[axis]);
        if (stride > reach)
            TRY(copy_region(context, from, to, gaps_at(layout, &order, level, span.first, reach)));
        reach += (layout->shape.extent[axis] - 1) * stride;
    }
    return STATUS_OK;
}

/* Moving a buffer costs a copy of the bytes kept. Storing its readers instead is wasted on those
 * that are dead, as a reader that has been computed once most likely is. */
static bool is_worth_moving(const Value *value, size_t kept_bytes) {
    size_t seen_bytes = 0;
    for (const Link *link = value->readers; link && seen_bytes < 2 * value->bytes;
         link = link->next)
        for (int k = 0; node_is_seen(link->reader) && k < link->reader->op->is.output_count; k++)
            if (link->reader->outputs[k])
                seen_bytes += link->reader->outputs[k]->bytes;
    return kept_bytes <= value->bytes / 4 + seen_bytes / 2;
}

/* Whether the host or a capture knows its address. */
static bool is_pinned(const Value *value) {
    return value->block->shared || value->block->holders > 1;
}

/* A replay writes where the capture did, so it is the readers that move, to a copy of the buffer.
 * Most are dead temporaries, and the copy is dropped unless one of them is ever computed. *former
 * stays NULL if they are stored instead. */
static Status record_write(Context *context, const Array *target, Value **former) {
    Value *value = target->buffer->value;
    TRY(capture_note_write(context, value));
    if (!value->readers || array_bytes(target) <= value->bytes / 4)
        return store_readers(context, value);
    Recording *recording = value->tenancy->stream->recording;
    TRY(value_create(context, value->tenancy, value->bytes, former));
    TRY(recording_hold(recording, value->block));
    return recording_promise_copy(recording, (*former)->block, value->block->address);
}

/* Whether each reader takes, for each of its elements, just that element of the target. */
static bool is_read_in_step(const Array *target) {
    const Layout *layout = &target->layout;
    for (const Link *link = target->buffer->value->readers; link; link = link->next) {
        if (link->offset != layout->offset || link->dtype->itemsize != target->dtype->itemsize ||
            !shape_equal(&link->reader->shape, &layout->shape))
            return false;
        for (int axis = 0; axis < layout->shape.ndim; axis++)
            if (layout->shape.extent[axis] > 1 && link->strides[axis] != layout->strides[axis])
                return false;
    }
    return true;
}

void write_end(Context *context, const Array *target, const Rewrite *rewrite, bool succeeded) {
    if (rewrite->fresh && succeeded)
        buffer_replace(target->buffer, rewrite->fresh);
    else if (rewrite->fresh)
        value_release(context, rewrite->fresh);
    if (rewrite->former && succeeded)
        value_hand_over_readers(target->buffer->value, rewrite->former);
    if (rewrite->former)
        value_release(context, rewrite->former);
}

static Status record_write_in_place(Context *context, const Array *target) {
    Rewrite rewrite = {0};
    Status status = record_write(context, target, &rewrite.former);
    write_end(context, target, &rewrite, status == STATUS_OK);
    return status;
}

Status write_in_place(Context *context, const Array *target) {
    Value *value = target->buffer->value, *moved = NULL;
    TRY(write_check_unguarded(value));
    TRY(store_value(context, value));
    if (context->capture)
        return record_write_in_place(context, target);
    if (!value->readers || is_pinned(value) || !is_worth_moving(value, value->bytes))
        return store_readers(context, value);
    TRY(value_create(context, value->tenancy, value->bytes, &moved));
    Status status = copy_bytes(value, moved, 0, (int64_t)value->bytes);
    if (status == STATUS_OK)
        buffer_replace(target->buffer, moved);
    else
        value_release(context, moved);
    return status;
}

Status write_over(Context *context, const Array *target, bool source_overlaps, Rewrite *rewrite) {
    Value *value = target->buffer->value, *moved = NULL;
    TRY(write_check_unguarded(value));
    TRY(store_value(context, value));
    if (context->capture)
        return is_read_in_step(target) ? record_write(context, target, &rewrite->former)
                                       : record_write_in_place(context, target);
    if (!value->readers && !source_overlaps)
        return STATUS_OK;
    size_t written = array_bytes(target);
    size_t kept = written < value->bytes ? value->bytes - written : 0;
    if (is_pinned(value) || !is_worth_moving(value, kept))
        return store_readers(context, value);
    TRY(value_create(context, value->tenancy, value->bytes, &moved));
    Status status = kept > 0 ? copy_around(context, target, moved) : STATUS_OK;
    if (status == STATUS_OK)
        rewrite->fresh = moved;
    else
        value_release(context, moved);
    return status;
}
