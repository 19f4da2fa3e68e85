#include "io/file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAIL_WITH_ERRNO() FAIL("%m")

enum { MAX_LINKS = 40, BLOCK_BYTES = 32 << 10 };

static Status read_bytes(ByteSource *source, void *bytes, size_t wanted, size_t *given) {
    FILE *stream = ((InputFile *)source)->stream;
    *given = fread(bytes, 1, wanted, stream);
    return ferror(stream) ? FAIL_WITH_ERRNO() : STATUS_OK;
}

Status input_file_open(InputFile *file, const char *path) {
    struct stat about;
    file->stream = fopen(path, "rbe");
    if (!file->stream || fstat(fileno(file->stream), &about) != 0)
        return FAIL_WITH_ERRNO();
    file->source.read = read_bytes;
    file->source.size = S_ISREG(about.st_mode) ? about.st_size : SOURCE_SIZE_UNKNOWN;
    return STATUS_OK;
}

Status input_file_read_all(InputFile *file, Text *contents) {
    char block[BLOCK_BYTES];
    for (size_t given = sizeof block; given == sizeof block;) {
        TRY(read_bytes(&file->source, block, sizeof block, &given));
        text_append_bytes(contents, block, given);
        TRY(text_status(contents));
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

/* Not mkstemp, whose file would ignore the umask. */
static Status open_temporary(OutputFile *file) {
    uint64_t tag;
    char name[32];
    if (getentropy(&tag, sizeof tag) != 0)
        return FAIL_WITH_ERRNO();
    (void)snprintf(name, sizeof name, ".gpuops-%016" PRIx64, tag);
    file->temporary = path_beside(file->destination, name);
    if (!file->temporary)
        return FAIL_HOST_MEMORY();
    file->stream = fopen(file->temporary, "wbxe");
    return file->stream ? STATUS_OK : FAIL_WITH_ERRNO();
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
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || (file->temporary && rename(file->temporary, file->destination) != 0))
        return FAIL_WITH_ERRNO();
    free(file->temporary);
    file->temporary = NULL;
    return STATUS_OK;
}

void output_file_close(OutputFile *file) {
    if (file->stream)
        (void)fclose(file->stream);
    if (file->temporary)
        (void)unlink(file->temporary);
    free(file->temporary);
    free(file->destination);
    *file = (OutputFile){0};
}
