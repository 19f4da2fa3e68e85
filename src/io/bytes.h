/* Where a file format's bytes come from and go to. An implementation begins with one. */
#ifndef GPUOPS_IO_BYTES_H
#define GPUOPS_IO_BYTES_H

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

enum { SOURCE_SIZE_UNKNOWN = -1 };

typedef struct ByteSource {
    /* Gives fewer bytes than are wanted only at the end. */
    Status (*read)(struct ByteSource *source, void *bytes, size_t wanted, size_t *given);
    int64_t size; /* of the whole source, or SOURCE_SIZE_UNKNOWN */
} ByteSource;

typedef struct ByteSink {
    Status (*write)(struct ByteSink *sink, const void *bytes, size_t count);
} ByteSink;

#endif
