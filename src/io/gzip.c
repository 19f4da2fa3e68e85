#include "io/gzip.h"

#include "backend/host.h"
#include "io/libraries.h"

#include <fcntl.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20 };

static Status read_pieces(gzFile stream, Text *contents) {
    for (int count = 1; count > 0;) {
        /* The text's room doubles as it grows. */
        TRY(host_check_room("the file", 2 * contents->length));
        if (!text_reserve(contents, PIECE_BYTES))
            return FAIL_HOST_MEMORY();
        count = zlib.gzread(stream, contents->data + contents->length, PIECE_BYTES);
        contents->length += count > 0 ? (size_t)count : 0;
        contents->data[contents->length] = '\0';
    }
    int error = Z_OK;
    zlib.gzerror(stream, &error);
    return error == Z_OK      ? STATUS_OK
           : error == Z_ERRNO ? FAIL("%m")
                              : FAIL("truncated or damaged gzip data");
}

Status gzip_read_all(InputFile *file, Text *contents) {
    TRY(zlib_open());
    int descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return FAIL("%m");
    gzFile stream = zlib.gzdopen(descriptor, "rb");
    if (!stream) {
        (void)close(descriptor);
        return FAIL_HOST_MEMORY();
    }
    Status status = read_pieces(stream, contents);
    zlib.gzclose(stream);
    return status;
}
