/* Arrays whose memory someone else can reach, and may read or change between calls. */
#ifndef GPUOPS_OPS_ADOPT_H
#define GPUOPS_OPS_ADOPT_H

#include "graph/graph.h"
#include "ops/array.h"

typedef struct {
    Device *device;
    void *address;
    size_t bytes;
    /* Called once, when no array refers to the memory and launched work on it has ended. It must
     * not call into the context. May be NULL. */
    void (*release)(void *owner);
    void *owner;
} ForeignMemory;

/* `layout` counts from memory->address. The array's value is shared. After a failure the memory
 * is still the caller's, and `release` is not called. */
Status array_adopt(Context *context, const ForeignMemory *memory, const Dtype *dtype,
                   const Layout *layout, bool readonly, Array *result);

/* The record of adopted memory. A watcher keeps the record, but not the memory. */
typedef struct Loan Loan;

/* NULL for an array that is not adopted, or has been released. */
Loan *loan_of(const Array *array);
void loan_watch(Loan *loan);
void loan_unwatch(Loan *loan);

/* Waits for launched work, and gives the memory back if that is still to do. Arrays and captures
 * that use it fail from then on. */
void loan_revoke(Loan *loan);

/* Stores an array of any origin and its readers, and shares it for good. What the home stream is
 * given afterwards sees its contents. May give STATUS_COLLECT. */
Status array_share(Context *context, const Array *array, Block **block);

#endif
