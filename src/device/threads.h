/* How the host's scheduler and a host-compiled SIMT kernel talk. Compiled as C and as C++. */
#ifndef GPUOPS_DEVICE_THREADS_H
#define GPUOPS_DEVICE_THREADS_H

enum { GPUOPS_WARP_THREADS = 32 };

/* Why a thread stopped, and the answer that it gets. */
typedef enum {
    GPUOPS_WAIT_NONE,    /* it has returned */
    GPUOPS_WAIT_TURN,    /* to let others run */
    GPUOPS_WAIT_BARRIER, /* for the block: how many gave a value other than 0 */
    GPUOPS_WAIT_ACTIVE,  /* for the warp to stop: the lanes that gave the same value */
    /* For the lanes of `mask`: */
    GPUOPS_WAIT_SHUFFLE, /* the value that lane `source` gave */
    GPUOPS_WAIT_BALLOT,  /* the lanes that gave a value other than 0 */
    GPUOPS_WAIT_MATCH,   /* the lanes that gave the same value */
} GpuopsWaitKind;

typedef struct {
    GpuopsWaitKind kind;
    unsigned thread, mask, source;
    unsigned long long value;
} GpuopsWait;

/* A kernel runs `count` threads of one block in a plain loop, starting from `first`. A thread that
 * must wait fills in `wait` and switches to the scheduler, which takes over the threads after it.
 * Threads are numbered with x fastest. */
typedef struct GpuopsThreads {
    void **parameters;
    unsigned grid[3], block[3], block_index[3];
    unsigned first, count;
    GpuopsWait wait;
    unsigned long long answer;
    void *thread_stack, *scheduler_stack;
    void (*switch_stack)(void **from, void *to);
    void (*after_fence)(struct GpuopsThreads *); /* may be NULL */
} GpuopsThreads;

#endif
