/* The headers of .safetensors files. The tensors of one that parses must fill the rest of the file
 * exactly, and come back the same after it is written and read again. */
#include "fuzz.h"

#include "io/safetensors.h"

static void check_round_trip(const SafetensorsHeader *header, int64_t data_bytes) {
    SafetensorsHeader written = {0}, again = {0};
    Text bytes = {0};
    int64_t end = 0;
    for (const StoredTensor *each = header->tensors; each < header->tensors + header->count;
         each++) {
        REQUIRE(each->begin == end);
        REQUIRE(safetensors_add_tensor(&written, each->name, each->dtype, &each->shape, &end) ==
                STATUS_OK);
    }
    REQUIRE(end == data_bytes && safetensors_format(&written, &bytes) == STATUS_OK);
    REQUIRE(safetensors_parse(bytes.data + SAFETENSORS_LEAD_BYTES,
                              bytes.length - SAFETENSORS_LEAD_BYTES, end, &again) == STATUS_OK);
    REQUIRE(again.count == header->count);
    safetensors_free(&written);
    safetensors_free(&again);
    text_free(&bytes);
}

/* The input is taken both as a lead, and as the header of 24 bytes of data. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { DATA_BYTES = 24 };
    const char *text = (const char *)data;
    size_t length = 0;
    if (safetensors_detect(text, size) &&
        safetensors_header_length(text, (int64_t)size, &length) == STATUS_OK)
        REQUIRE(length + SAFETENSORS_LEAD_BYTES <= size);
    SafetensorsHeader header = {0};
    bool has_dtypes = safetensors_parse(text, size, DATA_BYTES, &header) == STATUS_OK;
    for (size_t k = 0; k < header.count; k++)
        has_dtypes = has_dtypes && header.tensors[k].dtype;
    if (has_dtypes)
        check_round_trip(&header, DATA_BYTES);
    safetensors_free(&header);
    return 0;
}
