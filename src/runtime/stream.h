/* A device's queue of work, with the small memory that kernels on it share. Work goes through these
 * functions rather than to the back end, so that it can be recorded. */
#ifndef GPUOPS_RUNTIME_STREAM_H
#define GPUOPS_RUNTIME_STREAM_H

#include "backend/backend.h"

enum { STREAM_COUNTERS = 8192, STREAM_RESULT_BYTES = 4096 };

typedef struct Recording Recording;

/* Recycled but never freed, so a block may go on naming the stream that last used it. */
typedef struct Stream {
    Device *device;
    StreamHandle handle; /* own_handle, or one borrowed from the host */
    StreamHandle own_handle;
    EventHandle event;
    uint32_t *counters;   /* on the device; zero between kernels */
    char *results;        /* mapped host memory, for values bound for the script */
    Recording *recording; /* set if the stream only stands for one, which takes its work */
    /* For a stream that a script made: the one on which the host sees shared memory, and whether
     * this one has touched such memory since it last rejoined. */
    struct Stream *home;
    bool away;
    struct Stream *next; /* in its owner's list */
} Stream;

/* The caller's alone until it is released, which gives back any borrowed handle. */
Status stream_acquire(Device *device, Stream **stream);
void stream_release(Stream *stream);

/* Sends later work to `handle`, after the work so far. The former handle is not used again. */
Status stream_switch(Stream *stream, StreamHandle handle);

/* Makes later work on `stream` wait for what `earlier` has been given so far. */
Status stream_follow(Stream *stream, const Stream *earlier);

/* The same for a stream of another GPU. Both must be the caller's. */
Status stream_follow_peer(Stream *stream, Stream *earlier);

/* Waits for what has been given so far to a stream that may be another thread's. */
Status stream_await(const Stream *stream);

/* Orders the home stream after this one, if this one has touched shared memory. */
Status stream_rejoin(Stream *stream);

/* The stream itself, or the one that it stands in for. */
Stream *stream_live(Stream *stream);

/* The error of reading or waiting in a capture. */
Status stream_fail_recording(void);

/* Fails while the stream is recording. */
Status stream_check_live(const Stream *stream);
Status stream_synchronize(const Stream *stream);

/* Calls `work` now, or at each replay with a copy of the arguments. */
Status stream_submit(Stream *stream, StreamWork *work, const void *arguments, size_t bytes);

Status stream_launch(Stream *stream, FunctionHandle function, const Launch *launch);
/* The arguments of stream_run_copy, which is the work of the next two. */
typedef struct {
    void *to;
    const void *from; /* NULL writes zeros */
    size_t bytes;
} StreamCopy;

StreamWork stream_run_copy;

Status stream_copy(Stream *stream, void *to, const void *from, size_t bytes);
Status stream_zero(Stream *stream, void *to, size_t bytes);

/* Allocate `counters` and `results` on first use. */
Status stream_need_counters(Stream *stream);
Status stream_need_results(Stream *stream);

#endif
