// Dual numbers, which differentiate a user's kernel: its text is compiled again with this type in
// place of its floats, and each operation then carries a derivative along with its value. V may be
// a Dual itself, which gives higher derivatives.
//
// Nothing converts a Dual to a float, so text that would lose a derivative does not compile.
#pragma once

#include "gpuops/operators/arithmetic.cuh"
#include "gpuops/prelude.cuh"

// As a base, this lets the prelude's templates find the global functions of dual_math.cuh.
// Each level of nesting has a type of its own, since two of one type would need padding.
template <class V> struct _DualLookup {};

namespace gpuops::dual {

template <class R> constexpr bool is_plain = traits::is_real<R> && !traits::is_dual<R>;

// multiply_or_zero, differentiated by the product rule at each level of nesting.
template <class V> GPUOPS_INLINE V product(V a, V b) {
    if constexpr (traits::is_dual<V>)
        return {product(a.value, b.value), product(a.slope, b.value) + product(a.value, b.slope)};
    else
        return op::multiply_or_zero(a, b);
}

// The float at the bottom.
template <class V> GPUOPS_INLINE constexpr auto plain(V x) {
    if constexpr (traits::is_dual<V>)
        return plain(x.value);
    else
        return x;
}

#define GPUOPS_DUAL_ASSIGNMENT(symbol)                                                             \
    GPUOPS_INLINE Dual &operator symbol##=(Dual other) {                                           \
        return *this = *this symbol other;                                                         \
    }
#define GPUOPS_DUAL_COMPARISON(symbol)                                                             \
    friend GPUOPS_INLINE constexpr bool operator symbol(Dual a, Dual b) {                          \
        return a.value symbol b.value;                                                             \
    }

template <class V> struct Dual : _DualLookup<V> {
    V value, slope;

    Dual() = default;
    GPUOPS_INLINE constexpr Dual(V value, V slope) : value(value), slope(slope) {}
    template <class R, traits::only_if<is_plain<R>> = 0>
    GPUOPS_INLINE constexpr Dual(R constant) : value(V(traits::widened<R>(constant))), slope(0) {}

    template <class I, traits::only_if<traits::is_integral<I>> = 0>
    GPUOPS_INLINE constexpr explicit operator I() const {
        return I(value);
    }

    friend GPUOPS_INLINE constexpr Dual operator+(Dual x) {
        return x;
    }
    friend GPUOPS_INLINE constexpr Dual operator-(Dual x) {
        return {-x.value, -x.slope};
    }
    friend GPUOPS_INLINE constexpr Dual operator+(Dual a, Dual b) {
        return {a.value + b.value, a.slope + b.slope};
    }
    friend GPUOPS_INLINE constexpr Dual operator-(Dual a, Dual b) {
        return {a.value - b.value, a.slope - b.slope};
    }
    friend GPUOPS_INLINE Dual operator*(Dual a, Dual b) {
        return {a.value * b.value, product(a.slope, b.value) + product(a.value, b.slope)};
    }
    friend GPUOPS_INLINE Dual operator/(Dual a, Dual b) {
        V quotient = a.value / b.value, inverse = V(1) / b.value;
        return {quotient, product(a.slope, inverse) - product(b.slope, product(quotient, inverse))};
    }
    GPUOPS_DUAL_ASSIGNMENT(+)
    GPUOPS_DUAL_ASSIGNMENT(-)
    GPUOPS_DUAL_ASSIGNMENT(*)
    GPUOPS_DUAL_ASSIGNMENT(/)
    GPUOPS_DUAL_COMPARISON(==)
    GPUOPS_DUAL_COMPARISON(!=)
    GPUOPS_DUAL_COMPARISON(<)
    GPUOPS_DUAL_COMPARISON(<=)
    GPUOPS_DUAL_COMPARISON(>)
    GPUOPS_DUAL_COMPARISON(>=)
};

// An input, whose slope is 1 in each direction that has its bit set, the outermost Dual's lowest.
template <class D, class R> GPUOPS_INLINE D seeded(R input, unsigned directions) {
    if constexpr (traits::is_dual<D>) {
        using V = decltype(D::value);
        return {seeded<V>(input, directions >> 1), V(directions & 1)};
    } else {
        return D(traits::widened<R>(input));
    }
}
template <class D, class R>
GPUOPS_INLINE complex<D> seeded(complex<R> input, unsigned real_directions, unsigned directions) {
    return {seeded<D>(input.re, real_directions), seeded<D>(input.im, directions)};
}

// The derivative in all the directions, one after another.
template <class V> GPUOPS_INLINE auto derivative(V x) {
    if constexpr (traits::is_dual<V>)
        return derivative(x.slope);
    else
        return x;
}
template <class D> GPUOPS_INLINE auto derivative(complex<D> z) {
    return complex<decltype(derivative(z.re))>(derivative(z.re), derivative(z.im));
}

} // namespace gpuops::dual

template <class V> struct numeric_limits<gpuops::dual::Dual<V>> : numeric_limits<V> {};

#include "gpuops/dual_math.cuh"
