/* Records a script's work on every device, and replays it. The work is a compiled call
 * (compiled.h), whose launches go to recordings instead of streams. */
#ifndef GPUOPS_GRAPH_CAPTURE_H
#define GPUOPS_GRAPH_CAPTURE_H

#include "graph/graph.h"

typedef struct Capture Capture;

/* Stores every pending value, and starts recording. The caller has suspended any compiled call. May
 * give STATUS_COLLECT. */
Status capture_begin(Context *context, Capture **capture);

/* Withdraws the arrays made meanwhile, records the writes that are still deferred, and stops
 * recording. May give STATUS_COLLECT. After a failure, the capture can only be released. */
Status capture_finish(Context *context);

/* At any stage. */
void capture_release(Context *context, Capture *capture);
void capture_release_all(Context *context);

/* Runs on the current streams, and counts as a write. May give STATUS_COLLECT. */
Status capture_replay(Context *context, Capture *capture);

/* While recording: includes a device that was not in use at the start. */
Status capture_include(Context *context, DeviceState *state);

/* While recording: a replay will change the buffer's contents. */
Status capture_note_write(Context *context, Buffer *buffer);

/* While recording: computes values of one device now, so that the host can read them. Fails unless
 * they are constants. May give STATUS_COLLECT. */
Status capture_store_constants(Context *context, Value *const *values, int count);

#endif
