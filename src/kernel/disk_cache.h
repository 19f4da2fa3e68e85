/* Compiled kernels on disk, shared between processes. Any trouble is a miss, never an error. */
#ifndef GPUOPS_KERNEL_DISK_CACHE_H
#define GPUOPS_KERNEL_DISK_CACHE_H

#include "base/text.h"

#include <stdint.h>

typedef struct {
    uint64_t high, low;
} CacheKey;

static inline bool cache_keys_equal(CacheKey a, CacheKey b) {
    return a.high == b.high && a.low == b.low;
}

typedef struct {
    const char *binary, *log;
    size_t binary_bytes, log_bytes;
} CacheEntry;

/* Fills an empty text with what the entry's file holds. False when out of memory. */
bool cache_entry_format(CacheKey key, const CacheEntry *entry, Text *out);

/* Accepts only an undamaged entry made for this key. `entry` then points into the bytes. */
bool cache_entry_parse(const void *bytes, size_t length, CacheKey key, CacheEntry *entry);

/* `chosen` is a folder, NULL for the usual one, or "" for none. `entry` points into `storage`,
 * which the caller frees after a miss too. */
bool disk_cache_read(const char *chosen, CacheKey key, Text *storage, CacheEntry *entry);

void disk_cache_write(const char *chosen, CacheKey key, const CacheEntry *entry);

/* Appends a line saying where the cache is, or why none is used. */
void disk_cache_describe(Text *out);

#endif
