/* The layout of DLPack 1.x, declared here so that building needs no header of that version. */
#ifndef GPUOPS_BIND_DLPACK_H
#define GPUOPS_BIND_DLPACK_H

#include <stdint.h>

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1 };
enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_HOST = 3, DLPACK_CUDA_MANAGED = 13 };
enum {
    DLPACK_INT = 0,
    DLPACK_UINT = 1,
    DLPACK_FLOAT = 2,
    DLPACK_BFLOAT = 4,
    DLPACK_COMPLEX = 5,
    DLPACK_BOOL = 6,
};

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides count elements, and NULL means row-major */
    uint64_t byte_offset;
} Tensor;

#endif
