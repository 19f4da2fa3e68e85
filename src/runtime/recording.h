/* Work for one device that is written down rather than run, with the memory that it touches.
 *
 * Nothing reaches the device until the recording is finished, so compiling, allocating and failing
 * are as safe meanwhile as at any other time. */
#ifndef GPUOPS_RUNTIME_RECORDING_H
#define GPUOPS_RUNTIME_RECORDING_H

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
Status recording_add(Recording *recording, StreamWork *work, const void *arguments, size_t bytes);
Status recording_add_launch(Recording *recording, FunctionHandle function, const Launch *launch);
Status recording_add_counters(Recording *recording, size_t bytes, uint32_t **counters);

/* Keeps a copy of the host's bytes, which each replay writes to `to`. */
Status recording_add_upload(Recording *recording, void *to, const void *host, size_t bytes);

/* Keeps the block for as long as the recording. */
Status recording_hold(Recording *recording, Block *block);

/* A temporary that recorded work has finished with serves later work of the same recording.
 * recording_reuse_block gives NULL if it has none of that size. */
void recording_free_block(Recording *recording, Block *block);
Block *recording_reuse_block(Recording *recording, size_t bytes);

#endif
