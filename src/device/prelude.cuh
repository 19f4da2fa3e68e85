// Everything that kernel text sees, on every device, with no system header.
#pragma once

#include "gpuops/prelude/atomics.cuh"
#include "gpuops/prelude/blend.cuh"
#include "gpuops/prelude/cast.cuh"
#include "gpuops/prelude/complex_math.cuh"
#include "gpuops/prelude/limits.cuh"
#include "gpuops/prelude/math.cuh"
#include "gpuops/prelude/namespaces.cuh"
#include "gpuops/prelude/vectors.cuh"

#ifndef __CUDACC_RTC__
#include "gpuops/prelude/host_intrinsics.cuh"
#endif

#ifdef GPUOPS_TOOLKIT_FLOATS
#include "gpuops/prelude/toolkit_floats.cuh"
#endif
