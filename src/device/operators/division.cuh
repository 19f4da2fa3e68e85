// Exact division of whole blocks of lanes. On a GPU, the compiler's own tests each quotient for
// extreme operands and branches round it, which in a long formula costs as much as the arithmetic.
// These take the same steps, with one test for all the lanes.
#pragma once

#include "gpuops/operators/arithmetic.cuh"

namespace gpuops::lanewise {

#ifdef __CUDACC_RTC__
// Far enough from the ends of the range that no step below overflows or loses bits.
template <int N> GPUOPS_INLINE bool are_moderate(const float (&x)[N]) {
    bool moderate = true;
    GPUOPS_UNROLL for (int k = 0; k < N; k++) moderate &=
        (fabsf(x[k]) > 0x1p-40f) & (fabsf(x[k]) < 0x1p40f);
    return moderate;
}

GPUOPS_INLINE float moderate_reciprocal(float x) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return fmaf(estimate, fmaf(estimate, -x, 1.0f), estimate);
}
#endif

template <int N> GPUOPS_INLINE void reciprocal(float (&x)[N]) {
#ifdef __CUDACC_RTC__
    if (are_moderate(x)) {
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = moderate_reciprocal(x[k]);
        return;
    }
#endif
    GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::reciprocal(x[k]);
}

template <int N> GPUOPS_INLINE void divide(float (&x)[N], const float (&y)[N]) {
#ifdef __CUDACC_RTC__
    if (are_moderate(x) & are_moderate(y)) {
        GPUOPS_UNROLL for (int k = 0; k < N; k++) {
            float inverse = moderate_reciprocal(y[k]), quotient = x[k] * inverse;
            x[k] = fmaf(inverse, fmaf(quotient, -y[k], x[k]), quotient);
        }
        return;
    }
#endif
    GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::divide(x[k], y[k]);
}

// On a CPU, 64-bit integers that share a positive divisor are multiplied by its reciprocal instead.
// Gives their floored quotients; or false, for other lanes and other devices.
template <class T, int N>
GPUOPS_INLINE bool divide_by_multiplying(const T (&x)[N], const T (&y)[N], T (&quotients)[N]) {
#if defined(__x86_64__) && !defined(__CUDACC_RTC__)
    if constexpr (traits::is_signed_integer<T> && sizeof(T) == 8) {
        T differences = 0;
        for (int k = 0; k < N; k++)
            differences |= y[k] ^ y[0];
        if (differences != 0 || y[0] < 2)
            return false;
        // floor(2^(63 + shift) / divisor) + 1, which is exact for dividends below 2^63.
        int shift = 64 - __builtin_clzll(y[0] - 1);
        uint64_t multiplier, rest;
        asm("divq %4"
            : "=a"(multiplier), "=d"(rest)
            : "a"(0ULL), "d"(1ULL << (shift - 1)), "r"(y[0]));
        for (int k = 0; k < N; k++) {
            uint64_t sign = x[k] >> 63;
            quotients[k] = (__umul64hi((x[k] ^ sign) << 1, multiplier + 1) >> shift) ^ sign;
        }
        return true;
    }
#endif
    return false;
}

template <class T, int N> GPUOPS_INLINE void floor_divide(T (&x)[N], const T (&y)[N]) {
    if (!divide_by_multiplying(x, y, x))
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::floor_divide(x[k], y[k]);
}

template <class T, int N> GPUOPS_INLINE void remainder(T (&x)[N], const T (&y)[N]) {
    T quotients[N];
    if (divide_by_multiplying(x, y, quotients))
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] -= quotients[k] * y[k];
    else
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::remainder(x[k], y[k]);
}

} // namespace gpuops::lanewise
