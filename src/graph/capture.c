#include "graph/capture.h"

#include "graph/deferral.h"
#include "graph/ownership.h"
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
    int64_t launches;
    /* Of the context, as recording began. */
    int64_t former_launches;
    FusionMode former_fusion;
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
    if (context->capture)
        return FAIL("a capture cannot begin inside another; make it first, and replay it here");
    TRY(defer_store_all(context));
    Capture *made = malloc(sizeof *made);
    if (!made)
        return FAIL_HOST_MEMORY();
    *made =
        (Capture){.former_launches = context->counts.launches, .former_fusion = context->fusion};
    DL_APPEND(context->captures, made);
    context->capture = made;
    /* What is recorded will run often enough to earn its compiles. */
    if (context->fusion == FUSION_BUDGETED)
        context->fusion = FUSION_ALWAYS;
    Status status = include_devices(context);
    if (status == STATUS_OK)
        *capture = made;
    else
        capture_release(context, made);
    return status;
}

Status capture_note_write(Context *context, Buffer *buffer) {
    if (buffer->noted_by_capture || buffer->made_in_capture)
        return STATUS_OK;
    Written *written = malloc(sizeof *written);
    if (!written)
        return FAIL_HOST_MEMORY();
    written->buffer = buffer;
    buffer->noted_by_capture = true;
    buffer->refs++;
    LL_PREPEND(context->capture->written, written);
    return STATUS_OK;
}

/* Lent memory stays, since it is no temporary. */
static void withdraw_temporaries(Context *context) {
    for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next) {
        if (buffer->made_in_capture && buffer->value && !value_is_shared(buffer->value))
            buffer_replace(buffer, NULL);
        buffer->made_in_capture = false;
    }
}

/* Each such write is a node on top of the value before it, which ends at the one in memory. */
static void drop_deferred_writes(Buffer *buffer) {
    Value *value = buffer->value;
    while (value->node && node_target(value->node, 0))
        value = node_target(value->node, 0)->value;
    value->refs++;
    buffer_replace(buffer, value);
}

static void stop_recording(Context *context) {
    Capture *capture = context->capture;
    withdraw_temporaries(context);
    for (const Written *written = capture->written; written; written = written->next) {
        drop_deferred_writes(written->buffer);
        written->buffer->noted_by_capture = false;
    }
    context->guesses.contested_seconds = 0;
    for (const Part *part = capture->parts; part < capture->parts + capture->part_count; part++)
        part->state->stream = part->live;
    capture->launches = context->counts.launches - capture->former_launches;
    context->counts.launches = capture->former_launches;
    context->fusion = capture->former_fusion;
    context->capture = NULL;
}

Status capture_finish(Context *context) {
    Capture *capture = context->capture;
    /* With the temporaries gone, it is known that nothing else reads what the writes replace. */
    withdraw_temporaries(context);
    context->guesses.contested_seconds = 0;
    TRY(defer_launch_writes(context));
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
        TRY(buffer_own(context, written->buffer));
    for (const Part *part = capture->parts; part < capture->parts + capture->part_count; part++)
        TRY(recording_replay(part->recording, part->state->stream));
    context->counts.launches += capture->launches;
    return STATUS_OK;
}
