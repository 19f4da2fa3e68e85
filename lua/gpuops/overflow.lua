-- Keeps statistics from overflowing or underflowing on the way to a result that fits.
--
-- Accumulators with a wider range would slow every call. So the plain formula runs first, and only
-- a result that is not finite, or is small enough to have lost digits, is computed again. Each line
-- is then scaled by a power of two, which rounds nothing, and the result is scaled back.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local limits = require "gpuops.limits"
local values = require "gpuops.values"

local overflow = {}

local single, double = limits.finfo(gpu.float32), limits.finfo(gpu.float64)
local doubles = { [gpu.float64] = double, [gpu.complex128] = double }

local function limits_of(dtype)
    return doubles[dtype] or single
end

---The least sum of `count` terms in which those that underflowed cannot matter.
---@param dtype gpuops.Dtype
---@param count integer
---@return number
function overflow.least_sum(dtype, count)
    return limits_of(dtype).tiny * count
end

---For each line along the axes, a power of two that brings its finite elements to at most 4. It is
---1 for a line of moderate size, and the result is nil if every line is so.
---@param array gpuops.Array of floats or complex numbers
---@param axis? integer|integer[]
---@return gpuops.Array?
function overflow.scales(array, axis)
    local sizes = array.dtype.kind == "c" and gpu.fmax(gpu.abs(gpu.real(array)), gpu.abs(gpu.imag(array)))
        or gpu.abs(array)
    local largest = gpu.max(gpu.where(gpu.isfinite(sizes), sizes, 0), { axis = axis, keepdims = true })
    local dtype, most = values.working_dtype(largest.dtype), limits_of(largest.dtype).maxexp
    local _, exponents = gpu.frexp(largest)
    local is_extreme = gpu.greater(gpu.abs(exponents), most // 8)
    if gpu.any(is_extreme) then
        return gpu.ldexp(dtype(1), gpu.where(is_extreme, gpu.clip(-exponents, 2 - most, most - 2), 0))
    end
end

---The array combined with real factors by `operator`, part by part if it is complex.
---@param operator function
---@param array gpuops.Array
---@param factors gpuops.Array
---@return gpuops.Array
function overflow.apply(operator, array, factors)
    if array.dtype.kind == "c" then
        return gpu.make_complex(operator(gpu.real(array), factors), operator(gpu.imag(array), factors))
    end
    return operator(array, factors)
end

---A reduction that `deliver` can compute twice.
---@class gpuops.Statistic
---@field compute fun(array: gpuops.Array): gpuops.Array The plain formula, with the axes kept
---@field dtype gpuops.Dtype Of the result
---@field degree? integer 2 if doubling the data gives four times the result; by default 1
---@field least? number The smallest result that underflow cannot have harmed; by default 0
---@field compute_scaled? fun(array: gpuops.Array): gpuops.Array For one that no power of two can save

local function rescaled(statistic, array, axis)
    local scales = overflow.scales(array, axis)
    if scales then
        local result = statistic.compute(overflow.apply(gpu.multiply, array, scales))
        for _ = 1, statistic.degree or 1 do
            result = overflow.apply(gpu.divide, result, scales)
        end
        return result
    end
end

---The statistic of an array along the axes, computed on scaled data; nil if that would change nothing.
---@param statistic gpuops.Statistic
---@param array gpuops.Array
---@param axis? integer|integer[]
---@return gpuops.Array?
function overflow.recompute(statistic, array, axis)
    local kept = statistic.compute_scaled and statistic.compute_scaled(array) or rescaled(statistic, array, axis)
    return kept and values.cast(kept, statistic.dtype)
end

---Computes a statistic, and hands it back as the caller's options ask.
---@param statistic gpuops.Statistic
---@param array gpuops.Array
---@param axis? integer|integer[]
---@param keepdims? boolean
---@param out? gpuops.Array
---@return any
function overflow.deliver(statistic, array, axis, keepdims, out)
    local kept = values.cast(statistic.compute(array), statistic.dtype)
    -- `out` may overlap the array, so it is written last.
    local result = out == nil and values.deliver_reduced(kept, axis, keepdims) or kept
    local mended = core.may_have_overflowed(result, array, axis, keepdims, statistic.least)
        and overflow.recompute(statistic, array, axis)
    if mended or out ~= nil then
        return values.deliver_reduced(mended or kept, axis, keepdims, out)
    end
    return result
end

return overflow
