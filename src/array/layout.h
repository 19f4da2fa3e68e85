/* Shapes, and where a strided array's elements lie. Axes count from 0 here. */
#ifndef GPUOPS_ARRAY_LAYOUT_H
#define GPUOPS_ARRAY_LAYOUT_H

#include "base/status.h"

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_DIMS = 16 };

typedef struct {
    int ndim;
    int64_t extent[MAX_DIMS];
} Shape;

typedef struct {
    Shape shape;
    int64_t offset; /* of the first element, in bytes like the strides */
    int64_t strides[MAX_DIMS];
} Layout;

/* A set of axes: bit k is axis k. */
typedef uint32_t AxisSet;

/* For messages: shape_text(&shape).text is "{3, 4}". */
typedef struct {
    char text[MAX_DIMS * 22 + 3];
} ShapeText;

ShapeText shape_text(const Shape *shape);

/* For a shape that passed shape_check. */
static inline int64_t shape_size(const Shape *shape) {
    assert(shape->ndim >= 0 && shape->ndim <= MAX_DIMS);
    int64_t size = 1;
    for (int axis = 0; axis < shape->ndim; axis++)
        size *= shape->extent[axis];
    return size;
}

static inline bool shape_has_axis(const Shape *shape, int axis) {
    return axis >= 0 && axis < shape->ndim;
}

static inline bool shape_equal(const Shape *a, const Shape *b) {
    if (a->ndim != b->ndim)
        return false;
    for (int axis = 0; axis < a->ndim; axis++)
        if (a->extent[axis] != b->extent[axis])
            return false;
    return true;
}

/* Fails on a negative extent, or when the extents other than 0 multiply to 2^62 bytes or more. */
Status shape_check(const Shape *shape, size_t itemsize);

/* Grows `shape` to the one that it and `other` broadcast to, or fails naming both. */
Status shape_broadcast(Shape *shape, const Shape *other);

/* Row-major, at offset 0. */
void layout_contiguous(Layout *layout, const Shape *shape, size_t itemsize);

/* Row-major with rows padded to a multiple of both `pitch` and `itemsize`. Returns its bytes. */
int64_t layout_pitched(Layout *layout, const Shape *shape, size_t itemsize, size_t pitch);

/* Axes of extent 1 may have any stride, and an empty layout is contiguous. */
bool layout_is_contiguous(const Layout *layout, size_t itemsize);

/* The strides that read `layout` as `shape`; fails, naming both, unless it broadcasts to it. */
Status layout_broadcast_strides(const Layout *layout, const Shape *shape, int64_t *strides);

/* The bytes [first, end) that hold every element; empty for an empty shape. */
typedef struct {
    int64_t first, end;
} Span;

Span strided_span(const Shape *shape, const int64_t *strides, int64_t offset, size_t itemsize);

/* Some elements of an array. */
typedef struct {
    const Shape *shape;
    const int64_t *strides;
    int64_t offset;
    size_t itemsize;
} Region;

/* False only if no byte is in both. It tells apart regions that do not meet, and those that keep to
 * different parts of each row, such as two columns. */
bool regions_may_overlap(const Region *a, const Region *b);

#endif
