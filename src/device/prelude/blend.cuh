// GPUOPS_BLEND(condition, a, b) is `condition ? a : b`, for values of one type that have no side
// effects. Given such a choice, g++ moves loads and arithmetic into the branches, and then cannot
// vectorise the loop. So a host computes both numbers, and masks their bits.
#pragma once

#include "gpuops/prelude/traits.cuh"

#ifdef __CUDACC_RTC__
#define GPUOPS_BLEND(condition, a, b) ((condition) ? (a) : (b))
#else
#define GPUOPS_BLEND ::gpuops::blend

namespace gpuops {

template <class T> GPUOPS_INLINE T blend(bool condition, T a, T b) {
    if constexpr (traits::is_real<T> && !traits::is_dual<T> && sizeof(T) > 1) {
        using Bits = traits::unsigned_of<sizeof(T)>;
        Bits of_b = Bits(condition) - 1;
        return bit_cast<T>(Bits((bit_cast<Bits>(a) & ~of_b) | (bit_cast<Bits>(b) & of_b)));
    } else {
        return condition ? a : b;
    }
}

} // namespace gpuops
#endif
