/* The bytes of a pack: compiled kernels, each under the key of its source and the name of its
 * target. */
#ifndef GPUOPS_KERNEL_PACK_FILE_H
#define GPUOPS_KERNEL_PACK_FILE_H

#include "backend/targets.h"
#include "base/list.h"
#include "kernel/disk_cache.h"

/* A pack serves only the build that has the same. */
typedef struct {
    char version[24];
    uint64_t headers_digest; /* of the files that kernels include */
} PackStamp;

typedef struct {
    CacheKey key;
    TargetName target;
    CacheEntry code;
} PackEntry;

/* In order of key. Start from {0}, and free `at`. */
typedef LIST_OF(PackEntry) PackEntries;

/* Accepts only an undamaged pack with this stamp. The entries then point into the bytes, and each
 * binary is aligned as those are, up to 16. */
Status pack_file_parse(const void *bytes, size_t length, const PackStamp *stamp,
                       PackEntries *entries);

/* Sorts the entries, and fills an empty text. */
Status pack_file_format(PackEntries *entries, const PackStamp *stamp, Text *out);

/* The first entry with the key, or else the place where it would be. */
int pack_entries_find(const PackEntries *entries, CacheKey key);

#endif
