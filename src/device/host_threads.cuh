// CUDA's threads on a host compiler: their indices, barriers and warp functions. One host thread
// runs one block at a time, so what belongs to a block is thread_local.
#pragma once

#include "gpuops/prelude.cuh"
#include "gpuops/threads.h"

#define __shared__ thread_local

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
    constexpr operator uint3() const {
        return {x, y, z};
    }
};

// Static, so that the compiler knows that a kernel's stores leave them alone. The labels tell them
// from shared memory.
static thread_local uint3 threadIdx __asm__("gpuops_thread_index");
static thread_local uint3 blockIdx __asm__("gpuops_block_index");
static thread_local dim3 blockDim __asm__("gpuops_block_size");
static thread_local dim3 gridDim __asm__("gpuops_grid_size");
constexpr int warpSize = GPUOPS_WARP_THREADS;

namespace gpuops::threads {

static thread_local GpuopsThreads *scheduler __asm__("gpuops_scheduler");
static thread_local bool has_waited __asm__("gpuops_has_waited");

template <class Body> GPUOPS_INLINE void run(GpuopsThreads *given, Body body) {
    scheduler = given;
    has_waited = false;
    const dim3 size(given->block[0], given->block[1], given->block[2]);
    blockDim = size;
    gridDim = dim3(given->grid[0], given->grid[1], given->grid[2]);
    blockIdx = {given->block_index[0], given->block_index[1], given->block_index[2]};
    unsigned row = given->first / size.x, x = given->first % size.x;
    for (unsigned left = given->count; left > 0; x = 0, ++row) {
        threadIdx.y = row % size.y;
        threadIdx.z = row / size.y;
        const unsigned end = left < size.x - x ? x + left : size.x;
        for (left -= end - x; x < end; ++x) {
            threadIdx.x = x;
            body();
            if (has_waited)
                return;
        }
    }
}

template <class T> GPUOPS_INLINE T parameter(const GpuopsThreads *given, int index) {
    struct Bytes {
        char at[sizeof(T)];
    };
    alignas(T) Bytes copy = *(const Bytes *)given->parameters[index];
    return *(const T *)&copy;
}

GPUOPS_INLINE unsigned number() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

GPUOPS_INLINE unsigned long long wait(GpuopsWaitKind kind, unsigned long long value = 0,
                                      unsigned mask = 0, unsigned source = 0) {
    const uint3 own = threadIdx;
    GpuopsThreads *to = scheduler;
    to->wait = {kind, number(), mask, source, value};
    to->switch_stack(&to->thread_stack, to->scheduler_stack);
    threadIdx = own;
    has_waited = true;
    return to->answer;
}

template <class T> GPUOPS_INLINE unsigned long long bits_of(T value) {
    return bit_cast<traits::unsigned_of<sizeof(T)>>(value);
}

template <class T> GPUOPS_INLINE T value_of_lane(unsigned mask, T value, unsigned source) {
    if constexpr (traits::is_complex<T>)
        return {value_of_lane(mask, value.re, source), value_of_lane(mask, value.im, source)};
    else
        return bit_cast<T>(traits::unsigned_of<sizeof(T)>(
            wait(GPUOPS_WAIT_SHUFFLE, bits_of(value), mask, source)));
}

// The calling lane, and the `width` lanes around it that a shuffle stays within.
struct Segment {
    unsigned lane, first, last;
    GPUOPS_INLINE Segment(int width)
        : lane(number() % warpSize), first(lane & -width), last(first + width - 1) {}
};

} // namespace gpuops::threads

// Defines what the host calls in place of a __global__ function. The body sees `_threads`.
#define GPUOPS_HOST_ENTRY(name)                                                                    \
    extern "C" __attribute__((visibility("default"), flatten)) void name(GpuopsThreads *_threads)

GPUOPS_INLINE int __syncthreads_count(int predicate) {
    return (int)gpuops::threads::wait(GPUOPS_WAIT_BARRIER, predicate != 0);
}
GPUOPS_INLINE int __syncthreads_or(int predicate) {
    return __syncthreads_count(predicate) != 0;
}
GPUOPS_INLINE int __syncthreads_and(int predicate) {
    return __syncthreads_count(!predicate) == 0;
}
GPUOPS_INLINE void __syncthreads() {
    __syncthreads_count(0);
}

// A fence gives no other thread of the block a turn, since its caller may hold a lock.
GPUOPS_INLINE void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (gpuops::threads::scheduler->after_fence)
        gpuops::threads::scheduler->after_fence(gpuops::threads::scheduler);
}
GPUOPS_INLINE void __threadfence_system() {
    __threadfence();
}
GPUOPS_INLINE void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
GPUOPS_INLINE void __nanosleep(unsigned) {
    gpuops::threads::wait(GPUOPS_WAIT_TURN);
}

#define GPUOPS_SCOPED_ATOMIC(name)                                                                 \
    template <class... Arguments> GPUOPS_INLINE auto name##_block(Arguments... arguments) {        \
        return name(arguments...);                                                                 \
    }                                                                                              \
    template <class... Arguments> GPUOPS_INLINE auto name##_system(Arguments... arguments) {       \
        return name(arguments...);                                                                 \
    }
GPUOPS_SCOPED_ATOMIC(atomicAdd)
GPUOPS_SCOPED_ATOMIC(atomicSub)
GPUOPS_SCOPED_ATOMIC(atomicExch)
GPUOPS_SCOPED_ATOMIC(atomicMin)
GPUOPS_SCOPED_ATOMIC(atomicMax)
GPUOPS_SCOPED_ATOMIC(atomicAnd)
GPUOPS_SCOPED_ATOMIC(atomicOr)
GPUOPS_SCOPED_ATOMIC(atomicXor)
GPUOPS_SCOPED_ATOMIC(atomicInc)
GPUOPS_SCOPED_ATOMIC(atomicDec)
GPUOPS_SCOPED_ATOMIC(atomicCAS)

GPUOPS_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
    return (unsigned)gpuops::threads::wait(GPUOPS_WAIT_BALLOT, predicate != 0, mask);
}
GPUOPS_INLINE int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
GPUOPS_INLINE int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}
GPUOPS_INLINE int __uni_sync(unsigned mask, int predicate) {
    return __all_sync(mask, predicate) || !__any_sync(mask, predicate);
}
GPUOPS_INLINE void __syncwarp(unsigned mask = 0xffffffffu) {
    __ballot_sync(mask, 0);
}
GPUOPS_INLINE unsigned __activemask(int line = __builtin_LINE()) {
    return (unsigned)gpuops::threads::wait(GPUOPS_WAIT_ACTIVE, line);
}

template <class T> GPUOPS_INLINE unsigned __match_any_sync(unsigned mask, T value) {
    return (unsigned)gpuops::threads::wait(GPUOPS_WAIT_MATCH, gpuops::threads::bits_of(value),
                                           mask);
}
template <class T> GPUOPS_INLINE unsigned __match_all_sync(unsigned mask, T value, int *all) {
    unsigned matching = __match_any_sync(mask, value);
    *all = matching == __ballot_sync(mask, 1);
    return *all ? mask : 0;
}

template <class T>
GPUOPS_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
    const gpuops::threads::Segment in(width);
    return gpuops::threads::value_of_lane(mask, value, in.first + (source & (width - 1)));
}
template <class T>
GPUOPS_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
    const gpuops::threads::Segment in(width);
    distance %= warpSize;
    return gpuops::threads::value_of_lane(
        mask, value, in.lane >= in.first + distance ? in.lane - distance : in.lane);
}
template <class T>
GPUOPS_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
    const gpuops::threads::Segment in(width);
    unsigned source = in.lane + distance % warpSize;
    return gpuops::threads::value_of_lane(mask, value, source <= in.last ? source : in.lane);
}
template <class T>
GPUOPS_INLINE T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize) {
    const gpuops::threads::Segment in(width);
    unsigned source = in.lane ^ (unsigned)flipped % warpSize;
    return gpuops::threads::value_of_lane(mask, value, source <= in.last ? source : in.lane);
}

#define GPUOPS_WARP_REDUCTION(name, combined)                                                      \
    template <class T> GPUOPS_INLINE T name(unsigned mask, T value) {                              \
        unsigned lanes = __ballot_sync(mask, 1);                                                   \
        T a = __shfl_sync(mask, value, __builtin_ctz(lanes));                                      \
        while (lanes &= lanes - 1) {                                                               \
            const T b = __shfl_sync(mask, value, __builtin_ctz(lanes));                            \
            a = T(combined);                                                                       \
        }                                                                                          \
        return a;                                                                                  \
    }
GPUOPS_WARP_REDUCTION(__reduce_add_sync, unsigned(a) + unsigned(b))
GPUOPS_WARP_REDUCTION(__reduce_min_sync, b < a ? b : a)
GPUOPS_WARP_REDUCTION(__reduce_max_sync, b > a ? b : a)
GPUOPS_WARP_REDUCTION(__reduce_and_sync, a &b)
GPUOPS_WARP_REDUCTION(__reduce_or_sync, a | b)
GPUOPS_WARP_REDUCTION(__reduce_xor_sync, a ^ b)
