// What kind of number a type is, and the types that NumPy derives from it.
#pragma once

#include "gpuops/prelude/language.cuh"

template <class T> struct complex;

namespace gpuops::narrow {
template <int ExponentBits> struct Float;
}

using half = gpuops::narrow::Float<5>;
using bfloat16 = gpuops::narrow::Float<8>;

namespace gpuops::dual {
template <class V> struct Dual;
}

namespace gpuops::traits {

template <bool Condition, class A, class B> struct Choose { using type = A; };
template <class A, class B> struct Choose<false, A, B> { using type = B; };
template <bool Condition, class A, class B> using choose = typename Choose<Condition, A, B>::type;

// `only_if<true, T>` is T, which is then not deduced; `only_if<false, T>` drops an overload.
template <bool Condition, class T> struct OnlyIf {};
template <class T> struct OnlyIf<true, T> { using type = T; };
template <bool Condition, class T = int> using only_if = typename OnlyIf<Condition, T>::type;

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

// As NumPy's dtype.kind.
template <class T> constexpr char kind = 'V';
template <class T> constexpr char kind<const T> = kind<T>;
template <class T> constexpr char kind<complex<T>> = 'c';
template <int ExponentBits> constexpr char kind<narrow::Float<ExponentBits>> = 'f';
template <class V> constexpr char kind<dual::Dual<V>> = 'f';
template <> constexpr char kind<float> = 'f';
template <> constexpr char kind<double> = 'f';
template <> constexpr char kind<bool> = 'b';
template <> constexpr char kind<char> = char(-1) < 0 ? 'i' : 'u';
template <> constexpr char kind<signed char> = 'i';
template <> constexpr char kind<short> = 'i';
template <> constexpr char kind<int> = 'i';
template <> constexpr char kind<long> = 'i';
template <> constexpr char kind<long long> = 'i';
template <> constexpr char kind<unsigned char> = 'u';
template <> constexpr char kind<unsigned short> = 'u';
template <> constexpr char kind<unsigned int> = 'u';
template <> constexpr char kind<unsigned long> = 'u';
template <> constexpr char kind<unsigned long long> = 'u';

template <class T> constexpr bool is_complex = kind<T> == 'c';
template <class T> constexpr bool is_float = kind<T> == 'f';
template <class T> constexpr bool is_narrow = is_float<T> && sizeof(T) == 2;
template <class T> constexpr bool is_signed_integer = kind<T> == 'i';
template <class T> constexpr bool is_integral = kind<T> == 'b' || kind<T> == 'i' || kind<T> == 'u';
template <class T> constexpr bool is_real = is_integral<T> || is_float<T>;

template <int Bytes, class A, class B, class C, class D>
using by_size = choose<Bytes == 1, A, choose<Bytes == 2, B, choose<Bytes == 4, C, D>>>;
template <int Bytes> using signed_of = by_size<Bytes, int8_t, int16_t, int32_t, int64_t>;
template <int Bytes> using unsigned_of = by_size<Bytes, uint8_t, uint16_t, uint32_t, uint64_t>;

// The type that arithmetic on T is done in: float for 16-bit floats.
template <class T> using widened = choose<is_narrow<T>, float, T>;

template <class T> struct Part { using type = T; };
template <class T> struct Part<const T> : Part<T> {};
template <class T> struct Part<complex<T>> { using type = T; };

// The size of the narrowest float that NumPy lets hold a T, or each part of one.
template <class T>
constexpr int float_bytes = is_complex<T> ? sizeof(T) / 2
                            : is_float<T> ? sizeof(T)
                                          : 2 * sizeof(T);

// See dual.cuh. A kernel that is being differentiated has one such type, which all others give way
// to.
template <class T> constexpr bool is_dual = false;
template <class V> constexpr bool is_dual<dual::Dual<V>> = true;

template <class A, class B> auto promoted() {
    using PartA = typename Part<A>::type;
    using Dual = choose<is_dual<PartA>, PartA, typename Part<B>::type>;
    constexpr int bytes = float_bytes < A >> float_bytes<B> ? float_bytes<A> : float_bytes<B>;
    using Wide = choose<(bytes > 4), double, float>;
    if constexpr (same<const A, const B> || kind<B> == 'b')
        return A();
    else if constexpr (kind<A> == 'b')
        return B();
    else if constexpr (is_dual<Dual>)
        return choose < is_complex<A> || is_complex<B>, complex<Dual>, Dual > ();
    else if constexpr (is_complex<A> || is_complex<B>)
        return complex<Wide>();
    else if constexpr (is_float<A> || is_float<B>)
        return choose < bytes == 2 && kind<A> != kind<B>, choose<is_float<A>, A, B>, Wide > ();
    else if constexpr (kind<A> == kind<B>)
        return choose<(sizeof(A) > sizeof(B)), A, B>();
    else if constexpr (kind<A> == 'u')
        return promoted<B, A>();
    else if constexpr (sizeof(A) > sizeof(B))
        return A();
    else
        return choose<sizeof(B) == 8, double, signed_of<2 * sizeof(B)>>();
}

} // namespace gpuops::traits

template <class T> using real_t = typename gpuops::traits::Part<T>::type;
template <class A, class B> using promote_t = decltype(gpuops::traits::promoted<A, B>());
template <class T> using complex_t = promote_t<T, complex<float>>;
template <class T>
using sum_t = gpuops::traits::choose<
    gpuops::traits::is_integral<T>,
    gpuops::traits::choose<gpuops::traits::kind<T> == 'u', unsigned long long, long long>,
    gpuops::traits::widened<T>>;
