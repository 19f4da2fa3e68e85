#include "graph/bad_indices.h"

#include "graph/deferral.h"
#include "graph/ownership.h"

#include <inttypes.h>

enum { RECORD_BYTES = RECORD_ELEMENTS * sizeof(int64_t) };

/* From the lowest bit of an origin: a 1, two flags, two names, and the line. */
enum { UNSIGNED_SHIFT = 1, BIN_SHIFT = 2, FUNCTION_SHIFT = 3, SCRIPT_SHIFT = 15, LINE_SHIFT = 27 };
_Static_assert(MOST_SITE_NAMES == (1 << (SCRIPT_SHIFT - FUNCTION_SHIFT)) - 1, "a mask of a name");

int64_t bad_index_origin(Site site, uint32_t function_name, bool is_unsigned, bool is_bin) {
    return 1 | (int64_t)is_bin << BIN_SHIFT | (int64_t)is_unsigned << UNSIGNED_SHIFT |
           (int64_t)function_name << FUNCTION_SHIFT | (int64_t)site.script << SCRIPT_SHIFT |
           (int64_t)site.line << LINE_SHIFT;
}

Status bad_index_fail(int64_t index, bool is_unsigned, int64_t extent, bool is_bin) {
    if (index == 0 && !is_bin)
        return FAIL("index 0 is out of range: indices count from 1");
    bool is_negative = index < 0 && !is_unsigned;
    return FAIL("%s %s%" PRIu64 " is out of range for %" PRId64 " %s",
                is_bin ? "the value" : "index", is_negative ? "-" : "",
                is_negative ? -(uint64_t)index : (uint64_t)index, extent,
                is_bin ? "bins, which count from 0" : "elements");
}

static Status fail_as_recorded(const Context *context, const int64_t *record) {
    int64_t origin = record[RECORD_ORIGIN];
    Site site = {origin >> SCRIPT_SHIFT & MOST_SITE_NAMES, (uint32_t)(origin >> LINE_SHIFT)};
    (void)bad_index_fail(record[RECORD_INDEX], origin >> UNSIGNED_SHIFT & 1, record[RECORD_EXTENT],
                         origin >> BIN_SHIFT & 1);
    status_describe("%s: %s: %s", site_text(&context->names, site).text,
                    site_names_get(&context->names, origin >> FUNCTION_SHIFT & MOST_SITE_NAMES),
                    status_message());
    return STATUS_EARLIER_ERROR;
}

static uint32_t bit_of(const DeviceState *state) {
    return UINT32_C(1) << state->device->index;
}

Status bad_index_begin_check(Context *context, DeviceState *state, Buffer **record) {
    if (!state->index_record)
        TRY(buffer_create_lasting(context, state, RECORD_BYTES, &state->index_record));
    state->index_record->is_index_record = true;
    context->checks.unread_devices |= bit_of(state);
    context->checks.first_unprotected = context->call.first_buffer;
    *record = state->index_record;
    return STATUS_OK;
}

Buffer *bad_index_guard(const Buffer *buffer) {
    const Context *context = buffer->context;
    const DeviceState *state = buffer->value->state;
    bool can_guard = context->call.is_open && context->checks.unread_devices == bit_of(state);
    return can_guard && state->index_record->value ? state->index_record : NULL;
}

void bad_index_release_records(Context *context) {
    for (uint32_t left = context->used_devices & ~context->checks.unread_devices; left;
         left &= left - 1) {
        DeviceState *state = &context->states[__builtin_ctz(left)];
        Buffer *record = state->index_record;
        if (record && (record->refs == 1 || !record->value)) {
            buffer_release(record);
            state->index_record = NULL;
        }
    }
}

/* Leaves the record clear, since a capture may write it again. */
static Status read_record(Context *context, DeviceState *state, int64_t *elements) {
    Buffer *record = state->index_record;
    if (!record->value || device_is_lost(state->device))
        return STATUS_OK;
    Value *value = record->value;
    TRY(defer_store(context, &value, 1));
    TRY(block_use(value->block, state->stream));
    TRY(state->device->backend->download(state->device, state->stream->handle, elements,
                                         value->block->address, RECORD_BYTES));
    if (elements[RECORD_ORIGIN] == 0)
        return STATUS_OK;
    TRY(buffer_own(context, record));
    return stream_zero(state->stream, record->value->block->address, RECORD_BYTES);
}

Status bad_index_read_records(Context *context) {
    IndexChecks *checks = &context->checks;
    int64_t record[RECORD_ELEMENTS] = {0};
    if (context->capture)
        return STATUS_OK;
    while (checks->unread_devices && record[RECORD_ORIGIN] == 0) {
        DeviceState *state = &context->states[__builtin_ctz(checks->unread_devices)];
        TRY(read_record(context, state, record));
        checks->unread_devices &= ~bit_of(state);
    }
    if (!checks->unread_devices)
        checks->first_unprotected = 0;
    bad_index_release_records(context);
    if (record[RECORD_ORIGIN] == 0)
        return STATUS_OK;
    checks->failures++;
    return fail_as_recorded(context, record);
}
