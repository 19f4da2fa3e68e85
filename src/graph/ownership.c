#include "graph/ownership.h"

#include "graph/bad_indices.h"
#include "graph/capture.h"
#include "graph/deferral.h"

#include <stdlib.h>

static Status copy_contents(Context *context, const Value *to, const Value *from) {
    Stream *stream = from->state->stream;
    TRY(block_use(from->block, stream));
    TRY(block_use(to->block, stream));
    if (from->bytes == 0)
        return STATUS_OK;
    context_count_copy(context, context_site(context), from->bytes);
    return stream_copy(stream, to->block->address, from->block->address, from->bytes);
}

/* The buffer gets a value of its own. If others know the block's address, the old value takes the
 * copy, and the buffer keeps the block. */
static Status part_from_readers(Context *context, Buffer *buffer) {
    Value *old = buffer->value, *own = NULL;
    TRY(value_allocate(context, old->state, old->bytes, &own));
    Status status = copy_contents(context, own, old);
    if (status != STATUS_OK) {
        value_release(context, own);
        return status;
    }
    if (value_is_pinned(context, old)) {
        Block *pinned = old->block;
        old->block = own->block;
        own->block = pinned;
    }
    buffer_replace(buffer, own);
    return STATUS_OK;
}

Status buffer_own(Context *context, Buffer *buffer) {
    if (bad_index_protects(buffer))
        TRY(bad_index_await(context));
    buffer_forget_recipe(buffer);
    Value *value = buffer->value;
    TRY(defer_store(context, &value, 1));
    if (context->capture)
        TRY(capture_note_write(context, buffer));
    if (value->readers)
        TRY(defer_clear_readers(context, value));
    if (value->refs > 1 || (context->capture && value->block->is_constant))
        return part_from_readers(context, buffer);
    free(value->checked);
    value->checked = NULL;
    return STATUS_OK;
}
