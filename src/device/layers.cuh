// Arithmetic for the kernels of gpu.nn. T is the dtype of a layer, and F the one that it calculates
// in.
#pragma once

#include "gpuops/prelude.cuh"

namespace gpuops::layers {

// A result of 16 bits hides the error of a GPU's own instructions, with which a layer runs at the
// rate of the memory.
template <class T, class F> constexpr bool may_be_quick = sizeof(T) == 2 && traits::same<F, float>;

template <class T, class F> GPUOPS_INLINE F exponential(F x) {
#ifdef __CUDACC_RTC__
    if constexpr (may_be_quick<T, F>) {
        asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * float(M_LOG2E)));
        return x;
    } else
#endif
        return exp(x);
}

template <class T, class F> GPUOPS_INLINE F logistic(F x) {
    F denominator = 1 + exponential<T>(-x);
#ifdef __CUDACC_RTC__
    if constexpr (may_be_quick<T, F>) {
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(denominator));
        return denominator;
    } else
#endif
        return 1 / denominator;
}

// A blend is the mean of some values, each weighted by the exponential of its score. It is found in
// one pass, as a vector whose x is the greatest score so far. Its y and z are the sums of the
// weights and of the weighted values, relative to that score, so that they cannot overflow.
//
// A value whose score is minus infinity is left out, whatever it holds.
template <class Blend, class F> GPUOPS_INLINE Blend blend_of(F score, F value) {
    const bool is_hidden = score == -numeric_limits<F>::infinity();
    return {score, is_hidden ? F(0) : F(1), is_hidden ? F(0) : value, 0};
}

template <class T, class Blend> GPUOPS_INLINE Blend blended(const Blend &a, const Blend &b) {
    typedef decltype(a.x) F;
    const F shrink = exponential<T>(a.x == b.x ? F(0) : -abs(a.x - b.x));
    const F of_a = a.x >= b.x ? F(1) : shrink, of_b = a.x >= b.x ? shrink : F(1);
    return {a.x >= b.x ? a.x : b.x, fma(of_a, a.y, of_b * b.y), fma(of_a, a.z, of_b * b.z), 0};
}

} // namespace gpuops::layers
