/* Arrays in and out as DLPack tensors. */
#include "bind/dlpack.h"

#include "bind/entry.h"

#include <stdlib.h>
#include <string.h>

/* -1 for a record. */
static int code_of(const Dtype *dtype) {
    switch (dtype->kind) {
    case KIND_BOOL:
        return DLPACK_BOOL;
    case KIND_SIGNED:
        return DLPACK_INT;
    case KIND_UNSIGNED:
        return DLPACK_UINT;
    case KIND_FLOAT:
        return dtype->id == DTYPE_BFLOAT16 ? DLPACK_BFLOAT : DLPACK_FLOAT;
    case KIND_COMPLEX:
        return DLPACK_COMPLEX;
    default:
        return -1;
    }
}

static const Dtype *check_dtype(lua_State *L, const Tensor *tensor) {
    for (const Dtype *dtype = scalar_dtypes; dtype < scalar_dtypes + SCALAR_DTYPES; dtype++)
        if (code_of(dtype) == tensor->code && dtype->itemsize * 8 == tensor->bits &&
            tensor->lanes == 1)
            return dtype;
    bind_raise(L, "no dtype has DLPack's type code %d, with %d bits and %d lanes", tensor->code,
               tensor->bits, tensor->lanes);
}

static const char *push_device_name(lua_State *L, const Tensor *tensor) {
    if (tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_CUDA_MANAGED)
        return lua_pushfstring(L, "cuda:%d", (int)tensor->device_id);
    if (tensor->device_type != DLPACK_CPU && tensor->device_type != DLPACK_CUDA_HOST)
        bind_raise(L, "DLPack's device type %d is neither the CPU nor CUDA", tensor->device_type);
    return "cpu";
}

/* A tensor whose elements overlap becomes read-only, as a broadcast view is. */
static void read_layout(lua_State *L, const Tensor *tensor, size_t itemsize, gpuops_view *view) {
    if (tensor->ndim < 0 || tensor->ndim > MAX_DIMS)
        bind_raise(L, "ndim is %d, but must be from 0 to %d", tensor->ndim, MAX_DIMS);
    if (tensor->ndim > 0 && !tensor->shape)
        bind_raise(L, "the tensor's shape is NULL");
    Shape shape = {.ndim = view->ndim = tensor->ndim};
    for (int axis = 0; axis < shape.ndim; axis++)
        shape.extent[axis] = view->shape[axis] = tensor->shape[axis];
    bind_check(L, shape_check(&shape, itemsize));
    Layout row_major;
    layout_contiguous(&row_major, &shape, itemsize);
    for (int axis = 0; axis < shape.ndim; axis++) {
        int64_t *stride = &view->strides[axis];
        if (!tensor->strides || shape.extent[axis] <= 1 || shape_size(&shape) == 0)
            *stride = row_major.strides[axis];
        else if (__builtin_mul_overflow(tensor->strides[axis], (int64_t)itemsize, stride))
            bind_raise(L, "strides[%d] is too large", axis);
        else if (*stride == 0)
            view->readonly = true;
    }
}

static void delete_tensor(void *pointer) {
    Tensor *tensor = pointer;
    tensor->deleter(tensor);
}

static int push_dlpack(lua_State *L) {
    Tensor *tensor = lua_touserdata(L, 1);
    if (!tensor)
        bind_raise(L, "the tensor is NULL");
    if (tensor->major != DLPACK_MAJOR)
        bind_raise(L, "expected a DLManagedTensorVersioned of version 1, got version %u.%u",
                   tensor->major, tensor->minor);
    const Dtype *dtype = check_dtype(L, tensor);
    gpuops_view view = {.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                        .dtype = dtype->name,
                        .device = push_device_name(L, tensor),
                        .readonly = (tensor->flags & DLPACK_READ_ONLY) != 0};
    read_layout(L, tensor, dtype->itemsize, &view);
    bind_push_loan(L, &view, tensor->deleter ? delete_tensor : NULL, tensor);
    return 1;
}

int gpuops_push_dlpack(lua_State *L, struct DLManagedTensorVersioned *tensor) {
    return entry_call(L, (Entry){__func__, push_dlpack, tensor, NULL});
}

typedef struct {
    Tensor tensor; /* first; its manager is the block that it holds */
    int64_t shape[MAX_DIMS], strides[MAX_DIMS];
} Export;

/* Touches nothing that belongs to a state. */
static void delete_export(Tensor *tensor) {
    pool_release(tensor->manager);
    free(tensor);
}

static void check_exportable(lua_State *L, const Array *array) {
    if (code_of(array->dtype) < 0)
        bind_raise(L, "DLPack has no type for %s: give it a :field or a :view", array->dtype->name);
    for (int axis = 0; axis < array->layout.shape.ndim; axis++)
        if (array->layout.shape.extent[axis] > 1 &&
            array->layout.strides[axis] % (int64_t)array->dtype->itemsize != 0)
            bind_raise(L, "DLPack needs strides of whole elements: give it a :copy");
}

static void describe(const Array *array, Block *block, void *data, Export *made) {
    bool on_gpu = strcmp(array->device->backend->name, "cuda") == 0;
    made->tensor = (Tensor){.major = DLPACK_MAJOR,
                            .manager = block,
                            .deleter = delete_export,
                            .flags = array->readonly ? DLPACK_READ_ONLY : 0,
                            .data = data,
                            .device_type = on_gpu ? DLPACK_CUDA : DLPACK_CPU,
                            .device_id = array->device->ordinal,
                            .ndim = array->layout.shape.ndim,
                            .code = (uint8_t)code_of(array->dtype),
                            .bits = (uint8_t)(8 * array->dtype->itemsize),
                            .lanes = 1,
                            .shape = made->shape,
                            .strides = made->strides};
    for (int axis = 0; axis < made->tensor.ndim; axis++) {
        made->shape[axis] = array->layout.shape.extent[axis];
        made->strides[axis] = array->layout.strides[axis] / (int64_t)array->dtype->itemsize;
    }
}

static int to_dlpack(lua_State *L) {
    Tensor **tensor = lua_touserdata(L, 1);
    if (!tensor)
        bind_raise(L, "the place for the tensor is NULL");
    const Array *array = entry_check_array(L);
    check_exportable(L, array);
    Block *block = NULL;
    void *data = bind_share(L, array, &block);
    Export *made = malloc(sizeof *made);
    if (!made)
        bind_raise(L, "out of host memory");
    block->holders++;
    describe(array, block, data, made);
    *tensor = &made->tensor;
    return 0;
}

int gpuops_to_dlpack(lua_State *L, int index, struct DLManagedTensorVersioned **tensor) {
    return entry_call(L, (Entry){__func__, to_dlpack, tensor, &index});
}
