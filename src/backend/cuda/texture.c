#include "backend/cuda/texture.h"

#include "backend/cuda/driver.h"

static CUarray_format format_of(const GpuopsTexture *description) {
    int bytes = description->component_bytes;
    if (description->kind == 'f')
        return bytes == 2 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    /* The formats of 1, 2 and 4 bytes are numbered in a row. */
    return (description->kind == 'i' ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8) +
           (unsigned)bytes / 2;
}

static size_t row_bytes(const GpuopsTexture *description) {
    return (size_t)description->extents[0] * (size_t)description->components *
           (size_t)description->component_bytes;
}

/* Copies the texels into the layout that the hardware filters. */
static CUresult make_array(CUstream stream, const GpuopsTexture *description, CUarray *array) {
    const int *extents = description->extents;
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = (size_t)extents[0],
                                     .Height = description->axes > 1 ? (size_t)extents[1] : 0,
                                     .Depth = description->axes > 2 ? (size_t)extents[2] : 0,
                                     .Format = format_of(description),
                                     .NumChannels = (unsigned)description->components};
    CUresult result = driver_null_on_failure(driver.cuArray3DCreate(array, &shape), (void **)array);
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = (CUdeviceptr)description->texels,
                          .srcPitch = row_bytes(description),
                          .srcHeight = (size_t)extents[1],
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = *array,
                          .WidthInBytes = row_bytes(description),
                          .Height = (size_t)extents[1],
                          .Depth = (size_t)extents[2]};
    return result == CUDA_SUCCESS ? driver.cuMemcpy3DAsync(&copy, stream) : result;
}

static CUresult make_resource(CUstream stream, const GpuopsTexture *description,
                              TextureHandle *texture, CUDA_RESOURCE_DESC *resource) {
    if (description->extents[0] > GPUOPS_LONGEST_FILTERED_LINE) {
        resource->resType = CU_RESOURCE_TYPE_LINEAR;
        resource->res.linear.devPtr = (CUdeviceptr)description->texels;
        resource->res.linear.format = format_of(description);
        resource->res.linear.numChannels = (unsigned)description->components;
        resource->res.linear.sizeInBytes = row_bytes(description);
        return CUDA_SUCCESS;
    }
    CUresult result = make_array(stream, description, &resource->res.array.hArray);
    resource->resType = CU_RESOURCE_TYPE_ARRAY;
    texture->storage = resource->res.array.hArray;
    return result;
}

static CUresult make_texture(CUstream stream, const GpuopsTexture *description,
                             TextureHandle *texture) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    unsigned mode = (unsigned)description->address_mode;
    CUDA_TEXTURE_DESC reading = {
        .addressMode = {mode, mode, mode},
        .filterMode = description->is_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = CU_TRSF_READ_AS_INTEGER |
                 (description->is_normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0)};
    CUtexObject object = 0;
    CUresult result = make_resource(stream, description, texture, &resource);
    /* Any stream may then read it. */
    if (result == CUDA_SUCCESS)
        result = driver.cuStreamSynchronize(stream);
    if (result == CUDA_SUCCESS)
        result = driver.cuTexObjectCreate(&object, &resource, &reading, NULL);
    texture->object = result == CUDA_SUCCESS ? (void *)object : NULL;
    return result;
}

Status cuda_texture_create(Device *device, StreamHandle stream, const GpuopsTexture *description,
                           TextureHandle *texture) {
    *texture = (TextureHandle){0};
    RETURN_IN_CONTEXT(device, make_texture(stream, description, texture), "cannot make a texture");
}

void cuda_texture_destroy(Device *device, TextureHandle *texture) {
    HostThread host;
    if (gpu_enter(device, &host) != STATUS_OK)
        return;
    if (texture->object)
        driver.cuTexObjectDestroy((CUtexObject)texture->object);
    if (texture->storage)
        driver.cuArrayDestroy(texture->storage);
    gpu_leave(device, host, CUDA_SUCCESS, "cannot destroy a texture");
}
