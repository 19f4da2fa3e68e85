-- More reductions that are composed of the core's.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local summaries = {}

local kept = values.kept

---The greatest element less the least.
---@param ... any a [, axis] [, {out, keepdims}]
---@return any
function summaries.ptp(...)
    local array, axis, out, keepdims = core.options(1, 1, { "axis", "out", "keepdims" }, ...)
    array = values.array(array)
    return values.deliver_reduced(kept(gpu.max, array, axis) - kept(gpu.min, array, axis), axis, keepdims, out)
end

-- Weights have the array's shape, or that of the axes as they are listed.
local function weights_for(array, weights, axis)
    if shapes.equal(weights.shape, array.shape) then
        return weights
    end
    local axes, listed = values.axes_in_order(axis, array.ndim), {}
    for k, each in ipairs(axes) do
        listed[k] = array.shape[each]
    end
    if axis == nil or not shapes.equal(weights.shape, listed) then
        core.raise("weights of shape %s fit neither shape %s nor the given axes of it", shapes.text(weights.shape),
            shapes.text(array.shape))
    end
    return gpu.moveaxis(shapes.insert_axes(weights, #axes + 1, array.ndim - #axes), core.axes(nil, #axes), axes)
end

local function weighted_mean(array, weights, axis)
    weights = weights_for(array, values.array(weights, array.device), axis)
    local dtype = gpu.result_type(array.dtype, weights.dtype, values.is_inexact(array.dtype) and 1.0 or gpu.float64)
    weights = values.cast(weights, values.working_dtype(dtype))
    local totals, sums = values.stored(kept(gpu.sum, weights, axis), kept(gpu.sum, array * weights, axis))
    if not core.is_recording() and gpu.any(gpu.equal(totals, 0)) then
        core.raise("the weights add up to 0")
    end
    return values.cast(sums / totals, dtype), totals
end

---The mean, or with `weights` the weighted mean; with `returned`, also the sum of the weights.
---@param ... any a [, axis [, weights [, returned]]] [, {keepdims}]
---@return any
---@return any
function summaries.average(...)
    local given, axis, weights, returned, keepdims =
        core.options(1, 3, { "axis", "weights", "returned", "keepdims" }, ...)
    local array = values.array(given, values.device_among(weights))
    local mean, total
    if weights ~= nil then
        mean, total = weighted_mean(array, weights, axis)
    else
        mean = kept(gpu.mean, array, axis)
        total = array.size / math.max(mean.size, 1)
    end
    if not values.flag(returned, "returned", false) then
        return values.deliver_reduced(mean, axis, keepdims)
    end
    return values.deliver_reduced(mean, axis, keepdims),
        values.deliver_reduced(gpu.full_like(mean, total), axis, keepdims)
end

---`log(sum(b * exp(a)))`, with no overflow on the way.
---@param ... any a [, axis] [, {b, keepdims}]
---@return any
function summaries.logsumexp(...)
    local given, axis, factors, keepdims = core.options(1, 1, { "axis", "b", "keepdims" }, ...)
    local array = values.array(given, values.device_among(factors))
    factors = factors ~= nil and values.operand(factors, array.dtype, array.device) or nil
    local dtype = gpu.result_type(array.dtype, factors or 1.0, 1.0)
    array = values.cast(array, values.working_dtype(dtype))
    array = factors and gpu.where(gpu.equal(factors, 0), -math.huge, array) or array
    local greatest = array.size > 0 and kept(gpu.max, gpu.real(values.constant(array)), axis)
    local shift = greatest and gpu.where(gpu.isfinite(greatest), greatest, 0) or 0
    local terms = gpu.exp(array - shift)
    local logarithm = gpu.log(kept(gpu.sum, factors and factors * terms or terms, axis)) + shift
    return values.deliver_reduced(values.cast(logarithm, dtype), axis, keepdims)
end

local function position_among_numbers(find, neutral, ...)
    local array, axis, keepdims = core.options(1, 1, { "axis", "keepdims" }, ...)
    array = values.array(array)
    if array.dtype.kind ~= "f" then
        return find(array, { axis = axis, keepdims = keepdims })
    end
    local is_missing = gpu.isnan(array)
    local positions, is_void = values.stored(kept(find, gpu.where(is_missing, neutral, array), axis),
        kept(gpu.all, is_missing, axis))
    if gpu.any(is_void) then
        core.raise("every element along the axis is NaN")
    end
    return values.deliver_reduced(positions, axis, keepdims)
end

---The position of the greatest element that is not NaN; an error if there is none.
---@param ... any a [, axis] [, {keepdims}]
---@return any
function summaries.nanargmax(...)
    return position_among_numbers(gpu.argmax, -math.huge, ...)
end

---The position of the least element that is not NaN; an error if there is none.
---@param ... any a [, axis] [, {keepdims}]
---@return any
function summaries.nanargmin(...)
    return position_among_numbers(gpu.argmin, math.huge, ...)
end

return summaries
