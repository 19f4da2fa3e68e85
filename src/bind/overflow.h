/* The check that follows a statistic's plain formula. */
#ifndef GPUOPS_BIND_OVERFLOW_H
#define GPUOPS_BIND_OVERFLOW_H

#include "bind/bind.h"

/* The stack holds the array, axis, keepdims, dtype and out of a call of `mean`, and then its result
 * unless that is `out`. Leaves on top a result whose sums did not overflow. */
void bind_mend_mean(lua_State *L, AxisSet axes, bool keepdims);

/* Whether a mean could overflow where the host cannot look, and so must be guarded. */
bool bind_mean_needs_guard(lua_State *L, const Array *input, AxisSet axes, bool keepdims,
                           bool has_out);

#endif
