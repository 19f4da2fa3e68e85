/* Compiles kernel text into a shared library with the host's C++ compiler. */
#ifndef GPUOPS_BACKEND_CPU_COMPILER_H
#define GPUOPS_BACKEND_CPU_COMPILER_H

#include "backend/backend.h"

void host_compiler_describe(Text *out);
Status host_compiler_identify(Device *device, Text *out);
Status host_compile(Device *device, const Source *source, Text *binary, Text *log);

#endif
