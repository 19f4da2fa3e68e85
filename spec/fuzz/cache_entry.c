/* Entries of the kernel cache. The input is stored as an entry, which must come back whole, and be
 * refused after any damage. Its header is then garbled under a good checksum. Last, it is decoded
 * as a library, a CUBIN or PTX would be. */
#include "fuzz.h"

#include "backend/cuda/image.h"
#include "kernel/disk_cache.h"

#include <xxhash.h>

static const CacheKey key = {1, 2};

static bool lies_in(const Text *whole, const char *part, size_t bytes) {
    return part >= whole->data && part <= whole->data + whole->length &&
           bytes <= (size_t)(whole->data + whole->length - part);
}

static void check_damage(Text *stored, uint64_t choice) {
    CacheEntry entry;
    size_t place = choice % stored->length;
    char bit = (char)(1 << (choice >> 61));
    REQUIRE(!cache_entry_parse(stored->data, stored->length, (CacheKey){1, 3}, &entry));
    REQUIRE(!cache_entry_parse(stored->data, place, key, &entry));
    stored->data[place] = (char)(stored->data[place] ^ bit);
    REQUIRE(!cache_entry_parse(stored->data, stored->length, key, &entry));
    stored->data[place] = (char)(stored->data[place] ^ bit);
}

/* The header ends with the two lengths, and starts with the checksum of all that follows that. */
static void check_forgery(Text *stored, size_t body_bytes, const uint8_t *data, size_t size) {
    uint64_t lengths[2] = {0};
    memcpy(lengths, data, size < sizeof lengths ? size : sizeof lengths);
    if (size % 2) /* their sum is then right, if only by wrapping round */
        lengths[1] = body_bytes - lengths[0];
    memcpy(stored->data + stored->length - body_bytes - sizeof lengths, lengths, sizeof lengths);
    uint64_t checksum =
        XXH3_64bits(stored->data + sizeof checksum, stored->length - sizeof checksum);
    memcpy(stored->data, &checksum, sizeof checksum);
    CacheEntry entry;
    bool is_consistent = lengths[0] <= body_bytes && lengths[0] + lengths[1] == body_bytes;
    REQUIRE(cache_entry_parse(stored->data, stored->length, key, &entry) == is_consistent);
    REQUIRE(!is_consistent || (lies_in(stored, entry.binary, entry.binary_bytes) &&
                               lies_in(stored, entry.log, entry.log_bytes)));
}

static void decode(const CacheEntry *entry) {
    Image image = {.binary = {.data = exact_copy(entry->binary, entry->binary_bytes),
                              .length = entry->binary_bytes}};
    const Text *binary = &image.binary;
    ElfSymbol symbol;
    for (size_t k = 0; elf_symbol(binary, k, &symbol); k++) {
        REQUIRE(strlen(symbol.name) <= binary->length && strlen(symbol.section) <= binary->length);
        REQUIRE(!symbol.contents || lies_in(binary, symbol.contents, symbol.bytes));
    }
    for (size_t k = 0, place, number; elf_reference(binary, k, &place, &number); k++)
        REQUIRE(!elf_symbol(binary, number, &symbol) || strlen(symbol.name) <= binary->length);
    Text variables = {0};
    image_list_variables(binary, &variables);
    text_free(&variables);
    const char *name;
    for (int index = 0; index < 4 && image_symbol_of(&image, index, &name) == STATUS_OK; index++)
        REQUIRE(lies_in(binary, name, strlen(name)));
    text_free(&image.binary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CacheEntry given = {(const char *)data, "warning", size, size % 8}, found;
    Text stored = {0};
    REQUIRE(cache_entry_format(key, &given, &stored));
    REQUIRE(cache_entry_parse(stored.data, stored.length, key, &found));
    REQUIRE(found.binary_bytes == size && memcmp(found.binary, data, size) == 0);
    REQUIRE(found.log_bytes == given.log_bytes && memcmp(found.log, given.log, size % 8) == 0);
    decode(&found);
    check_damage(&stored, XXH3_64bits(data, size));
    check_forgery(&stored, size + given.log_bytes, data, size);
    text_free(&stored);
    return 0;
}
