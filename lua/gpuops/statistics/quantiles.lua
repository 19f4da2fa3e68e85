-- median and quantile, which sort the reduced axes as one and read off two neighbours.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local network = require "gpuops.statistics.network"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local quantiles = {}

-- The array with the reduced axes merged, last and sorted; and the result's shape.
local function sorted_lines(array, axis, keepdims)
    local shape, axes = array.shape, core.axes(axis, array.ndim)
    local kept, with_ones, length = shapes.part(shape), shapes.part(shape), 1
    for k = #axes, 1, -1 do
        length, with_ones[axes[k]] = length * table.remove(kept, axes[k]), 1
        array = gpu.moveaxis(array, axes[k], k - #axes - 1)
    end
    local lines = gpu.sort(gpu.reshape(array, { shapes.size(kept), length }))
    return lines, values.flag(keepdims, "keepdims", false) and with_ones or kept
end

-- For each line, the elements at positions counted from 0; or NaN, if the line holds one.
local function column(lines, positions, dtype)
    local shape = { #positions, #lines }
    if lines.shape[2] == 0 then
        return gpu.full(shape, gpu.nan, { dtype = dtype, device = lines.device })
    end
    local indices = gpu.asarray(positions, { dtype = gpu.int64, device = lines.device }) + 1
    local picked = values.cast(gpu.take(lines.T, indices, 1, { mode = "clip" }), dtype)
    local last = lines[{ {}, -1 }]
    return lines.dtype.kind == "f" and gpu.where(gpu.isnan(last), gpu.nan, picked) or picked
end

local function deliver(result, dtype, shape, out, keepdims)
    result = gpu.reshape(values.cast(result, dtype), shape)
    return (out or keepdims) and values.deliver(result, out) or values.unwrap(result)
end

local halfway = core.ElementwiseKernel("T low, T high", "T y",
    "y = isfinite(low + high) ? (low + high) / 2 : low / 2 + high / 2", "median")

---The middle element, or the mean of the middle two; NaN if any element is.
---@param ... any a [, axis] [, {out, keepdims}]
---@return any
function quantiles.median(...)
    local array, axis, out, keepdims = core.options(1, 1, { "axis", "out", "keepdims" }, ...)
    array = values.array(array)
    local axes, dtype = core.axes(axis, array.ndim), gpu.result_type(array.dtype, 1.0)
    if #axes == 1 and network.suits(array, axes[1]) then
        local low, high = network.middle(values.cast(array, values.working_dtype(dtype)), axes[1])
        return values.deliver_reduced(values.cast(high and halfway(low, high) or low, dtype), axis, keepdims, out)
    end
    local lines, shape = sorted_lines(array, axis, keepdims)
    local length = lines.shape[2]
    local middle = column(lines, { length // 2 }, values.working_dtype(dtype))
    if length % 2 == 0 then
        middle = halfway(column(lines, { length // 2 - 1 }, middle.dtype), middle)
    end
    return deliver(middle, dtype, shape, out, keepdims)
end

---The median of the elements that are not NaN.
---@param ... any a [, axis] [, {out, keepdims}]
---@return any
function quantiles.nanmedian(...)
    local array, axis, out, keepdims = core.options(1, 1, { "axis", "out", "keepdims" }, ...)
    array = values.array(array)
    if array.dtype.kind ~= "f" or array.size == 0 then
        return quantiles.median(...)
    end
    local lines, shape = sorted_lines(array, axis, keepdims)
    local counts = gpu.sum(gpu.logical_not(gpu.isnan(lines)), { axis = 2, keepdims = true })
    local function at(positions)
        return values.cast(core.gather(lines, positions, 2, "clip", true), values.working_dtype(array.dtype))
    end
    return deliver(halfway(at((counts + 1) // 2), at(counts // 2 + 1)), array.dtype, shape, out, keepdims)
end

-- Each turns a position, which may lie between two elements, into the one that it reads.
local methods = {
    linear = function(position)
        return position
    end,
    midpoint = function(position)
        return (math.floor(position) + math.ceil(position)) / 2
    end,
    lower = math.floor,
    higher = math.ceil,
    nearest = function(position)
        local above = math.floor(position + 0.5)
        return above - position == 0.5 and above - above % 2 or above
    end,
}

-- The gap is not finite beside an infinity, or between huge neighbours of opposite signs.
local blend = core.ElementwiseKernel("T low, T high, T share, T rest", "T y", [[
    const T gap = high - low;
    if (isfinite(gap))
        y = share < T(0.5) ? low + gap * share : high - gap * rest;
    else
        y = share == 0 ? low : low * rest + high * share;
]], "quantile")

local function interpolated(lines, positions, dtype)
    local below, above, shares = {}, {}, {}
    for k, position in ipairs(positions) do
        below[k], above[k], shares[k] = math.floor(position), math.floor(position) + 1, position % 1
    end
    local share = gpu.reshape(gpu.asarray(shares, { dtype = gpu.float64, device = lines.device }),
        { #shares, 1 })
    return blend(column(lines, below, dtype), column(lines, above, dtype),
        values.cast(share, dtype), values.cast(1 - share, dtype))
end

-- The fractions as a flat list, and their shape and dtype; a number has a weak one.
local function read_fractions(q, whole)
    local array = type(q) ~= "number" and values.array(q)
    local fractions = array and gpu.totable(gpu.ravel(array)) or { q }
    for position, part in ipairs(fractions) do
        if type(part) ~= "number" or not (part >= 0 and part <= whole) then
            core.raise("q must be from 0 to %d, not %s", whole, part)
        end
        fractions[position] = part / whole
    end
    return fractions, array and array.shape or {}, array and array.dtype or 1.0
end

local function quantile(whole, ...)
    local array, q, axis, method, out, keepdims =
        core.options(2, 1, { "axis", "method", "out", "keepdims" }, ...)
    method = values.choice(method, "method", { "linear", "lower", "higher", "nearest", "midpoint" })
    local fractions, q_shape, q_dtype = read_fractions(q, whole)
    local lines, shape = sorted_lines(values.array(array), axis, keepdims)
    local positions = {}
    for k, fraction in ipairs(fractions) do
        positions[k] = methods[method](fraction * (lines.shape[2] - 1))
    end
    shape = shapes.splice(shape, 1, 0, q_shape)
    if method ~= "linear" and method ~= "midpoint" and lines.shape[2] > 0 then
        return deliver(column(lines, positions, lines.dtype), lines.dtype, shape, out, keepdims)
    end
    local dtype = gpu.result_type(lines.dtype, q_dtype, 1.0)
    return deliver(interpolated(lines, positions, values.working_dtype(dtype)), dtype, shape, out,
        keepdims)
end

---The value below which the fraction `q` of the elements lies; the axes of an array `q` come first.
---@param ... any a, q [, axis] [, {method, out, keepdims}]
---@return any
function quantiles.quantile(...)
    return quantile(1, ...)
end

---`quantile`, with `q` from 0 to 100.
---@param ... any a, q [, axis] [, {method, out, keepdims}]
---@return any
function quantiles.percentile(...)
    return quantile(100, ...)
end

return quantiles
