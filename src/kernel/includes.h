/* Finds the files that kernel text includes, without running a preprocessor. */
#ifndef GPUOPS_KERNEL_INCLUDES_H
#define GPUOPS_KERNEL_INCLUDES_H

#include "backend/backend.h"

typedef struct {
    uint64_t digest; /* of the files' names and contents; 0 for none */
    bool complete;   /* false if the compiler may read a file that was not found */
} Includes;

/* Embedded files, and those that come with the device's compiler, are left out. With no device, the
 * digest is the same, but `complete` may be false. */
Includes includes_scan(const Source *source, const Device *device);

#endif
