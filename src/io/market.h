/* Matrix Market, the text format in which collections of sparse matrices are published. */
#ifndef GPUOPS_IO_MARKET_H
#define GPUOPS_IO_MARKET_H

#include "array/dtype.h"
#include "base/text.h"

/* Entries in any order. Start from {0}. */
typedef struct {
    int64_t rows, columns;
    const Dtype *dtype;
    bool is_dense;  /* the file listed every element, zeros too */
    Text positions; /* a row and a column for each entry, as int64 from 1 */
    Text values;
} MarketMatrix;

/* Gives int64, float64 or complex128 values. What a symmetric file leaves out is filled in. A
 * message names the line. */
Status market_parse(const char *text, size_t length, MarketMatrix *matrix);

/* As a general matrix of coordinates, with digits enough to read it back exactly. */
Status market_format(const MarketMatrix *matrix, Text *text);

void market_free(MarketMatrix *matrix);

#endif
