/* Packs. The input is cut into entries and stored as a pack, which must come back whole, and be
 * refused after any damage. The input then overwrites part of it under a good checksum, and
 * whatever is still accepted must lie within the pack. */
#include "fuzz.h"

#include "kernel/pack_file.h"

#include <xxhash.h>

enum { CHECKSUM_PLACE = 8, CHECKED_PLACE = 16, COUNT_PLACE = CHECKED_PLACE + sizeof(PackStamp) };

static const PackStamp stamp = {"1.2.3", 4};

/* Gives the number of entries, or -1 if the pack is refused. */
static int parse_copy(const char *bytes, size_t length) {
    char *copy = exact_copy(bytes, length);
    PackEntries entries = {0};
    bool is_accepted = pack_file_parse(copy, length, &stamp, &entries) == STATUS_OK;
    for (int k = 0; is_accepted && k < entries.count; k++) {
        const PackEntry *entry = &entries.at[k];
        REQUIRE(entry->code.binary >= copy && entry->code.binary <= entry->code.log);
        REQUIRE(entry->code.log + entry->code.log_bytes <= copy + length);
        REQUIRE(strlen(entry->target.text) < sizeof entry->target.text);
        REQUIRE(pack_entries_find(&entries, entry->key) <= k);
    }
    free(entries.at);
    free(copy);
    return is_accepted ? entries.count : -1;
}

static int store(const uint8_t *data, size_t size, Text *stored) {
    PackEntries entries = {0};
    while (size > 0) {
        CacheKey key = {take_byte(&data, &size), take_byte(&data, &size) % 4};
        size_t bytes = take_byte(&data, &size) % (size + 1), log_bytes = bytes % 3;
        const char *code = (const char *)data;
        PackEntry entry = {key, {"sm_90"}, {code, code, bytes, log_bytes}};
        REQUIRE(LIST_APPEND(&entries, entry));
        data += bytes, size -= bytes;
    }
    REQUIRE(pack_file_format(&entries, &stamp, stored) == STATUS_OK);
    free(entries.at);
    return entries.count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text stored = {0};
    int count = store(data, size, &stored);
    REQUIRE(parse_copy(stored.data, stored.length) == count);
    REQUIRE(parse_copy((const char *)data, size) < 0 || size >= COUNT_PLACE);

    uint64_t choice = XXH3_64bits(data, size);
    size_t place = choice % stored.length;
    REQUIRE(parse_copy(stored.data, place) < 0);
    stored.data[place] = (char)(stored.data[place] ^ 1 << (choice >> 61));
    REQUIRE(parse_copy(stored.data, stored.length) < 0);

    place = COUNT_PLACE + (size_t)take_byte(&data, &size) * 8 % (stored.length - COUNT_PLACE);
    size_t forged = size % 17 < stored.length - place ? size % 17 : stored.length - place;
    if (forged > 0)
        memcpy(stored.data + place, data, forged);
    uint64_t checksum = XXH3_64bits(stored.data + CHECKED_PLACE, stored.length - CHECKED_PLACE);
    memcpy(stored.data + CHECKSUM_PLACE, &checksum, sizeof checksum);
    parse_copy(stored.data, stored.length);
    text_free(&stored);
    return 0;
}
