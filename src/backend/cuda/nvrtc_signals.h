/* Keeps NVRTC away from the process's signal handlers.
 *
 * For much of its first compile, NVRTC has a handler of its own for SIGINT and SIGTERM, which ends
 * the process. Afterwards it puts the former handlers back without their flags, such as SA_SIGINFO.
 * Later compiles touch no handler. So we make the first compile one that fails at once. */
#ifndef GPUOPS_BACKEND_CUDA_NVRTC_SIGNALS_H
#define GPUOPS_BACKEND_CUDA_NVRTC_SIGNALS_H

#include "backend/cuda/compilers.h"

/* To be called before each compile, while forks are deferred. The first call takes about 2 ms. */
void nvrtc_protect_signals(const Nvrtc *nvrtc);

#endif
