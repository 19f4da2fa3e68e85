-- What each row computes, as a user would write it. workloads.py holds the peers' versions.
local gpu = require "gpuops"

local workloads = {}

function workloads.add(a, b)
    return gpu.eval(a + b)
end

local compiled_add

-- It is made at the first call, so that a baseline from before gpu.compile can still load this file.
function workloads.compiled_add(a, b)
    compiled_add = compiled_add or gpu.compile(function(x, y) return x + y end)
    return compiled_add(a, b)
end

function workloads.divide(a, b)
    return gpu.eval(a / b)
end

function workloads.chain(a, b, c)
    return gpu.eval(2 * a + 3 * b * c - a / b)
end

local function normal_cdf(d)
    local q = 1 / (1 + 0.2316419 * gpu.abs(d))
    local series = 0.31938153
        + q * (-0.356563782 + q * (1.781477937 + q * (-1.821255978 + q * 1.330274429)))
    local tail = 0.39894228 * gpu.exp(-0.5 * d * d) * q * series
    return gpu.where(d:gt(0), 1 - tail, tail)
end

function workloads.black_scholes(spot, strike, years)
    local spread = 0.3 * gpu.sqrt(years)
    local d1 = (gpu.log(spot / strike) + 0.065 * years) / spread
    local discount = gpu.exp(-0.02 * years)
    return gpu.eval(spot * normal_cdf(d1) - strike * discount * normal_cdf(d1 - spread))
end

function workloads.add_transposed(a, b)
    return gpu.eval(a + b.T)
end

function workloads.transpose(a)
    return gpu.eval(a.T:contiguous())
end

function workloads.stencil(u)
    local before, middle, after = { 1, -3 }, { 2, -2 }, { 3, -1 }
    return gpu.eval(0.25 * (u[{ before, middle }] + u[{ after, middle }]
        + u[{ middle, before }] + u[{ middle, after }]))
end

function workloads.sum(a)
    return gpu.eval(a:sum { keepdims = true })
end

local extremes = gpu.ReductionKernel {
    in_params = "float x", out_params = "extremes_t y", map_expr = "{x, x}",
    reduce_type = gpu.struct("extremes_t", { { "least", "float32" }, { "most", "float32" } }),
    reduce_expr = "{min(a.least, b.least), max(a.most, b.most)}", neutral = "{INFINITY, -INFINITY}",
}

function workloads.minmax(a)
    return gpu.eval(extremes(a, { keepdims = true }):view "float32")
end

function workloads.sum_to_host(a)
    return a:sum()
end

function workloads.argmax(a)
    return gpu.eval(a:argmax { keepdims = true })
end

function workloads.sq_dist(a, b)
    return gpu.eval(((a - b) * (a - b)):sum { keepdims = true })
end

function workloads.sum_rows(a)
    return gpu.eval(a:sum(2))
end

function workloads.sum_cols(a)
    return gpu.eval(a:sum(1))
end

function workloads.cumsum(a)
    return gpu.eval(a:cumsum(1))
end

function workloads.take(a, indices)
    return gpu.eval(a[indices])
end

function workloads.sort(a)
    return gpu.eval(a:sort())
end

function workloads.mask(a)
    return gpu.eval(a[a:gt(1)])
end

function workloads.softmax(x)
    local along_rows = { axis = 2, keepdims = true }
    local powers = gpu.exp(x - x:max(along_rows))
    return gpu.eval(powers / powers:sum(along_rows))
end

function workloads.upload(host)
    return host:to "cuda"
end

function workloads.download(a)
    return a:to "cpu"
end

function workloads.read_csv(file)
    return gpu.read_csv(file.name)
end

function workloads.matmul(a, b)
    return gpu.eval(gpu.matmul(a, b))
end

function workloads.fft(a)
    return gpu.eval(gpu.fft.fft(a))
end

function workloads.rfft(a)
    return gpu.eval(gpu.fft.rfft(a))
end

function workloads.fftn(a)
    return gpu.eval(gpu.fft.fftn(a))
end

function workloads.solve(a, b)
    return gpu.eval(gpu.linalg.solve(a, b))
end

function workloads.eigh(a)
    return (gpu.eval(gpu.linalg.eigh(a)))
end

local squared_difference = gpu.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)")

local length = gpu.ReductionKernel {
    in_params = "T x", out_params = "T y",
    map_expr = "x * x", reduce_expr = "a + b", post_map_expr = "y = sqrt(a)", neutral = "0",
}

function workloads.user_elementwise(x, y, z)
    return gpu.eval(squared_difference(x, y, z))
end

function workloads.user_reduction(x)
    return gpu.eval(length(x, { keepdims = true }))
end

function workloads.user_reduction_to_host(x)
    return length(x)
end

return workloads
