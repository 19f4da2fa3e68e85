-- The minimum and the maximum in one pass, with a struct as the accumulator.
local gpu = require "gpuops"

local bounds = gpu.struct("bounds_t", { { "least", "float32" }, { "most", "float32" } })

local find_bounds = gpu.ReductionKernel {
    in_params = "float x", out_params = "bounds_t result", reduce_type = bounds,
    map_expr = "{x, x}",
    reduce_expr = "{min(a.least, b.least), max(a.most, b.most)}",
    neutral = { least = gpu.inf, most = -gpu.inf },
}

local time = gpu.linspace(0, 20, 1000000, "float32")
local signal = gpu.eval(gpu.exp(-0.1 * time) * gpu.sin(3 * time))

local launches = gpu.stats().launches
local whole = find_bounds(signal)
print(("from %.4f to %.4f, in %d launch"):format(whole.least, whole.most,
    gpu.stats().launches - launches))
assert(whole.least == signal:min() and whole.most == signal:max())

local quarters = find_bounds(signal:reshape(4, -1), { axis = 2 })
print("the swing in each quarter:", quarters:field "most" - quarters:field "least")
