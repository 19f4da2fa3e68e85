#include "ops/texture.h"

#include "array/vector.h"
#include "ops/adopt.h"

#include <stdlib.h>

typedef struct {
    GpuopsTexture description;
    Block *texels;
    TextureHandle handle;
} Texture;

static Status describe_texel(const Dtype *dtype, GpuopsTexture *description) {
    const Dtype *component = dtype_is_vector(dtype) ? dtype->fields[0].dtype : dtype_real(dtype);
    size_t count = component ? dtype->itemsize / component->itemsize : 0;
    if (!component || !strchr("fiu", (int)component->kind) || component->itemsize > 4 ||
        component->id == DTYPE_BFLOAT16 || count == 3 || count > 4)
        return FAIL(
            "a texture cannot hold %s: it takes float32, float16, complex64, integers of up "
            "to 32 bits, or vectors of 2 or 4 of them",
            dtype->name);
    description->components = (int)count;
    description->component_bytes = (int)component->itemsize;
    description->kind = (int)component->kind;
    return STATUS_OK;
}

static Status describe_shape(const Shape *shape, GpuopsTexture *description) {
    static const int longest[] = {0, 1 << 27, 1 << 16, 1 << 14};
    if (shape->ndim < 1 || shape->ndim > 3)
        return FAIL("a texture has 1 to 3 axes, not shape %s", shape_text(shape).text);
    description->axes = shape->ndim;
    for (int axis = 0; axis < 3; axis++) {
        int64_t extent = axis < shape->ndim ? shape->extent[shape->ndim - 1 - axis] : 1;
        if (extent < 1 || extent > longest[shape->ndim])
            return FAIL("shape %s is out of a texture's range: each extent runs from 1 to %d",
                        shape_text(shape).text, longest[shape->ndim]);
        description->extents[axis] = (int)extent;
    }
    return STATUS_OK;
}

Status texture_describe(const Array *array, GpuopsTexture *description) {
    TRY(describe_texel(array->dtype, description));
    TRY(describe_shape(&array->layout.shape, description));
    int mode = description->address_mode;
    if (description->is_linear && description->kind != KIND_FLOAT)
        return FAIL("a linear filter needs floats, not %s", array->dtype->name);
    if (!description->is_normalized &&
        (mode == GPUOPS_TEXTURE_WRAP || mode == GPUOPS_TEXTURE_MIRROR))
        return FAIL("a GPU wraps or mirrors only normalized coordinates: add normalized = true");
    if (description->extents[0] > GPUOPS_LONGEST_FILTERED_LINE &&
        (description->is_linear || description->is_normalized))
        return FAIL("a texture of over %d elements in a line is only for tex1Dfetch, so it cannot "
                    "be linear or normalized",
                    GPUOPS_LONGEST_FILTERED_LINE);
    return STATUS_OK;
}

static void destroy(void *owner) {
    Texture *texture = owner;
    Device *device = texture->texels->device;
    if (device->backend->texture_destroy)
        device->backend->texture_destroy(device, &texture->handle);
    pool_release(texture->texels);
    free(texture);
}

static Status publish(Context *context, Texture *texture, Array *handle) {
    Device *device = texture->texels->device;
    StreamHandle stream = texture->texels->stream->handle;
    texture->handle.object = &texture->description;
    if (device->backend->texture_create)
        TRY(device->backend->texture_create(device, stream, &texture->description,
                                            &texture->handle));
    ForeignMemory memory = {device, texture->handle.object, 1, destroy, texture};
    return array_adopt(context, &memory, dtype_of(DTYPE_UINT8), &(Layout){0}, true, handle);
}

Status texture_create(Context *context, const Array *texels, const GpuopsTexture *description,
                      Array *handle) {
    Block *block = NULL;
    if (context->capture)
        return FAIL("a capture cannot make a texture: make it beforehand");
    TRY(array_share(context, texels, &block));
    Texture *texture = malloc(sizeof *texture);
    if (!texture)
        return FAIL_HOST_MEMORY();
    *texture = (Texture){.description = *description, .texels = block};
    texture->description.texels = block->address + texels->layout.offset;
    block->holders++;
    Status status = publish(context, texture, handle);
    if (status != STATUS_OK)
        destroy(texture);
    return status;
}
