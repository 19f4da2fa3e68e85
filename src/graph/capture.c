#include "graph/capture.h"

#include "graph/bad_indices.h"
#include "graph/deferral.h"
#include "graph/evaluate.h"
#include "graph/ownership.h"
#include "graph/survivors.h"
#include "runtime/recording.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct Written {
    struct Written *next;
    Buffer *buffer;
} Written;

/* One device's share. No work crosses devices without a read to the host, so they are unordered. */
typedef struct {
    DeviceState *state;
    Recording *recording;
    Stream *live;
} Part;

struct Capture {
    Capture *prev, *next;
    Written *written;
    int64_t launches, copied_bytes; /* of one replay */
    KernelCounts former_counts;     /* of the context, but for what has been recorded */
    uint32_t checked_devices;       /* whose records of bad indices a replay writes */
    int part_count;
    Part parts[MAX_DEVICES];
};

Status capture_include(Context *context, DeviceState *state) {
    Capture *capture = context->capture;
    Stream *live = state->stream;
    TRY(recording_begin(live, &state->stream));
    capture->parts[capture->part_count++] = (Part){state, state->stream->recording, live};
    return STATUS_OK;
}

static Status include_devices(Context *context) {
    for (int index = 0; index < MAX_DEVICES; index++)
        if (context->states[index].device)
            TRY(capture_include(context, &context->states[index]));
    return STATUS_OK;
}

Status capture_begin(Context *context, Capture **capture) {
    if (context->call.is_open)
        return FAIL("a capture cannot begin in a finalizer that interrupts the start of another");
    TRY(bad_index_await(context));
    TRY(defer_store_all(context));
    Capture *made = malloc(sizeof *made);
    if (!made)
        return FAIL_HOST_MEMORY();
    *made = (Capture){.former_counts = context->counts};
    DL_APPEND(context->captures, made);
    context->capture = made;
    context->captures_begun++;
    compiled_open(context, 0);
    Status status = include_devices(context);
    if (status == STATUS_OK)
        *capture = made;
    else
        capture_release(context, made);
    return status;
}

Status capture_note_write(Context *context, Buffer *buffer) {
    if (buffer->is_noted_by_capture || buffer_is_made_in_call(buffer))
        return STATUS_OK;
    Written *written = malloc(sizeof *written);
    if (!written)
        return FAIL_HOST_MEMORY();
    written->buffer = buffer;
    buffer->is_noted_by_capture = true;
    buffer->refs++;
    LL_PREPEND(context->capture->written, written);
    return STATUS_OK;
}

Status capture_store_constants(Context *context, Value *const *values, int count) {
    for (int k = 0; k < count; k++)
        if (!value_is_constant(context, values[k]))
            return stream_fail_recording();
    DeviceState *state = values[0]->state;
    Stream *stand_in = state->stream;
    int64_t launches = context->counts.launches;
    state->stream = stream_live(stand_in);
    Status status = evaluate(context, values, count);
    state->stream = stand_in;
    context->capture->former_counts.launches += context->counts.launches - launches;
    return status;
}

static void stop_recording(Context *context) {
    Capture *capture = context->capture;
    if (context->call.is_open) {
        (void)survivors_withdraw_others(context);
        compiled_abandon(context);
    }
    for (const Written *written = capture->written; written; written = written->next) {
        if (written->buffer->value)
            buffer_drop_pending_writes(written->buffer);
        written->buffer->is_noted_by_capture = false;
    }
    for (const Part *part = capture->parts; part < capture->parts + capture->part_count; part++)
        part->state->stream = part->live;
    KernelCounts *counts = &context->counts;
    capture->launches = counts->launches - capture->former_counts.launches;
    capture->copied_bytes = counts->copied_bytes - capture->former_counts.copied_bytes;
    counts->launches -= capture->launches;
    counts->copied_bytes -= capture->copied_bytes;
    capture->checked_devices = context->checks.unread_devices;
    context->checks.unread_devices = 0;
    context->checks.first_unprotected = 0;
    context->capture = NULL;
}

Status capture_finish(Context *context) {
    Capture *capture = context->capture;
    TRY(compiled_finish(context));
    stop_recording(context);
    for (Part *part = capture->parts; part < capture->parts + capture->part_count;) {
        if (recording_is_empty(part->recording)) {
            recording_release(part->recording);
            *part = capture->parts[--capture->part_count];
        } else {
            TRY(recording_finish(part++->recording));
        }
    }
    return STATUS_OK;
}

void capture_release(Context *context, Capture *capture) {
    if (context->capture == capture)
        stop_recording(context);
    for (Written *written = capture->written, *next; written; written = next) {
        next = written->next;
        buffer_release(written->buffer);
        free(written);
    }
    for (int k = 0; k < capture->part_count; k++)
        recording_release(capture->parts[k].recording);
    DL_DELETE(context->captures, capture);
    free(capture);
    bad_index_release_records(context);
}

void capture_release_all(Context *context) {
    for (Capture *capture = context->captures, *next; capture; capture = next) {
        next = capture->next;
        capture_release(context, capture);
    }
}

Status capture_replay(Context *context, Capture *capture) {
    TRY(defer_launch_writes(context));
    for (const Written *written = capture->written; written; written = written->next)
        TRY(written->buffer->value ? buffer_own(context, written->buffer)
                                   : FAIL("an array that the capture writes has been lost"));
    for (const Part *part = capture->parts; part < capture->parts + capture->part_count; part++)
        TRY(recording_replay(part->recording, part->state->stream));
    context->counts.launches += capture->launches;
    context->counts.copied_bytes += capture->copied_bytes;
    context->checks.unread_devices |= capture->checked_devices;
    return STATUS_OK;
}
