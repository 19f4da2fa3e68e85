#include "backend/cuda/texture.h"

#include "backend/cuda/driver.h"

#include <assert.h>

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

static CUresult make_filtered(CUstream stream, const GpuopsTexture *description,
                              TextureHandle *texture, CUtexObject *object) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    CUDA_TEXTURE_DESC reading = {
        .filterMode = description->is_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = CU_TRSF_READ_AS_INTEGER |
                 (description->is_normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0)};
    /* The hardware filters along the axes that a texture lacks too, where a border would dim it. */
    for (int axis = 0; axis < 3; axis++)
        reading.addressMode[axis] =
            (unsigned)(axis < description->axes ? description->address_mode : GPUOPS_TEXTURE_CLAMP);
    CUresult result = make_array(stream, description, &resource.res.array.hArray);
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    texture->filtered_texels = resource.res.array.hArray;
    return result == CUDA_SUCCESS ? driver.cuTexObjectCreate(object, &resource, &reading, NULL)
                                  : result;
}

/* It has a copy of its own, since the pool's blocks are not aligned enough for a texture. */
static CUresult make_fetched(CUstream stream, const GpuopsTexture *description,
                             TextureHandle *texture, CUtexObject *object) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear.format = format_of(description);
    resource.res.linear.numChannels = (unsigned)description->components;
    resource.res.linear.sizeInBytes = row_bytes(description);
    CUresult result = driver.cuMemAlloc(&resource.res.linear.devPtr, row_bytes(description));
    if (result != CUDA_SUCCESS)
        return result;
    texture->fetched_texels = (void *)resource.res.linear.devPtr;
    result = driver.cuMemcpyAsync(resource.res.linear.devPtr, (CUdeviceptr)description->texels,
                                  row_bytes(description), stream);
    CUDA_TEXTURE_DESC reading = {.flags = CU_TRSF_READ_AS_INTEGER};
    return result == CUDA_SUCCESS ? driver.cuTexObjectCreate(object, &resource, &reading, NULL)
                                  : result;
}

/* tex1D and tex1Dfetch need different kinds of texture, so a line is both. Their objects share the
 * handle as device/paired_textures.cuh expects. */
static CUresult make_texture(CUstream stream, const GpuopsTexture *description,
                             TextureHandle *texture) {
    CUtexObject filtered = 0, fetched = 0;
    CUresult result = CUDA_SUCCESS;
    if (description->extents[0] <= GPUOPS_LONGEST_FILTERED_LINE)
        result = make_filtered(stream, description, texture, &filtered);
    if (result == CUDA_SUCCESS && description->axes == 1)
        result = make_fetched(stream, description, texture, &fetched);
    assert(filtered <= UINT32_MAX && fetched <= UINT32_MAX);
    texture->object = (void *)(fetched << 32 | filtered);
    /* Any stream may then read it. */
    return result == CUDA_SUCCESS ? driver.cuStreamSynchronize(stream) : result;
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
    for (CUtexObject objects = (CUtexObject)texture->object; objects; objects >>= 32)
        if (objects & UINT32_MAX)
            driver.cuTexObjectDestroy(objects & UINT32_MAX);
    if (texture->filtered_texels)
        driver.cuArrayDestroy(texture->filtered_texels);
    if (texture->fetched_texels)
        driver.cuMemFree((CUdeviceptr)texture->fetched_texels);
    gpu_leave(device, host, CUDA_SUCCESS, "cannot destroy a texture");
}
