// CUDA's spelling of bfloat16.
#pragma once

#include "gpuops/prelude/narrow_aliases.cuh"

using nv_bfloat16 = bfloat16;
using __nv_bfloat16 = bfloat16;
using nv_bfloat162 = gpuops::narrow::Pair<bfloat16>;
using __nv_bfloat162 = nv_bfloat162;

GPUOPS_NARROW_ALIASES(bfloat16, bfloat16)
