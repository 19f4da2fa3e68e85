/* Work for one device that is written down rather than run, with the memory that it touches.
 *
 * Nothing reaches the device until the recording is finished, so compiling, allocating and failing
 * are as safe meanwhile as at any other time. */
#ifndef GPUOPS_RUNTIME_RECORDING_H
#define GPUOPS_RUNTIME_RECORDING_H

#include "backend/commands.h"
#include "runtime/pool.h"

/* Gives the stream that stands for a new recording. `live` runs what cannot wait for a replay. */
Status recording_begin(Stream *live, Stream **stand_in);

/* Readies it for replay, as a graph if the device has those. */
Status recording_finish(Recording *recording);

/* At any stage. */
void recording_release(Recording *recording);

bool recording_is_empty(const Recording *recording);

/* `stream` may be recording too. */
Status recording_replay(Recording *recording, Stream *stream);

/* What the functions of stream.h do for a stand-in. */
Stream *recording_live_stream(const Recording *recording);
Commands *recording_commands(Recording *recording);
Status recording_add_counters(Recording *recording, size_t bytes, uint32_t **counters);

/* Keeps the block for as long as the recording. */
Status recording_hold(Recording *recording, Block *block);

#endif
