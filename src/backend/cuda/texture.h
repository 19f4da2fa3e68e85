/* Texture objects. */
#ifndef GPUOPS_BACKEND_CUDA_TEXTURE_H
#define GPUOPS_BACKEND_CUDA_TEXTURE_H

#include "backend/backend.h"

Status cuda_texture_create(Device *device, StreamHandle stream, const GpuopsTexture *description,
                           TextureHandle *texture);
void cuda_texture_destroy(Device *device, TextureHandle *texture);

#endif
