#include "ops/adopt.h"

#include "graph/bad_indices.h"
#include "graph/ownership.h"

#include <stdlib.h>

struct Loan {
    Block block;     /* first, so that a pointer to it is one to the whole */
    atomic_int refs; /* one for all the block's holders, and one for each watcher */
    void (*release)(void *owner);
    void *owner;
};

/* If waiting fails the device is lost, and runs nothing more. */
static void await_work(const Loan *loan) {
    if (loan->block.stream)
        (void)stream_await(loan->block.stream);
}

static void give_back(Loan *loan) {
    void (*release)(void *) = loan->release;
    loan->release = NULL;
    if (release) {
        await_work(loan);
        release(loan->owner);
    }
}

void loan_unwatch(Loan *loan) {
    if (--loan->refs == 0)
        free(loan);
}

static void dispose(Block *block) {
    give_back((Loan *)block);
    loan_unwatch((Loan *)block);
}

Loan *loan_of(const Array *array) {
    const Value *value = array->buffer ? array->buffer->value : NULL;
    return value && value->block && value->block->dispose == dispose ? (Loan *)value->block : NULL;
}

void loan_watch(Loan *loan) {
    loan->refs++;
}

void loan_revoke(Loan *loan) {
    await_work(loan);
    loan->block.revoked = true;
    /* With no holder left it has been given back, or is being so on another thread. */
    int holders = loan->block.holders;
    while (holders > 0 &&
           !atomic_compare_exchange_weak(&loan->block.holders, &holders, holders + 1))
        continue;
    if (holders == 0)
        return;
    give_back(loan);
    pool_release(&loan->block);
}

static Status wrap(Context *context, const ForeignMemory *memory, Buffer **buffer) {
    DeviceState *state = NULL;
    TRY(context_state(context, memory->device, &state));
    Loan *loan = malloc(sizeof *loan);
    Value *value = NULL;
    if (!loan || value_of_block(context, state, &loan->block, memory->bytes, &value) != STATUS_OK) {
        free(loan);
        return FAIL_HOST_MEMORY();
    }
    *loan = (Loan){.block = {.address = memory->address,
                             .bytes = memory->bytes,
                             .holders = 1,
                             .shared = true,
                             .dispose = dispose,
                             .device = memory->device},
                   .refs = 1};
    return buffer_create(context, value, buffer);
}

Status array_adopt(Context *context, const ForeignMemory *memory, const Dtype *dtype,
                   const Layout *layout, bool readonly, Array *result) {
    Array whole = {.device = memory->device, .dtype = dtype};
    TRY(wrap(context, memory, &whole.buffer));
    Status status = array_view(context, &whole, dtype, layout, readonly, result);
    if (status == STATUS_OK) {
        Loan *loan = (Loan *)whole.buffer->value->block;
        loan->release = memory->release;
        loan->owner = memory->owner;
    }
    array_release(&whole);
    return status;
}

Status array_share(Context *context, const Array *array, Block **block) {
    TRY(array_check_contents(array));
    if (context->capture)
        return FAIL("the host cannot be given an array inside a capture");
    TRY(bad_index_await(context));
    TRY(buffer_own(context, array->buffer));
    const Value *value = array->buffer->value;
    value->block->shared = true;
    *block = value->block;
    return block_use(value->block, value->state->home);
}
