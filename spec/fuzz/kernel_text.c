/* The scanners of kernel text. The input is a source and, after a NUL, a compiler's log. Every file
 * whose name ends in ".h" exists, and holds the source again. */
#include "fuzz.h"

#include "base/embedded.h"
#include "base/files.h"
#include "kernel/diagnostics.h"
#include "kernel/includes.h"
#include "user/conditionals.h"
#include "user/outline.h"

const EmbeddedFile embedded_device_files[] = {{.name = "gpuops/prelude.cuh"}, {0}};

static const char *header_text;

char *__wrap_realpath(const char *path, char *real) {
    size_t length = strlen(path);
    if (length < 3 || strcmp(path + length - 2, ".h") != 0)
        return NULL;
    (void)snprintf(real, PATH_MAX, "/%d.h", path[length - 3] & 3);
    return real;
}

bool __wrap_file_read(const char *path, Text *out) {
    (void)path;
    text_append(out, header_text);
    return true;
}

static void check_tokens(const char *text) {
    const char *cursor = text;
    for (Token token, last = {text, 0}; (token = token_next(&cursor)).length > 0; last = token)
        REQUIRE(token.start >= last.start + last.length && cursor == token.start + token.length);
    REQUIRE(cursor == text + strlen(text));
    REQUIRE(!text_indexes_by_i(text, "x") || text_mentions(text, "i"));
}

/* Nothing is lost, and nothing is added but calls of _widen. */
static void check_widening(const char *text) {
    Text widened = {0};
    conditionals_widen(text, &widened);
    const char *rest = text;
    for (const char *at = text_string(&widened); *at; at++)
        if (*at == *rest)
            rest++;
        else
            REQUIRE(strchr(" _widen()", *at));
    REQUIRE(!*rest && (widened.length - strlen(text)) % strlen(" _widen()") == 0);
    text_free(&widened);
}

static void check_outline(const char *text) {
    Declaration found;
    size_t length = strlen(text), count = 0;
    for (Outline outline = {.cursor = text}; outline_next(&outline, &found);) {
        REQUIRE(++count <= length && found.name[0] && strlen(found.name) < sizeof found.name);
        REQUIRE(found.kind == DECLARES_VARIABLE ||
                (*found.parameters.start == '(' &&
                 found.parameters.start + found.parameters.length <= text + length));
    }
    REQUIRE(!outline_defines_type(text, "Pair") || text_mentions(text, "Pair"));
    OutlineNames names = {0};
    REQUIRE(outline_sort_names(text, &names) == STATUS_OK);
    REQUIRE(!outline_is_constant(&names, "x") || strstr(text, "const"));
    REQUIRE(outline_is_constant(&names, "_ZN5outer1xE") == outline_is_constant(&names, "x"));
    outline_names_free(&names);
}

static void check_includes(const char *text) {
    static const char *const options[] = {"-I/folder", "--pre-include=first.h"};
    Source source = {.text = text, .options = options, .option_count = (int)(strlen(text) % 3)};
    header_text = text;
    Includes includes = includes_scan(&source, NULL);
    REQUIRE(strstr(text, "include") || (includes.complete && !includes.digest) ||
            source.option_count == 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t length = strnlen((const char *)data, size), skipped = length + (length < size);
    char *text = exact_copy(data, length), *log = exact_copy(data + skipped, size - skipped);
    check_tokens(text);
    check_widening(text);
    check_outline(text);
    check_includes(text);
    Text message = {0};
    diagnostics_explain(text, log, &message);
    REQUIRE(message.length == 0 || message.data[0] == '\n');
    text_free(&message);
    free(text);
    free(log);
    return 0;
}
