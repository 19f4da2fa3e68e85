// Stable radix sorts of the rows of a contiguous matrix on a CPU. A block is one host thread's
// task. Digits are taken from a key's distance to the least key, so that none is spent on common
// bits.
//
// The text that includes this first defines, in namespace gpuops::sort:
//   Element         the dtype
//   with_positions  whether to write `order` too: each element's old position, from 1
//   bucket_bits     the width of the widest digit
// The kernels are templates on Element only so that each is compiled when it is first wanted.
#ifndef GPUOPS_VECTOR_SORT_CUH
#define GPUOPS_VECTOR_SORT_CUH

#include "gpuops/sort_key.cuh"

namespace gpuops::sort {

typedef SortKey<Element> Key;
typedef Key::Bits Bits;
typedef Key::Word Word;

constexpr int buckets = 1 << bucket_bits, longest_counted = 48, most_passes = 3;
constexpr long long longest_in_cache = 1 << 17;

// Elements, with their positions.
struct Run {
    Bits *elements;
    long long *positions;

    GPUOPS_INLINE Run operator+(long long offset) const {
        return {elements + offset, with_positions ? positions + offset : positions};
    }

    GPUOPS_INLINE void set(long long at, Bits element, long long position) const {
        elements[at] = element;
        if constexpr (with_positions)
            positions[at] = position;
    }

    GPUOPS_INLINE long long position(long long at) const {
        return with_positions ? positions[at] : 0;
    }

    GPUOPS_INLINE void copy_from(Run other, long long count) const {
        memcpy(elements, other.elements, count * sizeof *elements);
        if constexpr (with_positions)
            memcpy(positions, other.positions, count * sizeof *positions);
    }
};

struct Digit {
    Word least;
    int shift;
    unsigned mask;

    GPUOPS_INLINE unsigned of(Bits element) const {
        return unsigned((Key::of_bits(element) - least) >> shift) & mask;
    }

    // Calls action(at, digit) for each element. The digits are found apart, in vector loops.
    template <class Action>
    GPUOPS_INLINE void for_each(const Bits *elements, long long count, Action action) const {
        constexpr int batch = 256;
        for (long long start = 0; start < count; start += batch) {
            unsigned digits[batch];
            int size = count - start < batch ? int(count - start) : batch;
            for (int k = 0; k < size; ++k)
                digits[k] = of(elements[start + k]);
            for (int k = 0; k < size; ++k)
                action(start + k, digits[k]);
        }
    }
};

struct Extremes {
    Word least = Key::greatest, greatest = 0;

    GPUOPS_INLINE void admit(Word key) {
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }

    GPUOPS_INLINE int bits() const {
        return 64 - __clzll(greatest - least);
    }

    GPUOPS_INLINE Digit highest(int width) const {
        return {least, bits() > width ? bits() - width : 0, (1u << width) - 1};
    }
};

static Extremes extremes_of(const Bits *elements, long long count) {
    Extremes extremes;
    for (long long at = 0; at < count; ++at)
        extremes.admit(Key::of_bits(elements[at]));
    return extremes;
}

static void sort_short_run(Run run, Run spare, int count) {
    constexpr int vector = 8;
    Word keys[longest_counted + vector];
    int padded = (count + vector - 1) & -vector;
    for (int at = 0; at < vector; ++at)
        keys[padded - vector + at] = Key::greatest;
    for (int at = 0; at < count; ++at) {
        keys[at] = Key::of_bits(run.elements[at]);
        spare.set(at, run.elements[at], run.position(at));
    }
    for (int at = 0; at < count; ++at)
        run.set(rank_among(keys, padded, at), spare.elements[at], spare.position(at));
}

// Moves the elements to `to` in the order of one digit, and leaves where each digit's run ends.
static void distribute(Run from, Run to, long long count, Digit digit, long long *ends) {
    memset(ends, 0, (digit.mask + 1) * sizeof *ends);
    digit.for_each(from.elements, count, [=](long long, unsigned bucket) { ++ends[bucket]; });
    for (long long bucket = 0, start = 0; bucket <= digit.mask; ++bucket) {
        long long size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    digit.for_each(from.elements, count, [=](long long at, unsigned bucket) {
        to.set(ends[bucket]++, from.elements[at], from.position(at));
    });
}

static void sort_from_lowest(Run run, Run spare, long long count, Extremes extremes, int passes) {
    long long ends[buckets];
    int width = (extremes.bits() + passes - 1) / passes;
    for (int pass = 0; pass < passes; ++pass)
        distribute(pass % 2 ? spare : run, pass % 2 ? run : spare, count,
                   {extremes.least, pass * width, (1u << width) - 1}, ends);
    if (passes % 2)
        run.copy_from(spare, count);
}

// A run that would take many passes, or leave the cache, is first split by its highest digit.
static void sort_run(Run run, Run spare, long long count) {
    if (count <= longest_counted)
        return count > 1 ? sort_short_run(run, spare, int(count)) : void();
    Extremes extremes = extremes_of(run.elements, count);
    int width = min(bucket_bits, 65 - __clzll(count));
    int passes = (extremes.bits() + width - 1) / width;
    if (passes <= (count > longest_in_cache ? 1 : most_passes))
        return passes > 0 ? sort_from_lowest(run, spare, count, extremes, passes) : void();
    long long ends[buckets];
    Digit digit = extremes.highest(width);
    distribute(run, spare, count, digit, ends);
    run.copy_from(spare, count);
    for (long long bucket = 0, start = 0; bucket <= digit.mask; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            sort_run(run + start, spare, ends[bucket] - start);
}

// A block's share of `count` things.
struct Share {
    long long first, end;

    GPUOPS_INLINE Share(long long count)
        : first(count * blockIdx.x / gridDim.x), end(count * (blockIdx.x + 1ll) / gridDim.x) {}
};

template <class T>
__global__ void sort_rows(const T *source, T *sorted, long long *order, T *spare,
                          long long *spare_order, long long length, long long rows) {
    Share share(rows);
    for (long long row = share.first; row < share.end; ++row) {
        Run run = Run{(Bits *)sorted, order} + row * length;
        for (long long at = 0; at < length; ++at)
            run.set(at, ((const Bits *)source)[row * length + at], at + 1);
        sort_run(run, Run{(Bits *)spare, spare_order} + share.first * length, length);
    }
}

// All threads sort one long row by the four kernels below, which have the same grid: they split it
// into buckets by its highest digit, and then sort each bucket. `extremes` has two keys for each
// block, and `counts`, like its running sum `ends`, has the shape {buckets, blocks}.

template <class T>
__global__ void sort_find_extremes(const T *source, uint64_t *extremes, long long length) {
    Share share(length);
    Extremes own = extremes_of((const Bits *)source + share.first, share.end - share.first);
    extremes[2 * blockIdx.x] = own.least;
    extremes[2 * blockIdx.x + 1] = own.greatest;
}

static Digit splitting_digit(const uint64_t *extremes) {
    Extremes all;
    for (unsigned at = 0; at < 2 * gridDim.x; ++at)
        all.admit(Word(extremes[at]));
    return all.highest(bucket_bits);
}

template <class T>
__global__ void sort_count_buckets(const T *source, const uint64_t *extremes, long long *counts,
                                   long long length) {
    Share share(length);
    long long own[buckets] = {};
    splitting_digit(extremes).for_each((const Bits *)source + share.first, share.end - share.first,
                                       [&](long long, unsigned bucket) { ++own[bucket]; });
    for (long long bucket = 0; bucket < buckets; ++bucket)
        counts[bucket * gridDim.x + blockIdx.x] = own[bucket];
}

static long long start_of(const long long *ends, long long bucket, long long block) {
    long long at = bucket * gridDim.x + block;
    return at > 0 ? ends[at - 1] : 0;
}

template <class T>
__global__ void sort_split(const T *source, T *sorted, long long *order, const uint64_t *extremes,
                           const long long *ends, long long length) {
    Share share(length);
    long long next[buckets];
    for (int bucket = 0; bucket < buckets; ++bucket)
        next[bucket] = start_of(ends, bucket, blockIdx.x);
    const Bits *from = (const Bits *)source + share.first;
    Run to = {(Bits *)sorted, order};
    splitting_digit(extremes).for_each(from, share.end - share.first,
                                       [&](long long at, unsigned bucket) {
                                           to.set(next[bucket]++, from[at], share.first + at + 1);
                                       });
}

// A block takes the buckets that start in its share. They all use the spare room of the first.
template <class T>
__global__ void sort_buckets(T *sorted, long long *order, T *spare, long long *spare_order,
                             const long long *ends, long long length) {
    Share share(length);
    long long room = -1;
    for (int bucket = 0; bucket < buckets; ++bucket) {
        long long start = start_of(ends, bucket, 0);
        if (start < share.first || start >= share.end)
            continue;
        room = room < 0 ? start : room;
        sort_run(Run{(Bits *)sorted, order} + start, Run{(Bits *)spare, spare_order} + room,
                 start_of(ends, bucket + 1, 0) - start);
    }
}

} // namespace gpuops::sort

#endif
