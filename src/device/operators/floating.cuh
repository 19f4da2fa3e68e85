// Operations on floats and complex numbers. 16-bit floats compute in float and round once.
#pragma once

#include "gpuops/prelude.cuh"

// Each is NumPy's name, then C's.
// clang-format off
#define GPUOPS_TRANSCENDENTAL_UNARY(X)                                                             \
    X(exp, exp) X(exp2, exp2) X(expm1, expm1) X(log, log) X(log2, log2) X(log10, log10)            \
    X(log1p, log1p) X(cbrt, cbrt) X(sin, sin) X(cos, cos) X(tan, tan) X(arcsin, asin)              \
    X(arccos, acos) X(arctan, atan) X(sinh, sinh) X(cosh, cosh) X(tanh, tanh) X(arcsinh, asinh)    \
    X(arccosh, acosh) X(arctanh, atanh) X(erf, erf) X(erfc, erfc)
// clang-format on

namespace gpuops::op {

using namespace traits;

#define GPUOPS_TRANSCENDENTAL(name, c_name)                                                        \
    template <class T> GPUOPS_INLINE T name(T x) {                                                 \
        if constexpr (is_complex<T>)                                                               \
            return ::c_name(x);                                                                    \
        else                                                                                       \
            return libm::c_name(widened<T>(x));                                                    \
    }
GPUOPS_TRANSCENDENTAL_UNARY(GPUOPS_TRANSCENDENTAL)

#define GPUOPS_TO_WHOLE(name)                                                                      \
    template <class T> GPUOPS_INLINE T name(T x) {                                                 \
        if constexpr (is_complex<T>)                                                               \
            return {::name(x.re), ::name(x.im)};                                                   \
        else if constexpr (is_float<T>)                                                            \
            return ::name(x);                                                                      \
        else                                                                                       \
            return x;                                                                              \
    }
GPUOPS_TO_WHOLE(floor)
GPUOPS_TO_WHOLE(ceil)
GPUOPS_TO_WHOLE(trunc)
GPUOPS_TO_WHOLE(rint)

template <class T> GPUOPS_INLINE T sqrt(T x) {
    return ::sqrt(x);
}

// x to the power Halves / 2, with pow's results for zeros, infinities and NaN. A negative power is
// taken of the reciprocal, so that nothing overflows on the way to a result that fits.
template <int Halves, class T> GPUOPS_INLINE T power_by_halves(T x) {
    typedef traits::widened<T> Wide;
    constexpr int halves = Halves < 0 ? -Halves : Halves, whole = halves / 2;
    Wide base = x;
    if constexpr (halves % 2) // pow drops the sign of -0 and of -infinity, and sqrt does not
        base = base == -INFINITY ? Wide(INFINITY) : base + Wide(0);
    if constexpr (Halves == -1)
        return T(1 / ::sqrt(base));
    if constexpr (Halves < 0)
        base = 1 / base;
    Wide squared = base * base, result = 1;
    if constexpr (whole >= 2)
        result = whole == 4 ? squared * squared : squared;
    if constexpr (whole % 2)
        result *= base;
    if constexpr (halves % 2)
        result *= ::sqrt(base);
    return T(result);
}
template <class T> GPUOPS_INLINE T fabs(T x) {
    return ::fabs(x);
}
template <class T> GPUOPS_INLINE T lgamma(T x) {
    return ::lgamma(x);
}
template <class T> GPUOPS_INLINE T nextafter(T from, T toward) {
    return ::nextafter(from, toward);
}
template <class T> GPUOPS_INLINE T deg2rad(T x) {
    return x * (widened<T>(M_PI) / 180);
}
template <class T> GPUOPS_INLINE T rad2deg(T x) {
    return x * (180 / widened<T>(M_PI));
}

template <class T> GPUOPS_INLINE T arctan2(T y, T x) {
    return libm::atan2(widened<T>(y), widened<T>(x));
}
template <class T> GPUOPS_INLINE T hypot(T a, T b) {
    return libm::hypot(widened<T>(a), widened<T>(b));
}

template <class T> GPUOPS_INLINE T copysign(T magnitude, T sign) {
    if constexpr (is_narrow<T>)
        return T::from_bits((magnitude.bits & 0x7fff) | (sign.bits & 0x8000));
    else
        return ::copysign(magnitude, sign);
}

// The step away from zero; NumPy's float16 alone always steps upward.
template <class T> GPUOPS_INLINE T spacing(T x) {
    T toward = x < 0 && !same<T, half> ? -INFINITY : INFINITY;
    return ::isinf(x) ? T(NAN) : nextafter(x, toward) - x;
}

template <class T> GPUOPS_INLINE T heaviside(T x, T at_zero) {
    widened<T> wide = x;
    return wide == 0 ? widened<T>(at_zero) : wide < 0 ? 0 : wide > 0 ? 1 : wide;
}

template <class T> GPUOPS_INLINE T ldexp(T x, long long power) {
    constexpr long long beyond_any_range = 4096;
    return ::ldexp(x, int(::max(-beyond_any_range, ::min(power, beyond_any_range))));
}

template <class T> GPUOPS_INLINE T logaddexp(T first, T second) {
    widened<T> a = first, b = second;
    return a == b ? a + widened<T>(M_LN2) : (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}
template <class T> GPUOPS_INLINE T logaddexp2(T first, T second) {
    widened<T> a = first, b = second;
    return a == b ? a + 1 : (a > b ? a : b) + widened<T>(M_LOG2E) * log1p(exp2(-fabs(a - b)));
}

template <class T> GPUOPS_INLINE real_t<T> angle(T x) {
    return arctan2(parts::imag(x), parts::real(x));
}
template <class T> GPUOPS_INLINE complex_t<T> make_complex(T re, T im) {
    return {re, im};
}
template <class T> GPUOPS_INLINE complex_t<T> polar(T amplitude, T phase) {
    return ::polar(amplitude, phase);
}

} // namespace gpuops::op
