/* The process's time on its devices, by kernel. Work is timed by waiting before and after it. */
#ifndef GPUOPS_RUNTIME_PROFILE_H
#define GPUOPS_RUNTIME_PROFILE_H

#include "runtime/stream.h"

/* Set before any work, if at all. While it is false, nothing below may be called. */
extern bool profile_enabled;

typedef struct {
    const void *identity; /* work with the same identity adds up in one row */
    const char *name;
    double bytes; /* that it reads and writes; 0 if unknown */
} ProfileSubject;

/* Calls `work` now, which gives something to the stream. What is only recorded is not counted. */
Status profile_run(Stream *stream, ProfileSubject subject, Status (*work)(Stream *, const void *),
                   const void *argument);

/* As stream_launch. */
Status profile_launch(Stream *stream, FunctionHandle function, const Launch *launch,
                      const char *name, double bytes);

void profile_add_build(bool from_disk, double seconds);

/* A copy that the script did not ask for. If memory is short, it is left out. */
void profile_add_copy(const char *site, size_t bytes);

/* Appends a table, the costliest row first. Calls no back end, so it may run at exit. */
void profile_report(Text *out);

#endif
