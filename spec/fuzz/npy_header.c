/* Headers of .npy files. A first byte of '1' to '3' is a version, and the line after it is then
 * framed as that version's dictionary; any other input is taken as it is. A header that parses must
 * survive being written and read again, and an element must convert within its two sizes. */
#include "fuzz.h"

#include "io/npy_header.h"

static void frame(const uint8_t *data, size_t size, Text *file) {
    if (size > 0 && data[0] >= '1' && data[0] <= '3') {
        int version = take_byte(&data, &size) - '0';
        const uint8_t *end = memchr(data, '\n', size);
        uint32_t length = (uint32_t)(end ? (size_t)(end - data) : size);
        text_printf(file, "\x93NUMPY%c%c", version, 0);
        text_append_bytes(file, &length, version == 1 ? 2 : 4);
    }
    text_append_bytes(file, data, size);
}

static const Dtype *only_known(void *script, int number) {
    return number == 0 ? script : NULL;
}

static void check_bools(const Dtype *dtype, const char *element) {
    REQUIRE(dtype->kind != KIND_BOOL || *element == 0 || *element == 1);
    for (const Field *field = dtype->fields; field && field < dtype->fields + dtype->field_count;
         field++) {
        REQUIRE(field->offset % field->dtype->alignment == 0);
        check_bools(field->dtype, element + field->offset);
        if (field->count > 1)
            check_bools(field->dtype,
                        element + field->offset + (field->count - 1) * field->dtype->itemsize);
    }
}

static void check_conversion(const NpyHeader *header) {
    const NpyStored *stored = &header->stored;
    REQUIRE(stored->repacked || stored->itemsize == header->dtype->itemsize);
    char *from = malloc(stored->itemsize);
    char *to = stored->repacked ? malloc(header->dtype->itemsize) : from;
    REQUIRE(from && to);
    memset(from, 'x', stored->itemsize);
    npy_stored_convert(stored, header->dtype, from, to, 1);
    check_bools(header->dtype, to);
    if (to != from)
        free(to);
    free(from);
}

static void check_round_trip(const NpyHeader *header) {
    Text written = {0};
    NpyHeader again = {0};
    REQUIRE(npy_header_format(header, &written) == STATUS_OK && written.length % 64 == 0);
    REQUIRE(npy_header_parse(written.data, written.length, &again) == STATUS_OK);
    REQUIRE(again.dtype == header->dtype && !again.stored.repacked);
    REQUIRE(shape_equal(&again.shape, &header->shape));
    REQUIRE(again.fortran_order == header->fortran_order);
    npy_stored_free(&again.stored);
    text_free(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text file = {0};
    frame(data, size, &file);
    char *bytes = exact_copy(file.data, file.length);
    NpyHeader header = {0};
    if (npy_header_parse(bytes, file.length, &header) == STATUS_OK) {
        const Dtype *parsed = header.dtype;
        RecordNames names = {.known = only_known, .script = (void *)parsed};
        REQUIRE(npy_dtype_recognize(&names, &header.dtype, &header.stored) == STATUS_OK);
        REQUIRE(header.dtype == parsed);
        check_conversion(&header);
        check_round_trip(&header);
    }
    npy_stored_free(&header.stored);
    free(bytes);
    text_free(&file);
    return 0;
}
