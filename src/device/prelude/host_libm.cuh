// C's math library on the host, with CUDA's overloads for float.
#pragma once

#include "gpuops/prelude/function_lists.cuh"
#include "gpuops/prelude/language.cuh"

#define GPUOPS_PURE __attribute__((const, nothrow))
#if defined(GPUOPS_VECTOR_MATH) && !defined(__clang__)
#define GPUOPS_SIMD __attribute__((simd("notinbranch"), const, nothrow))
#else
#define GPUOPS_SIMD GPUOPS_PURE
#endif

#define GPUOPS_LIBM_1(name, attributes)                                                            \
    extern "C" attributes double name(double);                                                     \
    extern "C" attributes float name##f(float);                                                    \
    GPUOPS_INLINE float name(float x) {                                                            \
        return name##f(x);                                                                         \
    }
#define GPUOPS_LIBM_2(name, attributes)                                                            \
    extern "C" attributes double name(double, double);                                             \
    extern "C" attributes float name##f(float, float);                                             \
    GPUOPS_INLINE float name(float x, float y) {                                                   \
        return name##f(x, y);                                                                      \
    }
#define GPUOPS_LIBM_VECTOR_1(name) GPUOPS_LIBM_1(name, GPUOPS_SIMD)
#define GPUOPS_LIBM_VECTOR_2(name) GPUOPS_LIBM_2(name, GPUOPS_SIMD)
#define GPUOPS_LIBM_PLAIN_1(name) GPUOPS_LIBM_1(name, GPUOPS_PURE)
#define GPUOPS_LIBM_PLAIN_2(name) GPUOPS_LIBM_2(name, GPUOPS_PURE)
GPUOPS_VECTOR_UNARY(GPUOPS_LIBM_VECTOR_1)
GPUOPS_VECTOR_BINARY(GPUOPS_LIBM_VECTOR_2)
GPUOPS_PLAIN_UNARY(GPUOPS_LIBM_PLAIN_1)
GPUOPS_PLAIN_BINARY(GPUOPS_LIBM_PLAIN_2)

// The functions with other signatures, for type T whose C names end in `f`.
#define GPUOPS_LIBM_OTHERS(T, f)                                                                   \
    extern "C" {                                                                                   \
    T fma##f(T, T, T) noexcept;                                                                    \
    T ldexp##f(T, int) noexcept;                                                                   \
    T scalbn##f(T, int) noexcept;                                                                  \
    T frexp##f(T, int *) noexcept;                                                                 \
    T modf##f(T, T *) noexcept;                                                                    \
    T remquo##f(T, T, int *) noexcept;                                                             \
    T jn##f(int, T) noexcept;                                                                      \
    T yn##f(int, T) noexcept;                                                                      \
    T nan##f(const char *) noexcept;                                                               \
    void sincos##f(T, T *, T *) noexcept;                                                          \
    int ilogb##f(T) noexcept;                                                                      \
    long lrint##f(T) noexcept;                                                                     \
    long lround##f(T) noexcept;                                                                    \
    long long llrint##f(T) noexcept;                                                               \
    long long llround##f(T) noexcept;                                                              \
    }                                                                                              \
    /* Written out, because the library's own keep a loop from vectorising. */                     \
    GPUOPS_INLINE T fmin##f(T a, T b) {                                                            \
        return ((a < b) | (b != b)) ? a : b;                                                       \
    }                                                                                              \
    GPUOPS_INLINE T fmax##f(T a, T b) {                                                            \
        return ((a > b) | (b != b)) ? a : b;                                                       \
    }                                                                                              \
    GPUOPS_INLINE T min(T a, T b) {                                                                \
        return fmin##f(a, b);                                                                      \
    }                                                                                              \
    GPUOPS_INLINE T max(T a, T b) {                                                                \
        return fmax##f(a, b);                                                                      \
    }                                                                                              \
    GPUOPS_INLINE T abs(T x) {                                                                     \
        return fabs##f(x);                                                                         \
    }                                                                                              \
    GPUOPS_INLINE bool isnan(T x) {                                                                \
        return x != x;                                                                             \
    }                                                                                              \
    GPUOPS_INLINE bool isinf(T x) {                                                                \
        return fabs##f(x) == INFINITY;                                                             \
    }                                                                                              \
    GPUOPS_INLINE bool isfinite(T x) {                                                             \
        return fabs##f(x) < INFINITY;                                                              \
    }                                                                                              \
    GPUOPS_INLINE bool signbit(T x) {                                                              \
        return copysign##f(1, x) < 0;                                                              \
    }
GPUOPS_LIBM_OTHERS(double, )
GPUOPS_LIBM_OTHERS(float, f)

GPUOPS_INLINE float fmin(float a, float b) {
    return fminf(a, b);
}
GPUOPS_INLINE float fmax(float a, float b) {
    return fmaxf(a, b);
}
GPUOPS_INLINE float fma(float a, float b, float c) {
    return fmaf(a, b, c);
}
GPUOPS_INLINE float ldexp(float x, int power) {
    return ldexpf(x, power);
}
GPUOPS_INLINE float scalbn(float x, int power) {
    return scalbnf(x, power);
}
GPUOPS_INLINE float frexp(float x, int *power) {
    return frexpf(x, power);
}
GPUOPS_INLINE float modf(float x, float *whole) {
    return modff(x, whole);
}
GPUOPS_INLINE float remquo(float a, float b, int *quotient) {
    return remquof(a, b, quotient);
}
GPUOPS_INLINE float jn(int order, float x) {
    return jnf(order, x);
}
GPUOPS_INLINE float yn(int order, float x) {
    return ynf(order, x);
}
GPUOPS_INLINE void sincos(float x, float *sine, float *cosine) {
    sincosf(x, sine, cosine);
}

GPUOPS_INLINE int min(int a, int b) {
    return a < b ? a : b;
}
GPUOPS_INLINE int max(int a, int b) {
    return a > b ? a : b;
}
GPUOPS_INLINE int abs(int x) {
    return x < 0 ? 0U - x : x;
}
GPUOPS_INLINE long labs(long x) {
    return x < 0 ? 0UL - x : x;
}
GPUOPS_INLINE long long llabs(long long x) {
    return x < 0 ? 0ULL - x : x;
}
