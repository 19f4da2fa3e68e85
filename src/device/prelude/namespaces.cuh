// The prelude's functions, under the names that nvcc and PyCUDA give them with no #include.
#pragma once

#include "gpuops/prelude/complex_math.cuh"
#include "gpuops/prelude/math.cuh"

#define GPUOPS_COMPLEX_ALIASES                                                                     \
    using gpuops::parts::real, gpuops::parts::imag, gpuops::parts::arg;                            \
    using ::complex, ::conj, ::abs, ::norm, ::polar, ::sqrt, ::pow, ::exp, ::log, ::log10;         \
    using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan;                                             \
    using ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh;

namespace pycuda {
GPUOPS_COMPLEX_ALIASES
}

namespace std {
#define GPUOPS_USING(name) using ::name, ::name##f;
GPUOPS_VECTOR_UNARY(GPUOPS_USING)
GPUOPS_VECTOR_BINARY(GPUOPS_USING)
GPUOPS_PLAIN_UNARY(GPUOPS_USING)
GPUOPS_PLAIN_BINARY(GPUOPS_USING)
using ::abs, ::min, ::max, ::fmin, ::fmax, ::fma, ::ldexp, ::scalbn, ::frexp, ::modf, ::ilogb;
using ::isnan, ::isinf, ::isfinite, ::signbit, ::lrint, ::lround, ::llrint, ::llround;
} // namespace std
