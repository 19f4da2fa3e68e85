-- Running totals and extremes, beyond the core's cumsum and cumprod.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local sort = require "gpuops.primitives.sort"
local values = require "gpuops.values"

local running = {}

local function cumulative(scan, initial, ...)
    local array, axis, dtype, with_initial = core.options(1, 0, { "axis", "dtype", "include_initial" }, ...)
    array = gpu.atleast_1d(array)
    if axis == nil and array.ndim > 1 then
        core.raise("axis must be given for shape %s", shapes.text(array.shape))
    end
    axis = core.axis(axis or 1, array.ndim)
    local totals = scan(array, { axis = axis, dtype = dtype })
    if not values.flag(with_initial, "include_initial", false) then
        return totals
    end
    local first = gpu.full(shapes.splice(totals.shape, axis, 1, { 1 }), initial,
        { dtype = totals.dtype, device = totals.device })
    return gpu.concatenate({ first, totals }, axis)
end

---As `cumsum`, but only a vector may go without an axis, and a 0 may come first.
---@param ... any a [, {axis, dtype, include_initial}]
---@return gpuops.Array
function running.cumulative_sum(...)
    return cumulative(gpu.cumsum, 0, ...)
end

---As `cumprod`, but only a vector may go without an axis, and a 1 may come first.
---@param ... any a [, {axis, dtype, include_initial}]
---@return gpuops.Array
function running.cumulative_prod(...)
    return cumulative(gpu.cumprod, 1, ...)
end

local running_max = core.ScanKernel("T", "b >= a || b != b ? b : a",
    "numeric_limits<T>::has_infinity ? T(-numeric_limits<T>::infinity()) : numeric_limits<T>::lowest()", "cummax")
local running_min = core.ScanKernel("T", "b <= a || b != b ? b : a",
    "numeric_limits<T>::has_infinity ? numeric_limits<T>::infinity() : numeric_limits<T>::max()", "cummin")

local function running_extreme(scan, ...)
    local given, axis = core.options(1, 1, { "axis" }, ...)
    local array, along = values.along(values.array(given), axis)
    sort.check_ordered(array.dtype)
    if not core.is_dependent(array) then
        return scan(array, { axis = along })
    end
    -- A scan has no derivative, but a gather of the latest record does.
    local constant = values.constant(array)
    local is_record = gpu.equal(constant, scan(constant, { axis = along })) | gpu.isnan(constant)
    local places = shapes.along(gpu.arange(1, array.shape[along] + 1, { device = array.device }), along, array.ndim)
    return core.gather(array, running_max(gpu.where(is_record, places, 0), { axis = along }), along, "clip", true)
end

---The greatest element so far, along an axis or the flattened array. After a NaN it is NaN.
---@param ... any a [, axis]
---@return gpuops.Array
function running.cummax(...)
    return running_extreme(running_max, ...)
end

---The least element so far, along an axis or the flattened array. After a NaN it is NaN.
---@param ... any a [, axis]
---@return gpuops.Array
function running.cummin(...)
    return running_extreme(running_min, ...)
end

return running
