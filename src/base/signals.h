/* Signals belong to the host's threads. A new thread starts with the mask of the one that made it.
 */
#ifndef GPUOPS_BASE_SIGNALS_H
#define GPUOPS_BASE_SIGNALS_H

#include <signal.h>

/* Blocks every signal in the calling thread. Returns the former mask, for signals_restore_mask. */
static inline sigset_t signals_block_all(void) {
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    return former;
}

static inline void signals_restore_mask(const sigset_t *former) {
    pthread_sigmask(SIG_SETMASK, former, NULL);
}

#endif
