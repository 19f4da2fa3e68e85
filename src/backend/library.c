#include "backend/library.h"

#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void library_lock(void) {
    fork_defer();
    pthread_mutex_lock(&lock);
}

void library_unlock(void) {
    pthread_mutex_unlock(&lock);
    fork_allow();
}

Status library_open_once(atomic_bool *is_open, Status (*open)(void)) {
    if (*is_open)
        return STATUS_OK;
    library_lock();
    Status status = *is_open ? STATUS_OK : open();
    *is_open = status == STATUS_OK;
    library_unlock();
    return status;
}
