/* A device's queue of work, with the small memory that kernels on it share. */
#ifndef GPUOPS_ARRAY_STREAM_H
#define GPUOPS_ARRAY_STREAM_H

#include "backend/backend.h"

enum { STREAM_COUNTERS = 8192, STREAM_RESULT_BYTES = 4096 };

/* Recycled but never freed, so a block may go on naming the stream that last used it. */
typedef struct Stream {
    Device *device;
    StreamHandle handle;
    EventHandle event;
    uint32_t *counters; /* on the device; zero between kernels */
    char *results;      /* mapped host memory, for values bound for the script */
    struct Stream *next_idle;
} Stream;

/* The caller's alone until it is released. */
Status stream_acquire(Device *device, Stream **stream);
void stream_release(Stream *stream);

/* Makes later work on `stream` wait for what `earlier` has been given so far. */
Status stream_follow(Stream *stream, const Stream *earlier);
Status stream_synchronize(const Stream *stream);

/* Allocate `counters` and `results` on first use. */
Status stream_need_counters(Stream *stream);
Status stream_need_results(Stream *stream);

#endif
