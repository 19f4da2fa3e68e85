// CUDA's names for operations on 16-bit floats, shared by <cuda_fp16.h> and <cuda_bf16.h>.
#pragma once

#include "gpuops/prelude.cuh"

namespace gpuops::narrow {

template <class T> struct alignas(4) Pair { T x, y; };

#define GPUOPS_PAIR_OPERATOR(symbol, name)                                                         \
    template <class T> GPUOPS_INLINE Pair<T> operator symbol(Pair<T> a, Pair<T> b) {               \
        return {a.x symbol b.x, a.y symbol b.y};                                                   \
    }                                                                                              \
    template <class T> GPUOPS_INLINE Pair<T> &operator symbol##=(Pair<T> &a, Pair<T> b) {          \
        return a = a symbol b;                                                                     \
    }                                                                                              \
    template <class T> GPUOPS_INLINE Pair<T> name(Pair<T> a, Pair<T> b) {                          \
        return a symbol b;                                                                         \
    }
GPUOPS_PAIR_OPERATOR(+, __hadd2)
GPUOPS_PAIR_OPERATOR(-, __hsub2)
GPUOPS_PAIR_OPERATOR(*, __hmul2)
GPUOPS_PAIR_OPERATOR(/, __h2div)

template <class T> GPUOPS_INLINE Pair<T> __hfma2(Pair<T> a, Pair<T> b, Pair<T> c) {
    return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y)};
}
template <class T> GPUOPS_INLINE float __low2float(Pair<T> pair) {
    return pair.x;
}
template <class T> GPUOPS_INLINE float __high2float(Pair<T> pair) {
    return pair.y;
}

} // namespace gpuops::narrow

// `stem` is the type's name inside CUDA's function names.
#define GPUOPS_NARROW_ALIASES(T, stem)                                                             \
    GPUOPS_INLINE T __float2##stem(float x) {                                                      \
        return x;                                                                                  \
    }                                                                                              \
    GPUOPS_INLINE T __float2##stem##_rn(float x) {                                                 \
        return x;                                                                                  \
    }                                                                                              \
    GPUOPS_INLINE T __double2##stem(double x) {                                                    \
        return x;                                                                                  \
    }                                                                                              \
    GPUOPS_INLINE T __int2##stem##_rn(int x) {                                                     \
        return x;                                                                                  \
    }                                                                                              \
    GPUOPS_INLINE float __##stem##2float(T x) {                                                    \
        return x;                                                                                  \
    }                                                                                              \
    GPUOPS_INLINE int __##stem##2int_rn(T x) {                                                     \
        return gpuops::cast<int>(rintf(x));                                                        \
    }                                                                                              \
    GPUOPS_INLINE int __##stem##2int_rz(T x) {                                                     \
        return gpuops::cast<int>(x);                                                               \
    }                                                                                              \
    GPUOPS_INLINE short __##stem##_as_short(T x) {                                                 \
        return x.bits;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE ushort __##stem##_as_ushort(T x) {                                               \
        return x.bits;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE T __short_as_##stem(short bits) {                                                \
        return T::from_bits(bits);                                                                 \
    }                                                                                              \
    GPUOPS_INLINE T __ushort_as_##stem(ushort bits) {                                              \
        return T::from_bits(bits);                                                                 \
    }                                                                                              \
    GPUOPS_INLINE T __hadd(T a, T b) {                                                             \
        return a + b;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE T __hsub(T a, T b) {                                                             \
        return a - b;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE T __hmul(T a, T b) {                                                             \
        return a * b;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE T __hdiv(T a, T b) {                                                             \
        return a / b;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE T __hfma(T a, T b, T c) {                                                        \
        return fma(double(a), double(b), double(c));                                               \
    }                                                                                              \
    GPUOPS_INLINE T __hmin(T a, T b) {                                                             \
        return fminf(a, b);                                                                        \
    }                                                                                              \
    GPUOPS_INLINE T __hmax(T a, T b) {                                                             \
        return fmaxf(a, b);                                                                        \
    }                                                                                              \
    GPUOPS_INLINE T __hneg(T x) {                                                                  \
        return -x;                                                                                 \
    }                                                                                              \
    GPUOPS_INLINE T __habs(T x) {                                                                  \
        return fabsf(x);                                                                           \
    }                                                                                              \
    GPUOPS_INLINE bool __heq(T a, T b) {                                                           \
        return a == b;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE bool __hne(T a, T b) {                                                           \
        return a < b || a > b;                                                                     \
    }                                                                                              \
    GPUOPS_INLINE bool __hlt(T a, T b) {                                                           \
        return a < b;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE bool __hle(T a, T b) {                                                           \
        return a <= b;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE bool __hgt(T a, T b) {                                                           \
        return a > b;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE bool __hge(T a, T b) {                                                           \
        return a >= b;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE bool __hisnan(T x) {                                                             \
        return x != x;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE int __hisinf(T x) {                                                              \
        return isinf(x) ? (x < 0 ? -1 : 1) : 0;                                                    \
    }                                                                                              \
    GPUOPS_INLINE T hrcp(T x) {                                                                    \
        return 1 / x;                                                                              \
    }                                                                                              \
    GPUOPS_INLINE gpuops::narrow::Pair<T> __floats2##stem##2_rn(float x, float y) {                \
        return {x, y};                                                                             \
    }                                                                                              \
    GPUOPS_INLINE gpuops::narrow::Pair<T> __float2##stem##2_rn(float x) {                          \
        return {x, x};                                                                             \
    }                                                                                              \
    GPUOPS_INLINE gpuops::narrow::Pair<T> __float22##stem##2_rn(float2 v) {                        \
        return {v.x, v.y};                                                                         \
    }                                                                                              \
    GPUOPS_INLINE gpuops::narrow::Pair<T> __halves2##stem##2(T x, T y) {                           \
        return {x, y};                                                                             \
    }                                                                                              \
    GPUOPS_INLINE gpuops::narrow::Pair<T> make_##stem##2(T x, T y) {                               \
        return {x, y};                                                                             \
    }                                                                                              \
    GPUOPS_INLINE float2 __##stem##22float2(gpuops::narrow::Pair<T> v) {                           \
        return {v.x, v.y};                                                                         \
    }                                                                                              \
    GPUOPS_INLINE T __low2##stem(gpuops::narrow::Pair<T> v) {                                      \
        return v.x;                                                                                \
    }                                                                                              \
    GPUOPS_INLINE T __high2##stem(gpuops::narrow::Pair<T> v) {                                     \
        return v.y;                                                                                \
    }

#define GPUOPS_NARROW_MATH(name)                                                                   \
    template <int E> GPUOPS_INLINE gpuops::narrow::Float<E> h##name(gpuops::narrow::Float<E> x) {  \
        return name(x);                                                                            \
    }
GPUOPS_VECTOR_UNARY(GPUOPS_NARROW_MATH)
GPUOPS_PLAIN_UNARY(GPUOPS_NARROW_MATH)
GPUOPS_NARROW_MATH(rsqrt)
