// For the headers that offer the prelude's complex numbers in another library's namespace.
#pragma once

#include "gpuops/prelude.cuh"

#define GPUOPS_COMPLEX_ALIASES                                                                     \
    using gpuops::parts::real, gpuops::parts::imag, gpuops::parts::arg;                            \
    using ::complex, ::conj, ::abs, ::norm, ::polar, ::sqrt, ::pow, ::exp, ::log, ::log10;         \
    using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan;                                             \
    using ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh;
