/* CUDA graphs, made by capturing a stream. */
#ifndef GPUOPS_BACKEND_CUDA_GRAPH_H
#define GPUOPS_BACKEND_CUDA_GRAPH_H

#include "backend/backend.h"

Status cuda_graph_create(Device *device, const Commands *commands, const bool *will_change,
                         GraphHandle *graph);
Status cuda_graph_patch(Device *device, GraphHandle graph, const Commands *commands, int index);
Status cuda_graph_launch(Device *device, StreamHandle stream, GraphHandle graph);
void cuda_graph_destroy(Device *device, GraphHandle graph);

#endif
