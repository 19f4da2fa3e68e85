/* The header of a .safetensors file: its length in 8 bytes, and then a JSON object that gives each
 * tensor's dtype, shape and place among the bytes that follow. */
#ifndef GPUOPS_IO_SAFETENSORS_H
#define GPUOPS_IO_SAFETENSORS_H

#include "array/dtype.h"
#include "array/layout.h"
#include "base/text.h"

enum { SAFETENSORS_LEAD_BYTES = 8, SAFETENSORS_MAX_HEADER_BYTES = 16 << 20 };

typedef struct {
    const char *name;
    const char *type_name;
    const Dtype *dtype; /* NULL for one of the format's that gpuops lacks */
    Shape shape;
    int64_t begin, end; /* counted from the end of the header */
} StoredTensor;

/* Start from {0}. Its strings last until it is freed. */
typedef struct {
    struct Json *root, *metadata;
    StoredTensor *tensors; /* in the order of their bytes */
    size_t count;
} SafetensorsHeader;

/* Whether a file that starts with these bytes is one. */
bool safetensors_detect(const char *bytes, size_t count);

/* The header's length, from the lead of a file of that size. */
Status safetensors_header_length(const char *lead, int64_t file_bytes, size_t *length);

/* Succeeds only if the tensors exactly fill `data_bytes`, each with as many as its shape needs. */
Status safetensors_parse(const char *text, size_t length, int64_t data_bytes,
                         SafetensorsHeader *header);

/* Steps through the metadata, from a `position` of NULL. False at the end. */
bool safetensors_next_note(const SafetensorsHeader *header, void **position, const char **key,
                           const char **value, size_t *length);

bool safetensors_has_dtype(const Dtype *dtype);

/* These build a header, whose tensors lie in the order in which they are added. */
Status safetensors_add_note(SafetensorsHeader *header, const char *key, const char *value);
Status safetensors_add_tensor(SafetensorsHeader *header, const char *name, const Dtype *dtype,
                              const Shape *shape, int64_t *data_bytes);

/* Fills an empty text with the lead and the header. */
Status safetensors_format(SafetensorsHeader *header, Text *bytes);

void safetensors_free(SafetensorsHeader *header);

#endif
