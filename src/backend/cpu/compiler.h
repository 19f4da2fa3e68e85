/* Compiles kernel text into a shared library with the host's C++ compiler. */
#ifndef GPUOPS_BACKEND_CPU_COMPILER_H
#define GPUOPS_BACKEND_CPU_COMPILER_H

#include "backend/backend.h"

/* What compiled code asks of the machine that runs it. */
typedef struct {
    int number; /* of x86-64's levels, from 1 to 3 */
    bool has_vector_math;
} HostLevel;

/* This machine's. */
HostLevel host_level(void);

Status host_compiler_identify_for(HostLevel level, Text *out);
Status host_compile_for(HostLevel level, const Source *source, Text *binary, Text *log);

void host_compiler_describe(Text *out);
Status host_compiler_identify(Device *device, Text *out);
Status host_compile(Device *device, const Source *source, Text *binary, Text *log);

#endif
