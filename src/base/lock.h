/* The locks of the process, and their safety across fork.
 *
 * A child has only the thread that forked, so whatever another thread had locked or half changed
 * would stay so for ever. A fork therefore first waits until no other thread holds one of these
 * locks or is between fork_defer and fork_allow. */
#ifndef GPUOPS_BASE_LOCK_H
#define GPUOPS_BASE_LOCK_H

enum { POOL_LOCKS = 32 };

/* A thread that holds one of these may take only a later one, and may not call fork_defer. */
typedef enum {
    LOCK_FIRST_POOL, /* one for each device */
    LOCK_STREAM_HANDLES = LOCK_FIRST_POOL + POOL_LOCKS,
    LOCK_IDLE_STREAMS,
    LOCK_FOURIER_PLANS,
    LOCK_RAW_COPIES,
    LOCK_PACKER,
    LOCK_BACKGROUND,
    LOCK_INTERRUPTS,
    LOCK_TABLES,
    LOCK_PROFILE,
    LOCK_COUNT,
} Lock;

void lock_acquire(Lock lock);
void lock_release(Lock lock);

/* These go around a call into the loader or another library, whose locks we cannot reach, and
 * around the use of any mutex that is not listed above. They nest, and exclude no other thread. */
void fork_defer(void);
void fork_allow(void);

/* For a library whose threads must be stopped before a fork, but only once it is idle. Must be
 * called after the library has loaded, while forks are deferred. There is room for one. */
void fork_stop_threads_with(int (*stop)(void));

#endif
