// Comparisons, tests, logic and selection. Complex numbers order by real part, then imaginary.
#pragma once

#include "gpuops/prelude.cuh"

namespace gpuops::op {

using namespace traits;

template <class T> GPUOPS_INLINE bool isnan(T x) {
    return x != x;
}
template <class T> GPUOPS_INLINE bool isinf(T x) {
    return !is_integral<T> && ::isinf(x);
}
template <class T> GPUOPS_INLINE bool isfinite(T x) {
    return is_integral<T> || ::isfinite(x);
}
template <class T> GPUOPS_INLINE bool signbit(T x) {
    return (is_float<T> || is_signed_integer<T>)&&bit_cast<signed_of<sizeof(T)>>(x) < 0;
}

template <class T> GPUOPS_INLINE bool equal(T a, T b) {
    return a == b;
}

#define GPUOPS_ORDER(name, symbol)                                                                 \
    template <class T> GPUOPS_INLINE bool name(T a, T b) {                                         \
        if constexpr (is_complex<T>)                                                               \
            return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) |                             \
                   ((a.re == b.re) & (a.im symbol b.im));                                          \
        else                                                                                       \
            return a symbol b;                                                                     \
    }                                                                                              \
    GPUOPS_INLINE bool name(int64_t a, uint64_t b) {                                               \
        return (a < 0) | (uint64_t(a) symbol b);                                                   \
    }                                                                                              \
    GPUOPS_INLINE bool name(uint64_t a, int64_t b) {                                               \
        return (b >= 0) & (a symbol uint64_t(b));                                                  \
    }
GPUOPS_ORDER(less, <)
GPUOPS_ORDER(less_equal, <=)

// No type holds both int64 and uint64, so that pair is compared as it is.
GPUOPS_INLINE bool equal(int64_t a, uint64_t b) {
    return (a >= 0) & (uint64_t(a) == b);
}
GPUOPS_INLINE bool equal(uint64_t a, int64_t b) {
    return equal(b, a);
}

template <class A, class B> GPUOPS_INLINE bool not_equal(A a, B b) {
    return !equal(a, b);
}
template <class A, class B> GPUOPS_INLINE bool greater(A a, B b) {
    return less(b, a);
}
template <class A, class B> GPUOPS_INLINE bool greater_equal(A a, B b) {
    return less_equal(b, a);
}

template <class T> GPUOPS_INLINE bool logical_not(T x) {
    return !cast<bool>(x);
}
template <class T> GPUOPS_INLINE bool logical_and(T a, T b) {
    return cast<bool>(a) & cast<bool>(b);
}
template <class T> GPUOPS_INLINE bool logical_or(T a, T b) {
    return cast<bool>(a) | cast<bool>(b);
}
template <class T> GPUOPS_INLINE bool logical_xor(T a, T b) {
    return cast<bool>(a) ^ cast<bool>(b);
}

// Selects part by part, since compilers vectorise a choice of numbers but not one of structs.
template <class T> GPUOPS_INLINE T where(bool condition, T a, T b) {
    if constexpr (is_complex<T>)
        return {condition ? a.re : b.re, condition ? a.im : b.im};
    else if constexpr (is_narrow<T>)
        return T::from_bits(condition ? a.bits : b.bits);
    else
        return GPUOPS_BLEND(condition, a, b);
}

// minimum and maximum pass a NaN on; fmin and fmax pass over it.
template <class T> GPUOPS_INLINE T minimum(T a, T b) {
    return where(isnan(a) | less_equal(a, b), a, b);
}
template <class T> GPUOPS_INLINE T maximum(T a, T b) {
    return where(isnan(a) | less_equal(b, a), a, b);
}
template <class T> GPUOPS_INLINE T fmin(T a, T b) {
    return where(isnan(b) | less_equal(a, b), a, b);
}
template <class T> GPUOPS_INLINE T fmax(T a, T b) {
    return where(isnan(b) | less_equal(b, a), a, b);
}
template <class T> GPUOPS_INLINE T clip(T x, T low, T high) {
    return minimum(maximum(x, low), high);
}

} // namespace gpuops::op
