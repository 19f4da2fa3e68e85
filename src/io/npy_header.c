#include "io/npy_header.h"

#include <inttypes.h>
#include <string.h>

static const char signature[] = "\x93NUMPY";

enum {
    SIGNATURE_BYTES = sizeof signature - 1,
    LENGTH_OFFSET = SIGNATURE_BYTES + 2,
    HEADER_ALIGNMENT = 64,
};

/* Reading ------------------------------------------------------------------------------------- */

static size_t dictionary_offset(int version) {
    return LENGTH_OFFSET + (version == 1 ? 2 : 4);
}

static Status check_signature(const char *bytes, size_t count) {
    if (count == 0)
        return FAIL("the file is empty");
    if (bytes_start_with(bytes, count, "PK\3\4"))
        return FAIL("a zip archive, such as a .npz file, can only be read from a file of its own");
    if (!bytes_start_with(bytes, count, signature))
        return FAIL("not a .npy file: it does not begin with NumPy's signature");
    return STATUS_OK;
}

Status npy_header_length(const char *bytes, size_t count, size_t *length) {
    TRY(check_signature(bytes, count));
    if (count < NPY_LEAD_BYTES)
        return FAIL("truncated: the file ends inside its header");
    const unsigned char *lead = (const unsigned char *)bytes;
    int version = lead[SIGNATURE_BYTES], revision = lead[SIGNATURE_BYTES + 1];
    if (version < 1 || version > 3 || revision != 0)
        return FAIL("unknown .npy version %d.%d; versions 1.0 to 3.0 can be read", version,
                    revision);
    size_t declared = 0;
    for (size_t place = dictionary_offset(version); place-- > LENGTH_OFFSET;)
        declared = declared << 8 | lead[place];
    *length = dictionary_offset(version) + declared;
    if (*length < NPY_LEAD_BYTES || *length > NPY_MAX_HEADER_BYTES)
        return FAIL("damaged header: it claims to be %zu bytes long, and a header has %d to %d",
                    *length, NPY_LEAD_BYTES, NPY_MAX_HEADER_BYTES);
    return STATUS_OK;
}

static Status parse_dtype(Cursor *cursor, NpyHeader *header) {
    return npy_dtype_parse(cursor, &header->dtype, &header->stored);
}

static Status parse_shape(Cursor *cursor, NpyHeader *header) {
    return literal_shape(cursor, &header->shape);
}

static Status parse_order(Cursor *cursor, NpyHeader *header) {
    header->fortran_order = literal_accept(cursor, "True");
    if (!header->fortran_order && !literal_accept(cursor, "False"))
        return FAIL("damaged header: fortran_order is neither True nor False");
    return STATUS_OK;
}

static const struct {
    const char *key;
    Status (*parse)(Cursor *, NpyHeader *);
} entries[] = {{"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};

enum { ENTRY_COUNT = sizeof entries / sizeof *entries };

static Status parse_entry(Cursor *cursor, NpyHeader *header, bool *seen) {
    Word key;
    TRY(literal_string(cursor, &key));
    TRY(literal_expect(cursor, ":"));
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        if (strcmp(key.text, entries[entry].key) == 0) {
            if (seen[entry])
                return FAIL("damaged header: it has '%s' twice", key.text);
            seen[entry] = true;
            return entries[entry].parse(cursor, header);
        }
    return FAIL("damaged header: unknown key '%s'", key.text);
}

static Status parse_dictionary(Cursor *cursor, NpyHeader *header) {
    bool seen[ENTRY_COUNT] = {false};
    TRY(literal_expect(cursor, "{"));
    while (!literal_accept(cursor, "}")) {
        TRY(parse_entry(cursor, header, seen));
        if (!literal_accept(cursor, ",")) {
            TRY(literal_expect(cursor, "}"));
            break;
        }
    }
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        if (!seen[entry])
            return FAIL("damaged header: it has no '%s'", entries[entry].key);
    return STATUS_OK;
}

Status npy_header_parse(const char *bytes, size_t count, NpyHeader *header) {
    size_t length;
    TRY(npy_header_length(bytes, count, &length));
    if (count < length)
        return FAIL("truncated: the file ends inside its header");
    Cursor cursor = {bytes + dictionary_offset(bytes[SIGNATURE_BYTES]), bytes + length,
                     .latin1 = bytes[SIGNATURE_BYTES] < 3};
    TRY(parse_dictionary(&cursor, header));
    literal_skip_blanks(&cursor);
    if (cursor.at != cursor.end)
        return FAIL("damaged header: something follows its dictionary");
    TRY(shape_check(&header->shape, header->stored.itemsize));
    return shape_check(&header->shape, header->dtype->itemsize);
}

/* Writing ------------------------------------------------------------------------------------- */

static void format_dictionary(const NpyHeader *header, Text *text) {
    text_append(text, "{'descr': ");
    npy_dtype_format(header->dtype, text);
    text_printf(text, ", 'fortran_order': %s, 'shape': (",
                header->fortran_order ? "True" : "False");
    for (int axis = 0; axis < header->shape.ndim; axis++)
        text_printf(text, "%s%" PRId64, axis > 0 ? ", " : "", header->shape.extent[axis]);
    text_append(text, header->shape.ndim == 1 ? ",), }" : "), }");
}

/* Version 2 allows a longer header, and version 3 one in UTF-8. */
static int least_version(const Text *dictionary) {
    for (size_t k = 0; k < dictionary->length; k++)
        if ((unsigned char)dictionary->data[k] > '~')
            return 3;
    return dictionary->length + HEADER_ALIGNMENT > UINT16_MAX ? 2 : 1;
}

Status npy_header_format(const NpyHeader *header, Text *bytes) {
    Text dictionary = {0};
    format_dictionary(header, &dictionary);
    int version = least_version(&dictionary);
    size_t start = dictionary_offset(version);
    size_t padding = HEADER_ALIGNMENT - (start + dictionary.length) % HEADER_ALIGNMENT;
    size_t declared = dictionary.length + padding;
    text_printf(bytes, "%s%c%c", signature, version, 0);
    for (size_t place = LENGTH_OFFSET; place < start; place++, declared >>= 8)
        text_printf(bytes, "%c", (int)(declared & 0xff));
    text_printf(bytes, "%s%*s", text_string(&dictionary), (int)padding, "\n");
    bytes->failed |= dictionary.failed;
    text_free(&dictionary);
    if (bytes->length > NPY_MAX_HEADER_BYTES)
        return FAIL("its dtype needs a header of %zu bytes, and the limit is %d", bytes->length,
                    NPY_MAX_HEADER_BYTES);
    return text_status(bytes);
}
