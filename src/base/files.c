#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_format(Path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path->text)
        path->text[0] = '\0';
    return path->text;
}

const char *path_folder(Path *folder, const char *file) {
    const char *slash = strrchr(file, '/');
    if (!slash)
        return path_format(folder, ".");
    return path_format(folder, "%.*s", slash == file ? 1 : (int)(slash - file), file);
}

bool make_folders(const char *folder) {
    Path path;
    path_format(&path, "%s", folder);
    for (char *slash = strchr(path.text, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path.text, S_IRWXU) == 0 || errno == EEXIST;
}

static bool read_to_end(int descriptor, Text *out) {
    char chunk[16384];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk))) > 0)
        text_append_bytes(out, chunk, (size_t)count);
    return count == 0 && !out->failed;
}

bool file_read(const char *path, Text *out) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat facts;
    errno = EINVAL;
    bool complete =
        fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && read_to_end(descriptor, out);
    close(descriptor);
    return complete;
}

bool file_fill(int descriptor, const void *bytes, size_t length) {
    if (descriptor < 0)
        return false;
    size_t written = 0;
    while (written < length) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + written, length - written));
        if (count <= 0)
            break;
        written += (size_t)count;
    }
    return close(descriptor) == 0 && written == length;
}

const char *environment_value(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *temporary_folder(void) {
    const char *folder = environment_value("TMPDIR");
    return folder ? folder : "/tmp";
}
