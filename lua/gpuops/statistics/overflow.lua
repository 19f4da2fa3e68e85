-- Keeps statistics from overflowing or underflowing on the way to a result that fits.
--
-- Where the host can look at the result, the plain formula runs first, and only a result that is not
-- finite, or is small enough to have lost digits, is computed again. Each line is then scaled by a
-- power of two, which rounds nothing, and the result is scaled back.
--
-- Elsewhere the result must stay on the device, and may fuse with other work. It is then guarded: the
-- same kernel also sums the terms scaled by fixed powers of two, and uses such a sum only where the
-- plain one has left the range. This is Blue's method for the Euclidean norm.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local limits = require "gpuops.arrays.limits"
local sample_for_pack = require "gpuops.pack_samples"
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
---@param factors gpuops.Array|number
---@return gpuops.Array
function overflow.apply(operator, array, factors)
    if array.dtype.kind == "c" then
        return gpu.make_complex(operator(gpu.real(array), factors), operator(gpu.imag(array), factors))
    end
    return operator(array, factors)
end

-- By these, the squares of any elements whose plain sum overflows, or underflows, are in range. Large
-- terms are kept above a floor, which is too small to matter, since a CPU is slow on subnormal numbers.
local guards = {
    [single] = { down = 0x1p-84, floor = 0x1p-60, up = 0x1p90 },
    [double] = { down = 0x1p-560, floor = 0x1p-500, up = 0x1p600 },
}

-- No array has so many elements that a sum overflows after this.
local SUM_SCALE = 0x1p-48

---A guarded mean.
---@param sum fun(terms: gpuops.Array): gpuops.Array with the axes kept
---@param terms gpuops.Array
---@param count number|gpuops.Array
---@return gpuops.Array
function overflow.mean(sum, terms, count)
    local function mean_of(addends)
        local total = sum(addends)
        return gpu.divide(total, count, { dtype = total.dtype })
    end
    local plain = mean_of(terms)
    local scaled = mean_of(overflow.apply(gpu.multiply, values.cast(terms, plain.dtype), SUM_SCALE))
    return gpu.where(gpu.isfinite(plain), plain, overflow.apply(gpu.divide, scaled, SUM_SCALE))
end

local function parts_of(array)
    return array.dtype.kind == "c" and { gpu.real(array), gpu.imag(array) } or { array }
end

---What `mean_square` is to sum.
---@class gpuops.Squares
---@field sum fun(terms: gpuops.Array): gpuops.Array with the axes kept
---@field data gpuops.Array
---@field centre? gpuops.Array which is subtracted from the data
---@field plain gpuops.Array the sum of the squares of those differences
---@field divisor number|gpuops.Array

local function sum_of_scaled_squares(squares, scale_part)
    local terms
    local centres = squares.centre and parts_of(squares.centre)
    for k, part in ipairs(parts_of(squares.data)) do
        local square = gpu.square(scale_part(values.cast(part, squares.plain.dtype), centres and centres[k]))
        terms = terms and terms + square or square
    end
    return gpu.divide(squares.sum(terms), squares.divisor, { dtype = terms.dtype })
end

---A guarded sum of squares over its divisor, or the square root of that.
---@param squares gpuops.Squares
---@param takes_root boolean
---@return gpuops.Array
function overflow.mean_square(squares, takes_root)
    local dtype = squares.plain.dtype
    local guard, plain = guards[limits_of(dtype)], gpu.divide(squares.plain, squares.divisor, { dtype = dtype })
    local large = sum_of_scaled_squares(squares, function(part, centre)
        return gpu.fmax(gpu.abs(centre and part * guard.down - centre * guard.down or part * guard.down), guard.floor)
    end)
    local overflowed = gpu.isinf(squares.plain)
    if not takes_root then
        return gpu.where(overflowed, large * (1 / guard.down) * (1 / guard.down), plain)
    end
    local small = sum_of_scaled_squares(squares, function(part, centre)
        return (centre and part - centre or part) * guard.up
    end)
    local underflowed = gpu.less(plain, limits_of(dtype).tiny * 0x1p24)
    local unit = gpu.where(overflowed, 1 / guard.down, gpu.where(underflowed, 1 / guard.up, dtype(1)))
    return gpu.sqrt(gpu.where(overflowed, large, gpu.where(underflowed, small, plain))) * unit
end

---A reduction that `deliver` can compute twice.
---@class gpuops.Statistic
---@field compute fun(array: gpuops.Array): gpuops.Array The plain formula, with the axes kept
---@field compute_guarded fun(array: gpuops.Array): gpuops.Array The same, where the host cannot look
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
    local can_overflow = values.is_inexact(array.dtype) and array.size > 0
    if can_overflow then
        sample_for_pack("scales", array, nil, function(ones) overflow.scales(ones(2)) end)
    end
    local is_guarded = can_overflow and not core.can_look_at_statistic(array, axis, keepdims, out)
    local kept = (is_guarded and statistic.compute_guarded or statistic.compute)(array)
    local result = values.deliver_reduced(values.cast(kept, statistic.dtype), axis, keepdims, out)
    local mended = can_overflow and not is_guarded and core.is_out_of_range(result, statistic.least)
        and overflow.recompute(statistic, array, axis)
    return mended and values.deliver_reduced(mended, axis, keepdims) or result
end

return overflow
