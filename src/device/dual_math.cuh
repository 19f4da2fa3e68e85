// The math functions for the dual numbers of dual.cuh, each under its names for double and float.
#pragma once

#include "gpuops/dual.cuh"

#define GPUOPS_DUAL gpuops::dual::Dual<V>

// Each of these defines `name` and `namef`. In a formula, x is the argument's value and y the
// result.
#define GPUOPS_DUAL_FLOAT_NAME(alias, name)                                                        \
    template <class... Arguments,                                                                  \
              gpuops::traits::only_if<(gpuops::traits::is_dual<Arguments> || ...)> = 0>            \
    GPUOPS_INLINE auto alias(Arguments... arguments) {                                             \
        return name(arguments...);                                                                 \
    }
#define GPUOPS_DUAL_UNARY(name, formula)                                                           \
    template <class V> GPUOPS_INLINE GPUOPS_DUAL name(GPUOPS_DUAL argument) {                      \
        [[maybe_unused]] V x = argument.value, y = name(x);                                        \
        return {y, gpuops::dual::product(argument.slope, V(formula))};                             \
    }                                                                                              \
    GPUOPS_DUAL_FLOAT_NAME(name##f, name)
// These have no slope, so the result is a plain number, which also converts to an integer.
#define GPUOPS_DUAL_PLAIN(name)                                                                    \
    template <class V> GPUOPS_INLINE auto name(GPUOPS_DUAL x) {                                    \
        return name(gpuops::dual::plain(x));                                                       \
    }
#define GPUOPS_DUAL_STEPS(name) GPUOPS_DUAL_PLAIN(name) GPUOPS_DUAL_FLOAT_NAME(name##f, name)
// The values are a and b.
#define GPUOPS_DUAL_BINARY(name, by_a, by_b)                                                       \
    template <class V> GPUOPS_INLINE GPUOPS_DUAL name(GPUOPS_DUAL first, GPUOPS_DUAL second) {     \
        using gpuops::dual::product;                                                               \
        [[maybe_unused]] V a = first.value, b = second.value, y = name(a, b);                      \
        return {y, product(first.slope, V(by_a)) + product(second.slope, V(by_b))};                \
    }                                                                                              \
    template <class V, class R, gpuops::traits::only_if<gpuops::dual::is_plain<R>> = 0>            \
    GPUOPS_INLINE GPUOPS_DUAL name(GPUOPS_DUAL a, R b) {                                           \
        return name(a, GPUOPS_DUAL(b));                                                            \
    }                                                                                              \
    template <class V, class R, gpuops::traits::only_if<gpuops::dual::is_plain<R>> = 0>            \
    GPUOPS_INLINE GPUOPS_DUAL name(R a, GPUOPS_DUAL b) {                                           \
        return name(GPUOPS_DUAL(a), b);                                                            \
    }                                                                                              \
    GPUOPS_DUAL_FLOAT_NAME(name##f, name)

// The formulas use each other at the next order.
#define GPUOPS_DUAL_DECLARE(name) template <class V> GPUOPS_INLINE GPUOPS_DUAL name(GPUOPS_DUAL);
GPUOPS_VECTOR_UNARY(GPUOPS_DUAL_DECLARE)
GPUOPS_DUAL_DECLARE(sinpi)
GPUOPS_DUAL_DECLARE(cospi)

GPUOPS_DUAL_PLAIN(isnan)
GPUOPS_DUAL_PLAIN(isinf)
GPUOPS_DUAL_PLAIN(isfinite)
GPUOPS_DUAL_PLAIN(signbit)
GPUOPS_DUAL_STEPS(floor)
GPUOPS_DUAL_STEPS(ceil)
GPUOPS_DUAL_STEPS(trunc)
GPUOPS_DUAL_STEPS(rint)
GPUOPS_DUAL_STEPS(nearbyint)
GPUOPS_DUAL_STEPS(round)
GPUOPS_DUAL_STEPS(lrint)
GPUOPS_DUAL_STEPS(lround)

// clang-format off
GPUOPS_DUAL_UNARY(fabs, int(x > 0) - int(x < 0))
GPUOPS_DUAL_UNARY(sqrt, V(0.5) / y)
GPUOPS_DUAL_UNARY(rsqrt, V(-0.5) * y / x)
GPUOPS_DUAL_UNARY(cbrt, 1 / (3 * y * y))
GPUOPS_DUAL_UNARY(rcbrt, -y / (3 * x))
GPUOPS_DUAL_UNARY(exp, y)
GPUOPS_DUAL_UNARY(exp2, y * V(M_LN2))
GPUOPS_DUAL_UNARY(exp10, y * V(M_LN10))
GPUOPS_DUAL_UNARY(expm1, exp(x))
GPUOPS_DUAL_UNARY(log, 1 / x)
GPUOPS_DUAL_UNARY(log2, V(M_LOG2E) / x)
GPUOPS_DUAL_UNARY(log10, V(M_LOG10E) / x)
GPUOPS_DUAL_UNARY(log1p, 1 / (1 + x))
GPUOPS_DUAL_UNARY(sin, cos(x))
GPUOPS_DUAL_UNARY(cos, -sin(x))
GPUOPS_DUAL_UNARY(tan, 1 + y * y)
GPUOPS_DUAL_UNARY(sinpi, V(M_PI) * cospi(x))
GPUOPS_DUAL_UNARY(cospi, V(-M_PI) * sinpi(x))
GPUOPS_DUAL_UNARY(asin, 1 / sqrt((1 - x) * (1 + x)))
GPUOPS_DUAL_UNARY(acos, -1 / sqrt((1 - x) * (1 + x)))
GPUOPS_DUAL_UNARY(atan, 1 / (1 + x * x))
GPUOPS_DUAL_UNARY(sinh, cosh(x))
GPUOPS_DUAL_UNARY(cosh, sinh(x))
GPUOPS_DUAL_UNARY(tanh, (1 - y) * (1 + y))
GPUOPS_DUAL_UNARY(asinh, 1 / cosh(y))
GPUOPS_DUAL_UNARY(acosh, 1 / (sqrt(x - 1) * sqrt(x + 1)))
GPUOPS_DUAL_UNARY(atanh, 1 / ((1 - x) * (1 + x)))
GPUOPS_DUAL_UNARY(erf, V(M_2_SQRTPI) * exp(-x * x))
GPUOPS_DUAL_UNARY(erfc, V(-M_2_SQRTPI) * exp(-x * x))
GPUOPS_DUAL_UNARY(erfcx, 2 * x * y - V(M_2_SQRTPI))
GPUOPS_DUAL_UNARY(erfinv, exp(y * y) / V(M_2_SQRTPI))
GPUOPS_DUAL_UNARY(erfcinv, exp(y * y) / V(-M_2_SQRTPI))
GPUOPS_DUAL_UNARY(normcdf, V(M_2_SQRTPI * M_SQRT1_2 / 2) * exp(x * x / -2))
GPUOPS_DUAL_UNARY(normcdfinv, exp(y * y / 2) / V(M_2_SQRTPI * M_SQRT1_2 / 2))

GPUOPS_DUAL_BINARY(pow, product(b, V(pow(a, b - 1))), product(y, V(log(a == 0 ? V(1) : a))))
GPUOPS_DUAL_BINARY(hypot, product(a, 1 / y), product(b, 1 / y))
GPUOPS_DUAL_BINARY(atan2, product(b, 1 / (a * a + b * b)), product(a, -1 / (a * a + b * b)))
GPUOPS_DUAL_BINARY(fmod, 1, -rint((a - y) / b))
GPUOPS_DUAL_BINARY(remainder, 1, -rint((a - y) / b))
GPUOPS_DUAL_BINARY(copysign, a == 0 ? 0 : signbit(a) == signbit(b) ? 1 : -1, 0)
GPUOPS_DUAL_BINARY(fdim, int(a > b), -int(a > b))
GPUOPS_DUAL_BINARY(fmin, a == b ? 0.5f : y == a, a == b ? 0.5f : y == b)
GPUOPS_DUAL_BINARY(fmax, a == b ? 0.5f : y == a, a == b ? 0.5f : y == b)
// clang-format on

// `abs`, `min` and `max` of the prelude lead to these. The rest are written with others.

template <class V> GPUOPS_INLINE GPUOPS_DUAL ldexp(GPUOPS_DUAL x, int power) {
    return {ldexp(x.value, power), ldexp(x.slope, power)};
}
template <class V> GPUOPS_INLINE GPUOPS_DUAL frexp(GPUOPS_DUAL x, int *power) {
    frexp(gpuops::dual::plain(x), power);
    return ldexp(x, -*power);
}
template <class V>
GPUOPS_INLINE void sincos(GPUOPS_DUAL x, GPUOPS_DUAL *sine, GPUOPS_DUAL *cosine) {
    *sine = sin(x), *cosine = cos(x);
}
GPUOPS_DUAL_FLOAT_NAME(ldexpf, ldexp)
GPUOPS_DUAL_FLOAT_NAME(frexpf, frexp)
GPUOPS_DUAL_FLOAT_NAME(sincosf, sincos)

// The prelude's `fma` brings its three arguments to one type, and then calls this.
template <class V> GPUOPS_INLINE GPUOPS_DUAL fma(GPUOPS_DUAL a, GPUOPS_DUAL b, GPUOPS_DUAL c) {
    return a * b + c;
}
GPUOPS_DUAL_FLOAT_NAME(fmaf, fma)

// On the host, the quick forms are macros for the plain ones.
#ifdef __CUDACC_RTC__
GPUOPS_DUAL_FLOAT_NAME(__expf, exp)
GPUOPS_DUAL_FLOAT_NAME(__exp10f, exp10)
GPUOPS_DUAL_FLOAT_NAME(__logf, log)
GPUOPS_DUAL_FLOAT_NAME(__log2f, log2)
GPUOPS_DUAL_FLOAT_NAME(__log10f, log10)
GPUOPS_DUAL_FLOAT_NAME(__sinf, sin)
GPUOPS_DUAL_FLOAT_NAME(__cosf, cos)
GPUOPS_DUAL_FLOAT_NAME(__tanf, tan)
GPUOPS_DUAL_FLOAT_NAME(__powf, pow)
GPUOPS_DUAL_FLOAT_NAME(__sincosf, sincos)
template <class V> GPUOPS_INLINE GPUOPS_DUAL __saturatef(GPUOPS_DUAL x) {
    return fmin(fmax(x, 0), 1);
}
#endif

// The prelude's complex arithmetic serves as it is, but its functions call the C library.
template <class V> GPUOPS_INLINE GPUOPS_DUAL abs(complex<GPUOPS_DUAL> z) {
    return hypot(z.re, z.im);
}
template <class V> GPUOPS_INLINE GPUOPS_DUAL arg(const complex<GPUOPS_DUAL> &z) {
    return atan2(z.im, z.re);
}
template <class V> GPUOPS_INLINE complex<GPUOPS_DUAL> exp(complex<GPUOPS_DUAL> z) {
    return polar(exp(z.re), z.im);
}
template <class V> GPUOPS_INLINE complex<GPUOPS_DUAL> log(complex<GPUOPS_DUAL> z) {
    return {log(abs(z)), arg(z)};
}
template <class V> GPUOPS_INLINE complex<GPUOPS_DUAL> sqrt(complex<GPUOPS_DUAL> z) {
    return polar(sqrt(abs(z)), arg(z) / 2);
}

namespace std {
GPUOPS_VECTOR_UNARY(GPUOPS_USING)
GPUOPS_VECTOR_BINARY(GPUOPS_USING)
GPUOPS_PLAIN_UNARY(GPUOPS_USING)
GPUOPS_PLAIN_BINARY(GPUOPS_USING)
using ::abs, ::fmin, ::fmax, ::fma, ::ldexp, ::frexp, ::lrint, ::lround;
using ::isnan, ::isinf, ::isfinite, ::signbit;
} // namespace std
