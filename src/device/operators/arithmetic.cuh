// Arithmetic and bitwise operations. Integers wrap, and division by an integer zero gives 0.
#pragma once

#include "gpuops/prelude.cuh"

namespace gpuops::op {

using namespace traits;

// The type in which sums and products of T wrap instead of overflowing.
template <class T>
using wrapping = choose<is_integral<T>, choose<sizeof(T) == 8, uint64_t, uint32_t>, T>;

template <class T> GPUOPS_INLINE T add(T a, T b) {
    return T(wrapping<T>(a) + wrapping<T>(b));
}
template <class T> GPUOPS_INLINE T subtract(T a, T b) {
    return T(wrapping<T>(a) - wrapping<T>(b));
}
template <class T> GPUOPS_INLINE T multiply(T a, T b) {
    return T(wrapping<T>(a) * wrapping<T>(b));
}
// The product of the chain rule: a factor of zero wins even over an infinity or NaN.
template <class T> GPUOPS_INLINE T multiply_or_zero(T a, T b) {
    T product = a * b;
    return GPUOPS_BLEND((a == 0) | (b == 0), T(0), product);
}
template <class T> GPUOPS_INLINE T square(T x) {
    return multiply(x, x);
}
template <class T> GPUOPS_INLINE T negative(T x) {
    return T(-wrapping<T>(x));
}
template <class T> GPUOPS_INLINE T positive(T x) {
    return x;
}

template <class T> GPUOPS_INLINE T divide(T a, T b) {
    static_assert(!is_integral<T>, "true division takes floats");
    return a / b;
}

template <class T> GPUOPS_INLINE T conjugate(T x) {
    return ::conj(x);
}
template <class T> GPUOPS_INLINE real_t<T> real(T x) {
    return parts::real(x);
}
template <class T> GPUOPS_INLINE real_t<T> imag(T x) {
    return parts::imag(x);
}
template <class T> GPUOPS_INLINE real_t<T> absolute(T x) {
    return real_t<T>(::abs(x));
}

template <class T> GPUOPS_INLINE T sign(T x) {
    if constexpr (is_complex<T>) {
        if (::isinf(x.re))
            return ::isinf(x.im) ? T(NAN, NAN) : T(sign(x.re), 0);
        if (::isinf(x.im))
            return T(0, sign(x.im));
        T safe = ::fabs(x.re) > 1 ? x / 2 : x; // whose length cannot overflow
        return x == 0 ? T(0) : safe / ::abs(safe);
    } else if constexpr (is_float<T>) {
        widened<T> wide = x;
        return wide > 0 ? 1 : wide < 0 ? -1 : wide == 0 ? 0 : wide;
    } else {
        return T((x > 0) - (is_signed_integer<T> && int64_t(x) < 0));
    }
}

template <class T> GPUOPS_INLINE T reciprocal(T x) {
    if constexpr (is_complex<T>) {
        bool steep = ::fabs(x.re) < ::fabs(x.im);
        real_t<T> major = steep ? x.im : x.re, minor = steep ? x.re : x.im, ratio = minor / major;
        return (steep ? T(ratio, -1) : T(1, -ratio)) / (major + minor * ratio);
    } else if constexpr (is_float<T>) {
        return 1 / x;
    } else {
        return x == 1 || (is_signed_integer<T> && x == T(-1)) ? x : T(0);
    }
}

// Whether the hardware's a / b could trap: by zero, or the least integer by -1.
template <class T> GPUOPS_INLINE bool may_trap(T divisor) {
    return divisor == 0 || (is_signed_integer<T> && divisor == T(-1));
}

// With the sign of a.
template <class T> GPUOPS_INLINE T fmod(T a, T b) {
    if constexpr (is_float<T>)
        return ::fmod(a, b);
    else
        return may_trap(b) ? T(0) : T(a % b);
}

// Whether a division that left `rest` was rounded up by truncating.
template <class T> GPUOPS_INLINE bool rounded_up(T rest, T divisor) {
    if constexpr (is_float<T> || is_signed_integer<T>)
        return rest != 0 && (rest < 0) != (divisor < 0);
    else
        return false;
}

// A CPU has no vector instruction that divides integers. A double holds these with 20 bits to
// spare, so their floored quotient can be found exactly in doubles.
#ifdef __CUDACC_RTC__
template <class T> constexpr bool divides_as_double = false;
#else
template <class T> constexpr bool divides_as_double = is_integral<T> && sizeof(T) <= 4;
#endif

// All that depends on b alone leaves the loop when b is one number. A zero b gives 0.
template <class T> GPUOPS_INLINE T quotient_as_double(T a, T b) {
    const double inverse = double(int(b != 0)) / double(b + (b == 0));
    // a / b is a multiple of 1 / b. Half of that keeps it clear of the integers by far more than
    // any rounding here, and taking away 0.5 then makes its floor the nearest integer.
    const double centred = double(a) * inverse + (0.5 * ::fabs(inverse) - 0.5);
    // This sum has no bits for a fraction, and its low bits are the nearest integer, wrapped.
    return T(int(__double_as_longlong(centred + 0x1.8p52)));
}

// With the sign of b.
template <class T> GPUOPS_INLINE T remainder(T a, T b) {
    if constexpr (divides_as_double<T>)
        return T(subtract(a, multiply(quotient_as_double(a, b), b)) & -int(b != 0));
    T rest = fmod(a, b);
    if constexpr (is_float<T>)
        rest = rest == 0 ? ::copysign(rest, b) : rest;
    return rounded_up(rest, b) ? add(rest, b) : rest;
}

template <class T> GPUOPS_INLINE T floor_divide(T a, T b) {
    if constexpr (is_narrow<T>) {
        return floor_divide<float>(a, b);
    } else if constexpr (is_float<T>) {
        if (b == 0)
            return a / b;
        T rest = fmod(a, b), quotient = (a - rest) / b - T(rounded_up(rest, b));
        T whole = ::floor(quotient);
        return quotient == 0 ? ::copysign(T(0), a / b) : whole + T(quotient - whole > T(0.5));
    } else if constexpr (divides_as_double<T>) {
        return quotient_as_double(a, b);
    } else {
        return may_trap(b) ? multiply(a, b) : T(a / b - rounded_up(T(a % b), b));
    }
}

// An integer to a negative power is truncated: 0, unless the base is 1 or -1.
template <class T> GPUOPS_INLINE T power(T base, T exponent) {
    if constexpr (is_complex<T>) {
        return ::pow(base, exponent);
    } else if constexpr (is_float<T>) {
        return libm::pow(widened<T>(base), widened<T>(exponent));
    } else {
        if constexpr (is_signed_integer<T>) {
            if (exponent < 0)
                return exponent & 1 ? reciprocal(base) : square(reciprocal(base));
        }
        T product = 1;
        for (wrapping<T> left = exponent; left; left >>= 1, base = square(base))
            product = left & 1 ? multiply(product, base) : product;
        return product;
    }
}

template <class T> GPUOPS_INLINE wrapping<T> magnitude(T x) {
    return unsigned_of<sizeof(T)>(absolute(x));
}

template <class T> GPUOPS_INLINE T gcd(T a, T b) {
    wrapping<T> divisor = magnitude(a);
    for (wrapping<T> rest = magnitude(b); rest;) {
        wrapping<T> next = divisor % rest;
        divisor = rest, rest = next;
    }
    return T(divisor);
}

template <class T> GPUOPS_INLINE T lcm(T a, T b) {
    return a == 0 ? T(0) : T(magnitude(a) / magnitude(gcd(a, b)) * magnitude(b));
}

template <class T> GPUOPS_INLINE T bitwise_and(T a, T b) {
    return a & b;
}
template <class T> GPUOPS_INLINE T bitwise_or(T a, T b) {
    return a | b;
}
template <class T> GPUOPS_INLINE T bitwise_xor(T a, T b) {
    return a ^ b;
}
template <class T> GPUOPS_INLINE T invert(T x) {
    return x ^ T(-1);
}

// A count that is negative, or the width or more, shifts everything out.
template <class T> GPUOPS_INLINE T left_shift(T x, T count) {
    return wrapping<T>(count) < 8 * sizeof(T) ? T(wrapping<T>(x) << count) : T(0);
}
template <class T> GPUOPS_INLINE T right_shift(T x, T count) {
    constexpr int last = 8 * sizeof(T) - 1;
    return wrapping<T>(count) <= last ? T(x >> count) : T(x >> last >> 1);
}

} // namespace gpuops::op
