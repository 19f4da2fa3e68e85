// CuPy's spelling of complex numbers.
#pragma once

#include "gpuops/prelude.cuh"

namespace thrust {
GPUOPS_COMPLEX_ALIASES
}
