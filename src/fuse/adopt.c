#include "fuse/adopt.h"

#include <stdlib.h>

typedef struct {
    Block block; /* first, so that a pointer to it is one to the whole */
    void (*release)(void *owner);
    void *owner;
} AdoptedBlock;

void adopted_release(Block *block) {
    AdoptedBlock *adopted = (AdoptedBlock *)block;
    if (adopted->release) {
        /* If waiting fails the device is lost, and runs nothing more. */
        if (block->stream)
            (void)stream_synchronize(block->stream);
        adopted->release(adopted->owner);
    }
    free(adopted);
}

static Status wrap(Context *context, const ForeignMemory *memory, Buffer **buffer) {
    Tenancy *tenancy = NULL;
    TRY(context_tenancy(context, memory->device, &tenancy));
    AdoptedBlock *adopted = calloc(1, sizeof *adopted);
    Value *value = adopted ? recycler_take(&context->records, sizeof *value) : NULL;
    if (!value) {
        free(adopted);
        return FAIL_HOST_MEMORY();
    }
    adopted->block =
        (Block){.address = memory->address, .bytes = memory->bytes, .device = memory->device};
    *value = (Value){.refs = 1,
                     .tenancy = tenancy,
                     .bytes = memory->bytes,
                     .block = &adopted->block,
                     .shared = true,
                     .adopted = true};
    return buffer_create(context, value, buffer);
}

Status array_adopt(Context *context, const ForeignMemory *memory, const Dtype *dtype,
                   const Layout *layout, bool readonly, Array *result) {
    Array whole = {.device = memory->device, .dtype = dtype};
    TRY(wrap(context, memory, &whole.buffer));
    Status status = array_view(context, &whole, dtype, layout, readonly, result);
    if (status == STATUS_OK) {
        AdoptedBlock *adopted = (AdoptedBlock *)whole.buffer->value->block;
        adopted->release = memory->release;
        adopted->owner = memory->owner;
    }
    array_release(&whole);
    return status;
}
