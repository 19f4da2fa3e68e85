// Exact division of a GPU thread's lanes. The compiler's own tests each quotient for extreme
// operands and branches round it, which in a long formula costs as much as the arithmetic. These
// take the same steps, with one test for all the lanes.
#pragma once

#include "gpuops/operators/arithmetic.cuh"

namespace gpuops::lanewise {

#ifdef __CUDACC_RTC__
// Far enough from the ends of the range that no step below overflows or loses bits.
template <int N> GPUOPS_INLINE bool are_moderate(const float (&x)[N]) {
    bool moderate = true;
    GPUOPS_UNROLL for (int k = 0; k < N; k++) moderate &=
        (fabsf(x[k]) > 0x1p-40f) & (fabsf(x[k]) < 0x1p40f);
    return moderate;
}

GPUOPS_INLINE float moderate_reciprocal(float x) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return fmaf(estimate, fmaf(estimate, -x, 1.0f), estimate);
}
#endif

template <int N> GPUOPS_INLINE void reciprocal(float (&x)[N]) {
#ifdef __CUDACC_RTC__
    if (are_moderate(x)) {
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = moderate_reciprocal(x[k]);
        return;
    }
#endif
    GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::reciprocal(x[k]);
}

template <int N> GPUOPS_INLINE void divide(float (&x)[N], const float (&y)[N]) {
#ifdef __CUDACC_RTC__
    if (are_moderate(x) & are_moderate(y)) {
        GPUOPS_UNROLL for (int k = 0; k < N; k++) {
            float inverse = moderate_reciprocal(y[k]), quotient = x[k] * inverse;
            x[k] = fmaf(inverse, fmaf(quotient, -y[k], x[k]), quotient);
        }
        return;
    }
#endif
    GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::divide(x[k], y[k]);
}

} // namespace gpuops::lanewise
