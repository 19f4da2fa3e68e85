#include "array/layout.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t TOO_MANY_BYTES = INT64_C(1) << 62;

ShapeText shape_text(const Shape *shape) {
    ShapeText result = {"{"};
    size_t length = 1;
    for (int axis = 0; axis < shape->ndim; axis++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape->extent[axis]);
    result.text[length] = '}';
    return result;
}

/* Stops at TOO_MANY_BYTES, which no device can allocate. An extent of 0 counts as 1. */
static int64_t grow_bytes(int64_t bytes, int64_t extent) {
    int64_t product;
    if (__builtin_mul_overflow(bytes, extent ? extent : 1, &product) || product > TOO_MANY_BYTES)
        return TOO_MANY_BYTES;
    return product;
}

Status shape_check(const Shape *shape, size_t itemsize) {
    assert(shape->ndim >= 0 && shape->ndim <= MAX_DIMS);
    int64_t bytes = (int64_t)itemsize;
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->extent[axis] < 0)
            return FAIL("shape %s has a negative extent", shape_text(shape).text);
        bytes = grow_bytes(bytes, shape->extent[axis]);
    }
    if (bytes == TOO_MANY_BYTES)
        return FAIL("shape %s is too large: an array takes under 2^62 bytes",
                    shape_text(shape).text);
    return STATUS_OK;
}

static int64_t extent_from_end(const Shape *shape, int count) {
    return count <= shape->ndim ? shape->extent[shape->ndim - count] : 1;
}

Status shape_broadcast(Shape *shape, const Shape *other) {
    int ndim = shape->ndim > other->ndim ? shape->ndim : other->ndim;
    for (int count = 1; count <= ndim; count++) {
        int64_t own = extent_from_end(shape, count), others = extent_from_end(other, count);
        if (own != others && own != 1 && others != 1)
            return FAIL("shapes %s and %s do not broadcast", shape_text(shape).text,
                        shape_text(other).text);
    }
    for (int count = 1; count <= ndim; count++) {
        int64_t own = extent_from_end(shape, count);
        shape->extent[ndim - count] = own == 1 ? extent_from_end(other, count) : own;
    }
    shape->ndim = ndim;
    return STATUS_OK;
}

void layout_contiguous(Layout *layout, const Shape *shape, size_t itemsize) {
    assert(shape->ndim >= 0 && shape->ndim <= MAX_DIMS);
    int64_t stride = (int64_t)itemsize;
    layout->shape.ndim = shape->ndim;
    layout->offset = 0;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        layout->shape.extent[axis] = shape->extent[axis];
        layout->strides[axis] = stride;
        stride = grow_bytes(stride, shape->extent[axis]);
    }
}

int64_t layout_pitched(Layout *layout, const Shape *shape, size_t itemsize, size_t pitch) {
    assert(itemsize > 0 && pitch > 0);
    layout_contiguous(layout, shape, itemsize);
    if (shape->ndim < 2 || shape_size(shape) == 0)
        return shape_size(shape) * (int64_t)itemsize;
    int64_t unit = (int64_t)pitch;
    while (unit % (int64_t)itemsize != 0)
        unit += (int64_t)pitch;
    int64_t stride = (layout->strides[shape->ndim - 2] + unit - 1) / unit * unit;
    for (int axis = shape->ndim - 2; axis >= 0; axis--) {
        layout->strides[axis] = stride;
        stride = grow_bytes(stride, shape->extent[axis]);
    }
    return stride;
}

bool layout_is_contiguous(const Layout *layout, size_t itemsize) {
    int64_t stride = (int64_t)itemsize;
    bool packed = true;
    for (int axis = layout->shape.ndim - 1; axis >= 0; axis--) {
        int64_t extent = layout->shape.extent[axis];
        packed &= extent == 1 || layout->strides[axis] == stride;
        stride *= extent;
    }
    return packed || stride == 0;
}

Status layout_broadcast_strides(const Layout *layout, const Shape *shape, int64_t *strides) {
    int added = shape->ndim - layout->shape.ndim;
    bool fits = added >= 0;
    for (int axis = 0; fits && axis < shape->ndim; axis++) {
        bool kept = axis >= added && layout->shape.extent[axis - added] == shape->extent[axis];
        fits = kept || axis < added || layout->shape.extent[axis - added] == 1;
        strides[axis] = kept ? layout->strides[axis - added] : 0;
    }
    if (!fits)
        return FAIL("shape %s does not broadcast to %s", shape_text(&layout->shape).text,
                    shape_text(shape).text);
    return STATUS_OK;
}

Span strided_span(const Shape *shape, const int64_t *strides, int64_t offset, size_t itemsize) {
    if (shape_size(shape) == 0)
        return (Span){offset, offset};
    Span span = {offset, offset + (int64_t)itemsize};
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t reach = (shape->extent[axis] - 1) * strides[axis];
        if (reach < 0)
            span.first += reach;
        else
            span.end += reach;
    }
    return span;
}

/* The bytes that a region reaches by the strides that are no multiples of `period`; or by all of
 * them, for a period of 0. */
static Span span_within(const Region *region, int64_t period) {
    Span span = {region->offset, region->offset + (int64_t)region->itemsize};
    for (int axis = 0; axis < region->shape->ndim; axis++) {
        int64_t stride = region->strides[axis], reach = (region->shape->extent[axis] - 1) * stride;
        if (period == 0 || stride % period != 0)
            *(reach < 0 ? &span.first : &span.end) += reach;
    }
    return span;
}

static bool are_apart_in_each_period(const Region *a, const Region *b, int64_t period) {
    Span own = span_within(a, period), other = span_within(b, period);
    int64_t distance = ((other.first - own.first) % period + period) % period;
    return distance >= own.end - own.first && period - distance >= other.end - other.first;
}

bool regions_may_overlap(const Region *a, const Region *b) {
    Span own = span_within(a, 0), other = span_within(b, 0);
    if (own.end <= other.first || other.end <= own.first)
        return false;
    for (int axis = 0; axis < a->shape->ndim; axis++)
        if (a->strides[axis] != 0 && are_apart_in_each_period(a, b, llabs(a->strides[axis])))
            return false;
    return true;
}
