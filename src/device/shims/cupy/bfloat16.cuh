// CuPy's name for this header.
#include <cuda_bf16.h>
