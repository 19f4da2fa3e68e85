// The toolkit's 16-bit floats, for text that does not compile with ours; see backend/cuda/nvrtc.c.
// In a SourceModule they replace ours. A generated kernel keeps our `half` and `bfloat16` for its
// arrays, and those convert to and from the toolkit's.
#pragma once

#define CUDA_NO_HALF
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using half2 = __half2;

#ifdef GPUOPS_RAW_MODULE
#define half __half
#define bfloat16 __nv_bfloat16
#endif
