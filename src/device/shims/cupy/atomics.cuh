// The prelude has what kernels use of this header.
#include "gpuops/prelude.cuh"
