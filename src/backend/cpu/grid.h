/* Runs a SIMT kernel's blocks on the host's threads. A block that has started has a thread to
 * itself, so it may spin on any other that has started. */
#ifndef GPUOPS_BACKEND_CPU_GRID_H
#define GPUOPS_BACKEND_CPU_GRID_H

#include "backend/backend.h"

/* `function` was defined with GPUOPS_HOST_ENTRY. For `unruly`, see Grid. */
Status grid_run(FunctionHandle function, const Launch *launch, bool unruly);

#endif
