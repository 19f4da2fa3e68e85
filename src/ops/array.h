/* Arrays: strided views of counted buffers, whose contents may still be pending.
 *
 * Every function here that returns a Status checks that its arrays are alive, may give
 * STATUS_COLLECT, and fills its result only on success. */
#ifndef GPUOPS_OPS_ARRAY_H
#define GPUOPS_OPS_ARRAY_H

#include "array/dtype.h"
#include "array/layout.h"
#include "graph/context.h"

typedef struct Buffer Buffer;

typedef struct {
    Buffer *buffer; /* NULL once released; the other fields keep their values */
    Device *device;
    const Dtype *dtype;
    bool readonly;
    /* It has no axes, and stands for a Lua number that had to stay on the device to keep its
     * gradient. Like that number, it gives way in promotion. */
    bool is_weak;
    Layout layout;
} Array;

static inline size_t array_bytes(const Array *array) {
    return (size_t)shape_size(&array->layout.shape) * array->dtype->itemsize;
}

static inline bool array_is_contiguous(const Array *array) {
    return layout_is_contiguous(&array->layout, array->dtype->itemsize);
}

/* Fails if the array has been released or revoked, or its buffer withdrawn. */
Status array_check(const Array *array);

/* The same, for work that will read or write its elements: see graph/traces.h. */
Status array_check_contents(const Array *array);

/* Both are false for an array that is not alive. */
bool array_is_dependent(const Array *array);
bool array_is_pending(const Array *array);

/* Does nothing the second time. */
void array_release(Array *array);

/* Contiguous or pitched, and uninitialised. In a compiled call it gets memory only when needed. */
Status array_create(Context *context, Device *device, const Dtype *dtype, const Shape *shape,
                    bool pitched, Array *result);

/* As array_create, but safe in the middle of an operation: it stores nothing else. */
Status array_allocate(Context *context, DeviceState *state, const Dtype *dtype, const Shape *shape,
                      bool pitched, Array *result);

/* A read-only array of the elements as they are now, whatever is later written. It copies nothing.
 */
Status array_snapshot(Context *context, const Array *array, Array *result);

/* The same, but it leaves a pending array pending. The host must not be able to see the memory. */
Status array_freeze(Context *context, const Array *array, Array *result);

/* Another look at the buffer of `base`, stored or not. `layout` counts from the start of
 * the buffer, as base->layout does. Fails if it leaves the buffer or misaligns the dtype. The view
 * is read-only if `base` is. */
Status array_view(Context *context, const Array *base, const Dtype *dtype, const Layout *layout,
                  bool readonly, Array *result);

/* Computes those of the arrays that are pending, by one schedule for each device. */
Status array_store(Context *context, const Array *const *arrays, int count);

/* gpu.eval: the same, except that in a compiled call it only marks them. */
Status array_eval(Context *context, const Array *const *arrays, int count);

/* A contiguous copy in any dtype that `source` can be cast to. It is deferred. */
Status array_convert(Context *context, const Array *source, const Dtype *dtype, Array *result);

/* Broadcasts and casts `source`, as if it were read in full before anything is written. The write
 * is deferred, unless it `initialises` a new array. */
Status array_assign(Context *context, const Array *target, const Array *source, bool initialises);

/* The same for one `element` of the target's dtype. */
Status array_fill(Context *context, const Array *target, const void *element, bool initialises);

/* Any layout, to the host in row-major order. */
Status array_download(Context *context, const Array *array, void *host);

/* Part of a contiguous array; `offset` counts bytes from its first element. */
Status array_download_bytes(Context *context, const Array *array, size_t offset, size_t bytes,
                            void *host);

/* These give a buffer its first contents, so no operation may have read it yet. array_upload_bytes
 * takes a contiguous array; array_zero clears the whole buffer. */
Status array_upload_bytes(Context *context, const Array *array, size_t offset, size_t bytes,
                          const void *host);
Status array_zero(Context *context, const Array *array);
/* From a contiguous array of the same size on another device. */
Status array_transfer(Context *context, const Array *array, const Array *source);

/* Stores the array, for work that the caller then gives `stream` itself. The address of its first
 * element holds until the array is next written or released. Fails inside a capture. */
Status array_locate(Context *context, const Array *array, Stream **stream, char **address);

/* Appends the source of the kernels that array_store would run; nothing for a stored array. */
Status array_explain(Context *context, const Array *array, Text *source);

#endif
