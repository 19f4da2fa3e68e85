/* A thread runs until it waits, and a warp runs until it needs the rest of the block. No order
 * could be further from lock step, which is what makes a missing barrier change the result. */
#include "backend/cpu/block.h"

#include "backend/launch_shape.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum {
    LANES = GPUOPS_WARP_THREADS,
    MAX_WARPS = MAX_BLOCK_THREADS / LANES,
    ROUNDS_PER_TURN = 256, /* after these a warp may be spinning on another */
    STALL_NANOSECONDS = 100000,
};

/* Stands for a value that CUDA leaves undefined: a NaN, or -1. */
static const unsigned long long undefined_value = ~0ULL;

typedef struct {
    GpuopsWait wait;
    unsigned long long answer;
    Frames frames;
} Thread;

/* Sets of lanes. */
typedef struct {
    uint32_t alive, started, ready, at_barrier;
} Warp;

typedef struct {
    GpuopsThreads link; /* first, so that a kernel's pointer to it is one to the block */
    Grid *grid;
    char *stack;
    unsigned warp_count, fences, random;
    bool backwards;
    Warp warps[MAX_WARPS];
    Thread threads[MAX_BLOCK_THREADS];
} Block;

static pthread_key_t block_key;

static void destroy_block(void *pointer) {
    Block *block = pointer;
    for (int k = 0; k < MAX_BLOCK_THREADS; k++)
        free(block->threads[k].frames.bytes);
    if (block->stack)
        fiber_stack_destroy(block->stack);
    free(block);
}

static void create_key(void) {
    pthread_key_create(&block_key, destroy_block);
}

/* Each host thread keeps one until it ends. NULL when out of memory. */
static Block *own_block(void) {
    static pthread_once_t created = PTHREAD_ONCE_INIT;
    pthread_once(&created, create_key);
    Block *block = pthread_getspecific(block_key);
    if (block || !(block = calloc(1, sizeof *block)))
        return block;
    block->stack = fiber_stack_create();
    block->link.switch_stack = fiber_switch;
    if (block->stack && pthread_setspecific(block_key, block) == 0)
        return block;
    destroy_block(block);
    return NULL;
}

/* Lets other blocks overtake this one just as it publishes something. It runs on the fibers' stack,
 * where AddressSanitizer must leave no marks. */
__attribute__((no_sanitize_address)) static void stall_sometimes(GpuopsThreads *link) {
    static const struct timespec stall = {.tv_nsec = STALL_NANOSECONDS};
    Block *block = (Block *)link;
    block->random = block->random * 1664525U + 1013904223U;
    if ((block->random >> 16) % (4 * ++block->fences) == 0)
        nanosleep(&stall, NULL);
}

static int lowest(uint32_t lanes) {
    return __builtin_ctz(lanes);
}

static uint32_t lanes_below(int count) {
    return count <= 0 ? 0 : count >= LANES ? ~0U : (1U << count) - 1;
}

static void begin_threads(Block *block, unsigned first, unsigned count) {
    block->link.first = first;
    block->link.count = count;
    block->link.wait.kind = GPUOPS_WAIT_NONE;
    fiber_begin(&block->link.scheduler_stack, block->stack, (FiberStart *)block->grid->kernel,
                &block->link);
}

/* Records why the thread that ran last has stopped. */
static Status note_stop(Block *block, unsigned number) {
    const GpuopsWait *wait = &block->link.wait;
    Warp *warp = &block->warps[number / LANES];
    uint32_t lane = 1U << number % LANES;
    assert(warp->alive & lane);
    warp->started |= lane;
    warp->ready &= ~lane;
    if (wait->kind == GPUOPS_WAIT_NONE) {
        warp->alive &= ~lane;
        return STATUS_OK;
    }
    if (wait->kind == GPUOPS_WAIT_BARRIER)
        warp->at_barrier |= lane;
    if (wait->kind >= GPUOPS_WAIT_SHUFFLE && !(wait->mask & lane))
        return FAIL("thread %u calls a warp function with the mask 0x%08x, which leaves out its "
                    "own lane",
                    number, wait->mask);
    Thread *thread = &block->threads[number];
    thread->wait = *wait;
    return fiber_save(&thread->frames, block->stack, block->link.thread_stack) ? STATUS_OK
                                                                               : FAIL_HOST_MEMORY();
}

static Status run_thread(Block *block, unsigned number) {
    if (block->warps[number / LANES].started >> number % LANES & 1) {
        const Thread *thread = &block->threads[number];
        block->link.answer = thread->answer;
        block->link.wait.kind = GPUOPS_WAIT_NONE;
        fiber_switch(&block->link.scheduler_stack, fiber_restore(&thread->frames, block->stack));
    } else {
        begin_threads(block, number, 1);
    }
    return note_stop(block, number);
}

/* Those among `lanes` that wait in the same way as `wait`. */
static uint32_t waiting_alike(const Thread *warp, uint32_t lanes, const GpuopsWait *wait) {
    uint32_t alike = 0;
    for (; lanes; lanes &= lanes - 1) {
        const GpuopsWait *other = &warp[lowest(lanes)].wait;
        if (other->kind == wait->kind && other->mask == wait->mask)
            alike |= 1U << lowest(lanes);
    }
    return alike;
}

static uint32_t giving(const Thread *warp, uint32_t lanes, unsigned long long value) {
    uint32_t found = 0;
    for (; lanes; lanes &= lanes - 1)
        if (warp[lowest(lanes)].wait.value == value)
            found |= 1U << lowest(lanes);
    return found;
}

static void answer_group(Thread *warp, uint32_t group) {
    assert(group != 0);
    GpuopsWaitKind kind = warp[lowest(group)].wait.kind;
    uint32_t ballot = kind == GPUOPS_WAIT_BALLOT ? giving(warp, group, 1) : 0;
    for (uint32_t lanes = group; lanes; lanes &= lanes - 1) {
        Thread *thread = &warp[lowest(lanes)];
        unsigned source = thread->wait.source % LANES;
        if (kind == GPUOPS_WAIT_SHUFFLE)
            thread->answer = group >> source & 1 ? warp[source].wait.value : undefined_value;
        else if (kind == GPUOPS_WAIT_MATCH || kind == GPUOPS_WAIT_ACTIVE)
            thread->answer = giving(warp, group, thread->wait.value);
        else
            thread->answer = ballot;
    }
}

/* With every lane stopped, readies each group that is all there. Returns whether the warp should
 * go on, rather than give way to the others. */
static bool release_groups(Warp *warp, Thread *threads) {
    bool goes_on = false;
    for (uint32_t waiting = warp->alive & ~warp->at_barrier; waiting;) {
        const GpuopsWait *wait = &threads[lowest(waiting)].wait;
        uint32_t group = waiting_alike(threads, waiting, wait);
        waiting &= ~group;
        if (wait->mask & warp->alive & ~group)
            continue;
        answer_group(threads, group);
        warp->ready |= group;
        goes_on |= wait->kind != GPUOPS_WAIT_TURN;
    }
    return goes_on;
}

static Status run_warp(Block *block, unsigned index) {
    Warp *warp = &block->warps[index];
    unsigned first = index * LANES;
    for (int round = 0; round < ROUNDS_PER_TURN; round++) {
        while (warp->ready) {
            int lane =
                block->backwards ? LANES - 1 - __builtin_clz(warp->ready) : lowest(warp->ready);
            TRY(run_thread(block, first + (unsigned)lane));
        }
        if (!release_groups(warp, &block->threads[first]))
            break;
    }
    return STATUS_OK;
}

/* With no thread ready, all that are alive must be at the barrier. */
static Status release_barrier(Block *block) {
    unsigned long long count = 0;
    for (unsigned first = 0; first < block->warp_count * LANES; first += LANES) {
        const Warp *warp = &block->warps[first / LANES];
        uint32_t stuck = warp->alive & ~warp->at_barrier;
        assert(warp->ready == 0);
        if (stuck) {
            const GpuopsWait *wait = &block->threads[first + (unsigned)lowest(stuck)].wait;
            return FAIL("deadlock: thread %u waits in a warp function for the lanes 0x%08x, and "
                        "some of them wait elsewhere",
                        wait->thread, wait->mask);
        }
        count += (unsigned)__builtin_popcount(giving(&block->threads[first], warp->alive, 1));
    }
    for (unsigned number = 0; number < block->warp_count * LANES; number++)
        block->threads[number].answer = count;
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        warp->ready = warp->alive;
        warp->at_barrier = 0;
    }
    block->backwards ^= block->grid->unruly;
    return STATUS_OK;
}

static Status run_warps(Block *block) {
    while (!block->grid->failed) {
        uint32_t alive = 0, ready = 0;
        for (unsigned k = 0; k < block->warp_count; k++) {
            unsigned index = block->backwards ? block->warp_count - 1 - k : k;
            TRY(run_warp(block, index));
            alive |= block->warps[index].alive;
            ready |= block->warps[index].ready;
        }
        if (!alive)
            break;
        if (ready)
            sched_yield(); /* they spin, perhaps on a block that has no processor */
        else
            TRY(release_barrier(block));
    }
    return STATUS_OK;
}

/* The threads before `first` have returned. */
static void form_warps(Block *block, unsigned first, unsigned count) {
    assert(first < count && count <= MAX_BLOCK_THREADS);
    block->warp_count = (count + LANES - 1) / LANES;
    for (int index = 0; index < (int)block->warp_count; index++) {
        uint32_t lanes =
            lanes_below((int)count - index * LANES) & ~lanes_below((int)first - index * LANES);
        block->warps[index] = (Warp){.alive = lanes, .ready = lanes};
    }
}

static void place(Block *block, Grid *grid, int64_t number) {
    const Launch *launch = grid->launch;
    block->grid = grid;
    block->backwards = grid->unruly && __builtin_parityll((uint64_t)number);
    block->fences = 0;
    block->link.parameters = launch->parameters;
    block->link.after_fence = grid->unruly ? stall_sometimes : NULL;
    for (int axis = 0; axis < 3; axis++) {
        block->link.grid[axis] = launch->grid[axis];
        block->link.block[axis] = launch->block[axis];
        block->link.block_index[axis] = (unsigned)(number % launch->grid[axis]);
        number /= launch->grid[axis];
    }
}

Status block_run(Grid *grid, int64_t number) {
    Block *block = own_block();
    if (!block)
        return FAIL_HOST_MEMORY();
    place(block, grid, number);
    unsigned count = block->link.block[0] * block->link.block[1] * block->link.block[2];
    if (block->backwards) {
        form_warps(block, 0, count);
    } else {
        begin_threads(block, 0, count);
        if (block->link.wait.kind == GPUOPS_WAIT_NONE)
            return STATUS_OK;
        form_warps(block, block->link.wait.thread, count);
        TRY(note_stop(block, block->link.wait.thread));
    }
    return run_warps(block);
}
