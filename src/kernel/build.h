/* Turns the source of generated kernels into functions, from the disk cache or by compiling. */
#ifndef GPUOPS_KERNEL_BUILD_H
#define GPUOPS_KERNEL_BUILD_H

#include "kernel/cache.h"
#include "kernel/source.h"

typedef struct {
    int64_t launches, compiles, disk_hits;
    int64_t copied_bytes; /* by copies that the script did not ask for */
} KernelCounts;

/* One kernel to be built. Whoever fills it in frees `source`. */
typedef struct Build {
    struct Build *next;
    Device *device;
    Kernel *kernel;
    Text source;
    KernelName name;
    const char *title;            /* opens a compile error */
    const OpDefinition *isolated; /* the op whose options apply, or NULL */
    bool was_compiled;            /* rather than found on disk */
} Build;

void build_describe_program(Build *build, const Program *program, const PlanForm *form);

/* Leaves the kernel's function NULL if the disk cache does not have it. */
Status build_from_disk(Build *build, KernelCounts *counts);

/* Builds every kernel of a list, side by side on as many threads as the machine has cores. */
Status build_all(Build *builds, KernelCounts *counts);

#endif
