/* Remembers which arrays are known to hold valid indices, so that they need not be checked again.
 * Values never change, so what is known of one stays true. */
#ifndef GPUOPS_OPS_INDICES_H
#define GPUOPS_OPS_INDICES_H

#include "ops/array.h"

/* Notes that every element of a live array is a valid index for an axis of `extent`. Those that
 * count from the end may be among them, or not. This is only a hint, and may be forgotten. */
void array_note_valid_indices(const Context *context, const Array *indices, int64_t extent,
                              bool may_be_negative);

bool array_has_valid_indices(const Context *context, const Array *indices, int64_t extent,
                             bool may_be_negative);

/* A view of a record of bad indices, which holds no reference. It has that many elements, or for 0
 * is the origin alone, with no axes. */
Array array_of_index_record(Buffer *record, int elements);

#endif
