#include "backend/stack.h"

#include "backend/cpu/fiber.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { AMPLE_BYTES = 6 << 20 };

typedef struct {
    bool is_measured, is_on_spare;
    /* A frame between these addresses has ample room below it. One outside them is near the end of
     * the thread's stack, or on a fiber of the host's. */
    uintptr_t lowest_ample, top;
} ThreadStack;

static _Thread_local ThreadStack own;

static void measure(void) {
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t bytes = 0;
    own.is_measured = true;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    own.lowest_ample = (uintptr_t)bottom + AMPLE_BYTES;
    own.top = (uintptr_t)bottom + bytes;
}

static pthread_key_t spare_key;

static void destroy_spare(void *top) {
    fiber_stack_destroy(top);
}

static void create_key(void) {
    pthread_key_create(&spare_key, destroy_spare);
}

/* The top of a stack that the thread keeps until it ends. NULL when out of memory. */
static char *spare_stack(void) {
    static pthread_once_t created = PTHREAD_ONCE_INIT;
    pthread_once(&created, create_key);
    char *top = pthread_getspecific(spare_key);
    if (top || !(top = fiber_stack_create()) || pthread_setspecific(spare_key, top) == 0)
        return top;
    fiber_stack_destroy(top);
    return NULL;
}

typedef struct {
    Status (*work)(void *);
    void *argument;
    Status status;
} Errand;

static void run_errand(void *given) {
    Errand *errand = given;
    errand->status = errand->work(errand->argument);
}

static Status call_on_spare_stack(Errand errand) {
    char *top = spare_stack();
    if (!top)
        return FAIL_HOST_MEMORY();
    void *suspended = NULL;
    own.is_on_spare = true;
    fiber_begin(&suspended, top, run_errand, &errand);
    own.is_on_spare = false;
    return errand.status;
}

Status stack_call_with_room(Status (*work)(void *), void *argument) {
    if (!own.is_measured)
        measure();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (own.is_on_spare || (here >= own.lowest_ample && here < own.top))
        return work(argument);
    return call_on_spare_stack((Errand){.work = work, .argument = argument});
}
