// Stable sorts of the rows of a contiguous matrix on a GPU: by counting for the shortest, by radix
// within a block for those that fit a tile, and otherwise by one sweep for each byte of the key.
//
// The text that includes this first defines, in namespace gpuops::sort:
//   Element         the dtype
//   Count           an unsigned type that holds a row's length with two bits to spare
//   with_positions  whether to write `order`, each element's old position from 1, and not `sorted`
//   items           the elements of a tile that each thread holds
// The kernels are templates on Element only so that each is compiled when it is first wanted.
#ifndef GPUOPS_SIMT_SORT_CUH
#define GPUOPS_SIMT_SORT_CUH

#include "gpuops/simt/warp.cuh"
#include "gpuops/sort_key.cuh"

namespace gpuops::sort {

typedef SortKey<Element> Key;
typedef Key::Bits Bits;
typedef Key::Word Word;

// A block has one thread for each value of a digit.
constexpr int digit_bits = 8, threads = 1 << digit_bits, warps = threads / warp_threads;
constexpr int passes = sizeof(Element), tile_elements = threads * items, blocks_together = 3;

GPUOPS_INLINE unsigned digit_of(Word bits, int pass) {
    Word key = Key::of_bits(bits);
    return __byte_perm(unsigned(sizeof key == 4 || pass < 4 ? key : key >> 4 * sizeof key), 0,
                       0x4440 + pass % 4);
}

// The warp's threads that have the same digit, as a mask. Votes are quicker than a match.
GPUOPS_INLINE unsigned peers_of(unsigned digit) {
    unsigned peers = ~0u;
    GPUOPS_UNROLL
    for (int bit = 0; bit < digit_bits; ++bit) {
#ifdef __CUDACC_RTC__
        unsigned alike;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                     : "=r"(alike)
                     : "r"(digit), "r"(1u << bit));
#else
        unsigned alike = __ballot_sync(~0u, digit >> bit & 1) ^ ((digit >> bit & 1) - 1);
#endif
        peers &= alike;
    }
    return peers;
}

// The sum of the values of the block's earlier threads.
template <class T> GPUOPS_INLINE T sum_before(T value, T (&warp_sums)[warps]) {
    T total = running_sum_in_warp(value);
    if (place_in_warp() == warp_threads - 1)
        warp_sums[threadIdx.x / warp_threads] = total;
    __syncthreads();
    GPUOPS_UNROLL
    for (unsigned warp = 0; warp < warps - 1; ++warp)
        total += warp < threadIdx.x / warp_threads ? warp_sums[warp] : 0;
    return total - value;
}

// A block's shared memory.
struct Tile {
    unsigned places[warps][threads]; // for each warp and digit: a count, then the next free place
    unsigned warp_sums[warps];
    Count positions[with_positions ? tile_elements : 1];
    Bits elements[tile_elements];
};

// A thread's part of a tile. Each warp holds a stretch, which its threads go through abreast. The
// tile is filled up with elements that sort last.
struct Hand {
    Tile &tile;
    const int held;
    Word elements[items];
    Count positions[with_positions ? items : 1];

    GPUOPS_INLINE Hand(Tile &tile, int held) : tile(tile), held(held) {}

    GPUOPS_INLINE int first() const {
        return threadIdx.x / warp_threads * warp_threads * held + place_in_warp();
    }

    template <class Action> GPUOPS_INLINE void for_each(Action action) {
        GPUOPS_UNROLL
        for (int item = 0; item < items; ++item) {
            if (item == held)
                break;
            action(item, item * warp_threads);
        }
    }

    // With no `known` positions, they count on from `start`.
    GPUOPS_INLINE void load(const Bits *from, const Count *known, Count start, int count) {
        int left = count - first();
        from += first();
        if (count == tile_elements)
            for_each([&](int item, int at) { elements[item] = from[at]; });
        else
            for_each([&](int item, int at) { elements[item] = at < left ? from[at] : Key::last; });
        if constexpr (with_positions)
            for_each([&](int item, int at) {
                positions[item] = known && at < left ? known[first() + at] : start + first() + at;
            });
    }

    // How many of the tile's elements have the digit that is this thread's number.
    GPUOPS_INLINE unsigned count(int pass) {
        unsigned *counts = tile.places[threadIdx.x / warp_threads], total = 0;
        GPUOPS_UNROLL
        for (int digit = 0; digit < threads; digit += warp_threads)
            counts[digit + place_in_warp()] = 0;
        __syncwarp();
        for_each([&](int item, int) { atomicAdd(counts + digit_of(elements[item], pass), 1u); });
        __syncthreads();
        GPUOPS_UNROLL
        for (int warp = 0; warp < warps; ++warp)
            total += tile.places[warp][threadIdx.x];
        return total;
    }

    // Given that count, lays the elements out in the tile by digit. Returns where this thread's
    // digit starts. A barrier must follow before the tile is read.
    GPUOPS_INLINE unsigned arrange(int pass, unsigned count) {
        unsigned start = sum_before(count, tile.warp_sums), next = start;
        GPUOPS_UNROLL
        for (int warp = 0; warp < warps; ++warp) {
            unsigned in_warp = tile.places[warp][threadIdx.x];
            tile.places[warp][threadIdx.x] = next;
            next += in_warp;
        }
        __syncthreads();
        for_each([&](int item, int) { place(item, digit_of(elements[item], pass)); });
        return start;
    }

    GPUOPS_INLINE void place(int item, unsigned digit) {
        unsigned &next = tile.places[threadIdx.x / warp_threads][digit], peers = peers_of(digit);
        unsigned at = next + __popc(peers & ((1u << place_in_warp()) - 1));
        __syncwarp();
        if (peers >> place_in_warp() == 1)
            next = at + 1;
        __syncwarp();
        tile.elements[at] = Bits(elements[item]);
        if constexpr (with_positions)
            tile.positions[at] = positions[item];
    }
};

// What a tile has published about one digit: a tag in the two highest bits, and a count. Tags move
// on with each pass, so that what one pass leaves behind means nothing in the next.
struct DigitState {
    enum Tag : unsigned { nothing, own_count, running_count };
    static constexpr int tag_shift = 8 * sizeof(Count) - 2, read_together = 8;
    volatile Count *word;
    int pass;

    GPUOPS_INLINE void publish(Tag tag, Count count) const {
        *word = Count(tag + 2 * pass) << tag_shift | count;
    }

    // The running count of the tiles before this one, of which there are `earlier`.
    GPUOPS_INLINE Count look_back(int earlier) const {
        Count total = 0;
        for (int back = 1;;) {
            Count words[read_together];
            GPUOPS_UNROLL
            for (int k = 0; k < read_together; ++k)
                words[k] = word[-(long long)lesser(back + k, earlier) * threads];
            GPUOPS_UNROLL
            for (int k = 0; k < read_together; ++k, ++back) {
                unsigned tag = (unsigned(words[k] >> tag_shift) + 2 * pass) % 4;
                if (tag == nothing)
                    break;
                total += words[k] << 2 >> 2;
                if (tag == running_count)
                    return total;
            }
        }
    }
};

// Of two buffers that take turns, the one that a pass writes; the last pass writes `final`.
template <class T> GPUOPS_INLINE T *written_by(int pass, void *final, T *spare) {
    return (passes - pass) % 2 == 1 ? (T *) final : spare;
}

// A block takes as many whole rows as it has threads for.
template <class T>
__global__ void __launch_bounds__(threads)
    sort_by_counting(const T *source, T *sorted, long long *order, long long size, int length) {
    __shared__ Word keys[threads];
    int in_block = threads / length * length, own = threadIdx.x % length;
    long long at = (long long)blockIdx.x * in_block + threadIdx.x;
    bool live = (int)threadIdx.x < in_block && at < size;
    Bits element = live ? ((const Bits *)source)[at] : 0;
    keys[threadIdx.x] = Key::of_bits(element);
    __syncthreads();
    if (!live)
        return;
    long long to = at - own + rank_among(keys + threadIdx.x - own, length, own);
    if constexpr (with_positions)
        order[to] = own + 1;
    else
        ((Bits *)sorted)[to] = element;
}

// A block takes one row.
template <class T>
__global__ void __launch_bounds__(threads, blocks_together)
    sort_in_tile(const T *source, T *sorted, long long *order, int length) {
    __shared__ Tile tile;
    long long row_start = (long long)blockIdx.x * length;
    Hand hand(tile, (length - 1) / threads + 1);
    hand.load((const Bits *)source + row_start, nullptr, 0, length);
    GPUOPS_NO_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
        if (pass > 0)
            hand.load(tile.elements, tile.positions, 0, hand.held * threads);
        hand.arrange(pass, hand.count(pass));
        __syncthreads();
    }
    for (int at = threadIdx.x; at < length; at += threads)
        if constexpr (with_positions)
            order[row_start + at] = tile.positions[at] + 1;
        else
            ((Bits *)sorted)[row_start + at] = tile.elements[at];
}

// The zeroed memory that the sweeps share. It takes (1 + rows * (passes + tiles)) * threads Counts.
struct Ledger {
    Count *tickets, *histograms, *states;

    GPUOPS_INLINE Ledger(Count *memory, long long rows, long long row, long long tiles)
        : tickets(memory), histograms(memory + (1 + row * passes) * threads),
          states(memory + (1 + rows * passes + row * tiles) * threads) {}
};

// Counts each row's digits for every pass. A block takes one of a row's `parts`.
template <class T>
__global__ void __launch_bounds__(threads)
    sort_count_digits(const T *source, Count *ledger, long long length, unsigned parts) {
    __shared__ unsigned counts[passes][threads];
    for (int pass = 0; pass < passes; ++pass)
        counts[pass][threadIdx.x] = 0;
    __syncthreads();
    unsigned row = blockIdx.x / parts;
    const Bits *from = (const Bits *)source + row * length;
    for (long long start = (long long)(blockIdx.x % parts) * tile_elements + threadIdx.x;
         start < length; start += (long long)parts * tile_elements) {
        int left = (int)lesser<long long>(length - start, tile_elements);
        Word elements[items];
        GPUOPS_UNROLL
        for (int item = 0; item < items; ++item)
            elements[item] = item * threads < left ? from[start + item * threads] : 0;
        GPUOPS_UNROLL
        for (int item = 0; item < items; ++item)
            for (int pass = 0; pass < passes && item * threads < left; ++pass)
                atomicAdd(&counts[pass][digit_of(elements[item], pass)], 1u);
    }
    __syncthreads();
    Count *histograms = Ledger(ledger, 0, row, 0).histograms + threadIdx.x;
    for (int pass = 0; pass < passes; ++pass)
        atomicAdd(histograms + pass * threads, Count(counts[pass][threadIdx.x]));
}

// Writes the arranged tile out. An element's place in it is added to its digit's base.
GPUOPS_INLINE void scatter(const Tile &tile, const Count *bases, int count, int pass, Bits *to,
                           Count *positions, long long *order) {
    GPUOPS_UNROLL
    for (int item = 0; item < items; ++item) {
        int at = item * threads + threadIdx.x % threads;
        Bits element = tile.elements[at];
        Count place = bases[digit_of(element, pass)] + at;
        if (at < count && with_positions && pass == passes - 1) {
            order[place] = tile.positions[at] + 1;
        } else if (at < count) {
            to[place] = element;
            if constexpr (with_positions)
                positions[place] = tile.positions[at];
        }
    }
}

// Moves each element of one tile to its place by one digit. Tiles are taken in the order that
// blocks start, so none waits for one that is not running.
template <class T>
__global__ void __launch_bounds__(threads, blocks_together)
    sort_sweep(const T *source, T *sorted, long long *order, T *spare, Count *spare_positions,
               Count *ledger_memory, long long length, unsigned rows, int pass) {
    __shared__ Tile tile;
    // Aligned, or a wide load of the sums takes in a word of `bases`, which racecheck reports.
    alignas(16) __shared__ Count warp_sums[warps];
    __shared__ Count bases[threads];
    __shared__ unsigned ticket;
    if (threadIdx.x == 0)
        ticket = (unsigned)atomicAdd(Ledger(ledger_memory, 0, 0, 0).tickets + pass, Count(1));
    __syncthreads();
    unsigned row = ticket % rows, number = ticket / rows;
    Ledger ledger(ledger_memory, rows, row, gridDim.x / rows);
    long long row_start = row * length, start = (long long)number * tile_elements;
    int count = (int)lesser<long long>(length - start, tile_elements);

    Hand hand(tile, items);
    const T *from = pass == 0 ? source : written_by(pass - 1, sorted, spare);
    const Count *known = written_by(pass - 1, order, spare_positions) + row_start + start;
    hand.load((const Bits *)from + row_start + start, pass == 0 ? nullptr : known, start, count);
    unsigned own = hand.count(pass);
    DigitState state = {ledger.states + (long long)number * threads + threadIdx.x, pass};
    if (number > 0)
        state.publish(state.own_count, own);
    unsigned digit_start = hand.arrange(pass, own);
    Count before = number > 0
                       ? state.look_back(number)
                       : sum_before(ledger.histograms[pass * threads + threadIdx.x], warp_sums);
    state.publish(state.running_count, before + own);
    bases[threadIdx.x] = before - digit_start;
    __syncthreads();
    Bits *to = (Bits *)written_by(pass, sorted, spare) + row_start;
    Count *positions = written_by(pass, order, spare_positions) + row_start;
#ifdef __CUDACC_RTC__
    // Or the compiler works the address out again for every element.
    asm("" : "+l"(to));
    __builtin_assume(__isGlobal(to));
#endif
    if (count == tile_elements)
        scatter(tile, bases, tile_elements, pass, to, positions, order + row_start);
    else
        scatter(tile, bases, count, pass, to, positions, order + row_start);
}

} // namespace gpuops::sort

#endif
