/* Where a SourceModule's kernels and variables meet arrays. */
#ifndef GPUOPS_OPS_RAW_H
#define GPUOPS_OPS_RAW_H

#include "ops/array.h"
#include "user/raw_module.h"

/* A list of the arrays over a module's variables, which its launches may read and write. */
typedef struct Exposure {
    const struct Exposure *next;
    const RawSymbol *variable;
    const Array *array;
} Exposure;

typedef struct {
    const RawSymbol *kernel;
    const Exposure *exposures;
    uint32_t grid[3], block[3];
    size_t shared_bytes;
    bool is_cooperative, awaits_predecessor; /* as in a Launch */
    /* For each parameter: a pointer's array or a texture's, or else NULL and the address of its
     * value. */
    const Array *arrays[GPUOPS_MAX_ARGUMENTS];
    void *values[GPUOPS_MAX_ARGUMENTS];
} RawCall;

/* Checks the arrays against their parameters, then launches. May give STATUS_COLLECT. */
Status raw_launch(Context *context, RawCall *call);

Status raw_expose(Context *context, const RawSymbol *variable, Array *result);

#endif
