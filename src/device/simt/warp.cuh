// Warp shuffles for values of any type.
#ifndef GPUOPS_SIMT_WARP_CUH
#define GPUOPS_SIMT_WARP_CUH

#include "gpuops/simt/entry.cuh"

namespace gpuops {

GPUOPS_INLINE int place_in_warp() {
    return threadIdx.x % warp_threads;
}

// The `value` of the thread at `place` in the warp, all of whose threads must call this.
template <class T> GPUOPS_INLINE T from_place(T value, int place) {
    constexpr int count = (sizeof(T) + 3) / 4;
    unsigned words[count] = {};
    GPUOPS_COPY_BYTES(words, &value, sizeof value);
    GPUOPS_UNROLL
    for (int word = 0; word < count; ++word)
        words[word] = __shfl_sync(0xffffffffu, words[word], place);
    GPUOPS_COPY_BYTES(&value, words, sizeof value);
    return value;
}

// The sum of the values of this thread and the warp's earlier ones.
template <class T> GPUOPS_INLINE T running_sum_in_warp(T total) {
    GPUOPS_UNROLL
    for (int distance = 1; distance < warp_threads; distance *= 2) {
        T left = from_place(total, place_in_warp() - distance);
        total += place_in_warp() >= distance ? left : 0;
    }
    return total;
}

} // namespace gpuops

#endif
