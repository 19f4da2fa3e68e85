#include "base/threads.h"

#include "base/signals.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MOST_THREADS = 16, STACK_BYTES = 16 << 20 };

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t former = signals_block_all();
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    signals_restore_mask(&former);
    pthread_attr_destroy(&attributes);
    return started;
}

typedef struct {
    Status (*work)(void *context, int item);
    void *context;
    int count;
    atomic_int next;
    atomic_bool failed;
    char message[STATUS_MESSAGE_BYTES]; /* of the first failure */
} Queue;

static void *work_through(void *argument) {
    Queue *queue = argument;
    for (int item; !queue->failed && (item = queue->next++) < queue->count;)
        if (queue->work(queue->context, item) != STATUS_OK &&
            !atomic_exchange(&queue->failed, true))
            snprintf(queue->message, sizeof queue->message, "%s", status_message());
    return NULL;
}

Status threads_share(Status (*work)(void *context, int item), void *context, int count) {
    Queue queue = {.work = work, .context = context, .count = count};
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    pthread_t helpers[MOST_THREADS - 1];
    int started = 0;
    while (started + 1 < count && started + 1 < cores && started + 1 < MOST_THREADS &&
           thread_start(&helpers[started], work_through, &queue))
        started++;
    work_through(&queue);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return queue.failed ? FAIL("%s", queue.message) : STATUS_OK;
}
