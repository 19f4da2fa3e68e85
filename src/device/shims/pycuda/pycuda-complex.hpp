// PyCUDA's spelling of complex numbers.
#pragma once

#include "gpuops/prelude/complex_aliases.cuh"

namespace pycuda {
GPUOPS_COMPLEX_ALIASES
}
