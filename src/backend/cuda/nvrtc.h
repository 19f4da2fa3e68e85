/* Compiles kernel text with NVRTC. Needs no driver. */
#ifndef GPUOPS_BACKEND_CUDA_NVRTC_H
#define GPUOPS_BACKEND_CUDA_NVRTC_H

#include "backend/backend.h"
#include "backend/cuda/compilers.h"

void nvrtc_describe(Target target, Text *out);
Status nvrtc_identify(Target target, Text *out);
bool nvrtc_provides_header(Target target, const char *name);
Status nvrtc_compile(Target target, const Source *source, Text *binary, Text *log);

#endif
