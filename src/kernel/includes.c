/* Errs towards too many files: conditions are not evaluated, and every file that a name could mean
 * is taken, whichever of them the compiler would find first. */
#include "kernel/includes.h"

#include "backend/flags.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/name_set.h"
#include "base/word_list.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

typedef struct {
    const Source *source;
    const Device *device;
    WordList files; /* real paths, in the order found */
    NameSet seen;
    Includes result;
} Scan;

static bool is_embedded(const char *name) {
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return true;
    return false;
}

static bool comes_with_compiler(const Device *device, const char *name) {
    return device && device->backend->provides_header &&
           device->backend->provides_header(device, name);
}

static bool note_candidate(Scan *scan, const char *folder, const char *name) {
    Path path, real;
    if (!realpath(path_format(&path, "%s/%s", name[0] == '/' ? "" : folder, name), real.text))
        return false;
    if (name_set_add(&scan->seen, real.text))
        word_list_add(&scan->files, real.text);
    return true;
}

static void note_include(Scan *scan, const char *name, const char *own_folder) {
    if (is_embedded(name))
        return;
    bool found = note_candidate(scan, own_folder, name);
    found |= note_candidate(scan, ".", name);
    Flag flag;
    for (int position = 0; flag_next(scan->source, &position, &flag);)
        if (flag.kind == FLAG_INCLUDE_FOLDER)
            found |= note_candidate(scan, flag.value, name);
    if (!found && !comes_with_compiler(scan->device, name))
        scan->result.complete = false;
}

/* Every # is looked at, even in a comment, so no look may go on to the end of the text. */
enum { LONGEST_DIRECTIVE = PATH_MAX };

/* Steps over blanks, comments and spliced lines. Gives `end` if they reach it. */
static const char *skip_gaps(const char *text, const char *end) {
    while (text < end) {
        if (*text == ' ' || *text == '\t') {
            text++;
        } else if (end - text >= 2 && memcmp(text, "\\\n", 2) == 0) {
            text += 2;
        } else if (end - text >= 2 && memcmp(text, "/*", 2) == 0) {
            const char *closer = memmem(text + 2, (size_t)(end - text - 2), "*/", 2);
            text = closer ? closer + 2 : end;
        } else {
            break;
        }
    }
    return text;
}

/* Notes the file that is named, in quotes or brackets, after any gaps. False if none is. */
static bool scan_name(Scan *scan, const char *text, const char *own_folder) {
    const char *end = text + strnlen(text, LONGEST_DIRECTIVE), *opening = skip_gaps(text, end);
    if (opening >= end || (*opening != '"' && *opening != '<'))
        return false;
    const char *first = opening + 1;
    const char *closing = memchr(first, *opening == '"' ? '"' : '>', (size_t)(end - first));
    Path name;
    if (closing)
        note_include(scan, path_format(&name, "%.*s", (int)(closing - first), first), own_folder);
    return closing;
}

/* Returns false if the directive may include a file whose name cannot be seen. */
static bool scan_directive(Scan *scan, const char *after_hash, const char *own_folder) {
    static const char keyword[] = "include";
    const char *end = after_hash + strnlen(after_hash, LONGEST_DIRECTIVE);
    const char *word = skip_gaps(after_hash, end);
    if (!string_starts_with(word, keyword))
        return end - word > 1 || !*end;
    return scan_name(scan, word + sizeof keyword - 1, own_folder);
}

static void scan_text(Scan *scan, const char *text, const char *own_folder) {
    static const char test[] = "__has_include";
    for (const char *at = strstr(text, test); at; at = strstr(at + 1, test))
        if (at[sizeof test - 1] != '(' || !scan_name(scan, at + sizeof test, own_folder))
            scan->result.complete = false;
    for (const char *hash = strchr(text, '#'); hash; hash = strchr(hash + 1, '#'))
        if (!scan_directive(scan, hash + 1, own_folder))
            scan->result.complete = false;
}

static void scan_file(Scan *scan, const char *listed_path) {
    Path path, folder;
    Text contents = {0};
    path_format(&path, "%s", listed_path); /* the list moves as it grows */
    if (!file_read(path.text, &contents))
        scan->result.complete = false;
    uint64_t seed = XXH3_64bits_withSeed(path.text, strlen(path.text), scan->result.digest);
    scan->result.digest = XXH3_64bits_withSeed(text_string(&contents), contents.length, seed);
    scan_text(scan, text_string(&contents), path_folder(&folder, path.text));
    text_free(&contents);
}

Includes includes_scan(const Source *source, const Device *device) {
    Scan scan = {source, device, .result.complete = true};
    Flag flag;
    for (int position = 0; flag_next(source, &position, &flag);)
        if (flag.kind == FLAG_INCLUDE_FILE)
            note_include(&scan, flag.value, ".");
    scan_text(&scan, source->text, ".");
    const Text *paths = &scan.files.characters;
    for (size_t at = 0; at < paths->length; at += strlen(paths->data + at) + 1)
        scan_file(&scan, paths->data + at);
    scan.result.complete &= !paths->failed && !scan.seen.failed;
    name_set_free(&scan.seen);
    word_list_free(&scan.files);
    return scan.result;
}
