/* Fibers that take turns on one stack. A suspended fiber's frames are copied aside, so that a
 * thousand of them need one guard region and a few hundred bytes each. */
#ifndef GPUOPS_BACKEND_CPU_FIBER_H
#define GPUOPS_BACKEND_CPU_FIBER_H

#include "device/threads.h"

#include <stdbool.h>
#include <stddef.h>

typedef void ThreadKernel(GpuopsThreads *threads);

/* The frames of a suspended fiber. Start from {0}, and free `bytes`. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} Frames;

/* The high end of a new stack, or NULL. */
char *fiber_stack_create(void);
void fiber_stack_destroy(char *top);

/* Calls the function on the stack. Returns when it does, or when it switches to *caller. */
typedef void FiberStart(void *argument);
void fiber_begin(void **caller, char *top, FiberStart *function, void *argument);

/* Suspends the caller at *from, and continues what was suspended at `to`. */
void fiber_switch(void **from, void *to);

/* Keeps the frames of the fiber suspended at `at`; false when out of memory. */
bool fiber_save(Frames *frames, const char *top, const char *at);

/* Puts them back, and returns where to switch to. */
void *fiber_restore(const Frames *frames, char *top);

#endif
