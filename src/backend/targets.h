/* The kinds of code that a pack can hold, by name: "x86-64-v1" and "x86-64-v3+mvec" for CPUs,
 * "sm_90" for a GPU's own code, and "compute_90" for PTX. Compiling for one needs no such device.
 */
#ifndef GPUOPS_BACKEND_TARGETS_H
#define GPUOPS_BACKEND_TARGETS_H

#include "backend/backend.h"

typedef struct {
    char text[32];
} TargetName;

TargetName target_for_gpu(int capability, bool as_ptx);

/* For this machine's processor and C library, or for any. */
TargetName target_for_host(bool is_baseline);

/* How well such code suits the device: more is better, and 0 if it cannot run there. */
int target_rank(const char *target, const Device *device);

/* As a back end's `identify_compiler` and `compile`. */
Status target_identify_compiler(const char *target, Text *out);
Status target_compile(const char *target, const Source *source, Text *binary, Text *log);

#endif
