#include "io/npy.h"

#include "array/view.h"

#include <assert.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 4 << 20 };

_Static_assert((int)NPY_MAX_HEADER_BYTES <= (int)CHUNK_BYTES, "a header is read into the chunk");

static size_t data_bytes(const NpyHeader *header) {
    return (size_t)shape_size(&header->shape) * header->dtype->itemsize;
}

static Layout transposed(const Layout *layout) {
    Layout result = *layout;
    view_reverse_axes(&result);
    return result;
}

static Status need_chunk(NpyTransfer *transfer) {
    if (!transfer->chunk)
        transfer->chunk = malloc(CHUNK_BYTES);
    return transfer->chunk ? STATUS_OK : FAIL_HOST_MEMORY();
}

void npy_transfer_reset(NpyTransfer *transfer) {
    array_release(&transfer->elements);
    npy_stored_free(&transfer->header.stored);
    *transfer = (NpyTransfer){.chunk = transfer->chunk};
}

void npy_transfer_close(NpyTransfer *transfer) {
    npy_transfer_reset(transfer);
    free(transfer->chunk);
    transfer->chunk = NULL;
}

/* Loading -------------------------------------------------------------------------------------- */

static size_t stored_bytes(const NpyHeader *header) {
    return (size_t)shape_size(&header->shape) * header->stored.itemsize;
}

static Status fail_truncated(const NpyHeader *header, size_t present) {
    return FAIL("truncated: %s of shape %s takes %zu bytes, but %zu follow the header",
                header->dtype->name, shape_text(&header->shape).text, stored_bytes(header),
                present);
}

static Status read_header(NpyTransfer *transfer, ByteSource *source) {
    size_t lead, rest, length;
    NpyHeader *header = &transfer->header;
    TRY(source->read(source, transfer->chunk, NPY_LEAD_BYTES, &lead));
    TRY(npy_header_length(transfer->chunk, lead, &length));
    assert(lead <= length && length <= CHUNK_BYTES);
    TRY(source->read(source, transfer->chunk + lead, length - lead, &rest));
    TRY(npy_header_parse(transfer->chunk, lead + rest, header));
    if (source->size != SOURCE_SIZE_UNKNOWN && (size_t)source->size < length + stored_bytes(header))
        return fail_truncated(header, (size_t)source->size - length);
    return npy_dtype_recognize(&transfer->names, &header->dtype, &header->stored);
}

/* Elements that must be repacked are read into the second half of the chunk. */
static Status stage_chunk(NpyTransfer *transfer, ByteSource *source) {
    assert(transfer->staged == 0 && transfer->done % transfer->header.dtype->itemsize == 0);
    const NpyHeader *header = &transfer->header;
    size_t itemsize = header->dtype->itemsize, stored_size = header->stored.itemsize;
    size_t room = header->stored.repacked ? CHUNK_BYTES / 2 : CHUNK_BYTES, given;
    size_t left = (data_bytes(header) - transfer->done) / itemsize;
    size_t count = room / (itemsize > stored_size ? itemsize : stored_size);
    count = left < count ? left : count;
    assert(count > 0);
    char *stored = transfer->chunk + (CHUNK_BYTES - room);
    TRY(source->read(source, stored, count * stored_size, &given));
    if (given < count * stored_size)
        return fail_truncated(header, transfer->done / itemsize * stored_size + given);
    npy_stored_convert(&header->stored, header->dtype, stored, transfer->chunk, count);
    transfer->staged = count * itemsize;
    return STATUS_OK;
}

Status npy_load(NpyTransfer *transfer, ByteSource *source, Context *context, Device *device,
                Array *result) {
    const NpyHeader *header = &transfer->header;
    Array *elements = &transfer->elements;
    TRY(need_chunk(transfer));
    if (!header->dtype)
        TRY(read_header(transfer, source));
    if (!elements->buffer) {
        Layout logical = {.shape = header->shape};
        Layout stored = header->fortran_order ? transposed(&logical) : logical;
        TRY(array_create(context, device, header->dtype, &stored.shape, false, elements));
    }
    while (transfer->done < data_bytes(header)) {
        if (transfer->staged == 0)
            TRY(stage_chunk(transfer, source));
        TRY(array_upload_bytes(context, elements, transfer->done, transfer->staged,
                               transfer->chunk));
        transfer->done += transfer->staged;
        transfer->staged = 0;
    }
    assert(transfer->done == data_bytes(header));
    Layout layout = header->fortran_order ? transposed(&elements->layout) : elements->layout;
    return array_view(context, elements, header->dtype, &layout, false, result);
}

/* Saving --------------------------------------------------------------------------------------- */

/* As in NumPy, the transpose of a contiguous array is saved as it lies, in Fortran order. */
static Status begin_save(NpyTransfer *transfer, ByteSink *sink, Context *context,
                         const Array *array) {
    size_t itemsize = array->dtype->itemsize;
    Layout flipped = transposed(&array->layout);
    NpyHeader header = {.dtype = array->dtype, .shape = array->layout.shape};
    header.fortran_order =
        !layout_is_contiguous(&array->layout, itemsize) && layout_is_contiguous(&flipped, itemsize);
    TRY(array_view(context, array, array->dtype, header.fortran_order ? &flipped : &array->layout,
                   true, &transfer->elements));
    transfer->header = header;

    Text bytes = {0};
    Status status = npy_header_format(&header, &bytes);
    if (status == STATUS_OK)
        status = sink->write(sink, bytes.data, bytes.length);
    text_free(&bytes);
    return status;
}

/* The largest box of at most `room` elements that goes on from element `first` in row-major order.
 * `first` is where an earlier box ended, or 0. */
static Layout next_box(const Layout *whole, int64_t first, int64_t room) {
    Layout box = *whole;
    for (int axis = whole->shape.ndim - 1; axis >= 0; axis--) {
        int64_t extent = whole->shape.extent[axis];
        int64_t position = first % extent, left = extent - position;
        box.offset += position * whole->strides[axis];
        box.shape.extent[axis] = left < room ? left : room;
        room = extent <= room ? room / extent : 1;
        first /= extent;
    }
    return box;
}

static Status save_chunk(NpyTransfer *transfer, ByteSink *sink, Context *context) {
    const Array *elements = &transfer->elements;
    size_t itemsize = elements->dtype->itemsize;
    Layout box = next_box(&elements->layout, (int64_t)(transfer->done / itemsize),
                          (int64_t)(CHUNK_BYTES / itemsize));
    assert((size_t)shape_size(&box.shape) * itemsize <= CHUNK_BYTES);
    Array part = {0};
    TRY(array_view(context, elements, elements->dtype, &box, true, &part));
    Status status = array_download(context, &part, transfer->chunk);
    array_release(&part);
    TRY(status);
    size_t bytes = (size_t)shape_size(&box.shape) * itemsize;
    transfer->done += bytes;
    assert(bytes > 0 && transfer->done <= data_bytes(&transfer->header));
    return sink->write(sink, transfer->chunk, bytes);
}

Status npy_save(NpyTransfer *transfer, ByteSink *sink, Context *context, const Array *array) {
    TRY(need_chunk(transfer));
    if (!transfer->header.dtype)
        TRY(begin_save(transfer, sink, context, array));
    while (transfer->done < data_bytes(&transfer->header))
        TRY(save_chunk(transfer, sink, context));
    return STATUS_OK;
}

/* Other formats -------------------------------------------------------------------------------- */

Status npy_expect_elements(NpyTransfer *transfer, const Dtype *dtype, const Shape *shape) {
    transfer->header = (NpyHeader){.dtype = dtype, .shape = *shape};
    return npy_stored_native(dtype, &transfer->header.stored);
}

Status npy_offer_elements(NpyTransfer *transfer, Context *context, const Array *array) {
    transfer->header = (NpyHeader){.dtype = array->dtype, .shape = array->layout.shape};
    return array_view(context, array, array->dtype, &array->layout, true, &transfer->elements);
}
