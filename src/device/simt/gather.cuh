// Gathers from an array much larger than the cache. Read at random, each element would cost a whole
// line of memory. So each tile of indices is sorted into bins, a bin being a part of the array that
// fits the cache; all tiles then read one bin after another; and each tile is put back in order.
//
// The text that includes this first defines, in namespace gpuops::gather:
//   Element  an unsigned type of the elements' size, wide enough for a position
//   Index    the indices' dtype
//   Mode     one of gpuops::indices
// The kernels are templates only so that each is compiled by itself, when it is first wanted.
#ifndef GPUOPS_SIMT_GATHER_CUH
#define GPUOPS_SIMT_GATHER_CUH

#include "gpuops/indices.cuh"
#include "gpuops/simt/warp.cuh"

namespace gpuops::gather {

constexpr int threads = 512, items = 64 / sizeof(Element), tile = threads * items;
constexpr int most_bins = 128, tiles_in_window = (1 << 20) / tile;

GPUOPS_INLINE unsigned checked_position(Index index, unsigned extent, bool &bad) {
    unsigned long long position = Mode::position(index, extent);
    bad |= position >= extent;
    return position < extent ? position : 0;
}

GPUOPS_INLINE unsigned mixed(unsigned bits) {
    bits *= 0x9e3779b1u;
    return (bits ^ bits >> 15) * 0x85ebca6bu;
}

// What the host may want to know once the tiles are sorted.
enum Flag { has_bad_index, has_sorted_tiles };

// Notes for each window of tiles whether the cache can serve it unsorted. How many lines it reads
// is estimated from how often two of its indices, picked at random, share one.
template <class Element>
__global__ void take_probe(const Index *indices, long long count, unsigned extent, int cache_lines,
                           bool *is_local, bool *flags) {
    constexpr int slot_bits = 12, samples = 1 << slot_bits, each = samples / threads;
    constexpr unsigned line_elements = 64 / sizeof(Element), window = tiles_in_window * tile;
    __shared__ unsigned long long slots[samples]; // a line, and below it the index's place
    __shared__ unsigned repeats;
    indices += (long long)blockIdx.x * window;
    unsigned length = (unsigned)lesser<long long>(count - (long long)blockIdx.x * window, window);
    unsigned places[each], lines[each], found = 0;
    bool ignored = false;
    GPUOPS_UNROLL
    for (int k = 0; k < each; ++k) {
        slots[k * threads + threadIdx.x] = ~0ull;
        places[k] = __umulhi(mixed(k * threads + threadIdx.x + 1), length);
        lines[k] = checked_position(indices[places[k]], extent, ignored) / line_elements;
    }
    if (threadIdx.x == 0)
        repeats = 0;
    __syncthreads();
    GPUOPS_UNROLL
    for (int k = 0; k < each; ++k) {
        unsigned long long own = (unsigned long long)lines[k] << 32 | places[k];
        unsigned long long rival = atomicExch(&slots[mixed(lines[k]) >> (32 - slot_bits)], own);
        found += rival >> 32 == lines[k] && rival != own;
    }
    atomicAdd(&repeats, found);
    __syncthreads();
    // About two pairs in three are not parted by a third sample taking their slot.
    if (threadIdx.x == 0)
        is_local[blockIdx.x] = (long long)repeats * cache_lines > samples * samples / 3;
    if (threadIdx.x == 0 && blockIdx.x == 0)
        flags[has_bad_index] = flags[has_sorted_tiles] = false;
}

// Calls visit(k, place) for each of a thread's items of a tile.
template <class Visit> GPUOPS_INLINE void each_item(Visit visit) {
    GPUOPS_UNROLL
    for (int k = 0; k < items; ++k)
        visit(k, k * threads + (int)threadIdx.x);
}

GPUOPS_INLINE int tile_length(long long count) {
    return (int)lesser<long long>(count - (long long)blockIdx.x * tile, tile);
}

template <class Get> GPUOPS_INLINE void store_tile(Element *to, int length, Get get) {
    Element elements[items];
    each_item([&](int k, int place) { elements[k] = get(k, place); });
    each_item([&](int k, int place) {
        if (place < length)
            to[place] = elements[k];
    });
}

// Run by one warp: makes each bin's count its start. A row of `starts` has a bin's for every tile.
GPUOPS_INLINE void start_bins(unsigned *counts, int bins, uint16_t *starts) {
    unsigned carried = 0;
    GPUOPS_NO_UNROLL
    for (int first = 0; first <= bins; first += warp_threads) {
        int bin = first + place_in_warp();
        unsigned own = bin < bins ? counts[bin] : 0, total = running_sum_in_warp(own);
        if (bin <= bins)
            starts[(long long)bin * gridDim.x + blockIdx.x] = counts[bin] = carried + total - own;
        carried += from_place(total, warp_threads - 1);
    }
}

// Leaves a tile's positions in `taken`, by bin, and in `ranks` where each went. The places past the
// end of the last tile go to one more bin, which is never read. A local tile is gathered at once.
template <class Element>
__global__ void __launch_bounds__(threads, 2)
    take_sort_tiles(const Element *array, unsigned extent, const Index *indices, long long count,
                    int bin_bits, const bool *is_local, Element *taken, uint16_t *ranks,
                    uint16_t *starts, bool *flags) {
    __shared__ unsigned counts[most_bins + 1], sorted[tile];
    long long first = (long long)blockIdx.x * tile;
    indices += first, taken += first, ranks += first;
    int length = tile_length(count), bins = ((extent - 1) >> bin_bits) + 1;
    bool local = is_local[blockIdx.x / tiles_in_window], bad = false;
    unsigned positions[items], rank[items];
    each_item([&](int k, int place) {
        positions[k] = checked_position(indices[lesser(place, length - 1)], extent, bad);
    });
    if (bad)
        flags[has_bad_index] = true;
    if (local)
        return store_tile(taken, length, [&](int k, int) { return array[positions[k]]; });
    if (threadIdx.x == 0)
        flags[has_sorted_tiles] = true;
    if (threadIdx.x <= most_bins)
        counts[threadIdx.x] = 0;
    __syncthreads();
    auto count_of = [&](int k, int place) {
        return counts + (place < length ? positions[k] >> bin_bits : bins);
    };
    each_item([&](int k, int place) { rank[k] = atomicAdd(count_of(k, place), 1u); });
    __syncthreads();
    if (threadIdx.x < warp_threads)
        start_bins(counts, bins, starts);
    __syncthreads();
    each_item([&](int k, int place) {
        sorted[ranks[place] = rank[k] + *count_of(k, place)] = positions[k];
    });
    __syncthreads();
    store_tile(taken, length, [&](int, int place) { return sorted[place]; });
}

// A warp replaces one tile's positions in one bin with their elements. The bin is blockIdx.y, so
// the blocks that run together read the same part of the array.
template <class Element>
__global__ void take_read_bins(const Element *array, const bool *is_local, const uint16_t *starts,
                               long long tiles, Element *taken) {
    constexpr int in_flight = 6;
    long long own = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / warp_threads;
    if (own >= tiles || is_local[own / tiles_in_window])
        return;
    starts += blockIdx.y * tiles + own, taken += own * tile;
    int end = starts[tiles];
    for (int at = starts[0] + place_in_warp(); at < end; at += in_flight * warp_threads) {
        Element held[in_flight];
        GPUOPS_UNROLL
        for (int k = 0; k < in_flight; ++k)
            if (at + k * warp_threads < end)
                held[k] = __ldcs(&taken[at + k * warp_threads]);
        GPUOPS_UNROLL
        for (int k = 0; k < in_flight; ++k)
            if (at + k * warp_threads < end)
                held[k] = array[held[k]];
        GPUOPS_UNROLL
        for (int k = 0; k < in_flight; ++k)
            if (at + k * warp_threads < end)
                __stcs(&taken[at + k * warp_threads], held[k]);
    }
}

template <class Element>
__global__ void __launch_bounds__(threads, 2)
    take_restore_tiles(const bool *is_local, const uint16_t *ranks, long long count,
                       Element *taken) {
    __shared__ Element sorted[tile];
    if (is_local[blockIdx.x / tiles_in_window])
        return;
    taken += (long long)blockIdx.x * tile, ranks += (long long)blockIdx.x * tile;
    int length = tile_length(count);
    Element elements[items];
    unsigned rank[items];
    each_item([&](int k, int place) {
        elements[k] = taken[lesser(place, length - 1)];
        rank[k] = ranks[place];
    });
    each_item([&](int k, int place) { sorted[place] = elements[k]; });
    __syncthreads();
    store_tile(taken, length, [&](int k, int) { return sorted[rank[k]]; });
}

} // namespace gpuops::gather

#endif
