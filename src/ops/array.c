#include "ops/array.h"

#include "graph/collection.h"
#include "graph/deferral.h"
#include "graph/evaluate.h"
#include "ops/operation.h"
#include "ops/task.h"

#include <stdlib.h>

static Status fail_withdrawn(const Buffer *buffer) {
    if (buffer->withdrawal == WITHDRAWN_BY_CAPTURE)
        return FAIL("the array was made inside a capture, and cannot be used outside it: write "
                    "results into an array made before");
    if (buffer->withdrawal == WITHDRAWN_BY_FAILURE)
        return FAIL("the array was lost when an error stopped the work that it depended on");
    return FAIL("the array made at %s was not kept, since earlier calls of its compiled function "
                "dropped it: return it, or pass it to gpu.eval there",
                site_text(&buffer->context->names, buffer->site).text);
}

Status array_check(const Array *array) {
    if (!array->buffer)
        return FAIL("the array has been freed");
    const Value *value = array->buffer->value;
    if (!value)
        return fail_withdrawn(array->buffer);
    if (value->block && value->block->revoked)
        return FAIL("the array's memory was a loan, which the host has revoked");
    return STATUS_OK;
}

bool array_is_dependent(const Array *array) {
    return array->buffer && buffer_is_dependent(array->buffer);
}

Status array_check_contents(const Array *array) {
    return array_is_dependent(array)
               ? FAIL("it has no derivative, but was given a value that is being differentiated: "
                      "use stop_gradient or custom_grad")
               : array_check(array);
}

bool array_is_pending(const Array *array) {
    return array->buffer && array->buffer->value && array->buffer->value->node;
}

void array_release(Array *array) {
    if (array->buffer)
        buffer_release(array->buffer);
    array->buffer = NULL;
}

Status array_allocate(Context *context, DeviceState *state, const Dtype *dtype, const Shape *shape,
                      bool pitched, Array *result) {
    Array made = {.device = state->device, .dtype = dtype};
    size_t pitch = state->device->limits.pitch_bytes;
    TRY(shape_check(shape, pitched ? dtype->itemsize * pitch : dtype->itemsize));
    size_t bytes = (size_t)shape_size(shape) * dtype->itemsize;
    if (pitched)
        bytes = (size_t)layout_pitched(&made.layout, shape, dtype->itemsize, pitch);
    else
        layout_contiguous(&made.layout, shape, dtype->itemsize);
    Value *value = NULL;
    if (context->call.is_open && bytes > 0 && !runs_unfused_at_once(context)) {
        TRY(memory_check_size(context, state->device, bytes));
        TRY(task_allocate(context, state, dtype, bytes, &value));
    } else {
        TRY(value_allocate(context, state, bytes, &value));
    }
    TRY(buffer_create(context, value, &made.buffer));
    *result = made;
    return STATUS_OK;
}

Status array_create(Context *context, Device *device, const Dtype *dtype, const Shape *shape,
                    bool pitched, Array *result) {
    DeviceState *state = NULL;
    TRY(context_state(context, device, &state));
    TRY(defer_relieve_memory(context));
    return array_allocate(context, state, dtype, shape, pitched, result);
}

static Status check_view(const Value *value, const Dtype *dtype, const Layout *layout) {
    TRY(shape_check(&layout->shape, dtype->itemsize));
    if (shape_size(&layout->shape) == 0)
        return STATUS_OK;
    Span span = strided_span(&layout->shape, layout->strides, layout->offset, dtype->itemsize);
    if (span.first < 0 || (size_t)span.end > value->bytes)
        return FAIL("the view reaches outside its array");
    int64_t bits = (value->block ? (intptr_t)value->block->address : 0) + layout->offset;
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
    TRY(array_check(base));
    context_count_call(context, dtype == base->dtype ? PRIMITIVE_VIEW : PRIMITIVE_BITCAST);
    TRY(check_view(base->buffer->value, dtype, layout));
    *result =
        (Array){base->buffer, base->device, dtype, base->readonly || readonly, false, *layout};
    if (shape_size(&layout->shape) == 0)
        result->layout.offset = 0;
    base->buffer->refs++;
    return STATUS_OK;
}

Status array_snapshot(Context *context, const Array *array, Array *result) {
    TRY(array_check_contents(array));
    if (!context->call.is_open)
        TRY(array_store(context, &array, 1));
    return array_freeze(context, array, result);
}

Status array_freeze(Context *context, const Array *array, Array *result) {
    TRY(array_check(array));
    Array snapshot = *array;
    snapshot.readonly = true;
    snapshot.is_weak = false;
    array->buffer->value->refs++;
    TRY(buffer_create(context, array->buffer->value, &snapshot.buffer));
    *result = snapshot;
    return STATUS_OK;
}

Status array_store(Context *context, const Array *const *arrays, int count) {
    enum { FEW = 16 };
    for (int k = 0; k < count; k++)
        TRY(array_check(arrays[k]));
    TRY(defer_relieve_memory(context));
    Value *few[FEW], **values = count <= FEW ? few : malloc((size_t)count * sizeof(Value *));
    if (!values)
        return FAIL_HOST_MEMORY();
    for (int k = 0; k < count; k++)
        values[k] = arrays[k]->buffer->value;
    Status status = defer_store(context, values, count);
    if (values != few)
        free(values);
    return status;
}

Status array_eval(Context *context, const Array *const *arrays, int count) {
    if (!context->call.is_open)
        return array_store(context, arrays, count);
    for (int k = 0; k < count; k++) {
        TRY(array_check(arrays[k]));
        TRY(compiled_mark(context, arrays[k]->buffer));
    }
    return STATUS_OK;
}

Status array_convert(Context *context, const Array *source, const Dtype *dtype, Array *result) {
    if (!dtype_can_cast(source->dtype, dtype, CASTING_UNSAFE))
        return FAIL("cannot convert %s to %s", source->dtype->name, dtype->name);
    Op *identity = NULL;
    TRY(op_identity(dtype, &identity));
    Operation operation;
    operation_init(&operation, identity);
    operation.device = source->device;
    operation.shape = source->layout.shape;
    operation.arguments[0] = (Argument){.kind = INPUT_ARRAY, .array = source};
    operation.outputs[0] = (Output){.result = result};
    return operation_submit(context, &operation);
}

Status array_explain(Context *context, const Array *array, Text *source) {
    TRY(array_check(array));
    return array_is_pending(array) ? evaluate_explain(context, array->buffer->value, source)
                                   : STATUS_OK;
}
