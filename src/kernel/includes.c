/* Errs towards too many files: conditions are not evaluated, and every file that a name could mean
 * is taken, whichever of them the compiler would find first. */
#include "kernel/includes.h"

#include "backend/flags.h"
#include "base/embedded.h"
#include "base/files.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

typedef struct {
    const Source *source;
    bool (*provides_header)(const char *name);
    Command files; /* real paths, in the order found */
    Includes result;
} Scan;

static bool is_embedded(const char *name) {
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return true;
    return false;
}

static bool is_listed(const Command *files, const char *path) {
    const Text *paths = &files->characters;
    for (size_t at = 0; at < paths->length; at += strlen(paths->data + at) + 1)
        if (strcmp(paths->data + at, path) == 0)
            return true;
    return false;
}

static bool note_candidate(Scan *scan, const char *folder, const char *name) {
    Path path, real;
    if (!realpath(path_format(&path, "%s/%s", name[0] == '/' ? "" : folder, name), real.text))
        return false;
    if (!is_listed(&scan->files, real.text))
        command_add(&scan->files, real.text);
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
    if (!found && !(scan->provides_header && scan->provides_header(name)))
        scan->result.complete = false;
}

/* Steps over blanks, comments and spliced lines. */
static const char *skip_gaps(const char *text) {
    for (;;) {
        text += strspn(text, " \t");
        const char *comment_end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
        if (comment_end)
            text = comment_end + 2;
        else if (strncmp(text, "\\\n", 2) == 0)
            text += 2;
        else
            return text;
    }
}

static void scan_directive(Scan *scan, const char *after_hash, const char *own_folder) {
    static const char keyword[] = "include";
    const char *word = skip_gaps(after_hash);
    if (strncmp(word, keyword, sizeof keyword - 1) != 0)
        return;
    const char *opening = skip_gaps(word + sizeof keyword - 1);
    if (*opening != '"' && *opening != '<') {
        scan->result.complete = false; /* a macro names the file */
        return;
    }
    Path name;
    int length = (int)strcspn(opening + 1, *opening == '"' ? "\"\n" : ">\n");
    note_include(scan, path_format(&name, "%.*s", length, opening + 1), own_folder);
}

static void scan_text(Scan *scan, const char *text, const char *own_folder) {
    if (strstr(text, "__has_include"))
        scan->result.complete = false;
    for (const char *hash = strchr(text, '#'); hash; hash = strchr(hash + 1, '#'))
        scan_directive(scan, hash + 1, own_folder);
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

Includes includes_scan(const Source *source, bool (*provides_header)(const char *name)) {
    Scan scan = {source, provides_header, .result.complete = true};
    Flag flag;
    for (int position = 0; flag_next(source, &position, &flag);)
        if (flag.kind == FLAG_INCLUDE_FILE)
            note_include(&scan, flag.value, ".");
    scan_text(&scan, source->text, ".");
    const Text *paths = &scan.files.characters;
    for (size_t at = 0; at < paths->length; at += strlen(paths->data + at) + 1)
        scan_file(&scan, paths->data + at);
    scan.result.complete &= !paths->failed;
    command_free(&scan.files);
    return scan.result;
}
