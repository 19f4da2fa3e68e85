// Selection by a mask that is packed into words of one bit for each thread of a warp.
#ifndef GPUOPS_SIMT_COMPACT_CUH
#define GPUOPS_SIMT_COMPACT_CUH

#include "gpuops/simt/warp.cuh"

namespace gpuops {

// `ends` counts the set bits up to the end of each word. Each thread fetches one word, and then the
// warp goes through its words together, with all of their elements already on the way.
template <class T, class Position>
__global__ void compact(const uint32_t *words, const Position *ends, const T *elements, T *kept,
                        long long size) {
    long long own = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    bool live = own * warp_threads < size;
    uint32_t word = live ? words[own] : 0;
    Position end = live ? ends[own] : 0;
    long long first = (own - place_in_warp()) * warp_threads + place_in_warp();
    int left = (int)lesser<long long>(size - first, warp_threads * warp_threads);
    T held[warp_threads];
    GPUOPS_UNROLL
    for (int step = 0; step < warp_threads; ++step)
        held[step] = step * warp_threads < left ? elements[first + step * warp_threads] : T();
    GPUOPS_UNROLL
    for (int step = 0; step < warp_threads; ++step) {
        uint32_t from_here = from_place(word, step) >> place_in_warp();
        Position place = from_place(end, step) - __popc(from_here);
        if (from_here & 1)
            kept[place] = held[step];
    }
}

} // namespace gpuops

#endif
