/* The process-wide hash tables of ops and compiled kernels: keys are bytes, and entries stay. */
#ifndef GPUOPS_KERNEL_TABLE_H
#define GPUOPS_KERNEL_TABLE_H

#include "base/status.h"

#include <stddef.h>

typedef struct {
    struct TableEntry *entries;
    size_t value_bytes;
    /* Fills a new, zeroed value while every table is locked, given the table's copy of its key and
     * a number that no other entry has. May be NULL. */
    void (*initialise)(void *value, const char *key, unsigned number, const void *argument);
} Table;

/* The value under this key, which is added if it is new. */
Status table_intern(Table *table, const void *key, size_t key_bytes, const void *argument,
                    void **value);

#endif
