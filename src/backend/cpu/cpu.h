#ifndef GPUOPS_BACKEND_CPU_CPU_H
#define GPUOPS_BACKEND_CPU_CPU_H

#include "backend/inspector.h"

extern const Backend cpu_backend, emulator_backend;
extern const Inspector host_inspector;

Status cpu_load(Device *device, const void *binary, size_t bytes, ModuleHandle *module);
Status cpu_find_function(Device *device, ModuleHandle module, const char *name,
                         FunctionHandle *function);

#endif
