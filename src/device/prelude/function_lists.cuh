// The math functions, listed once for the files that declare and overload them.
#pragma once

// clang-format off

// C functions that glibc also has in vector form.
#define GPUOPS_VECTOR_UNARY(X)                                                                     \
    X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(cbrt) X(sin) X(cos) X(tan) \
    X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)
#define GPUOPS_VECTOR_BINARY(X) X(pow) X(atan2) X(hypot)

// The other C functions.
#define GPUOPS_PLAIN_UNARY(X)                                                                      \
    X(sqrt) X(fabs) X(floor) X(ceil) X(trunc) X(rint) X(nearbyint) X(round) X(logb) X(lgamma)      \
    X(tgamma) X(j0) X(j1) X(y0) X(y1)
#define GPUOPS_PLAIN_BINARY(X) X(fmod) X(remainder) X(copysign) X(fdim) X(nextafter)

// CUDA's additions to C.
#define GPUOPS_CUDA_UNARY(X)                                                                       \
    X(rsqrt) X(rcbrt) X(sinpi) X(cospi) X(erfinv) X(erfcinv) X(erfcx) X(normcdf) X(normcdfinv)     \
    X(cyl_bessel_i0) X(cyl_bessel_i1)

// clang-format on
