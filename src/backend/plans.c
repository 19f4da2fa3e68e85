#include "backend/plans.h"

#include <pthread.h>
#include <string.h>

enum { MOST_PLANS = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FourierPlan plans[MOST_PLANS]; /* the least recently used first */
static int plan_count;

static void watch_forks(void) {
    pthread_atfork(plans_lock, plans_unlock, plans_unlock);
}

void plans_lock(void) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);
    pthread_mutex_lock(&lock);
}

void plans_unlock(void) {
    pthread_mutex_unlock(&lock);
}

Status open_once(atomic_bool *is_open, Status (*open)(void)) {
    if (*is_open)
        return STATUS_OK;
    plans_lock();
    Status status = *is_open ? STATUS_OK : open();
    *is_open = status == STATUS_OK;
    plans_unlock();
    return status;
}

static bool same_purpose(const FourierPlan *a, const FourierPlan *b) {
    const Fourier *x = &a->fourier, *y = &b->fourier;
    return a->device == b->device && a->element == b->element && a->variant == b->variant &&
           x->kind == y->kind && x->rank == y->rank && x->batch == y->batch &&
           memcmp(x->lengths, y->lengths, (size_t)x->rank * sizeof *x->lengths) == 0;
}

static FourierPlan remove_plan(int index) {
    FourierPlan removed = plans[index];
    plan_count--;
    memmove(plans + index, plans + index + 1, (size_t)(plan_count - index) * sizeof *plans);
    return removed;
}

bool plan_take(FourierPlan *plan) {
    plans_lock();
    int index = plan_count - 1;
    while (index >= 0 && !same_purpose(&plans[index], plan))
        index--;
    if (index >= 0)
        *plan = remove_plan(index);
    plans_unlock();
    return index >= 0;
}

void plan_keep(const FourierPlan *plan) {
    plans_lock();
    FourierPlan oldest = plan_count == MOST_PLANS ? remove_plan(0) : (FourierPlan){0};
    plans[plan_count++] = *plan;
    plans_unlock();
    if (oldest.destroy)
        oldest.destroy(&oldest);
}
