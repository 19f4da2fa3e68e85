#include "fuse/array.h"

#include "fuse/job.h"
#include "fuse/lower.h"
#include "fuse/store.h"

Status array_check(const Array *array) {
    if (!array->buffer)
        return FAIL("the array has been freed");
    const Value *value = array->buffer->value;
    if (!value)
        return FAIL("the array was made inside a capture, and cannot be used outside it: write "
                    "results into an array made before");
    if (value->block && value->block->revoked)
        return FAIL("the array's memory was a loan, which the host has revoked");
    return STATUS_OK;
}

bool array_is_pending(const Array *array) {
    return array->buffer && array->buffer->value && array->buffer->value->node;
}

void array_release(Array *array) {
    if (array->buffer)
        buffer_release(array->buffer);
    array->buffer = NULL;
}

Status array_allocate(Context *context, Tenancy *tenancy, const Dtype *dtype, const Shape *shape,
                      bool pitched, Array *result) {
    Array made = {.device = tenancy->device, .dtype = dtype};
    size_t pitch = tenancy->device->limits.pitch_bytes;
    TRY(shape_check(shape, pitched ? dtype->itemsize * pitch : dtype->itemsize));
    size_t bytes = (size_t)shape_size(shape) * dtype->itemsize;
    if (pitched)
        bytes = (size_t)layout_pitched(&made.layout, shape, dtype->itemsize, pitch);
    else
        layout_contiguous(&made.layout, shape, dtype->itemsize);
    Value *value = NULL;
    TRY(value_create(context, tenancy, bytes, &value));
    TRY(buffer_create(context, value, &made.buffer));
    *result = made;
    return STATUS_OK;
}

Status array_create(Context *context, Device *device, const Dtype *dtype, const Shape *shape,
                    bool pitched, Array *result) {
    Tenancy *tenancy = NULL;
    TRY(context_tenancy(context, device, &tenancy));
    TRY(store_if_crowded(context));
    return array_allocate(context, tenancy, dtype, shape, pitched, result);
}

static Status check_view(const Value *value, const Dtype *dtype, const Layout *layout) {
    TRY(shape_check(&layout->shape, dtype->itemsize));
    if (shape_size(&layout->shape) == 0)
        return STATUS_OK;
    Span span = strided_span(&layout->shape, layout->strides, layout->offset, dtype->itemsize);
    if (span.first < 0 || (size_t)span.end > value->bytes)
        return FAIL("the view reaches outside its array");
    int64_t bits = (intptr_t)value->block->address + layout->offset;
    for (int axis = 0; axis < layout->shape.ndim; axis++)
        bits |= layout->shape.extent[axis] > 1 ? layout->strides[axis] : 0;
    if ((size_t)bits % dtype->alignment != 0)
        return FAIL(
            "%s elements must be aligned to %zu bytes, and this view's would not be: view a "
            ":copy of the array",
            dtype->name, dtype->alignment);
    return STATUS_OK;
}

Status array_view(Context *context, const Array *base, const Dtype *dtype, const Layout *layout,
                  bool readonly, Array *result) {
    TRY(array_store(context, &base, 1));
    TRY(check_view(base->buffer->value, dtype, layout));
    *result = (Array){base->buffer, base->device, dtype, base->readonly || readonly, *layout};
    if (shape_size(&layout->shape) == 0)
        result->layout.offset = 0;
    base->buffer->refs++;
    return STATUS_OK;
}

Status array_store(Context *context, const Array *const *arrays, int count) {
    enum { BATCH = 64 };
    for (int k = 0; k < count; k++)
        TRY(array_check(arrays[k]));
    TRY(store_if_crowded(context));
    for (int first = 0; first < count; first += BATCH) {
        Value *values[BATCH];
        int batch = count - first < BATCH ? count - first : BATCH;
        for (int k = 0; k < batch; k++)
            values[k] = arrays[first + k]->buffer->value;
        TRY(store_values(context, values, batch));
    }
    return STATUS_OK;
}

/* Readies a job that gives its input as `dtype`, in the shape and on the device of `like`. */
static Status begin_copy(Job *job, const Array *like, const Dtype *from, const Dtype *dtype) {
    if (!dtype_can_cast(from, dtype, CASTING_UNSAFE))
        return FAIL("cannot convert %s to %s", from->name, dtype->name);
    Op *identity = NULL;
    TRY(op_identity(dtype, &identity));
    job_init(job, identity);
    job->device = like->device;
    job->shape = like->layout.shape;
    return STATUS_OK;
}

Status array_convert(Context *context, const Array *source, const Dtype *dtype, Array *result) {
    Job job;
    TRY(begin_copy(&job, source, source->dtype, dtype));
    job.inputs[0] = (Input){.kind = INPUT_ARRAY, .array = source};
    job.outputs[0] = (Output){.result = result};
    return job_submit(context, &job);
}

Status array_assign(Context *context, const Array *target, const Array *source) {
    int64_t strides[MAX_DIMS];
    TRY(layout_broadcast_strides(&source->layout, &target->layout.shape, strides));
    Job job;
    TRY(begin_copy(&job, target, source->dtype, target->dtype));
    job.inputs[0] = (Input){.kind = INPUT_ARRAY, .array = source};
    job.outputs[0] = (Output){.target = target};
    return job_submit(context, &job);
}

Status array_fill(Context *context, const Array *target, const void *element) {
    Job job;
    TRY(begin_copy(&job, target, target->dtype, target->dtype));
    job.inputs[0] = (Input){.kind = INPUT_SCALAR, .scalar = element};
    job.outputs[0] = (Output){.target = target};
    return job_submit(context, &job);
}

Status array_explain(Context *context, const Array *array, Text *source) {
    TRY(array_check(array));
    Value *value = array->buffer->value;
    if (!value->node)
        return STATUS_OK;
    for (;;) {
        Lowering lowering;
        lower_begin(&lowering, context, value->tenancy, &value->node->shape);
        lower_root(&lowering, value->node);
        if (lowering.full)
            return FAIL("the expression is too large for one kernel");
        lower_print(&lowering, source);
        if (!lowering.blocker)
            return text_status(source);
        TRY(store_value(context, lowering.blocker));
    }
}
