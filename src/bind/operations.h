/* What the operators, reductions and users' kernels share in turning a call into an operation. */
#ifndef GPUOPS_BIND_OPERATIONS_H
#define GPUOPS_BIND_OPERATIONS_H

#include "bind/bind.h"
#include "ops/operation.h"

/* Room for a call's scalar arguments, and for its results that go to the host. */
typedef struct {
    size_t used;
    _Alignas(16) char bytes[MAX_SCALAR_BYTES + STREAM_RESULT_BYTES];
} Elements;

void *bind_reserve_element(lua_State *L, Elements *elements, const Dtype *dtype);

/* Admits the array to the operation, and grows the operation's shape to take it. */
void bind_broadcast(lua_State *L, Operation *operation, const Array *array);

/* The array at `index`, to be written with a result of `dtype`; NULL for nil. */
const Array *bind_opt_out(lua_State *L, int index, const Dtype *dtype);

/* One axis, or all of them for nil. */
AxisSet bind_check_scan_axes(lua_State *L, int index, int ndim);

/* Makes the operation, which has its reducer and inputs, a scan along the axis at `axis_index`, or
 * of the flattened array for nil. Submits it, and pushes the array at `out_index`, or else a new
 * one. */
void bind_run_scan(lua_State *L, Operation *operation, int axis_index, int out_index);

#endif
