#include "kernel/source_key.h"

#include "base/embedded.h"

#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

/* With its length, so that no two lists of fields give the same bytes. */
static void hash_field(XXH3_state_t *state, const void *bytes, size_t length) {
    XXH3_128bits_update(state, &length, sizeof length);
    XXH3_128bits_update(state, bytes, length);
}

static void hash_string(XXH3_state_t *state, const char *string) {
    hash_field(state, string, strlen(string));
}

static CacheKey key_of(const XXH3_state_t *state) {
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    return (CacheKey){hash.high64, hash.low64};
}

uint64_t source_headers_digest(void) {
    static _Atomic uint64_t digest;
    if (digest)
        return digest;
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++) {
        hash_string(&state, file->name);
        hash_field(&state, file->text, file->length);
    }
    digest = key_of(&state).low;
    return digest;
}

static void hash_source(XXH3_state_t *state, const Source *source) {
    XXH3_128bits_reset(state);
    const char *rest = source->text;
    for (const char *line; (line = strstr(rest, SOURCE_INCLUDES_LINE));) {
        XXH3_128bits_update(state, rest, (size_t)(line - rest));
        rest = line + strcspn(line, "\n");
        rest += *rest == '\n';
    }
    XXH3_128bits_update(state, rest, strlen(rest) + 1);
    hash_field(state, &source->exact_rounding, sizeof source->exact_rounding);
    for (int k = 0; k < source->option_count; k++)
        hash_string(state, source->options[k]);
}

CacheKey source_key(const Source *source) {
    XXH3_state_t state = {0};
    hash_source(&state, source);
    return key_of(&state);
}

CacheKey source_key_with(const Source *source, const Text *compiler, uint64_t includes_digest) {
    XXH3_state_t state = {0};
    uint64_t digests[] = {source_headers_digest(), includes_digest};
    hash_source(&state, source);
    hash_field(&state, text_string(compiler), compiler->length);
    hash_field(&state, digests, sizeof digests);
    return key_of(&state);
}
