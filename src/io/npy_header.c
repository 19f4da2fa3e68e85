#include "io/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char signature[] = "\x93NUMPY";

enum {
    SIGNATURE_BYTES = sizeof signature - 1,
    LENGTH_OFFSET = SIGNATURE_BYTES + 2,
    HEADER_ALIGNMENT = 64,
    WORD_BYTES = 32,
    NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
};

typedef struct {
    const char *at, *end;
} Cursor;

typedef struct {
    char text[WORD_BYTES];
} Word;

/* As in "f4". NumPy has no bfloat16, and ml_dtypes saves it as two raw bytes. */
static Word type_code(const Dtype *dtype) {
    Word code;
    Kind kind = dtype->id == DTYPE_BFLOAT16 ? KIND_RECORD : dtype->kind;
    (void)snprintf(code.text, sizeof code.text, "%c%zu", kind, dtype->itemsize);
    return code;
}

/* Reading ----------------------------------------------------------------------------------------
 */

static bool begins_with(const char *bytes, size_t count, const char *prefix) {
    size_t length = strlen(prefix);
    return count >= length && memcmp(bytes, prefix, length) == 0;
}

static size_t dictionary_offset(int version) {
    return LENGTH_OFFSET + (version == 1 ? 2 : 4);
}

static Status check_signature(const char *bytes, size_t count) {
    if (count == 0)
        return FAIL("the file is empty");
    if (begins_with(bytes, count, "PK\3\4"))
        return FAIL("this is a zip archive, such as a .npz file, and not a .npy file");
    if (!begins_with(bytes, count, signature))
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
        return FAIL("damaged header: it claims to be %zu bytes long", *length);
    return STATUS_OK;
}

static void skip_blanks(Cursor *cursor) {
    while (cursor->at < cursor->end && *cursor->at && strchr(" \t\r\n", *cursor->at))
        cursor->at++;
}

static bool accept(Cursor *cursor, const char *token) {
    skip_blanks(cursor);
    if (!begins_with(cursor->at, (size_t)(cursor->end - cursor->at), token))
        return false;
    cursor->at += strlen(token);
    return true;
}

static Status expect(Cursor *cursor, const char *token) {
    return accept(cursor, token) ? STATUS_OK : FAIL("damaged header: expected '%s'", token);
}

/* Takes only short, printable strings, which a message can quote. */
static Status parse_string(Cursor *cursor, Word *word) {
    if (!accept(cursor, "'") && !accept(cursor, "\""))
        return FAIL("damaged header: expected a string");
    char quote = cursor->at[-1];
    *word = (Word){""};
    for (size_t length = 0; length < WORD_BYTES && cursor->at < cursor->end; length++) {
        char character = *cursor->at++;
        if (character == quote)
            return STATUS_OK;
        if (character < ' ' || character > '~')
            break;
        word->text[length] = character;
    }
    return FAIL("damaged header: a string does not end");
}

static const char *describe_unsupported(char kind) {
    switch (kind) {
    case 'O':
        return "Python objects";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
        return "datetimes";
    case 'm':
        return "timedeltas";
    default:
        return "elements";
    }
}

static Status parse_dtype(Cursor *cursor, NpyHeader *header) {
    if (accept(cursor, "["))
        return FAIL("it holds a structured array, which cannot be loaded; save each field alone");
    Word description;
    TRY(parse_string(cursor, &description));
    char order = description.text[0];
    const char *code = description.text + (order && strchr("<>|=", order) ? 1 : 0);
    header->swapped = (order == '<' || order == '>') && order != NATIVE_ORDER;
    for (ScalarDtype id = 0; id < SCALAR_DTYPES; id++) {
        header->dtype = dtype_of(id);
        if (strcmp(code, type_code(header->dtype).text) == 0)
            return STATUS_OK;
    }
    return FAIL("it holds %s of dtype '%s', which no gpuops dtype matches",
                describe_unsupported(code[0]), description.text);
}

static Status parse_order(Cursor *cursor, NpyHeader *header) {
    header->fortran_order = accept(cursor, "True");
    if (!header->fortran_order && !accept(cursor, "False"))
        return FAIL("damaged header: fortran_order is neither True nor False");
    return STATUS_OK;
}

static Status parse_extent(Cursor *cursor, int64_t *extent) {
    skip_blanks(cursor);
    const char *first = cursor->at;
    for (*extent = 0; cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9';)
        if (__builtin_mul_overflow(*extent, 10, extent) ||
            __builtin_add_overflow(*extent, *cursor->at++ - '0', extent))
            return FAIL("damaged header: the shape is too large");
    if (cursor->at == first)
        return FAIL("damaged header: the shape must hold whole numbers from 0 up");
    (void)accept(cursor, "L"); /* as Python 2 wrote them */
    return STATUS_OK;
}

static Status parse_shape(Cursor *cursor, NpyHeader *header) {
    Shape *shape = &header->shape;
    TRY(expect(cursor, "("));
    for (shape->ndim = 0; !accept(cursor, ")");) {
        if (shape->ndim == MAX_DIMS)
            return FAIL("its array has more than %d axes", MAX_DIMS);
        TRY(parse_extent(cursor, &shape->extent[shape->ndim++]));
        if (!accept(cursor, ","))
            return expect(cursor, ")");
    }
    return STATUS_OK;
}

static const struct {
    const char *key;
    Status (*parse)(Cursor *, NpyHeader *);
} entries[] = {{"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};

enum { ENTRY_COUNT = sizeof entries / sizeof *entries };

static Status parse_entry(Cursor *cursor, NpyHeader *header, bool *seen) {
    Word key;
    TRY(parse_string(cursor, &key));
    TRY(expect(cursor, ":"));
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        if (strcmp(key.text, entries[entry].key) == 0) {
            seen[entry] = true;
            return entries[entry].parse(cursor, header);
        }
    return FAIL("damaged header: unknown key '%s'", key.text);
}

static Status parse_dictionary(Cursor *cursor, NpyHeader *header) {
    bool seen[ENTRY_COUNT] = {false};
    TRY(expect(cursor, "{"));
    while (!accept(cursor, "}")) {
        TRY(parse_entry(cursor, header, seen));
        if (!accept(cursor, ",")) {
            TRY(expect(cursor, "}"));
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
    Cursor cursor = {bytes + dictionary_offset(bytes[SIGNATURE_BYTES]), bytes + length};
    TRY(parse_dictionary(&cursor, header));
    skip_blanks(&cursor);
    if (cursor.at != cursor.end)
        return FAIL("damaged header: something follows its dictionary");
    return shape_check(&header->shape, header->dtype->itemsize);
}

/* Writing ----------------------------------------------------------------------------------------
 */

static void format_dictionary(const NpyHeader *header, Text *text) {
    text_printf(text, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                header->dtype->itemsize == 1 ? '|' : NATIVE_ORDER, type_code(header->dtype).text,
                header->fortran_order ? "True" : "False");
    for (int axis = 0; axis < header->shape.ndim; axis++)
        text_printf(text, "%s%" PRId64, axis > 0 ? ", " : "", header->shape.extent[axis]);
    text_append(text, header->shape.ndim == 1 ? ",), }" : "), }");
}

Status npy_header_format(const NpyHeader *header, Text *bytes) {
    if (header->dtype->kind == KIND_RECORD)
        return FAIL("arrays of %s cannot be saved", header->dtype->name);
    text_append(bytes, signature);
    text_append_bytes(bytes, "\1\0\0\0", 4); /* version 1.0, and room for the length */
    format_dictionary(header, bytes);
    text_printf(bytes, "%*s", (int)(HEADER_ALIGNMENT - bytes->length % HEADER_ALIGNMENT), "\n");
    TRY(text_status(bytes));
    size_t declared = bytes->length - dictionary_offset(1);
    bytes->data[LENGTH_OFFSET] = (char)(declared & 0xff);
    bytes->data[LENGTH_OFFSET + 1] = (char)(declared >> 8);
    return STATUS_OK;
}
