// numeric_limits, for every real dtype.
#pragma once

#include "gpuops/prelude/narrow.cuh"

namespace gpuops::limits {

template <class T, bool IsFloat = traits::is_float<T>> struct Of {
    static constexpr bool is_signed = traits::is_signed_integer<T>;
    static constexpr int digits = traits::kind<T> == 'b' ? 1 : 8 * sizeof(T) - is_signed;

    static GPUOPS_INLINE constexpr T max() {
        return T(~0ULL >> (64 - digits));
    }
    static GPUOPS_INLINE constexpr T min() {
        return T(is_signed ? ~0ULL << (digits & 63) : 0);
    }
    static GPUOPS_INLINE constexpr T lowest() {
        return min();
    }
    static GPUOPS_INLINE constexpr T epsilon() {
        return 0;
    }
    static GPUOPS_INLINE constexpr T denorm_min() {
        return 0;
    }
    static GPUOPS_INLINE constexpr T infinity() {
        return 0;
    }
    static GPUOPS_INLINE constexpr T quiet_NaN() {
        return 0;
    }
};

template <class T> struct Of<T, true> {
    static constexpr bool is_signed = true;
    static constexpr int digits = sizeof(T) == 8          ? 53
                                  : sizeof(T) == 4        ? 24
                                  : traits::same<T, half> ? 11
                                                          : 8;
    static constexpr int max_exponent = 1 << (8 * sizeof(T) - digits - 1);
    static constexpr int min_exponent = 3 - max_exponent;

    static GPUOPS_INLINE constexpr T max() {
        return from_bits(infinite - 1);
    }
    static GPUOPS_INLINE constexpr T min() {
        return from_bits(binade);
    }
    static GPUOPS_INLINE constexpr T lowest() {
        return -max();
    }
    static GPUOPS_INLINE constexpr T epsilon() {
        return from_bits((max_exponent - digits) * binade);
    }
    static GPUOPS_INLINE constexpr T denorm_min() {
        return from_bits(1);
    }
    static GPUOPS_INLINE constexpr T infinity() {
        return from_bits(infinite);
    }
    static GPUOPS_INLINE constexpr T quiet_NaN() {
        return from_bits(infinite + binade / 2);
    }

  private:
    static constexpr uint64_t binade = 1ULL << (digits - 1);
    static constexpr uint64_t infinite = (2 * max_exponent - 1) * binade;

    static GPUOPS_INLINE constexpr T from_bits(uint64_t bits) {
        return bit_cast<T>(traits::unsigned_of<sizeof(T)>(bits));
    }
};

} // namespace gpuops::limits

template <class T> struct numeric_limits : gpuops::limits::Of<T> {
    static constexpr bool is_specialized = gpuops::traits::is_real<T>;
    static constexpr bool is_integer = gpuops::traits::is_integral<T>;
    static constexpr bool is_exact = is_integer;
    static constexpr bool has_infinity = gpuops::traits::is_float<T>;
    static constexpr bool has_quiet_NaN = has_infinity;
    static constexpr int radix = 2;
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

namespace std {
using ::numeric_limits;
}
