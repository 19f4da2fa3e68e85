/* Records a script's work on every device, and replays it. */
#ifndef GPUOPS_FUSE_CAPTURE_H
#define GPUOPS_FUSE_CAPTURE_H

#include "fuse/graph.h"

typedef struct Capture Capture;

/* Stores every pending value, and starts recording. May give STATUS_COLLECT. */
Status capture_begin(Context *context, Capture **capture);

/* Stops recording, whatever it returns, and withdraws the arrays made meanwhile. */
Status capture_finish(Context *context);

/* At any stage. */
void capture_release(Context *context, Capture *capture);
void capture_release_all(Context *context);

/* Runs on the current streams, and counts as a write. May give STATUS_COLLECT. */
Status capture_replay(Context *context, Capture *capture);

/* While recording: includes a device that was not in use at the start. */
Status capture_include(Context *context, Tenancy *tenancy);

/* While recording: a replay will change this stored value. */
Status capture_note_write(Context *context, Value *value);

#endif
