/* Copies between a GPU and ordinary host memory. Both return when the copy is done. */
#ifndef GPUOPS_BACKEND_CUDA_TRANSFER_H
#define GPUOPS_BACKEND_CUDA_TRANSFER_H

#include "backend/backend.h"

Status cuda_upload(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes);
Status cuda_download(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes);

#endif
