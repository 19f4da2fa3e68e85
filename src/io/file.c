#include "io/file.h"

#include "backend/host.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define FAIL_WITH_ERRNO() FAIL("%m")

enum { MAX_LINKS = 40, BLOCK_BYTES = 32 << 10 };

static Status read_bytes(ByteSource *source, void *bytes, size_t wanted, size_t *given) {
    FILE *stream = ((InputFile *)source)->stream;
    *given = fread(bytes, 1, wanted, stream);
    return ferror(stream) ? FAIL_WITH_ERRNO() : STATUS_OK;
}

Status input_file_open(InputFile *file, const char *path) {
    assert(!file->stream);
    struct stat about;
    file->stream = fopen(path, "rbe");
    if (!file->stream || fstat(fileno(file->stream), &about) != 0)
        return FAIL_WITH_ERRNO();
    file->source.read = read_bytes;
    file->source.size = S_ISREG(about.st_mode) ? about.st_size : SOURCE_SIZE_UNKNOWN;
    return STATUS_OK;
}

static Status read_block(InputFile *file, Text *contents) {
    char block[BLOCK_BYTES];
    size_t given;
    TRY(read_bytes(&file->source, block, sizeof block, &given));
    text_append_bytes(contents, block, given);
    return text_status(contents);
}

/* The text of a pipe is given twice the room each time that it runs out. */
Status input_file_read_all(InputFile *file, LeadCheck *check_lead, Text *contents) {
    TRY(read_block(file, contents));
    if (check_lead)
        TRY(check_lead(contents->data, contents->length));
    while (!feof(file->stream)) {
        if (contents->capacity - contents->length <= BLOCK_BYTES) {
            bool has_more = file->source.size >= (int64_t)contents->length;
            size_t bytes = has_more ? (size_t)file->source.size : 2 * contents->length;
            TRY(host_check_room("reading it", bytes));
            text_reserve(contents, bytes - contents->length + 2 * (size_t)BLOCK_BYTES);
        }
        TRY(read_block(file, contents));
    }
    return STATUS_OK;
}

void input_file_close(InputFile *file) {
    if (file->stream)
        (void)fclose(file->stream);
    file->stream = NULL;
}

static Status write_bytes(ByteSink *sink, const void *bytes, size_t count) {
    FILE *stream = ((OutputFile *)sink)->stream;
    return fwrite(bytes, 1, count, stream) == count ? STATUS_OK : FAIL_WITH_ERRNO();
}

/* `name` as seen from the folder that holds `path`; NULL when out of memory. */
static char *path_beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash - path) + 1 : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static Status find_destination(OutputFile *file, const char *path) {
    file->destination = strdup(path);
    for (int links = 0; file->destination; links++) {
        char target[PATH_MAX] = "";
        if (readlink(file->destination, target, sizeof target - 1) < 0)
            return STATUS_OK;
        if (links == MAX_LINKS)
            return FAIL("too many levels of symbolic links");
        char *next = path_beside(file->destination, target);
        free(file->destination);
        file->destination = next;
    }
    return FAIL_HOST_MEMORY();
}

/* It is named after the destination, so that saving there again clears what a killed save left. */
static Status open_temporary(OutputFile *file) {
    Path folder, stem;
    const char *name = basename(file->destination);
    if (!*path_format(&stem, "%s/.gpuops-%016" PRIx64 "-", path_folder(&folder, file->destination),
                      XXH3_64bits(name, strlen(name))))
        return FAIL("the path is too long");
    int descriptor = scratch_file(&file->temporary, stem.text, DEFFILEMODE);
    if (descriptor < 0)
        return FAIL_WITH_ERRNO();
    file->stream = fdopen(descriptor, "wb");
    if (!file->stream)
        close(descriptor);
    return file->stream ? STATUS_OK : FAIL_HOST_MEMORY();
}

/* Only a privileged process may give a file away, and some file systems have no modes. */
static Status inherit_permissions(const OutputFile *file, const struct stat *old) {
    int descriptor = fileno(file->stream);
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return FAIL_WITH_ERRNO();
    if (fchmod(descriptor, old->st_mode & ACCESSPERMS) != 0 && errno != EPERM)
        return FAIL_WITH_ERRNO();
    return STATUS_OK;
}

Status output_file_open(OutputFile *file, const char *path) {
    assert(!file->stream && !file->temporary.is_held);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    file->sink.write = write_bytes;
    if (exists && !S_ISREG(old.st_mode)) {
        file->stream = fopen(path, "wbe");
        return file->stream ? STATUS_OK : FAIL_WITH_ERRNO();
    }
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return FAIL_WITH_ERRNO();
    TRY(find_destination(file, path));
    TRY(open_temporary(file));
    return exists ? inherit_permissions(file, &old) : STATUS_OK;
}

Status output_file_commit(OutputFile *file) {
    assert(file->stream);
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 ||
        (file->temporary.is_held && !scratch_keep(&file->temporary, file->destination)))
        return FAIL_WITH_ERRNO();
    return STATUS_OK;
}

void output_file_close(OutputFile *file) {
    if (file->stream)
        (void)fclose(file->stream);
    scratch_release(&file->temporary);
    free(file->destination);
    *file = (OutputFile){0};
}
