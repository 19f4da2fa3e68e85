// CUDA's C spelling of complex numbers: pairs of floats, calculated by the prelude's complex<T>.
#pragma once

#include "gpuops/prelude.cuh"

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define GPUOPS_PAIR_FUNCTIONS(Pair, T, F)                                                          \
    GPUOPS_INLINE Pair make_##Pair(T re, T im) {                                                   \
        return {re, im};                                                                           \
    }                                                                                              \
    GPUOPS_INLINE T cuCreal##F(Pair z) {                                                           \
        return z.x;                                                                                \
    }                                                                                              \
    GPUOPS_INLINE T cuCimag##F(Pair z) {                                                           \
        return z.y;                                                                                \
    }                                                                                              \
    GPUOPS_INLINE T cuCabs##F(Pair z) {                                                            \
        return hypot(z.x, z.y);                                                                    \
    }                                                                                              \
    GPUOPS_INLINE Pair cuConj##F(Pair z) {                                                         \
        return {z.x, -z.y};                                                                        \
    }                                                                                              \
    GPUOPS_PAIR_OPERATOR(Pair, T, cuCadd##F, +)                                                    \
    GPUOPS_PAIR_OPERATOR(Pair, T, cuCsub##F, -)                                                    \
    GPUOPS_PAIR_OPERATOR(Pair, T, cuCmul##F, *)                                                    \
    GPUOPS_PAIR_OPERATOR(Pair, T, cuCdiv##F, /)                                                    \
    GPUOPS_INLINE Pair cuCfma##F(Pair z, Pair w, Pair addend) {                                    \
        return cuCadd##F(cuCmul##F(z, w), addend);                                                 \
    }

#define GPUOPS_PAIR_OPERATOR(Pair, T, name, sign)                                                  \
    GPUOPS_INLINE Pair name(Pair z, Pair w) {                                                      \
        const complex<T> result = complex<T>(z.x, z.y) sign complex<T>(w.x, w.y);                  \
        return {result.real(), result.imag()};                                                     \
    }

GPUOPS_PAIR_FUNCTIONS(cuFloatComplex, float, f)
GPUOPS_PAIR_FUNCTIONS(cuDoubleComplex, double, )

GPUOPS_INLINE cuComplex make_cuComplex(float re, float im) {
    return {re, im};
}

GPUOPS_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) {
    return {z.x, z.y};
}

GPUOPS_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
    return {float(z.x), float(z.y)};
}
