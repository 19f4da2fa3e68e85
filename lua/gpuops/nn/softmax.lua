-- Probabilities from scores along an axis.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local operation = require "gpuops.nn.operation"
local values = require "gpuops.values"

local softmax = {}

local function adder_in(dtype)
    return core.ReductionKernel {
        in_params = "T x, T top", out_params = dtype.name .. " total", reduce_expr = "a + b", neutral = "0",
        map_expr = "gpuops::layers::exponential<T>(sum_t<T>(x) - sum_t<T>(top))", post_map_expr = "total = a",
        preamble = "#include <gpuops/layers.cuh>", pure = true, name = "sum_exp",
    }
end

local adders = { [gpu.float32] = adder_in(gpu.float32), [gpu.float64] = adder_in(gpu.float64) }

-- The way back computes the exponentials again, where the rules of `exp` and `sum` would keep them all.
local sum_exponentials = operation {
    run = function(scores, ...) return adders[arguments.working[scores.dtype]](scores, ...) end,
    pull = function(cotangent, call) return { cotangent * gpu.exp(arguments.widened(call[1]) - call[2]) } end,
    reads = "12",
}

---Each line's greatest score, as a constant, and the sum of exp(score - greatest) in float32 at least. Both
---keep the axis.
---@param scores gpuops.Array
---@param axis integer
---@return gpuops.Array
---@return gpuops.Array
function softmax.totals(scores, axis)
    local along = { axis = axis, keepdims = true }
    local top = core.untraced(scores.size > 0 and gpu.max or gpu.sum, scores, along)
    return top, sum_exponentials(scores, top, along)
end

---The logarithms of the probabilities.
---@param scores gpuops.Array of float32 or float64
---@param axis integer
---@return gpuops.Array
function softmax.logarithms(scores, axis)
    local top, total = softmax.totals(scores, axis)
    return scores - top - gpu.log(total)
end

local normalised = operation {
    run = function(scores, axis, dtype)
        local along = { axis = axis, keepdims = true }
        local weights = gpu.exp(scores.size > 0 and scores - gpu.max(scores, along) or scores)
        return values.cast(weights * (1 / gpu.sum(weights, along)), dtype)
    end,
    pull = function(cotangent, call)
        local y = arguments.widened(call.y)
        local weighted = y * cotangent
        return { weighted - y * gpu.sum(weighted, { axis = call[2], keepdims = true }) }
    end,
    reads = "y",
}

local OPTIONS = { "axis", "dtype" }

local function read_arguments(...)
    local input, axis, dtype = core.options(1, 1, OPTIONS, ...)
    input, dtype = arguments.floats(dtype and values.cast(values.array(input), gpu.dtype(dtype)) or input)
    return arguments.widened(input), core.axis(axis or -1, input.ndim), dtype
end

---exp(x), scaled so that each line along an axis (the last) adds up to 1.
---@param ... any input [, axis] [, {dtype}]
---@return gpuops.Array
function softmax.softmax(...)
    return normalised(read_arguments(...))
end

---The logarithm of `softmax`, which stays finite where that rounds to 0.
---@param ... any input [, axis] [, {dtype}]
---@return gpuops.Array
function softmax.log_softmax(...)
    local scores, axis, dtype = read_arguments(...)
    return values.cast(softmax.logarithms(scores, axis), dtype)
end

return softmax
