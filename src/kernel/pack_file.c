#include "kernel/pack_file.h"

#include "base/rounding.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { ALIGNMENT = 16 };

static const char magic[8] = "GPUOPACK";

/* A pack is this, and then for each entry a record, the binary and the log, padded to ALIGNMENT.
 * Later versions must keep the first three fields, by which they are told from damaged packs. */
typedef struct {
    char magic[sizeof magic];
    uint64_t checksum; /* of everything after it */
    PackStamp stamp;
    uint64_t entry_count, bytes;
} Header;

typedef struct {
    CacheKey key;
    TargetName target;
    uint64_t binary_bytes, log_bytes;
} Record;

_Static_assert(sizeof(Header) % ALIGNMENT == 0 && sizeof(Record) % ALIGNMENT == 0, "no padding");

static uint64_t checksum_of(const char *pack, size_t length) {
    return XXH3_64bits(pack + offsetof(Header, stamp), length - offsetof(Header, stamp));
}

static size_t padded(size_t bytes) {
    return align_up(bytes, ALIGNMENT);
}

static int compare_keys(CacheKey a, CacheKey b) {
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}

static int compare_entries(const void *first, const void *second) {
    const PackEntry *a = first, *b = second;
    int order = compare_keys(a->key, b->key);
    return order ? order : strcmp(a->target.text, b->target.text);
}

int pack_entries_find(const PackEntries *entries, CacheKey key) {
    int low = 0, high = entries->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (compare_keys(entries->at[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Status fail_damaged(void) {
    return FAIL("the pack is damaged: its contents are not what was written");
}

static Status check_header(const char *bytes, size_t length, const PackStamp *stamp,
                           Header *header) {
    if (length < sizeof magic || memcmp(bytes, magic, sizeof magic) != 0)
        return FAIL("it is not a pack of gpuops kernels, or is damaged");
    if (length < sizeof *header)
        return FAIL("the pack is truncated, to %zu bytes", length);
    memcpy(header, bytes, sizeof *header);
    if (header->checksum != checksum_of(bytes, length))
        return header->bytes > length
                   ? FAIL("the pack is truncated or damaged: it has %zu bytes of %llu", length,
                          (unsigned long long)header->bytes)
                   : fail_damaged();
    int width = (int)sizeof stamp->version;
    if (memcmp(header->stamp.version, stamp->version, sizeof stamp->version) != 0)
        return FAIL("the pack is for gpuops version %.*s, and this is version %.*s: make it again",
                    width, header->stamp.version, width, stamp->version);
    if (header->stamp.headers_digest != stamp->headers_digest)
        return FAIL("the pack is for another build of this version of gpuops: make it again");
    return STATUS_OK;
}

Status pack_file_parse(const void *bytes, size_t length, const PackStamp *stamp,
                       PackEntries *entries) {
    Header header;
    TRY(check_header(bytes, length, stamp, &header));
    size_t at = sizeof header;
    for (uint64_t k = 0; k < header.entry_count; k++) {
        Record record;
        if (at > length || length - at < sizeof record)
            return fail_damaged();
        memcpy(&record, (const char *)bytes + at, sizeof record);
        at += sizeof record;
        if (record.binary_bytes > length - at ||
            record.log_bytes > length - at - record.binary_bytes ||
            record.target.text[sizeof record.target.text - 1] != '\0')
            return fail_damaged();
        const char *binary = (const char *)bytes + at;
        PackEntry entry = {
            record.key,
            record.target,
            {binary, binary + record.binary_bytes, record.binary_bytes, record.log_bytes}};
        if (k > 0 && compare_entries(&entries->at[entries->count - 1], &entry) > 0)
            return fail_damaged();
        if (!LIST_APPEND(entries, entry))
            return FAIL_HOST_MEMORY();
        at += padded(record.binary_bytes + record.log_bytes);
    }
    return at == length && header.bytes == length ? STATUS_OK : fail_damaged();
}

Status pack_file_format(PackEntries *entries, const PackStamp *stamp, Text *out) {
    static const char zeros[ALIGNMENT];
    if (entries->count > 0)
        qsort(entries->at, (size_t)entries->count, sizeof(PackEntry), compare_entries);
    Header header = {.stamp = *stamp, .entry_count = (uint64_t)entries->count};
    memcpy(header.magic, magic, sizeof magic);
    text_append_bytes(out, &header, sizeof header);
    for (int k = 0; k < entries->count; k++) {
        const PackEntry *entry = &entries->at[k];
        Record record = {entry->key, entry->target, entry->code.binary_bytes,
                         entry->code.log_bytes};
        text_append_bytes(out, &record, sizeof record);
        text_append_bytes(out, entry->code.binary, entry->code.binary_bytes);
        text_append_bytes(out, entry->code.log, entry->code.log_bytes);
        text_append_bytes(out, zeros, padded(out->length) - out->length);
    }
    TRY(text_status(out));
    header.bytes = out->length;
    memcpy(out->data, &header, sizeof header);
    header.checksum = checksum_of(out->data, out->length);
    memcpy(out->data, &header, sizeof header);
    return STATUS_OK;
}
