/* Which stream a context's work goes to.
 *
 * Shared memory is ordered through each device's home stream: what the host put there comes before
 * a script's use of the memory on any stream, and that use before what the host puts there next. */
#ifndef GPUOPS_GRAPH_STREAMS_H
#define GPUOPS_GRAPH_STREAMS_H

#include "graph/context.h"

/* A further stream, which context_synchronize waits for and context_close releases. */
Status streams_add(Context *context, Device *device, Stream **stream);
void streams_remove(Context *context, Stream *stream);

/* Makes it current on its device, unless that is recording. Returns what to hand streams_leave. */
Stream *streams_enter(Context *context, Stream *stream);
Status streams_leave(Context *context, Stream *former);

/* Sends the home stream's work to the host's stream, or with a NULL `handle` to its own again. */
Status streams_choose_home(Context *context, Device *device, const StreamHandle *handle);

/* Before memory is shared: a host that has chosen no stream works on the device's default one. */
Status streams_meet_host(Context *context, Device *device);

#endif
