#include "kernel/packs.h"

#include "base/files.h"
#include "base/version.h"
#include "kernel/source_key.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct Pack {
    struct Pack *next;
    PackEntries entries;
    size_t length;
    _Alignas(16) char bytes[];
} Pack;

static _Atomic(Pack *) packs;

PackStamp packs_stamp(void) {
    return (PackStamp){GPUOPS_VERSION, source_headers_digest()};
}

Status packs_add(const void *bytes, size_t length) {
    for (const Pack *known = packs; known; known = known->next)
        if (known->length == length && memcmp(known->bytes, bytes, length) == 0)
            return STATUS_OK;
    Pack *pack = length < SIZE_MAX / 2 ? malloc(sizeof *pack + length) : NULL;
    if (!pack)
        return FAIL_HOST_MEMORY();
    *pack = (Pack){.length = length};
    PackStamp stamp = packs_stamp();
    if (pack_file_parse(memcpy(pack->bytes, bytes, length), length, &stamp, &pack->entries) !=
        STATUS_OK) {
        free(pack->entries.at);
        free(pack);
        return STATUS_ERROR;
    }
    while (!atomic_compare_exchange_weak(&packs, &pack->next, pack))
        continue;
    return STATUS_OK;
}

Status packs_add_file(const char *path) {
    Text contents = {0};
    Status status = file_read(path, &contents) ? packs_add(text_string(&contents), contents.length)
                                               : FAIL("%s", strerror(errno));
    text_free(&contents);
    return status == STATUS_OK ? STATUS_OK : FAIL("'%s': %s", path, status_message());
}

unsigned packs_count(void) {
    unsigned count = 0;
    for (const Pack *pack = packs; pack; pack = pack->next)
        count++;
    return count;
}

const CacheEntry *packs_find(const Device *device, CacheKey key) {
    const CacheEntry *best = NULL;
    int best_rank = 0;
    for (const Pack *pack = packs; pack; pack = pack->next)
        for (int k = pack_entries_find(&pack->entries, key);
             k < pack->entries.count && cache_keys_equal(pack->entries.at[k].key, key); k++) {
            int rank = target_rank(pack->entries.at[k].target.text, device);
            if (rank > best_rank) {
                best = &pack->entries.at[k].code;
                best_rank = rank;
            }
        }
    return best;
}
