#include "backend/plans.h"

#include "base/lock.h"

#include <assert.h>
#include <string.h>

enum { MOST_PLANS = 32 };

static FourierPlan plans[MOST_PLANS]; /* the least recently used first */
static int plan_count;

static bool same_purpose(const FourierPlan *a, const FourierPlan *b) {
    const Fourier *x = &a->fourier, *y = &b->fourier;
    return a->device == b->device && a->element == b->element && a->variant == b->variant &&
           x->kind == y->kind && x->rank == y->rank && x->batch == y->batch &&
           memcmp(x->lengths, y->lengths, (size_t)x->rank * sizeof *x->lengths) == 0;
}

static FourierPlan remove_plan(int index) {
    assert(index >= 0 && index < plan_count);
    FourierPlan removed = plans[index];
    plan_count--;
    memmove(plans + index, plans + index + 1, (size_t)(plan_count - index) * sizeof *plans);
    return removed;
}

bool plan_take(FourierPlan *plan) {
    lock_acquire(LOCK_FOURIER_PLANS);
    int index = plan_count - 1;
    while (index >= 0 && !same_purpose(&plans[index], plan))
        index--;
    if (index >= 0)
        *plan = remove_plan(index);
    lock_release(LOCK_FOURIER_PLANS);
    return index >= 0;
}

void plan_keep(const FourierPlan *plan) {
    assert(plan->fourier.rank >= 1 && plan->fourier.rank <= FOURIER_MAX_RANK);
    lock_acquire(LOCK_FOURIER_PLANS);
    FourierPlan oldest = plan_count == MOST_PLANS ? remove_plan(0) : (FourierPlan){0};
    plans[plan_count++] = *plan;
    lock_release(LOCK_FOURIER_PLANS);
    if (oldest.destroy)
        oldest.destroy(&oldest);
}
