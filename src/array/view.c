#include "array/view.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

Status view_resolve_shape(Shape *shape, int64_t size, size_t itemsize) {
    Shape resolved = *shape;
    int unknown = -1;
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->extent[axis] != -1)
            continue;
        if (unknown >= 0)
            return FAIL("shape %s has more than one -1", shape_text(shape).text);
        unknown = axis;
        resolved.extent[axis] = 1;
    }
    TRY(shape_check(&resolved, itemsize));
    int64_t known = shape_size(&resolved);
    if (unknown < 0 ? known != size : known == 0 || size % known != 0)
        return FAIL("cannot arrange %" PRId64 " elements in shape %s", size,
                    shape_text(shape).text);
    if (unknown >= 0)
        shape->extent[unknown] = size / known;
    return STATUS_OK;
}

bool view_reshape(const Layout *layout, const Shape *shape, size_t itemsize, Layout *result) {
    assert(shape_size(shape) == shape_size(&layout->shape));
    layout_contiguous(result, shape, itemsize);
    result->offset = layout->offset;
    if (layout_is_contiguous(layout, itemsize))
        return true;
    /* From the last axis, each new one takes its extent out of a run of evenly spaced elements,
     * which grows by whole old axes for as long as they continue it. */
    int old_axis = layout->shape.ndim - 1;
    int64_t run = 1, stride = (int64_t)itemsize;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        int64_t extent = shape->extent[axis];
        for (; run % extent != 0; old_axis--) {
            assert(old_axis >= 0);
            if (run == 1)
                stride = layout->strides[old_axis];
            else if (layout->shape.extent[old_axis] != 1 &&
                     layout->strides[old_axis] != run * stride)
                return false;
            run *= layout->shape.extent[old_axis];
        }
        result->strides[axis] = stride;
        stride *= extent;
        run /= extent;
    }
    return true;
}

static void move_axis(Layout *to, int to_axis, const Layout *from, int from_axis) {
    assert(to_axis >= 0 && to_axis < MAX_DIMS && from_axis >= 0 && from_axis < MAX_DIMS);
    to->shape.extent[to_axis] = from->shape.extent[from_axis];
    to->strides[to_axis] = from->strides[from_axis];
}

void view_permute(Layout *layout, const int *order) {
    Layout before = *layout;
    for (int axis = 0; axis < before.shape.ndim; axis++) {
        assert(shape_has_axis(&before.shape, order[axis]));
        move_axis(layout, axis, &before, order[axis]);
    }
}

void view_reverse_axes(Layout *layout) {
    Layout before = *layout;
    for (int axis = 0; axis < before.shape.ndim; axis++)
        move_axis(layout, axis, &before, before.shape.ndim - 1 - axis);
}

static inline bool has_position(const Layout *layout, int axis, int64_t position) {
    return position >= 0 && position < layout->shape.extent[axis];
}

void view_slice(Layout *layout, int axis, int64_t first, int64_t count, int64_t step) {
    assert(shape_has_axis(&layout->shape, axis) && count >= 0);
    assert(count == 0 || has_position(layout, axis, first));
    assert(count == 0 || has_position(layout, axis, first + (count - 1) * step));
    layout->shape.extent[axis] = count;
    if (count > 0)
        layout->offset += first * layout->strides[axis];
    if (count > 1)
        layout->strides[axis] *= step;
}

void view_select(Layout *layout, int axis, int64_t position) {
    assert(shape_has_axis(&layout->shape, axis));
    assert(position == 0 || has_position(layout, axis, position));
    layout->offset += position * layout->strides[axis];
    layout->shape.ndim--;
    for (; axis < layout->shape.ndim; axis++)
        move_axis(layout, axis, layout, axis + 1);
}

Status view_insert_axis(Layout *layout, int axis) {
    assert(axis >= 0 && axis <= layout->shape.ndim);
    if (layout->shape.ndim == MAX_DIMS)
        return FAIL("an array has at most %d axes", MAX_DIMS);
    for (int later = layout->shape.ndim++; later > axis; later--)
        move_axis(layout, later, layout, later - 1);
    layout->shape.extent[axis] = 1;
    layout->strides[axis] = 0;
    return STATUS_OK;
}

void view_diagonal(Layout *layout, int row_axis, int column_axis, int64_t offset) {
    assert(shape_has_axis(&layout->shape, row_axis) && shape_has_axis(&layout->shape, column_axis));
    assert(row_axis != column_axis);
    int64_t rows = layout->shape.extent[row_axis], columns = layout->shape.extent[column_axis];
    int64_t length = 0, stride = 0;
    if (offset > -rows && offset < columns) {
        int64_t row = offset < 0 ? -offset : 0, column = offset > 0 ? offset : 0;
        length = rows - row < columns - column ? rows - row : columns - column;
        stride = layout->strides[row_axis] + layout->strides[column_axis];
        layout->offset += row * layout->strides[row_axis] + column * layout->strides[column_axis];
    }
    view_select(layout, row_axis > column_axis ? row_axis : column_axis, 0);
    view_select(layout, row_axis > column_axis ? column_axis : row_axis, 0);
    int last = layout->shape.ndim++;
    layout->shape.extent[last] = length;
    layout->strides[last] = stride;
}

Status view_resize_elements(Layout *layout, size_t itemsize, size_t new_itemsize) {
    if (itemsize == new_itemsize)
        return STATUS_OK;
    int last = layout->shape.ndim - 1;
    if (last < 0)
        return FAIL("a 0-d array can be viewed only as a dtype of the same size");
    if (layout->shape.extent[last] != 1 && shape_size(&layout->shape) != 0 &&
        layout->strides[last] != (int64_t)itemsize)
        return FAIL("the last axis must be contiguous to change the element size; "
                    "call :contiguous() first");
    int64_t bytes = layout->shape.extent[last] * (int64_t)itemsize;
    if (bytes % (int64_t)new_itemsize != 0)
        return FAIL("the last axis has %" PRId64 " bytes, which is not a multiple of %zu", bytes,
                    new_itemsize);
    layout->shape.extent[last] = bytes / (int64_t)new_itemsize;
    layout->strides[last] = (int64_t)new_itemsize;
    return shape_check(&layout->shape, new_itemsize);
}

Status view_check_reach(const Layout *layout, size_t itemsize) {
    TRY(shape_check(&layout->shape, itemsize));
    double reach = fabs((double)layout->offset);
    for (int axis = 0; axis < layout->shape.ndim; axis++)
        reach += fabs((double)layout->strides[axis]) * fmax((double)layout->shape.extent[axis], 1);
    if (reach >= 0x1p62)
        return FAIL("the strides reach outside the array's memory");
    return STATUS_OK;
}
