/* The header of a .npy file: a signature, a version, a length, and a Python dictionary. */
#ifndef GPUOPS_IO_NPY_HEADER_H
#define GPUOPS_IO_NPY_HEADER_H

#include "io/npy_dtype.h"

/* No header is shorter than its lead, which tells its length. */
enum { NPY_LEAD_BYTES = 12, NPY_MAX_HEADER_BYTES = 1 << 20 };

typedef struct {
    const Dtype *dtype;
    Shape shape;
    bool fortran_order;
    NpyStored stored; /* of a header that has been read */
} NpyHeader;

/* These two take a file's first `count` bytes, whatever they hold, and read no others. A length
 * is within the two bounds above, and a shape has passed shape_check. Parsing fills a header
 * that starts from {0}, and whose `stored` is then to be freed, even after a failure. */
Status npy_header_length(const char *bytes, size_t count, size_t *length);
Status npy_header_parse(const char *bytes, size_t count, NpyHeader *header);

/* Fills an empty text. Elements follow in this machine's byte order. */
Status npy_header_format(const NpyHeader *header, Text *bytes);

#endif
