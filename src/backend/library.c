#include "backend/library.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void watch_forks(void) {
    pthread_atfork(library_lock, library_unlock, library_unlock);
}

void library_lock(void) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);
    pthread_mutex_lock(&lock);
}

void library_unlock(void) {
    pthread_mutex_unlock(&lock);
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
