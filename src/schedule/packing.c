/* The largest are placed first, each at the lowest offset that is free for all its life. */
#include "schedule/packing.h"

#include "backend/backend.h"
#include "base/rounding.h"

#include <stdlib.h>

/* Sizes are rounded up by as much as a thirty-second. A size that grows a little at each call then
 * seldom moves the others, whose kernels would all have to be patched. */
static size_t rounded(size_t bytes) {
    size_t unit = DEVICE_ALIGNMENT;
    while (64 * unit <= bytes)
        unit *= 2;
    return bytes > 0 ? align_up(bytes, unit) : unit;
}

static int largest_first(const void *first, const void *second) {
    const Lifetime *a = *(Lifetime *const *)first, *b = *(Lifetime *const *)second;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    return (a > b) - (a < b);
}

/* `placed` is in order of offset, and gains the new one. */
static void place(Lifetime *own, Lifetime **placed, int count) {
    own->offset = 0;
    for (int k = 0; k < count && placed[k]->offset < own->offset + own->bytes; k++) {
        const Lifetime *other = placed[k];
        if (other->first <= own->last && own->first <= other->last &&
            other->offset + other->bytes > own->offset)
            own->offset = other->offset + other->bytes;
    }
    for (; count > 0 && placed[count - 1]->offset > own->offset; count--)
        placed[count] = placed[count - 1];
    placed[count] = own;
}

Status pack_lifetimes(Lifetime *lifetimes, int count, size_t *bytes) {
    Lifetime **order = malloc((size_t)count * sizeof(Lifetime *));
    if (!order)
        return FAIL_HOST_MEMORY();
    int wanted = 0;
    for (Lifetime *lifetime = lifetimes; lifetime < lifetimes + count; lifetime++)
        if (lifetime->first >= 0) {
            lifetime->bytes = rounded(lifetime->bytes);
            order[wanted++] = lifetime;
        }
    qsort(order, (size_t)wanted, sizeof(Lifetime *), largest_first);
    *bytes = 0;
    for (int k = 0; k < wanted; k++) {
        Lifetime *own = order[k];
        place(own, order, k);
        *bytes = own->offset + own->bytes > *bytes ? own->offset + own->bytes : *bytes;
    }
    free(order);
    return STATUS_OK;
}
