// Sines and cosines of doubles on a GPU. CUDA's own branch several times for each element, and load
// their coefficients from a table. These are straight-line code, so a thread's lanes overlap, and
// the sine and cosine of one angle share all their arithmetic. They are within 2 ulp, as CUDA's
// are.
#pragma once

#include "gpuops/operators/floating.cuh"

namespace gpuops::simt {

// Beyond this, three parts of pi / 2 are too few to find what is left of an angle.
constexpr double largest_moderate_angle = 0x1p20;

// The sine of x plus so many quarter turns, for a moderate x.
template <int Quarters> GPUOPS_INLINE double turned_sine(double x) {
    // Adding this rounds to a whole number, which is then in the lowest bits.
    constexpr double rounder = 0x1.8p52;
    double shifted = ::fma(x, 0x1.45f306dc9c883p-1, rounder), whole = shifted - rounder;
    int quarters = (int)bit_cast<long long>(shifted) + Quarters;
    double r = ::fma(-whole, 0x1.921fb54442d18p+0, x);
    r = ::fma(-whole, 0x1.1a62633145c06p-54, r);
    r = ::fma(-whole, 0x1.c1cd129024e08p-107, r);

    // Chebyshev fits in r * r, for r up to pi / 4.
    double z = r * r, sine = 0x1.5e098556d302ep-33, cosine = -0x1.907c0e63adbb6p-37;
    sine = ::fma(sine, z, -0x1.ae60069e53ef1p-26);
    sine = ::fma(sine, z, 0x1.71de379252004p-19);
    sine = ::fma(sine, z, -0x1.a01a019e80693p-13);
    sine = ::fma(sine, z, 0x1.1111111110ba5p-7);
    sine = ::fma(sine, z, -0x1.5555555555555p-3);
    sine = ::fma(::fma(sine, z, 0.0), r, r); // the added zero keeps sin(-0) negative
    cosine = ::fma(cosine, z, 0x1.1eeb66b683028p-29);
    cosine = ::fma(cosine, z, -0x1.27e4fa15bd814p-22);
    cosine = ::fma(cosine, z, 0x1.a01a019f4d0edp-16);
    cosine = ::fma(cosine, z, -0x1.6c16c16c16960p-10);
    cosine = ::fma(cosine, z, 0x1.5555555555555p-5);
    cosine = ::fma(::fma(cosine, z, -0.5), z, 1.0);

    unsigned long long sign = (unsigned long long)(quarters & 2) << 62;
    return bit_cast<double>(bit_cast<unsigned long long>(quarters & 1 ? cosine : sine) ^ sign);
}

template <int Quarters> __device__ __noinline__ double turned_sine_of_any(double x) {
    return Quarters == 0 ? op::sin(x) : op::cos(x);
}

template <int Quarters, int N> GPUOPS_INLINE void turned_sines(double (&x)[N]) {
    double results[N];
    bool all_are_moderate = true;
    GPUOPS_UNROLL for (int k = 0; k < N; k++) {
        results[k] = turned_sine<Quarters>(x[k]);
        all_are_moderate &= ::fabs(x[k]) < largest_moderate_angle;
    }
    if (!all_are_moderate) {
        GPUOPS_UNROLL for (int k = 0; k < N; k++) {
            if (!(::fabs(x[k]) < largest_moderate_angle))
                results[k] = turned_sine_of_any<Quarters>(x[k]);
        }
    }
    GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = results[k];
}

template <int N> GPUOPS_INLINE void sin(double (&x)[N]) {
    turned_sines<0>(x);
}

template <int N> GPUOPS_INLINE void cos(double (&x)[N]) {
    turned_sines<1>(x);
}

} // namespace gpuops::simt
