/* What the fuzzers share. A broken property aborts, and libFuzzer then saves the input. */
#ifndef GPUOPS_SPEC_FUZZ_H
#define GPUOPS_SPEC_FUZZ_H

#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(property) ((property) ? (void)0 : broken(#property, __LINE__))

static inline _Noreturn void broken(const char *property, int line) {
    (void)fprintf(stderr, "line %d: %s is false; the last error was: %s\n", line, property,
                  status_message());
    abort();
}

/* With a NUL after it and no spare room, so that ASan sees any read beyond. The caller frees it. */
static inline char *exact_copy(const void *bytes, size_t count) {
    char *copy = calloc(count + 1, 1);
    REQUIRE(copy);
    return count ? memcpy(copy, bytes, count) : copy;
}

/* Takes a byte off the front of the input; 0 once it is used up. */
static inline uint8_t take_byte(const uint8_t **data, size_t *size) {
    if (*size == 0)
        return 0;
    --*size;
    return *(*data)++;
}

static inline bool same_text(const Text *first, const Text *second) {
    return first->length == second->length &&
           memcmp(text_string(first), text_string(second), first->length) == 0;
}

#endif
