/* Bad indices in compiled calls and captures, where the host does not wait for each check.
 *
 * Each device has a record, which is a small array. A check is ordinary pending work that notes the
 * first bad index there, and the next wait for the device reads the record and raises the error.
 * Until then the arrays that are older than the call must not change, or a script that catches the
 * error would have lost their contents. So a write to one is either *guarded*, and then leaves its
 * target as it is if the record holds an error, or else it waits for the record first. */
#ifndef GPUOPS_GRAPH_BAD_INDICES_H
#define GPUOPS_GRAPH_BAD_INDICES_H

#include "graph/graph.h"

/* The int64 elements of a record. The origin is 0 until an index is bad. */
enum { RECORD_ORIGIN, RECORD_INDEX, RECORD_EXTENT, RECORD_ELEMENTS };

/* Where a check was made, by which function, and what bad_index_fail must know of it. Never 0. */
int64_t bad_index_origin(Site site, uint32_t function_name, bool is_unsigned, bool is_bin);

/* Sets the message for a bad index, or for a value that has no bin among so many. */
Status bad_index_fail(int64_t index, bool is_unsigned, int64_t extent, bool is_bin);

/* Gives the device's record, for a check in the open call to write. May give STATUS_COLLECT. */
Status bad_index_begin_check(Context *context, DeviceState *state, Buffer **record);

Status bad_index_read_records(Context *context);

/* Waits for the checks that have not been read, and gives STATUS_EARLIER_ERROR if one has failed.
 * In a capture it does nothing. May give STATUS_COLLECT. */
static inline Status bad_index_await(Context *context) {
    return context->checks.unread_devices ? bad_index_read_records(context) : STATUS_OK;
}

/* Whether a write to the buffer must be guarded, or wait. */
static inline bool bad_index_protects(const Buffer *buffer) {
    return buffer->number < buffer->context->checks.first_unprotected && !buffer->is_index_record;
}

/* The record that can guard a write to a protected buffer, or NULL if the write must wait. */
Buffer *bad_index_guard(const Buffer *buffer);

/* Frees the records that nothing needs. */
void bad_index_release_records(Context *context);

#endif
