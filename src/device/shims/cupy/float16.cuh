// CuPy's spelling of half.
#pragma once

#include <cuda_fp16.h>

using float16 = half;
