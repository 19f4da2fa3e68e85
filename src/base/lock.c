#include "base/lock.h"

#include <assert.h>
#include <pthread.h>
#include <stdint.h>

/* Each has a cache line of its own, so that states on different devices do not slow each other. */
static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCK_COUNT] = {[0 ... LOCK_COUNT - 1] = {PTHREAD_MUTEX_INITIALIZER}};

/* Shared by the threads that defer forks. A waiting fork goes first, or busy threads could keep it
 * out for ever; the price is that a thread must not take its share twice. */
#define OPEN_GATE PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
static pthread_rwlock_t gate = OPEN_GATE;
static _Thread_local int deferrals;

static int (*stop_threads)(void);

/* Our handlers may be registered twice. This counts those that have prepared the current fork. */
static _Thread_local int preparations;

#ifndef NDEBUG
_Static_assert(LOCK_COUNT <= 64, "each lock needs a bit");
static _Thread_local uint64_t held;
#endif

void lock_acquire(Lock lock) {
#ifndef NDEBUG
    assert(lock < LOCK_COUNT && held >> lock == 0);
    held |= UINT64_C(1) << lock;
#endif
    pthread_mutex_lock(&locks[lock].mutex);
}

void lock_release(Lock lock) {
#ifndef NDEBUG
    assert(held >> lock & 1);
    held &= ~(UINT64_C(1) << lock);
#endif
    pthread_mutex_unlock(&locks[lock].mutex);
}

void fork_defer(void) {
    assert(held == 0);
    if (deferrals++ == 0)
        pthread_rwlock_rdlock(&gate);
}

void fork_allow(void) {
    assert(deferrals > 0);
    if (--deferrals == 0)
        pthread_rwlock_unlock(&gate);
}

/* A fork on a thread that is deferring them comes from a library that starts a program, as NVIDIA's
 * driver does. Its child never returns to us, and waiting would be waiting for ourselves. */
static void prepare_fork(void) {
    if (deferrals > 0 || preparations++ > 0)
        return;
    pthread_rwlock_wrlock(&gate);
    if (stop_threads)
        stop_threads();
    for (Lock lock = 0; lock < LOCK_COUNT; lock++)
        lock_acquire(lock);
}

static void release_all(void) {
    for (Lock lock = 0; lock < LOCK_COUNT; lock++)
        lock_release(lock);
}

static void resume_parent(void) {
    if (deferrals > 0 || --preparations > 0)
        return;
    release_all();
    pthread_rwlock_unlock(&gate);
}

/* The gate is made anew, since it remembers the thread that closed it and those that wait. */
static void resume_child(void) {
    if (deferrals > 0 || --preparations > 0)
        return;
    release_all();
    gate = (pthread_rwlock_t)OPEN_GATE;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(prepare_fork, resume_parent, resume_child);
}

/* The handler that was registered last runs first, so registering again makes a fork wait for the
 * library to be idle before the library's own handler stops its threads. A fork that was already
 * waiting as the library loaded runs neither new handler, and so `stop` is needed as well. */
void fork_stop_threads_with(int (*stop)(void)) {
    assert(deferrals > 0 && (!stop_threads || stop_threads == stop));
    stop_threads = stop;
    watch_forks();
}
