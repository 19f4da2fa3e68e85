// complex<T> and its arithmetic. A real operand takes the complex one's precision, as a Lua number
// does; two complex operands meet in the wider.
#pragma once

#include "gpuops/prelude/math.cuh"

// These are found through their argument even where the global names are left free.
namespace gpuops::parts {

struct Lookup {};

template <class T> GPUOPS_INLINE constexpr T real(const complex<T> &z) {
    return z.real();
}
template <class T> GPUOPS_INLINE constexpr T imag(const complex<T> &z) {
    return z.imag();
}
template <class T> GPUOPS_INLINE T arg(const complex<T> &z) {
    return libm::atan2(z.imag(), z.real());
}
template <class T> GPUOPS_INLINE traits::only_if<traits::is_real<T>, T> real(T x) {
    return x;
}
template <class T> GPUOPS_INLINE traits::only_if<traits::is_real<T>, T> imag(T) {
    return T(0);
}
template <class T> GPUOPS_INLINE typename traits::Mixed<T, T>::result arg(T x) {
    return ::atan2(T(0), x);
}

} // namespace gpuops::parts

// Whole CUDA programs often have a type called `real`.
#ifndef GPUOPS_RAW_MODULE
using gpuops::parts::arg;
using gpuops::parts::imag;
using gpuops::parts::real;
#endif

#define GPUOPS_IF_REAL(R) gpuops::traits::only_if<gpuops::traits::is_real<R>> = 0
#define GPUOPS_COMPLEX_ASSIGNMENT(symbol)                                                          \
    template <class U> GPUOPS_INLINE constexpr complex &operator symbol##=(const U &other) {       \
        return *this = *this symbol other;                                                         \
    }

template <class T> struct alignas(2 * sizeof(T)) complex : gpuops::parts::Lookup {
    using value_type = T;
    T re, im;

    complex() = default;
    GPUOPS_INLINE constexpr complex(T real, T imag) : re(real), im(imag) {}
    template <class R, GPUOPS_IF_REAL(R)>
    GPUOPS_INLINE constexpr complex(R real) : re(T(real)), im(0) {}
    template <class A, class B, GPUOPS_IF_REAL(A), GPUOPS_IF_REAL(B)>
    GPUOPS_INLINE constexpr complex(A real, B imag) : re(T(real)), im(T(imag)) {}
    template <class U>
    GPUOPS_INLINE constexpr complex(const complex<U> &z) : re(T(z.re)), im(T(z.im)) {}

    GPUOPS_INLINE constexpr T real() const {
        return re;
    }
    GPUOPS_INLINE constexpr T imag() const {
        return im;
    }
    GPUOPS_INLINE constexpr void real(T value) {
        re = value;
    }
    GPUOPS_INLINE constexpr void imag(T value) {
        im = value;
    }
    GPUOPS_INLINE constexpr explicit operator bool() const {
        return re != 0 || im != 0;
    }

    GPUOPS_INLINE constexpr complex operator+() const {
        return *this;
    }
    GPUOPS_INLINE constexpr complex operator-() const {
        return {-re, -im};
    }
    GPUOPS_COMPLEX_ASSIGNMENT(+)
    GPUOPS_COMPLEX_ASSIGNMENT(-)
    GPUOPS_COMPLEX_ASSIGNMENT(*)
    GPUOPS_COMPLEX_ASSIGNMENT(/)
};

template <class A, class B>
GPUOPS_INLINE constexpr complex<decltype(A() + B())> operator+(complex<A> a, complex<B> b) {
    return {a.re + b.re, a.im + b.im};
}
template <class A, class B>
GPUOPS_INLINE constexpr complex<decltype(A() + B())> operator-(complex<A> a, complex<B> b) {
    return {a.re - b.re, a.im - b.im};
}
template <class A, class B>
GPUOPS_INLINE constexpr complex<decltype(A() + B())> operator*(complex<A> a, complex<B> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Smith's division, with selections for its branches so that neighbouring lanes stay together.
template <class A, class B, class T = decltype(A() + B())>
GPUOPS_INLINE complex<T> operator/(complex<A> a, complex<B> b) {
    bool steep = fabs(b.re) < fabs(b.im), zero = (b.re == 0) & (b.im == 0);
    T major = steep ? b.im : b.re, minor = steep ? b.re : b.im;
    T ratio = minor / major;
    T scale = 1 / (zero ? T(0) : major + minor * ratio);
    T re = steep ? a.re * ratio + a.im : a.re + a.im * ratio;
    T im = steep ? a.im * ratio - a.re : a.im - a.re * ratio;
    return {(zero ? T(a.re) : re) * scale, (zero ? T(a.im) : im) * scale};
}

template <class A, class B> GPUOPS_INLINE constexpr bool operator==(complex<A> a, complex<B> b) {
    return (a.re == b.re) & (a.im == b.im);
}
template <class A, class B> GPUOPS_INLINE constexpr bool operator!=(complex<A> a, complex<B> b) {
    return !(a == b);
}

// Defines `z symbol x` and `x symbol z` for a real x.
#define GPUOPS_COMPLEX_WITH_REAL(Result, symbol, complex_first, real_first)                        \
    template <class T, class R, GPUOPS_IF_REAL(R)>                                                 \
    GPUOPS_INLINE constexpr Result operator symbol(complex<T> z, R x) {                            \
        return complex_first;                                                                      \
    }                                                                                              \
    template <class T, class R, GPUOPS_IF_REAL(R)>                                                 \
    GPUOPS_INLINE constexpr Result operator symbol(R x, complex<T> z) {                            \
        return real_first;                                                                         \
    }
GPUOPS_COMPLEX_WITH_REAL(complex<T>, +, complex<T>(z.re + T(x), z.im), z + x)
GPUOPS_COMPLEX_WITH_REAL(complex<T>, -, complex<T>(z.re - T(x), z.im), -z + x)
GPUOPS_COMPLEX_WITH_REAL(complex<T>, *, complex<T>(z.re *T(x), z.im *T(x)), z *x)
GPUOPS_COMPLEX_WITH_REAL(complex<T>, /, complex<T>(z.re / T(x), z.im / T(x)), complex<T>(x) / z)
GPUOPS_COMPLEX_WITH_REAL(bool, ==, z == complex<T>(x), z == x)
GPUOPS_COMPLEX_WITH_REAL(bool, !=, !(z == x), z != x)

template <class T> GPUOPS_INLINE constexpr complex<T> conj(complex<T> z) {
    return {z.re, -z.im};
}
template <class T> GPUOPS_INLINE constexpr T norm(complex<T> z) {
    return z.re * z.re + z.im * z.im;
}
template <class T> GPUOPS_INLINE T abs(complex<T> z) {
    return gpuops::libm::hypot(z.re, z.im);
}
template <class T> GPUOPS_INLINE T fabs(complex<T> z) {
    return abs(z);
}
template <class T> GPUOPS_INLINE bool isnan(complex<T> z) {
    return isnan(z.re) || isnan(z.im);
}
template <class T> GPUOPS_INLINE bool isinf(complex<T> z) {
    return isinf(z.re) || isinf(z.im);
}
template <class T> GPUOPS_INLINE bool isfinite(complex<T> z) {
    return isfinite(z.re) && isfinite(z.im);
}

// So that one text serves real and complex types.
template <class R, GPUOPS_IF_REAL(R)> GPUOPS_INLINE constexpr R conj(R x) {
    return x;
}
template <class R, GPUOPS_IF_REAL(R)> GPUOPS_INLINE constexpr auto norm(R x) {
    return x * x;
}

template <class A, class B = A, class T = typename gpuops::traits::Mixed<A, B>::wide>
GPUOPS_INLINE complex<T> polar(A amplitude, B phase = B()) {
    T sine, cosine;
    sincos(T(phase), &sine, &cosine);
    return {T(amplitude) * cosine, T(amplitude) * sine};
}
