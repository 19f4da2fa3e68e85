/* Moves arrays' bytes between the host and their device. */
#include "ops/array.h"

#include "array/number.h"
#include "graph/bad_indices.h"
#include "graph/capture.h"
#include "graph/collection.h"
#include "graph/compiled.h"
#include "ops/task.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A strided array within so short a span is picked out of a copy of that span. */
    SHORT_SPAN_BYTES = 256 << 10,
    /* So few elements come sooner one by one than through a kernel that may need compiling. */
    FEW_ELEMENTS = 8,
};

/* Stores the array, and orders its stream after other users of its memory. In a capture, that is
 * the live stream, and only a constant can be reached. */
static Status reach(Context *context, const Array *array, Stream **stream, char **buffer) {
    TRY(array_check_contents(array));
    Value *value = array->buffer->value;
    TRY(context->capture ? capture_store_constants(context, &value, 1)
                         : array_store(context, &array, 1));
    *stream = stream_live(value->state->stream);
    *buffer = value->block->address;
    return block_use(value->block, *stream);
}

static Status download(Context *context, const Array *array, int64_t from, size_t bytes,
                       void *host) {
    Stream *stream = NULL;
    char *buffer = NULL;
    TRY(reach(context, array, &stream, &buffer));
    if (bytes > 0)
        TRY(array->device->backend->download(array->device, stream->handle, host, buffer + from,
                                             bytes));
    TRY(bad_index_await(context));
    compiled_note_operation(context, PRIMITIVE_DOWNLOAD);
    return STATUS_OK;
}

Status array_download_bytes(Context *context, const Array *array, size_t offset, size_t bytes,
                            void *host) {
    context_count_call(context, PRIMITIVE_DOWNLOAD);
    return download(context, array, array->layout.offset + (int64_t)offset, bytes, host);
}

/* The host's bytes will not last, so even a compiled call sends them now. Nothing else need run. */
Status array_upload_bytes(Context *context, const Array *array, size_t offset, size_t bytes,
                          const void *host) {
    TRY(array_check_contents(array));
    Value *value = array->buffer->value;
    if (value_is_unallocated(value)) {
        Block *block = NULL;
        TRY(memory_allocate_briefly(context, value->state, value->bytes, &block));
        block->is_constant = context->capture != NULL;
        value_store(context, value, block);
    }
    if (bytes == 0)
        return STATUS_OK;
    Stream *stream = NULL;
    char *buffer = NULL;
    TRY(reach(context, array, &stream, &buffer));
    context_count_call(context, PRIMITIVE_UPLOAD);
    return array->device->backend->upload(array->device, stream->handle,
                                          buffer + array->layout.offset + offset, host, bytes);
}

/* As a map of one number, which fuses with its readers. */
static Status fill_with_zeros(Context *context, const Array *array) {
    static const char zeros[NUMBER_MAX_BYTES];
    size_t bytes = array->buffer->value->bytes;
    Array whole = *array;
    if (array->dtype->kind == KIND_RECORD || array_bytes(array) != bytes) {
        whole.dtype = dtype_of(DTYPE_UINT8);
        layout_contiguous(&whole.layout, &(Shape){1, {(int64_t)bytes}}, 1);
    }
    return array_fill(context, &whole, zeros, true);
}

Status array_zero(Context *context, const Array *array) {
    TRY(array_check_contents(array));
    if (array_is_pending(array))
        return fill_with_zeros(context, array);
    const Value *value = array->buffer->value;
    context_count_call(context, PRIMITIVE_CONSTANT);
    TRY(block_use(value->block, value->state->stream));
    return value->bytes > 0 ? stream_zero(value->state->stream, value->block->address, value->bytes)
                            : STATUS_OK;
}

Status array_locate(Context *context, const Array *array, Stream **stream, char **address) {
    if (context->capture)
        return stream_fail_recording();
    TRY(bad_index_await(context));
    TRY(reach(context, array, stream, address));
    if (array->layout.offset != 0)
        *address += array->layout.offset;
    return STATUS_OK;
}

/* The source's stream waits in its turn, so that its later work cannot overwrite what is read. */
static Status copy_between_gpus(Context *context, const Array *array, const Array *source,
                                size_t bytes) {
    Stream *writer = NULL, *reader = NULL;
    char *to = NULL, *from = NULL;
    TRY(array_locate(context, source, &reader, &from));
    TRY(array_locate(context, array, &writer, &to));
    if (bytes == 0)
        return STATUS_OK;
    assert(writer && reader);
    TRY(stream_follow_peer(writer, reader));
    TRY(array->device->backend->copy_from_peer(array->device, writer->handle, to, source->device,
                                               from, bytes));
    return stream_follow_peer(reader, writer);
}

Status array_transfer(Context *context, const Array *array, const Array *source) {
    size_t bytes = array_bytes(source);
    context_count_call(context, PRIMITIVE_TRANSFER);
    const Array *on_host = source->device->backend->copy_from_peer ? array : source;
    if (on_host->device->backend->copy_from_peer)
        return copy_between_gpus(context, array, source, bytes);
    Stream *stream = NULL;
    char *host = NULL;
    TRY(array_locate(context, on_host, &stream, &host));
    return on_host == source ? array_upload_bytes(context, array, 0, bytes, host)
                             : array_download_bytes(context, source, 0, bytes, host);
}

static int64_t offset_of_element(const Layout *layout, int64_t flat) {
    int64_t offset = layout->offset;
    for (int axis = layout->shape.ndim - 1; axis >= 0; axis--) {
        offset += flat % layout->shape.extent[axis] * layout->strides[axis];
        flat /= layout->shape.extent[axis];
    }
    return offset;
}

static Status download_from_span(Context *context, const Array *array, Span span, char *host) {
    size_t itemsize = array->dtype->itemsize, span_bytes = (size_t)(span.end - span.first);
    char *copy = malloc(span_bytes);
    if (!copy)
        return FAIL_HOST_MEMORY();
    Status status = download(context, array, span.first, span_bytes, copy);
    int64_t size = status == STATUS_OK ? shape_size(&array->layout.shape) : 0;
    for (int64_t k = 0; k < size; k++, host += itemsize)
        memcpy(host, copy + (offset_of_element(&array->layout, k) - span.first), itemsize);
    free(copy);
    return status;
}

Status array_download(Context *context, const Array *array, void *host) {
    const Layout *layout = &array->layout;
    size_t itemsize = array->dtype->itemsize, size = (size_t)shape_size(&layout->shape);
    if (layout_is_contiguous(layout, itemsize))
        return array_download_bytes(context, array, 0, size * itemsize, host);
    TRY(array_check_contents(array));
    context_count_call(context, PRIMITIVE_DOWNLOAD);
    Span span = strided_span(&layout->shape, layout->strides, layout->offset, itemsize);
    if (span.end - span.first <= SHORT_SPAN_BYTES && size <= SHORT_SPAN_BYTES)
        return download_from_span(context, array, span, host);
    if (size <= FEW_ELEMENTS) {
        for (size_t k = 0; k < size; k++)
            TRY(download(context, array, offset_of_element(layout, (int64_t)k), itemsize,
                         (char *)host + k * itemsize));
        return STATUS_OK;
    }
    Array copy;
    TRY(array_convert(context, array, array->dtype, &copy));
    Status status = array_download_bytes(context, &copy, 0, size * itemsize, host);
    array_release(&copy);
    return status;
}
