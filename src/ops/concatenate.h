/* Joins arrays end to end. */
#ifndef GPUOPS_OPS_CONCATENATE_H
#define GPUOPS_OPS_CONCATENATE_H

#include "ops/array.h"

/* There is at least one piece. They have one dtype, and differ in shape only along `axis`. The
 * result is deferred. */
Status array_concatenate(Context *context, const Array *const *pieces, int count, int axis,
                         Array *result);

#endif
