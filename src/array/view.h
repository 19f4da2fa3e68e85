/* Other ways to lay out the same elements. Axes and positions count from 0, and are in range. */
#ifndef GPUOPS_ARRAY_VIEW_H
#define GPUOPS_ARRAY_VIEW_H

#include "array/layout.h"

/* Replaces one extent of -1 so that `shape` has `size` elements; fails if it cannot have them. */
Status view_resolve_shape(Shape *shape, int64_t size, size_t itemsize);

/* Whether the elements can be read in row-major order as `shape`, of equal size, with no copy. */
bool view_reshape(const Layout *layout, const Shape *shape, size_t itemsize, Layout *result);

/* Axis k becomes what axis order[k] was. */
void view_permute(Layout *layout, const int *order);
void view_reverse_axes(Layout *layout);

/* Keeps `count` positions of an axis, `step` apart. `first` is ignored when there are none. */
void view_slice(Layout *layout, int axis, int64_t first, int64_t count, int64_t step);

/* Keeps one position of an axis, and drops the axis. */
void view_select(Layout *layout, int axis, int64_t position);

/* Adds an axis of extent 1; fails past MAX_DIMS. */
Status view_insert_axis(Layout *layout, int axis);

/* Replaces two different axes by a last one, along the diagonal `offset` above the main one. */
void view_diagonal(Layout *layout, int row_axis, int column_axis, int64_t offset);

/* Rescales the last axis for elements of another size. */
Status view_resize_elements(Layout *layout, size_t itemsize, size_t new_itemsize);

/* For arbitrary strides and offset: fails unless strided_span can be computed without overflow. */
Status view_check_reach(const Layout *layout, size_t itemsize);

#endif
