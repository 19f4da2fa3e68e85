/* Turns the source of generated kernels into functions, from a pack, from the disk cache or by
 * compiling. */
#ifndef GPUOPS_KERNEL_BUILD_H
#define GPUOPS_KERNEL_BUILD_H

#include "kernel/cache.h"
#include "kernel/module.h"
#include "kernel/source.h"

/* One kernel to be built. Whoever fills it in frees `source`. */
typedef struct {
    Device *device;
    Kernel *kernel;
    Text source;
    KernelName name;
    const char *title;            /* opens a compile error */
    const OpDefinition *isolated; /* the op whose options apply, or NULL */
    bool was_compiled;            /* rather than found on disk */
} Build;

void build_describe_program(Build *build, const Program *program, const PlanForm *form);

/* It points into the build. */
ModuleRequest build_request(const Build *build);

/* False if these packs and this cache have been searched for it before. */
bool build_is_worth_seeking(Kernel *kernel, const KernelSupply *supply);

/* Leaves the kernel's function NULL if no pack has it, nor the disk cache. */
Status build_without_compiling(Build *build, const KernelSupply *supply);

/* Builds the kernels side by side, on as many threads as the machine has cores. */
Status build_all(Build *builds, int count, const KernelSupply *supply);

/* Changes whenever a kernel is built, or a pack is added. */
unsigned build_epoch(void);

#endif
