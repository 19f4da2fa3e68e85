#include "kernel/axes.h"

AxisOrder order_axes(const Shape *shape, AxisSet axes, const int64_t *strides) {
    AxisOrder order;
    order.count = 0;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1) || shape->extent[axis] <= 1)
            continue;
        int at = order.count++;
        for (; strides && at > 0 &&
               stride_rank(strides[order.axis[at - 1]]) > stride_rank(strides[axis]);
             at--)
            order.axis[at] = order.axis[at - 1];
        order.axis[at] = axis;
    }
    return order;
}

AxisGroup group_axes(const Shape *shape, AxisSet axes, const int64_t *strides) {
    AxisGroup group = {
        .order = order_axes(shape, axes, strides), .size = 1, .row = 1, .rank = INT64_MAX};
    for (int axis = 0; axis < shape->ndim; axis++)
        if (axes >> axis & 1)
            group.size *= shape->extent[axis];
    const int *order = group.order.axis;
    if (group.order.count > 0)
        group.rank = stride_rank(strides[order[0]]);
    for (int at = 0; at < group.order.count && strides[order[at]] == strides[order[0]] * group.row;
         at++)
        group.row *= shape->extent[order[at]];
    return group;
}
