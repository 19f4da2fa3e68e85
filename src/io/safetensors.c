#include "io/safetensors.h"

#include "base/rounding.h"
#include "io/json.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

static const char metadata_key[] = "__metadata__";

static const char *const type_names[SCALAR_DTYPES] = {
    [DTYPE_BOOL] = "BOOL",   [DTYPE_INT8] = "I8",       [DTYPE_INT16] = "I16",
    [DTYPE_INT32] = "I32",   [DTYPE_INT64] = "I64",     [DTYPE_UINT8] = "U8",
    [DTYPE_UINT16] = "U16",  [DTYPE_UINT32] = "U32",    [DTYPE_UINT64] = "U64",
    [DTYPE_FLOAT16] = "F16", [DTYPE_BFLOAT16] = "BF16", [DTYPE_FLOAT32] = "F32",
    [DTYPE_FLOAT64] = "F64", [DTYPE_COMPLEX64] = "C64",
};

bool safetensors_has_dtype(const Dtype *dtype) {
    return dtype->id < SCALAR_DTYPES && type_names[dtype->id];
}

void safetensors_free(SafetensorsHeader *header) {
    if (header->root)
        jansson.delete(header->root);
    free(header->tensors);
    *header = (SafetensorsHeader){0};
}

/* Reading -------------------------------------------------------------------------------------- */

/* The length's top bytes are zeros, which no text has. A .npy file has its version there. */
bool safetensors_detect(const char *bytes, size_t count) {
    return count > SAFETENSORS_LEAD_BYTES && memcmp(bytes + 6, "\0\0{", 3) == 0;
}

Status safetensors_header_length(const char *lead, int64_t file_bytes, size_t *length) {
    uint64_t stated;
    memcpy(&stated, lead, sizeof stated);
    *length = le64toh(stated);
    if (*length > SAFETENSORS_MAX_HEADER_BYTES)
        return FAIL("its header has %zu bytes: the limit is %d", *length,
                    SAFETENSORS_MAX_HEADER_BYTES);
    if ((int64_t)*length > file_bytes - SAFETENSORS_LEAD_BYTES)
        return FAIL("truncated: its header has %zu bytes, but the file has %" PRId64, *length,
                    file_bytes);
    return STATUS_OK;
}

/* Gives how many there are, or -1 unless it is a list of at most `room` counts. */
static int read_counts(const Json *list, int64_t *counts, size_t room) {
    if (!list || list->type != JSON_ARRAY || jansson.array_size(list) > room)
        return -1;
    for (size_t k = 0; k < jansson.array_size(list); k++) {
        const Json *item = jansson.array_get(list, k);
        if (item->type != JSON_INTEGER || (counts[k] = jansson.integer_value(item)) < 0)
            return -1;
    }
    return (int)jansson.array_size(list);
}

static Status read_tensor(const Json *entry, StoredTensor *tensor) {
    int64_t offsets[2] = {0};
    tensor->type_name = jansson.string_value(jansson.object_get(entry, "dtype"));
    tensor->shape.ndim =
        read_counts(jansson.object_get(entry, "shape"), tensor->shape.extent, MAX_DIMS);
    if (!tensor->type_name)
        return FAIL("it has no dtype");
    if (tensor->shape.ndim < 0)
        return FAIL("its shape is not a list of at most %d extents", MAX_DIMS);
    if (read_counts(jansson.object_get(entry, "data_offsets"), offsets, 2) != 2 ||
        offsets[0] > offsets[1])
        return FAIL("its data_offsets are not a start and an end");
    tensor->begin = offsets[0];
    tensor->end = offsets[1];
    for (ScalarDtype id = 0; id < SCALAR_DTYPES; id++)
        if (type_names[id] && strcmp(type_names[id], tensor->type_name) == 0)
            tensor->dtype = dtype_of(id);
    if (!tensor->dtype)
        return STATUS_OK;
    TRY(shape_check(&tensor->shape, tensor->dtype->itemsize));
    int64_t bytes = shape_size(&tensor->shape) * (int64_t)tensor->dtype->itemsize;
    if (bytes != tensor->end - tensor->begin)
        return FAIL("%s of shape %s takes %" PRId64 " bytes, but its data_offsets span %" PRId64,
                    tensor->dtype->name, shape_text(&tensor->shape).text, bytes,
                    tensor->end - tensor->begin);
    return STATUS_OK;
}

static int compare_places(const void *first, const void *second) {
    const StoredTensor *a = first, *b = second;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static Status check_places(SafetensorsHeader *header, int64_t data_bytes) {
    int64_t end = 0;
    if (header->count > 0)
        qsort(header->tensors, header->count, sizeof *header->tensors, compare_places);
    for (size_t k = 0; k < header->count; k++) {
        const StoredTensor *tensor = &header->tensors[k];
        if (tensor->begin != end)
            return FAIL("tensor '%s' %s", tensor->name,
                        tensor->begin < end ? "overlaps another" : "has a gap before it");
        end = tensor->end;
    }
    if (end != data_bytes)
        return FAIL("%sits tensors take %" PRId64 " bytes, but %" PRId64 " follow the header",
                    end > data_bytes ? "truncated: " : "", end, data_bytes);
    return STATUS_OK;
}

static Status read_metadata(Json *entry, SafetensorsHeader *header) {
    bool is_valid = entry->type == JSON_OBJECT || entry->type == JSON_NULL;
    for (void *at = jansson.object_iter(entry); at; at = jansson.object_iter_next(entry, at))
        is_valid = is_valid && jansson.object_iter_value(at)->type == JSON_STRING;
    header->metadata = entry;
    return is_valid ? STATUS_OK : FAIL("its metadata is not a table of strings");
}

static Status add_entry(const char *name, const Json *entry, SafetensorsHeader *header) {
    StoredTensor *tensor = &header->tensors[header->count++];
    tensor->name = name;
    return read_tensor(entry, tensor) == STATUS_OK
               ? STATUS_OK
               : FAIL("tensor '%s': %s", name, status_message());
}

Status safetensors_parse(const char *text, size_t length, int64_t data_bytes,
                         SafetensorsHeader *header) {
    JsonError error;
    TRY(jansson_open());
    Json *root = header->root =
        jansson.loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!root || root->type != JSON_OBJECT)
        return FAIL("its header is not a JSON object%s%s", root ? "" : ": ",
                    root ? "" : error.text);
    header->tensors = calloc(jansson.object_size(root) + 1, sizeof *header->tensors);
    if (!header->tensors)
        return FAIL_HOST_MEMORY();
    for (void *at = jansson.object_iter(root); at; at = jansson.object_iter_next(root, at)) {
        const char *name = jansson.object_iter_key(at);
        Json *entry = jansson.object_iter_value(at);
        TRY(strcmp(name, metadata_key) == 0 ? read_metadata(entry, header)
                                            : add_entry(name, entry, header));
    }
    return check_places(header, data_bytes);
}

bool safetensors_next_note(const SafetensorsHeader *header, void **position, const char **key,
                           const char **value, size_t *length) {
    *position = *position ? jansson.object_iter_next(header->metadata, *position)
                          : jansson.object_iter(header->metadata);
    if (!*position)
        return false;
    *key = jansson.object_iter_key(*position);
    *value = jansson.string_value(jansson.object_iter_value(*position));
    *length = jansson.string_length(jansson.object_iter_value(*position));
    return true;
}

/* Writing -------------------------------------------------------------------------------------- */

static Status need_root(SafetensorsHeader *header) {
    TRY(jansson_open());
    if (!header->root)
        header->root = jansson.pack("{}");
    return header->root ? STATUS_OK : FAIL_HOST_MEMORY();
}

Status safetensors_add_note(SafetensorsHeader *header, const char *key, const char *value) {
    TRY(need_root(header));
    if (!header->metadata && jansson.object_set_new(header->root, metadata_key, jansson.pack("{}")))
        return FAIL_HOST_MEMORY();
    header->metadata = jansson.object_get(header->root, metadata_key);
    if (jansson.object_set_new(header->metadata, key, jansson.pack("s", value)))
        return FAIL("the metadata must be UTF-8");
    return STATUS_OK;
}

Status safetensors_add_tensor(SafetensorsHeader *header, const char *name, const Dtype *dtype,
                              const Shape *shape, int64_t *data_bytes) {
    TRY(need_root(header));
    if (strcmp(name, metadata_key) == 0)
        return FAIL("the format keeps the name '%s' for itself", name);
    long long begin = *data_bytes, end = begin + shape_size(shape) * (int64_t)dtype->itemsize;
    Json *entry = jansson.pack("{s:s,s:[],s:[II]}", "dtype", type_names[dtype->id], "shape",
                               "data_offsets", begin, end);
    if (jansson.object_set_new(header->root, name, entry))
        return FAIL("an array's name must be UTF-8");
    for (int axis = 0; axis < shape->ndim; axis++)
        if (jansson.array_append_new(jansson.object_get(entry, "shape"),
                                     jansson.pack("I", (long long)shape->extent[axis])))
            return FAIL_HOST_MEMORY();
    *data_bytes = end;
    return STATUS_OK;
}

/* Spaces after the header align the tensors. */
Status safetensors_format(SafetensorsHeader *header, Text *bytes) {
    TRY(need_root(header));
    char *text = jansson.dumps(header->root, JSON_COMPACT);
    if (!text)
        return FAIL_HOST_MEMORY();
    size_t length = align_up(strlen(text), 8);
    uint64_t lead = htole64(length);
    text_append_bytes(bytes, &lead, sizeof lead);
    text_printf(bytes, "%-*s", (int)length, text);
    free(text);
    if (length > SAFETENSORS_MAX_HEADER_BYTES)
        return FAIL("its header would have %zu bytes: the limit is %d", length,
                    SAFETENSORS_MAX_HEADER_BYTES);
    return text_status(bytes);
}
