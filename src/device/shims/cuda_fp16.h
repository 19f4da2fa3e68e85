// CUDA's spelling of half.
#pragma once

#include "gpuops/prelude/narrow_aliases.cuh"

using __half = half;
using half2 = gpuops::narrow::Pair<half>;
using __half2 = half2;

GPUOPS_NARROW_ALIASES(half, half)
