// CUDA's intrinsics on the host. The fast approximations are the accurate functions here.
#pragma once

#include "gpuops/prelude/cast.cuh"
#include "gpuops/prelude/math.cuh"

// These are macros wherever that is exact, since an unused macro costs nothing to compile.
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __tanhf(x) tanhf(x)
#define __powf(x, y) powf(x, y)
#define __sincosf(x, sine, cosine) sincosf(x, sine, cosine)

// Hints for a GPU's caches.
#define __ldca(address) (*(address))
#define __ldcg(address) (*(address))
#define __ldcs(address) (*(address))
#define __ldcv(address) (*(address))
#define __ldlu(address) (*(address))
#define __stwb(address, value) ((void)(*(address) = (value)))
#define __stcg(address, value) ((void)(*(address) = (value)))
#define __stcs(address, value) ((void)(*(address) = (value)))
#define __stwt(address, value) ((void)(*(address) = (value)))

#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif

typedef long clock_t;
extern "C" clock_t clock() noexcept;
#define clock64() int64_t(__builtin_ia32_rdtsc())

#define llmin(a, b) min(int64_t(a), int64_t(b))
#define llmax(a, b) max(int64_t(a), int64_t(b))
#define ullmin(a, b) min(uint64_t(a), uint64_t(b))
#define ullmax(a, b) max(uint64_t(a), uint64_t(b))

#define __fdividef(a, b) (float(a) / float(b))
#define fdividef(a, b) __fdividef(a, b)
#define __saturatef(x) fminf(fmaxf(x, 0), 1)
#define __fadd_rn(a, b) (float(a) + float(b))
#define __fsub_rn(a, b) (float(a) - float(b))
#define __fmul_rn(a, b) (float(a) * float(b))
#define __fdiv_rn(a, b) (float(a) / float(b))
#define __frcp_rn(x) (1 / float(x))
#define __fsqrt_rn(x) sqrtf(x)
#define __frsqrt_rn(x) rsqrtf(x)
#define __fmaf_rn(a, b, c) fmaf(a, b, c)
#define __dadd_rn(a, b) (double(a) + double(b))
#define __dsub_rn(a, b) (double(a) - double(b))
#define __dmul_rn(a, b) (double(a) * double(b))
#define __ddiv_rn(a, b) (double(a) / double(b))
#define __drcp_rn(x) (1 / double(x))
#define __dsqrt_rn(x) sqrt(double(x))
#define __fma_rn(a, b, c) fma(double(a), double(b), double(c))

#define __float_as_int(x) gpuops::bit_cast<int>(float(x))
#define __float_as_uint(x) gpuops::bit_cast<uint32_t>(float(x))
#define __int_as_float(x) gpuops::bit_cast<float>(int(x))
#define __uint_as_float(x) gpuops::bit_cast<float>(uint32_t(x))
#define __double_as_longlong(x) gpuops::bit_cast<int64_t>(double(x))
#define __longlong_as_double(x) gpuops::bit_cast<double>(int64_t(x))
#define __double2hiint(x) int(__double_as_longlong(x) >> 32)
#define __double2loint(x) int(__double_as_longlong(x))
#define __hiloint2double(high, low) __longlong_as_double(uint64_t(high) << 32 | uint32_t(low))

#define __int2float_rn(x) float(int(x))
#define __uint2float_rn(x) float(uint32_t(x))
#define __ll2float_rn(x) float(int64_t(x))
#define __ull2float_rn(x) float(uint64_t(x))
#define __int2double_rn(x) double(int(x))
#define __uint2double_rn(x) double(uint32_t(x))
#define __ll2double_rn(x) double(int64_t(x))
#define __ull2double_rn(x) double(uint64_t(x))
#define __double2float_rn(x) float(double(x))

#define GPUOPS_ROUNDING(From, name, To, mode, round)                                               \
    template <class R = To> GPUOPS_INLINE R __##From##2##name##_##mode(From x) {                   \
        return gpuops::cast<R>(round(x));                                                          \
    }
#define GPUOPS_ROUNDINGS(From, name, To)                                                           \
    GPUOPS_ROUNDING(From, name, To, rn, rint)                                                      \
    GPUOPS_ROUNDING(From, name, To, rz, )                                                          \
    GPUOPS_ROUNDING(From, name, To, ru, ceil)                                                      \
    GPUOPS_ROUNDING(From, name, To, rd, floor)
#define GPUOPS_ROUNDINGS_FROM(From)                                                                \
    GPUOPS_ROUNDINGS(From, int, int)                                                               \
    GPUOPS_ROUNDINGS(From, uint, uint32_t)                                                         \
    GPUOPS_ROUNDINGS(From, ll, int64_t)                                                            \
    GPUOPS_ROUNDINGS(From, ull, uint64_t)
GPUOPS_ROUNDINGS_FROM(float)
GPUOPS_ROUNDINGS_FROM(double)

#define __popc(x) __builtin_popcount(x)
#define __popcll(x) __builtin_popcountll(x)
#define __ffs(x) __builtin_ffs(x)
#define __ffsll(x) __builtin_ffsll(x)
#define __mulhi(a, b) int(int64_t(int(a)) * int(b) >> 32)
#define __umulhi(a, b) uint32_t(uint64_t(uint32_t(a)) * uint32_t(b) >> 32)
#define __mul64hi(a, b) int64_t(__int128_t(int64_t(a)) * int64_t(b) >> 64)
#define __umul64hi(a, b) uint64_t(__uint128_t(uint64_t(a)) * uint64_t(b) >> 64)
#define __mul24(a, b) int(int64_t(int(uint32_t(a) << 8) >> 8) * (int(uint32_t(b) << 8) >> 8))
#define __umul24(a, b) ((uint32_t(a) & 0xffffff) * (uint32_t(b) & 0xffffff))
#define __brev(x) uint32_t(__brevll(uint32_t(x)) >> 32)

GPUOPS_INLINE int __clz(int x) {
    return x ? __builtin_clz(x) : 32;
}
GPUOPS_INLINE int __clzll(int64_t x) {
    return x ? __builtin_clzll(x) : 64;
}
GPUOPS_INLINE uint32_t umin(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}
GPUOPS_INLINE uint32_t umax(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}
GPUOPS_INLINE uint32_t __sad(int a, int b, uint32_t sum) {
    return sum + max(a, b) - min(a, b);
}
GPUOPS_INLINE uint32_t __usad(uint32_t a, uint32_t b, uint32_t sum) {
    return sum + umax(a, b) - umin(a, b);
}

GPUOPS_INLINE uint64_t __brevll(uint64_t x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

GPUOPS_INLINE uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift) {
    return (uint64_t(high) << 32 | low) << (shift & 31) >> 32;
}
GPUOPS_INLINE uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return (uint64_t(high) << 32 | low) >> (shift & 31);
}

GPUOPS_INLINE uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    uint32_t result = 0;
    for (int k = 0; k < 4; k++)
        result |= ((uint64_t(high) << 32 | low) >> 8 * (selectors >> 4 * k & 7) & 0xff) << 8 * k;
    return result;
}
