-- The middle step of a pseudo-inverse: divides a complex vector by the singular values above a
-- threshold, and clears the rest. One text serves both precisions.
local gpu = require "gpuops"

local text = [=[
#include <pycuda/pycuda-complex.hpp>

__global__ void divide_above(${complex} *x, const ${real} *singular, ${real} threshold, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        x[i] = singular[i] > threshold ? x[i] / singular[i] : pycuda::complex<${real}>(0, 0);
}]=]

local n, threshold = 100000, 0.25

for _, real in ipairs { gpu.float32, gpu.float64 } do
    local singular = gpu.linspace(1, 0, n, real)
    local x = gpu.polar(singular, singular * 100)
    local module = gpu.SourceModule(gpu.template(text, { complex = x.dtype, real = real }))
    local expected = gpu.where(singular:gt(threshold), x / singular, 0)

    module:get_function "divide_above"(x, singular, threshold, n, { grid = 64, block = 256 })

    assert(gpu.allclose(x, expected))
    print(("%s: divided %d of %d elements"):format(x.dtype, gpu.count_nonzero(x), n))
end
