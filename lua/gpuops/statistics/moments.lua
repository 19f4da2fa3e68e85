-- Reductions that are composed of the core's. Their steps stay on the device.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local overflow = require "gpuops.statistics.overflow"
local values = require "gpuops.values"

local moments = {}

local sum_options = { "axis", "dtype", "out", "keepdims" }

local function count_along(array, axis)
    local shape, count = array.shape, 1
    for _, each in ipairs(core.axes(axis, array.ndim)) do
        count = count * shape[each]
    end
    return count
end

local function kept_sum(array, axis, dtype)
    return gpu.sum(array, { axis = axis, keepdims = true, dtype = dtype })
end

-- These two say which elements a statistic covers: `only` zeroes the others in an array of the
-- same shape, `count` gives how many there are along the axes, and `freedom` turns a count less
-- ddof into the divisor that NumPy uses.
local every_element = {
    only = function(_, terms)
        return terms
    end,
    count = count_along,
    freedom = function(count)
        return math.max(count, 0)
    end,
}

local numbers_alone = {
    only = function(array, terms, neutral)
        if not values.is_inexact(array.dtype) then
            return terms
        end
        return gpu.where(gpu.isnan(array), neutral or 0, terms)
    end,
    count = function(array, axis)
        return kept_sum(gpu.logical_not(gpu.isnan(array)), axis)
    end,
    freedom = function(count)
        return gpu.where(gpu.greater(count, 0), count, gpu.nan)
    end,
}

-- The dtype of a mean, and the one in which to calculate it.
local function mean_dtypes(array, wanted)
    local dtype = wanted and gpu.dtype(wanted) or gpu.result_type(array.dtype, 1.0)
    return dtype, values.is_inexact(dtype) and values.working_dtype(dtype) or gpu.float64
end

local function quotient(total, count)
    return gpu.divide(total, count, { dtype = total.dtype })
end

local function kept_mean(covered, array, axis, working)
    local count = covered.count(array, axis)
    return quotient(kept_sum(covered.only(array, array), axis, working), count), count
end

local squared_modulus = core.ElementwiseKernel("T z", "real_t<T> square",
    "square = z.real() * z.real() + z.imag() * z.imag()", "squared_modulus")

local function guarded_mean(covered, array, axis, working)
    local count = covered.count(array, axis)
    if covered == every_element then
        return core.guarded_mean(array, { axis = axis, keepdims = true, dtype = working }), count
    end
    return overflow.mean(function(terms) return kept_sum(terms, axis, working) end, covered.only(array, array), count),
        count
end

local function sum_of_squares(covered, array, axis, mean)
    local deviations = covered.only(array, array - mean)
    return kept_sum(mean.dtype.kind == "c" and squared_modulus(deviations) or gpu.square(deviations), axis)
end

local function spread(covered, takes_root, ...)
    local array, axis, dtype, out, ddof, keepdims, correction =
        core.options(1, 1, { "axis", "dtype", "out", "ddof", "keepdims", "correction" }, ...)
    array = values.array(array)
    ddof = values.number(values.either(ddof, correction, "ddof and correction") or 0, "ddof")
    local result_dtype, working = mean_dtypes(array, dtype)
    if array.dtype.kind == "c" then
        working = gpu.result_type(working, gpu.complex64)
        result_dtype = dtype and result_dtype or values.real_dtype(result_dtype)
    end
    return overflow.deliver({
        compute = function(data)
            local mean, count = kept_mean(covered, data, axis, working)
            local variance = quotient(sum_of_squares(covered, data, axis, mean), covered.freedom(count - ddof))
            return takes_root and gpu.sqrt(variance) or variance
        end,
        compute_guarded = function(data)
            local mean, count = guarded_mean(covered, data, axis, working)
            return overflow.mean_square({
                sum = function(terms) return kept_sum(covered.only(data, terms), axis) end,
                data = data,
                centre = mean,
                plain = sum_of_squares(covered, data, axis, mean),
                divisor = covered.freedom(count - ddof),
            }, takes_root)
        end,
        dtype = result_dtype,
        degree = takes_root and 1 or 2,
        least = takes_root and math.sqrt(overflow.least_sum(working, 1)) or 0,
    }, array, axis, keepdims, out)
end

local function mean_statistic(covered, array, axis, dtype)
    local result_dtype, working = mean_dtypes(array, dtype)
    return {
        compute = function(data)
            return (kept_mean(covered, data, axis, working))
        end,
        compute_guarded = function(data)
            return (guarded_mean(covered, data, axis, working))
        end,
        dtype = result_dtype,
    }
end

---What the core's `mean` calls with its arguments and its result, when that is not finite.
---@param array gpuops.Array
---@param axis? integer|integer[]
---@param keepdims? boolean
---@param dtype any
---@param out? gpuops.Array
---@param result any
---@return any
function moments.mend_mean(array, axis, keepdims, dtype, out, result)
    local mended = overflow.recompute(mean_statistic(every_element, array, axis, dtype), array, axis)
    return mended and values.deliver_reduced(mended, axis, keepdims, out) or result
end

---The variance: the mean squared distance from the mean, divided by the count less `ddof`.
---@param ... any a [, axis] [, {dtype, out, ddof, keepdims, correction}]
---@return any
function moments.var(...)
    return spread(every_element, false, ...)
end

---The standard deviation: the square root of `var`.
---@param ... any a [, axis] [, {dtype, out, ddof, keepdims, correction}]
---@return any
function moments.std(...)
    return spread(every_element, true, ...)
end

---The variance of the elements that are not NaN.
---@param ... any a [, axis] [, {dtype, out, ddof, keepdims, correction}]
---@return any
function moments.nanvar(...)
    return spread(numbers_alone, false, ...)
end

---The standard deviation of the elements that are not NaN.
---@param ... any a [, axis] [, {dtype, out, ddof, keepdims, correction}]
---@return any
function moments.nanstd(...)
    return spread(numbers_alone, true, ...)
end

---The mean of the elements that are not NaN.
---@param ... any a [, axis] [, {dtype, out, keepdims}]
---@return any
function moments.nanmean(...)
    local array, axis, dtype, out, keepdims = core.options(1, 1, sum_options, ...)
    array = values.array(array)
    return overflow.deliver(mean_statistic(numbers_alone, array, axis, dtype), array, axis, keepdims, out)
end

local function reduce_numbers(reduce, neutral, ...)
    local array, axis, dtype, out, keepdims = core.options(1, 1, sum_options, ...)
    array = values.array(array)
    return reduce(numbers_alone.only(array, array, neutral),
        { axis = axis, dtype = dtype, out = out, keepdims = keepdims })
end

---The sum of the elements that are not NaN.
---@param ... any a [, axis] [, {dtype, out, keepdims}]
---@return any
function moments.nansum(...)
    return reduce_numbers(gpu.sum, 0, ...)
end

---The product of the elements that are not NaN.
---@param ... any a [, axis] [, {dtype, out, keepdims}]
---@return any
function moments.nanprod(...)
    return reduce_numbers(gpu.prod, 1, ...)
end

-- NaN is the neutral value, so it is the result only where there is nothing else.
local function extreme_kernel(name, choice)
    return core.ReductionKernel {
        in_params = "T x",
        out_params = "T y",
        reduce_type = "promote_t<T, float>",
        map_expr = "x",
        reduce_expr = choice,
        post_map_expr = "y = T(a)",
        neutral = "numeric_limits<float>::quiet_NaN()",
        name = name,
    }
end

-- Complex values are ordered by their real parts, then by their imaginary ones.
local function extreme_kernels(name, real_choice, comparison)
    local complex_choice = ([[b != b || (a == a && (a.real() == b.real()
        ? a.imag() @ b.imag() : a.real() @ b.real())) ? a : b]]):gsub("@", comparison)
    return { f = extreme_kernel(name, real_choice), c = extreme_kernel(name, complex_choice) }
end

local function extreme_number(kernels, plain, ...)
    local array, axis, dtype, out, keepdims = core.options(1, 1, sum_options, ...)
    array = values.array(array)
    array = dtype and values.cast(array, gpu.dtype(dtype)) or array
    if not values.is_inexact(array.dtype) or count_along(array, axis) == 0 then
        return plain(array, { axis = axis, out = out, keepdims = keepdims })
    end
    local kept = kernels[array.dtype.kind](array, { axis = axis, keepdims = true })
    return values.deliver_reduced(kept, axis, keepdims, out)
end

local least = extreme_kernels("nanmin", "fmin(a, b)", "<")
local greatest = extreme_kernels("nanmax", "fmax(a, b)", ">")

---The least element that is not NaN.
---@param ... any a [, axis] [, {dtype, out, keepdims}]
---@return any
function moments.nanmin(...)
    return extreme_number(least, gpu.min, ...)
end

---The greatest element that is not NaN.
---@param ... any a [, axis] [, {dtype, out, keepdims}]
---@return any
function moments.nanmax(...)
    return extreme_number(greatest, gpu.max, ...)
end

---How many elements are not zero.
---@param ... any a [, axis] [, {dtype, out, keepdims}]
---@return any
function moments.count_nonzero(...)
    local array, axis, dtype, out, keepdims = core.options(1, 1, sum_options, ...)
    core.warn_if_boolean(array)
    local nonzero = values.cast(values.array(array), gpu.bool)
    return gpu.sum(nonzero, { axis = axis, dtype = dtype, out = out, keepdims = keepdims })
end

return moments
