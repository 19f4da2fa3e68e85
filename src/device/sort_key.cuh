// The order of sorting: -0 equals 0, and all NaNs are equal and last. An element's key is an
// unsigned integer that compares in that order.
#ifndef GPUOPS_SORT_KEY_CUH
#define GPUOPS_SORT_KEY_CUH

#include "gpuops/lanes.cuh"

namespace gpuops {

template <class T> struct SortKey {
    typedef traits::unsigned_of<sizeof(T)> Bits;
    typedef traits::choose<sizeof(T) == 8, uint64_t, uint32_t> Word;
    static constexpr bool has_sign = traits::is_float<T> || traits::is_signed_integer<T>;
    static constexpr Word greatest = Bits(~0ull), sign = has_sign ? greatest / 2 + 1 : 0;
    // The bits of an element whose key is the greatest.
    static constexpr Word last = greatest - sign;

    static GPUOPS_INLINE Word of_bits(Word bits) {
#ifdef __CUDACC_RTC__
        // Adding 0 clears the sign of a zero, and on a GPU turns every NaN into 0x7fffffff.
        if constexpr (traits::same<T, float>) {
            asm("add.rn.f32 %0, %0, 0f00000000;" : "+r"(bits));
            return bits ^ (Word(int(bits) >> 31) | sign);
        } else
#endif
            if constexpr (traits::is_float<T>) {
            constexpr Word infinity = sign - (Word(1) << (numeric_limits<T>::digits - 1));
            // Masks, since a host compiler would branch on the sign.
            Word magnitude = bits & last, negative = Word(0) - Word(bits >= sign);
            return magnitude > infinity ? greatest : sign + ((magnitude ^ negative) - negative);
        } else {
            return bits ^ sign;
        }
    }

    static GPUOPS_INLINE Word of(T element) {
        return of_bits(bit_cast<Bits>(element));
    }
};

// The place, from 0, that a stable sort gives to keys[own].
template <class Word> GPUOPS_INLINE int rank_among(const Word *keys, int count, int own) {
    Word key = keys[own];
    int rank = 0;
    for (int other = 0; other < count; ++other)
        rank += (keys[other] < key) | ((keys[other] == key) & (other < own));
    return rank;
}

// How many elements of a sorted array come before `value`, or with `or_equal` do not come after.
// They are compared as T.
template <class Sorted, class T>
GPUOPS_INLINE long long count_before(const Sorted &sorted, T value, bool or_equal) {
    auto key = SortKey<T>::of(value);
    long long first = 0;
    for (long long left = sorted.size(); left > 0; left /= 2) {
        auto middle = SortKey<T>::of(cast<T>(sorted[first + left / 2]));
        long long passed = (middle < key) | (or_equal & (middle == key));
        first += -passed & (left / 2 + 1);
        left -= passed;
    }
    return first;
}

} // namespace gpuops

#endif
