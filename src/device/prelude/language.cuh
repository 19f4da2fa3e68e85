// CUDA's keywords on a host compiler, and the types and constants of C's headers on both.
#pragma once

#ifdef __CUDACC_RTC__

#define GPUOPS_INLINE __forceinline__
#define GPUOPS_UNROLL _Pragma("unroll")
#ifndef offsetof
#define offsetof(type, field) ((size_t)__INTADDR__(&((type *)0)->field))
#endif

// The toolkit's C++ headers must do without its own 16-bit floats, which the prelude's replace, and
// must agree with the prelude on these types.
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_BF16_SUPPORT
typedef long long intptr_t;
typedef unsigned long long uintptr_t;

#else

#define GPUOPS_INLINE inline __attribute__((always_inline))
#define GPUOPS_UNROLL
#define offsetof(type, field) __builtin_offsetof(type, field)
#define NULL __null

#define __device__
#define __host__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ GPUOPS_INLINE
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef ptrdiff_t intptr_t;
typedef size_t uintptr_t;

extern "C" {
int printf(const char *, ...);
int dprintf(int, const char *, ...);
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
void *malloc(size_t) noexcept;
void free(void *) noexcept;
}

// Reports and goes on, since a kernel must not end its host.
#define assert(condition)                                                                          \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (void)dprintf(2, "%s:%d: assertion failed: %s\n", __FILE__, __LINE__, #condition))

#endif

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace gpuops {
// Not every NVRTC 12 has the built-in, so there this gives no constant expression.
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 13
template <class To, class From> GPUOPS_INLINE To bit_cast(const From &from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
#else
template <class To, class From> GPUOPS_INLINE constexpr To bit_cast(const From &from) {
    return __builtin_bit_cast(To, from);
}
#endif
} // namespace gpuops

#define INFINITY (::gpuops::bit_cast<float>(0x7f800000))
#define NAN (::gpuops::bit_cast<float>(0x7fc00000))
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define FLT_MAX 3.40282346638528859812e+38f
#define FLT_MIN 1.17549435082228750797e-38f
#define FLT_EPSILON 1.1920928955078125e-7f
#define FLT_MANT_DIG 24
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#define DBL_MANT_DIG 53

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define SIZE_MAX ULONG_MAX
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INT64_C(digits) digits##LL
#define UINT64_C(digits) digits##ULL
