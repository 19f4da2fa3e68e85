/* Where one script's kernels may come from, and how many it has had. */
#ifndef GPUOPS_KERNEL_SUPPLY_H
#define GPUOPS_KERNEL_SUPPLY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t launches, compiles, disk_hits;
    int64_t copied_bytes; /* by copies that the script did not ask for */
} KernelCounts;

/* What to do for a kernel that is neither in a pack nor in the disk cache. */
typedef enum { COMPILE_AND_WAIT, COMPILE_IN_BACKGROUND, COMPILE_NEVER } CompilePolicy;

typedef struct {
    CompilePolicy policy;
    char *cache_folder; /* owned; NULL for the usual one, and "" for none */
    bool has_pack;
    KernelCounts *counts;
} KernelSupply;

#endif
