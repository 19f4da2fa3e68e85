#include "fuse/capture.h"

#include "array/recording.h"
#include "fuse/store.h"
#include "fuse/write.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct Written {
    struct Written *next;
    Value *value;
} Written;

/* One device's share. No work crosses devices without a read to the host, so they are unordered. */
typedef struct {
    Tenancy *tenancy;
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

Status capture_include(Context *context, Tenancy *tenancy) {
    Capture *capture = context->capture;
    Stream *live = tenancy->stream;
    TRY(recording_begin(live, &tenancy->stream));
    capture->parts[capture->part_count++] = (Part){tenancy, tenancy->stream->recording, live};
    return STATUS_OK;
}

static Status include_devices(Context *context) {
    for (int index = 0; index < MAX_DEVICES; index++)
        if (context->tenancies[index].device)
            TRY(capture_include(context, &context->tenancies[index]));
    return STATUS_OK;
}

Status capture_begin(Context *context, Capture **capture) {
    if (context->capture)
        return FAIL("a capture cannot begin inside another; make it first, and replay it here");
    TRY(store_everything(context));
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

Status capture_note_write(Context *context, Value *value) {
    if (value->noted || value->block->transient)
        return STATUS_OK;
    Written *written = malloc(sizeof *written);
    if (!written)
        return FAIL_HOST_MEMORY();
    written->value = value;
    value->noted = true;
    value->refs++;
    LL_PREPEND(context->capture->written, written);
    return STATUS_OK;
}

static void stop_recording(Context *context) {
    Capture *capture = context->capture;
    for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next)
        if (buffer->value && !device_is_lost(buffer->value->tenancy->device) &&
            (buffer->value->node || buffer->value->block->transient))
            buffer_withdraw(buffer);
    for (const Written *written = capture->written; written; written = written->next)
        written->value->noted = false;
    for (const Part *part = capture->parts; part < capture->parts + capture->part_count; part++)
        part->tenancy->stream = part->live;
    capture->launches = context->counts.launches - capture->former_launches;
    context->counts.launches = capture->former_launches;
    context->fusion = capture->former_fusion;
    context->capture = NULL;
}

Status capture_finish(Context *context) {
    Capture *capture = context->capture;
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
        value_release(context, written->value);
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
    for (const Written *written = capture->written; written; written = written->next) {
        TRY(write_check_unguarded(written->value));
        TRY(store_readers(context, written->value));
        if (context->capture)
            TRY(capture_note_write(context, written->value));
    }
    for (const Part *part = capture->parts; part < capture->parts + capture->part_count; part++)
        TRY(recording_replay(part->recording, part->tenancy->stream));
    context->counts.launches += capture->launches;
    return STATUS_OK;
}
