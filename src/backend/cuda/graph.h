/* CUDA graphs, made by capturing a stream. */
#ifndef GPUOPS_BACKEND_CUDA_GRAPH_H
#define GPUOPS_BACKEND_CUDA_GRAPH_H

#include "backend/backend.h"

Status cuda_graph_create(Device *device, StreamWork *work, const void *arguments,
                         GraphHandle *graph);
Status cuda_graph_launch(Device *device, StreamHandle stream, GraphHandle graph);
void cuda_graph_destroy(Device *device, GraphHandle graph);

#endif
