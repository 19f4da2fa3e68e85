/* Moves arrays to and from the .npy format a chunk at a time. */
#ifndef GPUOPS_IO_NPY_H
#define GPUOPS_IO_NPY_H

#include "io/bytes.h"
#include "io/npy_header.h"
#include "ops/array.h"

/* How far one load or save has come, so that it resumes after STATUS_COLLECT. Start from {0}. */
typedef struct {
    NpyHeader header;  /* its dtype is NULL until it has been read or written */
    Array elements;    /* in the order of the file */
    RecordNames names; /* optional: the structs that a file's own may turn out to be */
    char *chunk;
    size_t done, staged; /* bytes moved, and further bytes that wait in the chunk */
} NpyTransfer;

/* A file in Fortran order gives a transposed view. */
Status npy_load(NpyTransfer *transfer, ByteSource *source, Context *context, Device *device,
                Array *result);

Status npy_save(NpyTransfer *transfer, ByteSink *sink, Context *context, const Array *array);

/* After these, the two above move only row-major elements, for a format with headers of its own. */
Status npy_expect_elements(NpyTransfer *transfer, const Dtype *dtype, const Shape *shape);
Status npy_offer_elements(NpyTransfer *transfer, Context *context, const Array *array);

/* Both leave the transfer ready for another array. The first keeps its chunk. */
void npy_transfer_reset(NpyTransfer *transfer);
void npy_transfer_close(NpyTransfer *transfer);

#endif
