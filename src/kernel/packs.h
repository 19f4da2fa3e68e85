/* The packs that this process has been given. Like compiled kernels, they serve all its states, and
 * last as long as it does. Safe to call from any thread. */
#ifndef GPUOPS_KERNEL_PACKS_H
#define GPUOPS_KERNEL_PACKS_H

#include "kernel/pack_file.h"

/* That of this build. */
PackStamp packs_stamp(void);

/* Copies the bytes, unless it has those already. */
Status packs_add(const void *bytes, size_t length);

/* Errors name the path. */
Status packs_add_file(const char *path);

unsigned packs_count(void);

/* The code for a source's key that suits the device best, or NULL. */
const CacheEntry *packs_find(const Device *device, CacheKey key);

#endif
