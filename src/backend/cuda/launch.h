/* Loads modules on a GPU and launches their kernels. */
#ifndef GPUOPS_BACKEND_CUDA_LAUNCH_H
#define GPUOPS_BACKEND_CUDA_LAUNCH_H

#include "backend/cuda/api.h"
#include "backend/inspector.h"

Status cuda_load(Device *device, const void *binary, size_t bytes, ModuleHandle *module);
Status cuda_find_function(Device *device, ModuleHandle module, const char *name,
                          FunctionHandle *function);
Status cuda_launch(Device *device, StreamHandle stream, FunctionHandle function,
                   const Launch *launch);

/* Gives a node of a graph another launch. The device's context is current. */
CUresult cuda_set_kernel_node(Device *device, CUgraphExec graph, CUgraphNode node,
                              FunctionHandle function, const Launch *launch);

KernelNeeds cuda_needs_of(Device *device, const Image *image, const char *symbol,
                          FunctionHandle function);

extern const Inspector cuda_inspector;

#endif
