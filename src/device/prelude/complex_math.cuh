// Elementary functions of complex numbers, with C99's branch cuts, signed zeros and infinities.
// The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions".
#pragma once

#include "gpuops/prelude/complex.cuh"
#include "gpuops/prelude/limits.cuh"

namespace gpuops::elementary {

template <class T> GPUOPS_INLINE complex<T> times_i(complex<T> z) {
    return {-z.im, z.re};
}

// For an odd function, this does what turning by i does, without negating a NaN: a GPU does not
// flip a NaN's sign, which an infinity beside it would then take.
template <class T> GPUOPS_INLINE complex<T> swapped(complex<T> z) {
    return {z.im, z.re};
}

// Whether 1 is lost beside z squared.
template <class T> GPUOPS_INLINE bool is_huge(complex<T> z) {
    return fmax(fabs(z.re), fabs(z.im)) > 1 / numeric_limits<T>::epsilon();
}

// Just below where exp overflows.
template <class T> constexpr int exp_limit = sizeof(T) == 4 ? 88 : 709;

// z * exp(x), finite wherever the product is.
template <class T> complex<T> times_exp(complex<T> z, T x) {
    for (int step = 0; step < 2 && x > exp_limit<T>; step++) {
        z *= libm::exp(T(exp_limit<T>));
        x -= exp_limit<T>;
    }
    return z * libm::exp(x);
}

// z * exp(|x|) / 2, which is z times sinh or cosh for an x beyond exp_limit.
template <class T> complex<T> times_half_exp(complex<T> z, T x) {
    return times_exp(z * (libm::exp(T(exp_limit<T>)) / 2), fabs(x) - exp_limit<T>);
}

template <class T> complex<T> integer_power(complex<T> base, int exponent) {
    int left = exponent < 0 ? -exponent : exponent;
    for (; left % 2 == 0; left /= 2)
        base *= base;
    complex<T> product = base;
    while (left /= 2) {
        base *= base;
        if (left % 2)
            product *= base;
    }
    return exponent < 0 ? 1 / product : product;
}

} // namespace gpuops::elementary

template <class T> complex<T> sqrt(complex<T> z) {
    if (isinf(z.im))
        return {INFINITY, z.im};
    if (z == 0)
        return {0, z.im};
    T larger = fmax(fabs(z.re), fabs(z.im));
    T root_scale = larger > numeric_limits<T>::max() / 4   ? T(0.5)
                   : larger < 4 * numeric_limits<T>::min() ? T(0x1p30)
                                                           : T(1);
    complex<T> scaled = z * (root_scale * root_scale);
    T major = sqrt((fabs(scaled.re) + abs(scaled)) / 2) / root_scale;
    T minor = fabs(z.im) / (2 * major);
    return {z.re < 0 ? minor : major, copysign(z.re < 0 ? major : minor, z.im)};
}

template <class T> complex<T> exp(complex<T> z) {
    if (z.im == 0)
        return {gpuops::libm::exp(z.re), z.im};
    if (isinf(z.re) && !isfinite(z.im))
        return z.re < 0 ? complex<T>(0, copysign(T(0), z.im)) : complex<T>(z.re, NAN);
    return gpuops::elementary::times_exp(polar(T(1), z.im), z.re);
}

template <class T> complex<T> log(complex<T> z) {
    T length = abs(z), major = fmax(fabs(z.re), fabs(z.im)), minor = fmin(fabs(z.re), fabs(z.im));
    if (length > T(0.7) && length < T(1.4))
        return {gpuops::libm::log1p(fma(minor, minor, (major - 1) * (major + 1))) / 2, arg(z)};
    if (length >= numeric_limits<T>::min() && isfinite(length))
        return {gpuops::libm::log(length), arg(z)};
    int shift = length < 1 ? 60 : -1;
    return {gpuops::libm::log(abs(z * ldexp(T(1), shift))) - T(shift * M_LN2), arg(z)};
}

template <class T> complex<T> exp2(complex<T> z) {
    return exp(z * M_LN2);
}
template <class T> complex<T> log2(complex<T> z) {
    return log(z) * M_LOG2E;
}
template <class T> complex<T> log10(complex<T> z) {
    return log(z) * M_LOG10E;
}

template <class T> complex<T> expm1(complex<T> z) {
    using namespace gpuops;
    complex<T> turn = polar(T(1), z.im);
    T half_sine = libm::sin(z.im / 2);
    return {libm::expm1(z.re) * turn.re - 2 * half_sine * half_sine, libm::exp(z.re) * turn.im};
}

template <class T> complex<T> log1p(complex<T> z) {
    if (!(norm(z) < T(0.25)))
        return log(z + 1);
    return {gpuops::libm::log1p(z.re * (2 + z.re) + z.im * z.im) / 2, arg(z + 1)};
}

template <class A, class B, class T = decltype(A() + B())>
complex<T> pow(complex<A> base, complex<B> exponent) {
    if (exponent == 0)
        return 1;
    if (base == 0)
        return exponent.re > 0 ? complex<T>(0) : complex<T>(NAN, NAN);
    if (exponent.im == 0 && fabs(exponent.re) < 100 && exponent.re == trunc(exponent.re))
        return gpuops::elementary::integer_power(complex<T>(base), int(exponent.re));
    return exp(exponent * log(complex<T>(base)));
}
template <class T, class R, GPUOPS_IF_REAL(R)> complex<T> pow(complex<T> base, R exponent) {
    return pow(base, complex<T>(exponent));
}
template <class T, class R, GPUOPS_IF_REAL(R)> complex<T> pow(R base, complex<T> exponent) {
    return pow(complex<T>(base), exponent);
}

template <class T> complex<T> sinh(complex<T> z) {
    using namespace gpuops;
    if (z.im == 0)
        return {libm::sinh(z.re), z.im};
    if (!isfinite(z.im))
        return {z.re == 0 || isinf(z.re) ? z.re : T(NAN), NAN};
    complex<T> turn = polar(T(1), z.im);
    if (fabs(z.re) > elementary::exp_limit<T>)
        return elementary::times_half_exp(z.re < 0 ? -conj(turn) : turn, z.re);
    return {libm::sinh(z.re) * turn.re, libm::cosh(z.re) * turn.im};
}

template <class T> complex<T> cosh(complex<T> z) {
    using namespace gpuops;
    if (z.im == 0)
        return {libm::cosh(z.re), copysign(T(1), z.re) * z.im};
    if (!isfinite(z.im))
        return {isinf(z.re) ? INFINITY : NAN, z.re == 0 ? 0 : NAN};
    complex<T> turn = polar(T(1), z.im);
    if (fabs(z.re) > elementary::exp_limit<T>)
        return elementary::times_half_exp(z.re < 0 ? conj(turn) : turn, z.re);
    return {libm::cosh(z.re) * turn.re, libm::sinh(z.re) * turn.im};
}

template <class T> complex<T> tanh(complex<T> z) {
    using namespace gpuops;
    if (z.im == 0)
        return {libm::tanh(z.re), z.im};
    if (!isfinite(z.im))
        return isinf(z.re) ? complex<T>(copysign(T(1), z.re), copysign(T(0), z.im))
                           : complex<T>(z.re == 0 ? z.re : T(NAN), NAN);
    complex<T> turn = polar(T(1), z.im);
    if (fabs(z.re) > 22)
        return {copysign(T(1), z.re), 4 * turn.re * turn.im * libm::exp(-2 * fabs(z.re))};
    T sine = libm::sinh(z.re);
    return complex<T>(sine * libm::cosh(z.re), turn.re * turn.im) /
           (sine * sine + turn.re * turn.re);
}

template <class T> complex<T> asinh(complex<T> z) {
    using namespace gpuops;
    complex<T> folded(fabs(z.re), fabs(z.im)), result;
    if (elementary::is_huge(z)) {
        result = log(folded) + M_LN2;
    } else if (isnan(z)) {
        result = {NAN, z.im == 0 ? 0 : NAN};
    } else {
        complex<T> a = sqrt(complex<T>(1 - folded.im, folded.re));
        complex<T> b = sqrt(complex<T>(1 + folded.im, folded.re));
        result = {libm::asinh(a.re * b.im + a.im * b.re),
                  libm::atan2(folded.im, a.re * b.re + a.im * b.im)};
    }
    return {copysign(result.re, z.re), copysign(result.im, z.im)};
}

template <class T> complex<T> acosh(complex<T> z) {
    using namespace gpuops;
    if (elementary::is_huge(z))
        return log(z) + M_LN2;
    if (isnan(z))
        return {NAN, z.re == 0 ? M_PI_2 : NAN};
    complex<T> a = sqrt(z - 1), b = sqrt(z + 1);
    return {libm::asinh(a.re * b.re + a.im * b.im), 2 * libm::atan2(a.im, b.re)};
}

template <class T> complex<T> atanh(complex<T> z) {
    using namespace gpuops;
    T x = fabs(z.re), y = fabs(z.im), re, im;
    if (isinf(z) || (x == 0 && isnan(y))) {
        re = 0, im = isnan(y) ? y : T(M_PI_2);
    } else if (elementary::is_huge(z)) {
        T half_length = abs(z / 2);
        re = x / half_length / half_length / 4, im = isnan(z) ? T(NAN) : T(M_PI_2);
    } else {
        bool at_pole = x == 1 && y < numeric_limits<T>::epsilon();
        re = at_pole ? (T(M_LN2) - libm::log(y)) / 2
                     : libm::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
        im = at_pole && y > 0 ? T(M_PI_4) : libm::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
    }
    return {copysign(re, z.re), copysign(im, z.im)};
}

template <class T> complex<T> acos(complex<T> z) {
    complex<T> turned = acosh(z);
    return {fabs(turned.im), !isnan(z.im) && signbit(z.im) ? turned.re : -turned.re};
}
template <class T> complex<T> cos(complex<T> z) {
    return cosh(gpuops::elementary::times_i(z));
}

#define GPUOPS_FROM_HYPERBOLIC(name)                                                               \
    template <class T> complex<T> name(complex<T> z) {                                             \
        return gpuops::elementary::swapped(name##h(gpuops::elementary::swapped(z)));               \
    }
GPUOPS_FROM_HYPERBOLIC(sin)
GPUOPS_FROM_HYPERBOLIC(tan)
GPUOPS_FROM_HYPERBOLIC(asin)
GPUOPS_FROM_HYPERBOLIC(atan)
