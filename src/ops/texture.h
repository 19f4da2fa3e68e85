/* A texture is given to kernels as an array that is taken by its address, which is the device's
 * handle for it. So pending work, streams and captures keep it alive as they keep any array. */
#ifndef GPUOPS_OPS_TEXTURE_H
#define GPUOPS_OPS_TEXTURE_H

#include "device/texture_description.h"
#include "ops/array.h"

/* Fills in all of the description but its texels, given how it is to be read. Fails if some GPU
 * could not hold the array, or read it in that way. */
Status texture_describe(const Array *array, GpuopsTexture *description);

/* `texels` is a contiguous array that nothing will write again. May give STATUS_COLLECT. */
Status texture_create(Context *context, const Array *texels, const GpuopsTexture *description,
                      Array *handle);

#endif
