// CuPy's spelling of complex numbers.
#pragma once

#include "gpuops/prelude/complex_aliases.cuh"

namespace thrust {
GPUOPS_COMPLEX_ALIASES
}
