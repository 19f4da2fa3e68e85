/* The thread that builds kernels while scripts go on. It starts when there is work, and ends when
 * there is none. */
#ifndef GPUOPS_KERNEL_BACKGROUND_H
#define GPUOPS_KERNEL_BACKGROUND_H

#include "kernel/build.h"

/* Takes over the build's source. If the build fails, its kernel just stays missing. */
Status background_build(Build *build, const KernelSupply *supply);

#endif
