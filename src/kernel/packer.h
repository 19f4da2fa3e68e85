/* Makes a pack: notes the source of every kernel that this process uses, and at the end compiles
 * each for the pack's targets. */
#ifndef GPUOPS_KERNEL_PACKER_H
#define GPUOPS_KERNEL_PACKER_H

#include "kernel/module.h"

/* Set by packer_start, before any other thread uses gpuops. */
extern bool packer_is_on;

/* An existing pack is added to, and so must be one of this build. `gpus` is NULL, or a list such as
 * "sm_80,sm_90" to compile a GPU's or the emulator's kernels for. */
Status packer_start(const char *path, const char *gpus);

/* Copies what it needs. Safe to call from any thread. */
Status packer_note(const Device *device, const ModuleRequest *request);

/* Replaces the file, or after a failure leaves it as it was. */
Status packer_finish(void);

#endif
