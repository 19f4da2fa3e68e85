// The math functions that CUDA has and C lacks, for the host. Most are computed in double.
#pragma once

#include "gpuops/prelude/host_libm.cuh"

namespace gpuops::special {

// The y >= 0 with erf(y) = p and erfc(y) = q, where the smaller of p and q = 1 - p is exact.
inline double inverse_error(double p, double q) {
    if (!(q > 0))
        return q == 0 ? INFINITY : NAN;
    // Winitzki's estimate is good to 0.2%, and each of Halley's steps triples the digits.
    double logarithm = p < 0.5 ? log1p(-p * p) : log(q * (1 + p));
    double middle = 2 / (M_PI * 0.147) + logarithm / 2;
    double y = p < 0.01 ? p / M_2_SQRTPI : sqrt(sqrt(middle * middle - logarithm / 0.147) - middle);
    for (int step = 0; step < 5; step++) {
        double newton = (p < 0.5 ? erf(y) - p : q - erfc(y)) / (M_2_SQRTPI * exp(-y * y));
        y -= newton / (1 + y * newton);
    }
    return y;
}

// The modified Bessel function of order 0 or 1, for x >= 0: its power series, or Hankel's.
inline double bessel_i(int order, double x) {
    bool small = x < 25;
    double term = small && order ? x / 2 : 1, sum = term;
    for (int k = 1; fabs(term) > 1e-17 * sum; k++) {
        term *= small ? x * x / (4 * k * (k + order))
                      : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
        sum += term;
    }
    return small ? sum : isinf(x) ? x : exp(x / 2) * sum / sqrt(2 * M_PI * x) * exp(x / 2);
}

} // namespace gpuops::special

GPUOPS_INLINE double rsqrt(double x) {
    return 1 / sqrt(x);
}
GPUOPS_INLINE double rcbrt(double x) {
    return 1 / cbrt(x);
}
GPUOPS_INLINE double normcdf(double x) {
    return 0.5 * erfc(-M_SQRT1_2 * x);
}

inline double sinpi(double x) {
    double turn = remainder(x, 2.0);
    double folded = fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn;
    return folded == 0 ? copysign(0.0, x) : sin(M_PI * folded);
}
inline double cospi(double x) {
    return sin(M_PI * (0.5 - fabs(remainder(x, 2.0))));
}

inline double erfinv(double x) {
    return copysign(gpuops::special::inverse_error(fabs(x), 1 - fabs(x)), x);
}
inline double erfcinv(double x) {
    return x > 1 ? -gpuops::special::inverse_error(x - 1, 2 - x)
                 : gpuops::special::inverse_error(1 - x, x);
}
inline double normcdfinv(double x) {
    return 0 - M_SQRT2 * erfcinv(2 * x);
}

inline double erfcx(double x) {
    if (x < 25)
        return x < -27 ? INFINITY : exp(x * x) * (1 + fma(x, x, -(x * x))) * erfc(x);
    double fraction = x;
    for (int k = 8; k > 0; k--)
        fraction = x + 0.5 * k / fraction;
    return M_2_SQRTPI / 2 / fraction;
}

inline double cyl_bessel_i0(double x) {
    return gpuops::special::bessel_i(0, fabs(x));
}
inline double cyl_bessel_i1(double x) {
    return copysign(gpuops::special::bessel_i(1, fabs(x)), x);
}

#define GPUOPS_THROUGH_DOUBLE(name)                                                                \
    GPUOPS_INLINE float name##f(float x) {                                                         \
        return name(double(x));                                                                    \
    }                                                                                              \
    GPUOPS_INLINE float name(float x) {                                                            \
        return name##f(x);                                                                         \
    }
GPUOPS_CUDA_UNARY(GPUOPS_THROUGH_DOUBLE)

#define GPUOPS_NORMS(T, f)                                                                         \
    inline T rhypot##f(T a, T b) {                                                                 \
        return 1 / hypot(a, b);                                                                    \
    }                                                                                              \
    inline T norm3d##f(T a, T b, T c) {                                                            \
        return hypot(hypot(a, b), c);                                                              \
    }                                                                                              \
    inline T norm4d##f(T a, T b, T c, T d) {                                                       \
        return hypot(hypot(a, b), hypot(c, d));                                                    \
    }                                                                                              \
    inline T rnorm3d##f(T a, T b, T c) {                                                           \
        return 1 / norm3d##f(a, b, c);                                                             \
    }                                                                                              \
    inline T rnorm4d##f(T a, T b, T c, T d) {                                                      \
        return 1 / norm4d##f(a, b, c, d);                                                          \
    }                                                                                              \
    inline T norm##f(int n, const T *x) {                                                          \
        return n > 0 ? hypot(*x, norm##f(n - 1, x + 1)) : 0;                                       \
    }                                                                                              \
    inline T rnorm##f(int n, const T *x) {                                                         \
        return 1 / norm##f(n, x);                                                                  \
    }                                                                                              \
    inline void sincospi##f(T x, T *sine, T *cosine) {                                             \
        *sine = sinpi(x), *cosine = cospi(x);                                                      \
    }
GPUOPS_NORMS(double, )
GPUOPS_NORMS(float, f)

inline void sincospi(float x, float *sine, float *cosine) {
    sincospif(x, sine, cosine);
}
