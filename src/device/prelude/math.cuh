// The math functions for every real type. CUDA has them for float and double; these templates add
// integers, 16-bit floats and mixed arguments, which meet in the type of their sum.
#pragma once

#include "gpuops/prelude/function_lists.cuh"
#include "gpuops/prelude/narrow.cuh"

#ifndef __CUDACC_RTC__
#include "gpuops/prelude/host_special.cuh"
#endif

namespace gpuops {
namespace traits {

template <class A, class B, bool = is_real<A> &&is_real<B>> struct Mixed {};
template <class A, class B> struct Mixed<A, B, true> {
    using sum = decltype(A() + B());
    using result = choose<is_float<sum>, sum, double>;
    using wide = widened<result>;
};

} // namespace traits

// Functions of float and double whose bits do not depend on whether a loop around them is
// vectorised. Built-in operations use these.
namespace libm {
#ifdef __CUDACC_RTC__
#define GPUOPS_SCALAR_1(name) using ::name;
using ::atan2;
using ::pow;

GPUOPS_INLINE float hypot(float a, float b) {
    return ::hypotf(a, b);
}

// CUDA's may round up past the largest double, even where the lesser side is lost beside the other.
GPUOPS_INLINE double hypot(double a, double b) {
    double x = ::fabs(a), y = ::fabs(b);
    return x * 0x1p-27 > y ? x : y * 0x1p-27 > x ? y : ::hypot(a, b);
}
#else
#define GPUOPS_SCALAR_1(name)                                                                      \
    GPUOPS_PURE double name(double) __asm__(#name);                                                \
    GPUOPS_PURE float name(float) __asm__(#name "f");
#define GPUOPS_SCALAR_2(name)                                                                      \
    GPUOPS_PURE double name(double, double) __asm__(#name);                                        \
    GPUOPS_PURE float name(float, float) __asm__(#name "f");
GPUOPS_VECTOR_BINARY(GPUOPS_SCALAR_2)
#endif
GPUOPS_VECTOR_UNARY(GPUOPS_SCALAR_1)
} // namespace libm

} // namespace gpuops

#define GPUOPS_OVERLOAD_1(name)                                                                    \
    template <class T, class M = gpuops::traits::Mixed<T, T>>                                      \
    GPUOPS_INLINE typename M::result name(T x) {                                                   \
        static_assert(!gpuops::traits::is_dual<T>, #name " has no derivative");                    \
        return name(typename M::wide(x));                                                          \
    }
#define GPUOPS_OVERLOAD_2(name)                                                                    \
    template <class A, class B, class M = gpuops::traits::Mixed<A, B>>                             \
    GPUOPS_INLINE typename M::result name(A a, B b) {                                              \
        static_assert(!gpuops::traits::is_dual<typename M::wide>, #name " has no derivative");     \
        return name(typename M::wide(a), typename M::wide(b));                                     \
    }
#define GPUOPS_OVERLOAD_TEST(name)                                                                 \
    template <class T, class Wide = typename gpuops::traits::Mixed<T, T>::wide>                    \
    GPUOPS_INLINE bool name(T x) {                                                                 \
        return name(Wide(x));                                                                      \
    }
GPUOPS_VECTOR_UNARY(GPUOPS_OVERLOAD_1)
GPUOPS_PLAIN_UNARY(GPUOPS_OVERLOAD_1)
GPUOPS_CUDA_UNARY(GPUOPS_OVERLOAD_1)
GPUOPS_VECTOR_BINARY(GPUOPS_OVERLOAD_2)
GPUOPS_PLAIN_BINARY(GPUOPS_OVERLOAD_2)
GPUOPS_OVERLOAD_2(fmin)
GPUOPS_OVERLOAD_2(fmax)
GPUOPS_OVERLOAD_TEST(isnan)
GPUOPS_OVERLOAD_TEST(isinf)
GPUOPS_OVERLOAD_TEST(isfinite)
GPUOPS_OVERLOAD_TEST(signbit)

template <class A, class B, class C,
          class M = gpuops::traits::Mixed<typename gpuops::traits::Mixed<A, B>::sum, C>>
GPUOPS_INLINE typename M::result fma(A a, B b, C c) {
    using Wide = typename M::wide;
    return fma(Wide(a), Wide(b), Wide(c));
}

template <class T, class M = gpuops::traits::Mixed<T, T>>
GPUOPS_INLINE typename M::result ldexp(T x, int power) {
    return ldexp(typename M::wide(x), power);
}

#define GPUOPS_OVERLOAD_EXTREME(name, comparison)                                                  \
    template <class A, class B, class Sum = typename gpuops::traits::Mixed<A, B>::sum>             \
    GPUOPS_INLINE Sum name(A a, B b) {                                                             \
        if constexpr (gpuops::traits::is_float<Sum>)                                               \
            return f##name(Sum(a), Sum(b));                                                        \
        else                                                                                       \
            return Sum(a) comparison Sum(b) ? Sum(a) : Sum(b);                                     \
    }
GPUOPS_OVERLOAD_EXTREME(min, <)
GPUOPS_OVERLOAD_EXTREME(max, >)

template <class T, class Sum = typename gpuops::traits::Mixed<T, T>::sum>
GPUOPS_INLINE Sum abs(T x) {
    if constexpr (gpuops::traits::is_float<T>)
        return fabs(x);
    else if constexpr (gpuops::traits::is_signed_integer<T>)
        return x < 0 ? Sum(0ULL - x) : Sum(x);
    else
        return x;
}

template <int E>
GPUOPS_INLINE gpuops::narrow::Float<E> nextafter(gpuops::narrow::Float<E> from,
                                                 gpuops::narrow::Float<E> toward) {
    return gpuops::narrow::next_after(from, toward);
}

template <int E>
GPUOPS_INLINE void sincos(float x, gpuops::narrow::Float<E> *sine,
                          gpuops::narrow::Float<E> *cosine) {
    *sine = sinf(x), *cosine = cosf(x);
}

// For the types that CUDA's own overloads leave out, and for all on the host.
template <class T> GPUOPS_INLINE T __ldg(const T *address) {
    return *address;
}
