-- A sum becomes the mean temperature in kelvins, by connecting add_const to its input and div_const
-- to its output. It is still one launch.
local gpu = require "gpuops"
local transformations = gpu.transformations

local celsius = gpu.eval(15 + 8 * gpu.sin(gpu.linspace(0, 2 * gpu.pi, 8760)))
local t = gpu.Type.from_value(celsius)

local total = gpu.ReductionKernel {
    in_params = "T x", out_params = "T y", reduce_expr = "a + b", neutral = "0",
}
local mean_in_kelvins = total
    :connect("x", transformations.add_const(t, 273.15))
    :connect("y", transformations.div_const(t, #celsius))

local launches = gpu.stats().launches
local mean = mean_in_kelvins(celsius)
print(("%.2f K, in %d launch"):format(mean, gpu.stats().launches - launches))
assert(math.abs(mean - 288.15) < 1e-9)
