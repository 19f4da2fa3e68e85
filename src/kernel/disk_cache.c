#include "kernel/disk_cache.h"

#include "base/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

enum {
    MAX_CACHE_BYTES = 256 << 20,
    /* The folder is measured each time this much has been written, and cut to leave as much. */
    SWEEP_INTERVAL_BYTES = MAX_CACHE_BYTES / 8,
    TALLY_UNIT_BYTES = 4096,
    KEY_DIGITS = 32,
};

static const char entry_suffix[] = ".kernel";
static const char format_tag[8] = "gpuops1";

/* An entry is this, the binary, then the log. */
typedef struct {
    uint64_t checksum; /* of everything after it */
    char format[sizeof format_tag];
    CacheKey key;
    uint64_t binary_bytes, log_bytes;
} Header;

static uint64_t checksum_of(const char *entry, size_t length) {
    return XXH3_64bits(entry + sizeof(uint64_t), length - sizeof(uint64_t));
}

bool cache_entry_parse(const void *bytes, size_t length, CacheKey key, CacheEntry *entry) {
    Header header;
    if (length < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    size_t body_bytes = length - sizeof header;
    if (memcmp(header.format, format_tag, sizeof format_tag) != 0 ||
        !cache_keys_equal(header.key, key) || header.binary_bytes > body_bytes ||
        header.log_bytes != body_bytes - header.binary_bytes ||
        header.checksum != checksum_of(bytes, length))
        return false;
    const char *body = (const char *)bytes + sizeof header;
    *entry = (CacheEntry){body, body + header.binary_bytes, header.binary_bytes, header.log_bytes};
    return true;
}

bool cache_entry_format(CacheKey key, const CacheEntry *entry, Text *out) {
    Header header = {
        .key = key, .binary_bytes = entry->binary_bytes, .log_bytes = entry->log_bytes};
    memcpy(header.format, format_tag, sizeof format_tag);
    text_append_bytes(out, &header, sizeof header);
    text_append_bytes(out, entry->binary, entry->binary_bytes);
    text_append_bytes(out, entry->log, entry->log_bytes);
    if (out->failed)
        return false;
    uint64_t checksum = checksum_of(out->data, out->length);
    memcpy(out->data, &checksum, sizeof checksum);
    return true;
}

static bool name_folder(const char *chosen, Path *folder) {
    if (!chosen)
        chosen = environment_value("GPUOPS_CACHE_DIR");
    const char *caches = environment_value("XDG_CACHE_HOME"), *home = environment_value("HOME");
    if (chosen)
        return *path_format(folder, "%s", chosen);
    if (caches && caches[0] == '/')
        return *path_format(folder, "%s/gpuops", caches);
    return home && *path_format(folder, "%s/.cache/gpuops", home);
}

/* Entries are code that gets run, so nobody else may be able to put one there. */
static bool is_private(const char *folder) {
    struct stat facts;
    return stat(folder, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

void disk_cache_describe(Text *out) {
    Path folder;
    if (!name_folder(NULL, &folder))
        text_append(out, "kernel cache: none (set HOME or GPUOPS_CACHE_DIR)\n");
    else if (is_private(folder.text) || (access(folder.text, F_OK) != 0 && errno == ENOENT))
        text_printf(out, "kernel cache: %s\n", folder.text);
    else
        text_printf(out, "kernel cache: none (%s is not a folder that only you can write)\n",
                    folder.text);
}

static const char *entry_path(Path *path, const char *folder, CacheKey key) {
    return path_format(path, "%s/%016" PRIx64 "%016" PRIx64 "%s", folder, key.high, key.low,
                       entry_suffix);
}

bool disk_cache_read(const char *chosen, CacheKey key, Text *storage, CacheEntry *entry) {
    Path folder, path;
    struct stat facts;
    if (!name_folder(chosen, &folder) || !is_private(folder.text) ||
        stat(entry_path(&path, folder.text, key), &facts) != 0 || facts.st_uid != geteuid() ||
        facts.st_size > SWEEP_INTERVAL_BYTES || !file_read(path.text, storage) ||
        !cache_entry_parse(storage->data, storage->length, key, entry))
        return false;
    utimensat(AT_FDCWD, path.text, NULL, 0); /* the time of change doubles as that of last use */
    return true;
}

typedef struct {
    char name[KEY_DIGITS + 32];
    double used;
    size_t bytes;
} Listed;

/* Entries, and unfinished ones left by a killed process; never a stranger's file. */
static bool is_entry_name(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           string_starts_with(name + KEY_DIGITS, entry_suffix) &&
           strlen(name) < sizeof((Listed){0}).name;
}

/* Appends a Listed for each entry. */
static void list_entries(DIR *folder, Text *list) {
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat facts;
        if (!is_entry_name(file->d_name) || fstatat(dirfd(folder), file->d_name, &facts, 0) != 0)
            continue;
        Listed listed = {.used =
                             (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec,
                         .bytes = (size_t)facts.st_size};
        memcpy(listed.name, file->d_name, strlen(file->d_name));
        text_append_bytes(list, &listed, sizeof listed);
    }
}

static int latest_first(const void *left, const void *right) {
    const Listed *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static void sweep(const char *folder_name) {
    DIR *folder = opendir(folder_name);
    if (!folder)
        return;
    Text list = {0};
    list_entries(folder, &list);
    Listed *entries = (Listed *)list.data;
    size_t count = list.length / sizeof *entries, total = 0;
    if (count > 0)
        qsort(entries, count, sizeof *entries, latest_first);
    for (size_t i = 0; i < count; i++) {
        total += entries[i].bytes;
        if (total > MAX_CACHE_BYTES - SWEEP_INTERVAL_BYTES)
            unlinkat(dirfd(folder), entries[i].name, 0);
    }
    text_free(&list);
    closedir(folder);
}

/* All processes share a tally of what was written since the last sweep: the length of a file, to
 * which each appends a byte per unit. Appending needs no lock. */
static bool sweep_is_due(const char *folder, size_t written_bytes) {
    static const char marks[SWEEP_INTERVAL_BYTES / TALLY_UNIT_BYTES + 1];
    Path tally;
    struct stat facts;
    path_format(&tally, "%s/.written", folder);
    size_t units = written_bytes / TALLY_UNIT_BYTES + 1;
    bool due = stat(tally.text, &facts) != 0 || (size_t)facts.st_size + units >= sizeof marks;
    int mode = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | (due ? O_TRUNC : 0);
    return !file_fill(open(tally.text, mode, S_IRUSR | S_IWUSR), marks, units) || due;
}

static void write_atomically(const char *path, const Text *contents) {
    Path stem;
    Scratch unfinished = {0};
    if (*path_format(&stem, "%s.", path) &&
        file_fill(scratch_file(&unfinished, stem.text, S_IRUSR | S_IWUSR), contents->data,
                  contents->length))
        scratch_keep(&unfinished, path);
    scratch_release(&unfinished);
}

void disk_cache_write(const char *chosen, CacheKey key, const CacheEntry *entry) {
    Path folder, path;
    Text contents = {0};
    if (name_folder(chosen, &folder) && make_folders(folder.text) && is_private(folder.text) &&
        cache_entry_format(key, entry, &contents) && contents.length <= SWEEP_INTERVAL_BYTES &&
        *entry_path(&path, folder.text, key)) {
        /* Counted first, so that what a killed process leaves is counted too. */
        if (sweep_is_due(folder.text, contents.length))
            sweep(folder.text);
        write_atomically(path.text, &contents);
    }
    text_free(&contents);
}
