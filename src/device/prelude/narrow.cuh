// half and bfloat16. Two of a kind give that kind, computed in float and rounded once; with any
// other number they act as a float.
#pragma once

#include "gpuops/prelude/traits.cuh"

#ifdef GPUOPS_TOOLKIT_FLOATS
struct __half;
struct __nv_bfloat16;
#endif

namespace gpuops::narrow {

// The host's conversions have no branches, so that loops over them vectorise.
template <int ExponentBits> GPUOPS_INLINE float decode(uint16_t bits) {
    if constexpr (ExponentBits == 8) {
        return bit_cast<float>(uint32_t(bits) << 16);
    } else {
#ifdef __CUDACC_RTC__
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
#else
        int magnitude = bits & 0x7fff;
        int normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224 << 23 : 112 << 23);
        int subnormal = bit_cast<int>(float(magnitude) * 0x1p-24f);
        return bit_cast<float>((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000u) << 16);
#endif
    }
}

template <int ExponentBits> GPUOPS_INLINE uint16_t encode(float value) {
#ifdef __CUDACC_RTC__
    if constexpr (ExponentBits == 5 || __CUDA_ARCH__ >= 800) {
        uint16_t rounded;
        if constexpr (ExponentBits == 5)
            asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
        else
            asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
        return rounded;
    } else
#endif
    {
        uint32_t bits = bit_cast<uint32_t>(value);
        int magnitude = bits & 0x7fffffff;
        if constexpr (ExponentBits == 8) {
            return (magnitude > 0x7f800000 ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >>
                   16;
        } else {
            // Adding a half leaves the value, rounded to a multiple of 2^-24, in the low bits.
            int subnormal = bit_cast<int>(bit_cast<float>(magnitude) + 0.5f) - (126 << 23);
            int normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
            int rounded = magnitude < 113 << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
            return (magnitude > 0x7f800000 ? 0x7e00 : rounded) | (bits >> 16 & 0x8000);
        }
    }
}

// The nearby float that rounds to 16 bits as `value` itself would: an inexact one is made odd.
template <class T> GPUOPS_INLINE float rounded_to_odd(T value) {
    if constexpr (traits::same<T, double>) {
        float nearest = float(value);
        bool above = nearest > value, below = nearest < value;
        uint32_t outward = value > 0 ? above : below;
        return bit_cast<float>((bit_cast<uint32_t>(nearest) - outward) | uint32_t(above | below));
    } else if constexpr (traits::is_float<T> || sizeof(T) < 4) {
        return float(value);
    } else if constexpr (sizeof(T) == 4) {
        return rounded_to_odd(double(value));
    } else {
        T sticky = (value & ~T(0x7ff)) | (value & 0x7ff ? 0x800 : 0);
        bool fits_double = value >> 53 == 0 || value >> 53 == T(-1);
        return rounded_to_odd(double(fits_double ? value : sticky));
    }
}

#define GPUOPS_NARROW_ASSIGNMENT(symbol)                                                           \
    template <class T> GPUOPS_INLINE Float &operator symbol##=(T other) {                          \
        return *this = float(*this) symbol other;                                                  \
    }

template <int ExponentBits> struct Float {
    uint16_t bits;

    Float() = default;
    template <class T, traits::only_if<traits::is_real<T> || __is_enum(T)> = 0>
    GPUOPS_INLINE Float(T value) : bits(encode<ExponentBits>(rounded_to_odd(value))) {}
    GPUOPS_INLINE operator float() const {
        return decode<ExponentBits>(bits);
    }

#ifdef GPUOPS_TOOLKIT_FLOATS
    using Toolkit = traits::choose<ExponentBits == 5, __half, __nv_bfloat16>;
    template <class T, traits::only_if<traits::same<T, Toolkit>, char> = 0>
    GPUOPS_INLINE Float(T value) : bits(reinterpret_cast<const uint16_t &>(value)) {}
    template <class T, traits::only_if<traits::same<T, Toolkit>> = 0>
    GPUOPS_INLINE operator T() const {
        return reinterpret_cast<const T &>(bits);
    }
#endif

    static GPUOPS_INLINE constexpr Float from_bits(uint16_t bits) {
        Float value{};
        value.bits = bits;
        return value;
    }

    GPUOPS_INLINE constexpr Float operator+() const {
        return *this;
    }
    GPUOPS_INLINE constexpr Float operator-() const {
        return from_bits(bits ^ 0x8000);
    }
    GPUOPS_NARROW_ASSIGNMENT(+)
    GPUOPS_NARROW_ASSIGNMENT(-)
    GPUOPS_NARROW_ASSIGNMENT(*)
    GPUOPS_NARROW_ASSIGNMENT(/)
    GPUOPS_INLINE Float &operator++() {
        return *this += 1;
    }
    GPUOPS_INLINE Float &operator--() {
        return *this -= 1;
    }
    GPUOPS_INLINE Float operator++(int) {
        Float before = *this;
        return ++*this, before;
    }
    GPUOPS_INLINE Float operator--(int) {
        Float before = *this;
        return --*this, before;
    }
};

// Templates take no conversions, which leaves mixed operands to the built-in operators.
#define GPUOPS_NARROW_OPERATOR(symbol)                                                             \
    template <int E> GPUOPS_INLINE Float<E> operator symbol(Float<E> a, Float<E> b) {              \
        return float(a) symbol float(b);                                                           \
    }

// A GPU's own instructions give the same bits, and spare its slow conversion from float.
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 900
#define GPUOPS_NATIVE_OPERATOR(symbol, instruction)                                                \
    template <int E> GPUOPS_INLINE Float<E> operator symbol(Float<E> a, Float<E> b) {              \
        uint16_t bits;                                                                             \
        if constexpr (E == 5)                                                                      \
            asm(instruction ".rn.f16 %0, %1, %2;" : "=h"(bits) : "h"(a.bits), "h"(b.bits));        \
        else                                                                                       \
            asm(instruction ".rn.bf16 %0, %1, %2;" : "=h"(bits) : "h"(a.bits), "h"(b.bits));       \
        return Float<E>::from_bits(bits);                                                          \
    }
#else
#define GPUOPS_NATIVE_OPERATOR(symbol, instruction) GPUOPS_NARROW_OPERATOR(symbol)
#endif

GPUOPS_NATIVE_OPERATOR(+, "add")
GPUOPS_NATIVE_OPERATOR(-, "sub")
GPUOPS_NATIVE_OPERATOR(*, "mul")
GPUOPS_NARROW_OPERATOR(/)

template <int E> GPUOPS_INLINE Float<E> next_after(Float<E> from, Float<E> toward) {
    if (from != from || toward != toward)
        return from + toward;
    if (from == toward)
        return toward;
    if (from == 0)
        return Float<E>::from_bits((toward.bits & 0x8000) | 1);
    return Float<E>::from_bits(from.bits + ((from < toward) == (from > 0) ? 1 : -1));
}

} // namespace gpuops::narrow
