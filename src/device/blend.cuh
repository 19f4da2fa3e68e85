// The mean of some values, each weighted by the exponential of its score, found in one pass.
#pragma once

#include "gpuops/prelude.cuh"

namespace gpuops {

// The sums are kept relative to the greatest score so far, so that they cannot overflow.
template <class F> struct Blend {
    F top, weights, weighted;

    static GPUOPS_INLINE Blend none() {
        return {-numeric_limits<F>::infinity(), 0, 0};
    }

    // A value whose score is minus infinity is left out, whatever it holds.
    static GPUOPS_INLINE Blend of(F score, F value) {
        const bool is_hidden = score == none().top;
        return {score, is_hidden ? F(0) : F(1), is_hidden ? F(0) : value};
    }

    GPUOPS_INLINE Blend operator+(const Blend &other) const {
        const F shrink = exp(top == other.top ? F(0) : -abs(top - other.top));
        const F own = top >= other.top ? F(1) : shrink, its = top >= other.top ? shrink : F(1);
        return {top >= other.top ? top : other.top, own * weights + its * other.weights,
                own * weighted + its * other.weighted};
    }

    GPUOPS_INLINE F mean() const {
        return weights == 0 ? F(0) : weighted / weights;
    }
};

} // namespace gpuops
