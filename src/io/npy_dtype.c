#include "io/npy_dtype.h"

#include "user/struct.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
    MAX_STORED_BYTES = 1 << 20,
};

/* Scalars that lie side by side, in a file's element and in the dtype's. */
typedef struct {
    const Dtype *dtype;
    size_t count, from, to;
    bool swapped;
} Run;

static Run *runs_of(const NpyStored *stored) {
    return (Run *)stored->runs.data;
}

static size_t run_count(const NpyStored *stored) {
    return stored->runs.length / sizeof(Run);
}

void npy_stored_free(NpyStored *stored) {
    text_free(&stored->runs);
    *stored = (NpyStored){0};
}

/* As in "f4". NumPy has no bfloat16, and ml_dtypes saves it as two raw bytes. */
static Word type_code(const Dtype *dtype) {
    Word code;
    Kind kind = dtype->id == DTYPE_BFLOAT16 ? KIND_RECORD : dtype->kind;
    (void)snprintf(code.text, sizeof code.text, "%c%zu", kind, dtype->itemsize);
    return code;
}

/* Writing -------------------------------------------------------------------------------------- */

static void format_padding(size_t bytes, Text *text) {
    if (bytes > 0)
        text_printf(text, ", ('', '|V%zu')", bytes);
}

void npy_dtype_format(const Dtype *dtype, Text *text) {
    if (dtype->kind != KIND_RECORD) {
        text_printf(text, "'%c%s'", dtype->itemsize == 1 ? '|' : NATIVE_ORDER,
                    type_code(dtype).text);
        return;
    }
    size_t end = 0;
    for (const Field *field = dtype->fields; field < dtype->fields + dtype->field_count; field++) {
        format_padding(field->offset - end, text);
        text_append(text, field == dtype->fields ? "[(" : ", (");
        literal_format_string(field->name, text);
        text_append(text, ", ");
        npy_dtype_format(field->dtype, text);
        if (field->count)
            text_printf(text, ", (%zu,)", field->count);
        text_append(text, ")");
        end = field->offset + field_bytes(field);
    }
    format_padding(dtype->itemsize - end, text);
    text_append(text, "]");
}

/* Reading -------------------------------------------------------------------------------------- */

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

static Status parse_scalar(Cursor *cursor, const Dtype **dtype, NpyStored *stored) {
    Word description;
    TRY(literal_string(cursor, &description));
    char order = description.text[0];
    const char *code = description.text + (order && strchr("<>|=", order) ? 1 : 0);
    for (ScalarDtype id = 0; id < SCALAR_DTYPES; id++)
        if (strcmp(code, type_code(dtype_of(id)).text) == 0) {
            bool swapped = (order == '<' || order == '>') && order != NATIVE_ORDER;
            *dtype = dtype_of(id);
            stored->itemsize = (*dtype)->itemsize;
            text_append_bytes(&stored->runs, &(Run){*dtype, .count = 1, .swapped = swapped},
                              sizeof(Run));
            return text_status(&stored->runs);
        }
    return FAIL("it holds %s of dtype '%s', which no gpuops dtype matches",
                describe_unsupported(code[0]), description.text);
}

/* A list of fields, as far as it has been read. */
typedef struct {
    int count;
    size_t bytes;        /* in the file */
    size_t packed_bytes; /* of the fields alone, which bounds their runs */
    Field fields[MAX_FIELDS];
    struct {
        Word name;
        size_t offset;
        NpyStored stored;
    } in_file[MAX_FIELDS];
} FieldList;

static Status parse_type(Cursor *cursor, int depth, const Dtype **dtype, NpyStored *stored);

static Status parse_padding(Cursor *cursor, size_t *bytes) {
    Word code;
    TRY(literal_string(cursor, &code));
    if (!string_starts_with(code.text, "|V"))
        return FAIL("damaged header: a field has no name");
    *bytes = strtoul(code.text + 2, NULL, 10);
    return STATUS_OK;
}

/* A field with several axes is flattened. */
static Status parse_count(Cursor *cursor, Field *field) {
    Shape shape;
    TRY(literal_shape(cursor, &shape));
    TRY(shape_check(&shape, MAX_STORED_BYTES));
    if (shape_size(&shape) == 0)
        return FAIL("its field '%s' has no elements", field->name);
    field->count = shape.ndim > 0 ? (size_t)shape_size(&shape) : 0;
    return STATUS_OK;
}

static Status parse_named_field(Cursor *cursor, int depth, const Word *name, FieldList *list,
                                size_t *bytes) {
    if (list->count == MAX_FIELDS)
        return FAIL("it has over %d fields", MAX_FIELDS);
    int k = list->count++;
    Field *field = &list->fields[k];
    list->in_file[k].name = *name;
    list->in_file[k].offset = list->bytes;
    field->name = list->in_file[k].name.text;
    if (parse_type(cursor, depth + 1, &field->dtype, &list->in_file[k].stored) != STATUS_OK)
        return FAIL("field '%s': %s", field->name, status_message());
    if (literal_accept(cursor, ","))
        TRY(parse_count(cursor, field));
    *bytes = field_elements(field) * list->in_file[k].stored.itemsize;
    list->packed_bytes += field_bytes(field);
    return struct_check_size(list->packed_bytes);
}

static Status parse_fields(Cursor *cursor, int depth, FieldList *list) {
    while (!literal_accept(cursor, "]")) {
        Word name;
        size_t bytes = 0;
        TRY(literal_expect(cursor, "("));
        TRY(literal_string(cursor, &name));
        TRY(literal_expect(cursor, ","));
        TRY(name.text[0] ? parse_named_field(cursor, depth, &name, list, &bytes)
                         : parse_padding(cursor, &bytes));
        if (bytes > MAX_STORED_BYTES - list->bytes)
            return FAIL("its elements take over %d bytes", MAX_STORED_BYTES);
        list->bytes += bytes;
        TRY(literal_expect(cursor, ")"));
        if (!literal_accept(cursor, ","))
            return literal_expect(cursor, "]");
    }
    return STATUS_OK;
}

/* A layout that C could have is kept, trailing padding included. Any other is repacked. */
static Status define_struct(FieldList *list, const Dtype **dtype) {
    StructDescription description = {.fields = list->fields, .field_count = list->count};
    TRY(struct_define(&description, dtype));
    bool natural = list->bytes % (*dtype)->alignment == 0 && list->bytes <= MAX_STRUCT_BYTES;
    for (int k = 0; k < list->count; k++)
        natural &= list->fields[k].offset == list->in_file[k].offset;
    description.least_bytes = list->bytes;
    return natural ? struct_define(&description, dtype) : STATUS_OK;
}

static void add_field_runs(const Field *field, size_t offset, const NpyStored *own,
                           NpyStored *stored) {
    bool nested = field->dtype->kind == KIND_RECORD;
    for (size_t copy = 0; copy < (nested ? field_elements(field) : 1); copy++)
        for (size_t k = 0; k < run_count(own); k++) {
            Run run = runs_of(own)[k];
            run.count = nested ? run.count : field_elements(field);
            run.from += offset + copy * own->itemsize;
            run.to += field->offset + copy * field->dtype->itemsize;
            stored->repacked |= run.from != run.to;
            text_append_bytes(&stored->runs, &run, sizeof run);
        }
}

static Status parse_struct(Cursor *cursor, int depth, FieldList *list, const Dtype **dtype,
                           NpyStored *stored) {
    TRY(parse_fields(cursor, depth, list));
    TRY(define_struct(list, dtype));
    stored->itemsize = list->bytes;
    stored->repacked = list->bytes != (*dtype)->itemsize;
    for (int k = 0; k < list->count; k++)
        add_field_runs(&list->fields[k], list->in_file[k].offset, &list->in_file[k].stored, stored);
    return text_status(&stored->runs);
}

static Status parse_type(Cursor *cursor, int depth, const Dtype **dtype, NpyStored *stored) {
    if (!literal_accept(cursor, "["))
        return parse_scalar(cursor, dtype, stored);
    if (depth == MAX_STRUCT_DEPTH)
        return FAIL("structs nest at most %d deep", MAX_STRUCT_DEPTH);
    FieldList *list = calloc(1, sizeof *list);
    if (!list)
        return FAIL_HOST_MEMORY();
    Status status = parse_struct(cursor, depth, list, dtype, stored);
    for (int k = 0; k < list->count; k++)
        npy_stored_free(&list->in_file[k].stored);
    free(list);
    return status;
}

Status npy_stored_native(const Dtype *dtype, NpyStored *stored) {
    stored->itemsize = dtype->itemsize;
    text_append_bytes(&stored->runs, &(Run){dtype, .count = 1}, sizeof(Run));
    return text_status(&stored->runs);
}

Status npy_dtype_parse(Cursor *cursor, const Dtype **dtype, NpyStored *stored) {
    npy_stored_free(stored);
    literal_skip_blanks(cursor);
    stored->description = cursor->at;
    TRY(parse_type(cursor, 0, dtype, stored));
    stored->description_length = (size_t)(cursor->at - stored->description);
    return STATUS_OK;
}

static bool is_described_by(const Dtype *dtype, const char *description, size_t length) {
    Text own = {0};
    npy_dtype_format(dtype, &own);
    bool same = !own.failed && own.length == length && memcmp(own.data, description, length) == 0;
    text_free(&own);
    return same;
}

static const Dtype *find_known(const RecordNames *names, const char *description, size_t length) {
    const Dtype *known = names->known(names->script, 0);
    for (int next = 1; known && !is_described_by(known, description, length); next++)
        known = names->known(names->script, next);
    return known;
}

Status npy_dtype_recognize(const RecordNames *names, const Dtype **dtype, NpyStored *stored) {
    if (!names->known || (*dtype)->kind != KIND_RECORD)
        return STATUS_OK;
    const Dtype *known = find_known(names, stored->description, stored->description_length);
    for (size_t k = 0; known && k < run_count(stored); k++)
        runs_of(stored)[k].to = runs_of(stored)[k].from;
    stored->repacked &= !known;
    Text repacked = {0};
    npy_dtype_format(*dtype, &repacked);
    Status status = text_status(&repacked);
    if (!known && status == STATUS_OK)
        known = find_known(names, repacked.data, repacked.length);
    text_free(&repacked);
    *dtype = known ? known : *dtype;
    return status;
}

/* Converting ----------------------------------------------------------------------------------- */

static void swap_bytes(void *words, size_t bytes, size_t word_bytes) {
    if (word_bytes == 2)
        for (uint16_t *word = words, *end = word + bytes / 2; word < end; word++)
            *word = __builtin_bswap16(*word);
    else if (word_bytes == 4)
        for (uint32_t *word = words, *end = word + bytes / 4; word < end; word++)
            *word = __builtin_bswap32(*word);
    else if (word_bytes == 8)
        for (uint64_t *word = words, *end = word + bytes / 8; word < end; word++)
            *word = __builtin_bswap64(*word);
}

/* Kernels count on every bool being 0 or 1. */
static void normalize_bools(char *bools, size_t count) {
    for (size_t index = 0; index < count; index++)
        bools[index] = (char)(bools[index] != 0);
}

static void make_native(const Run *run, char *scalars, size_t count) {
    if (run->swapped)
        swap_bytes(scalars, count * run->dtype->itemsize, dtype_real(run->dtype)->itemsize);
    if (run->dtype->kind == KIND_BOOL)
        normalize_bools(scalars, count);
}

void npy_stored_convert(const NpyStored *stored, const Dtype *dtype, const char *from, char *to,
                        size_t count) {
    const Run *first = runs_of(stored), *end = first + run_count(stored);
    if (dtype->kind != KIND_RECORD) {
        make_native(first, to, count);
        return;
    }
    if (stored->repacked)
        memset(to, 0, count * dtype->itemsize);
    for (; count > 0; count--, from += stored->itemsize, to += dtype->itemsize)
        for (const Run *run = first; run < end; run++) {
            if (stored->repacked)
                memcpy(to + run->to, from + run->from, run->count * run->dtype->itemsize);
            make_native(run, to + run->to, run->count);
        }
}
