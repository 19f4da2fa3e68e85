-- More arrays that are made from their positions: grids, logarithmic scales and windows.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local grids = {}

---The identity matrix.
---@param ... any n [, dtype] [, {device}]
---@return gpuops.Array
function grids.identity(...)
    local order, dtype, device = core.options(1, 1, { "dtype", "device" }, ...)
    return gpu.eye(order, { dtype = dtype, device = device })
end

---The subscripts, from 1, of each element of a shape, along a new first axis; or with `sparse`, a line for each axis.
---@param ... any shape [, dtype] [, {sparse, device}]
---@return gpuops.Array ...
function grids.indices(...)
    local shape, dtype, is_sparse, device = core.options(1, 1, { "dtype", "sparse", "device" }, ...)
    shape, is_sparse = values.shape(shape, "an extent"), values.flag(is_sparse, "sparse", false)
    local lines, options = {}, { dtype = dtype or gpu.int64, device = device }
    for axis, extent in ipairs(shape) do
        lines[axis] = shapes.along(gpu.arange(1, shapes.add(extent, 1), options), axis, #shape)
        lines[axis] = is_sparse and lines[axis] or gpu.broadcast_to(lines[axis], shape)
    end
    if is_sparse then
        return table.unpack(lines)
    end
    return lines[1] and gpu.stack(lines) or gpu.zeros(0, options)
end

local function placed(result, axis, dtype)
    return gpu.moveaxis(dtype and values.cast(result, gpu.dtype(dtype)) or result, 1, axis or 1)
end

---`base` (10) to the power of each value of `linspace`.
---@param ... any start, stop [, num [, endpoint [, base]]] [, {dtype, axis, device}]
---@return gpuops.Array
function grids.logspace(...)
    local start, stop, num, endpoint, base, dtype, axis, device =
        core.options(2, 3, { "num", "endpoint", "base", "dtype", "axis", "device" }, ...)
    local exponents = gpu.linspace(start, stop, { num = num, endpoint = endpoint, device = device })
    return placed(gpu.power(base or 10, exponents), axis, dtype)
end

---Values from `start` to `stop`, each the same multiple of the one before.
---@param ... any start, stop [, num [, endpoint]] [, {dtype, axis, device}]
---@return gpuops.Array
function grids.geomspace(...)
    local first, last, num, endpoint, dtype, axis, device =
        core.options(2, 2, { "num", "endpoint", "dtype", "axis", "device" }, ...)
    device = device or values.device_among(first, last)
    local start, stop = values.array(first, device), values.array(last, device)
    local wide = gpu.result_type(start.dtype, stop.dtype, gpu.float64)
    start, stop = values.cast(start, wide), values.cast(stop, wide)
    if gpu.any(gpu.equal(start, 0) | gpu.equal(stop, 0)) then
        core.raise("a geometric sequence cannot start or stop at 0")
    end
    local sign = gpu.sign(start)
    local exponents = gpu.linspace(gpu.log10(start / sign), gpu.log10(stop / sign), { num = num, endpoint = endpoint })
    local places = shapes.along(gpu.arange(1, #exponents + 1, { device = start.device }), 1, exponents.ndim)
    local inner = gpu.where(gpu.equal(places, endpoint ~= false and #exponents or 0), stop, sign * 10 ^ exponents)
    return placed(gpu.where(gpu.equal(places, 1), start, inner), axis, dtype)
end

-- A sum of cosines, with one point at each end.
local function window(weights, ...)
    local count, dtype, device = core.options(1, 0, { "dtype", "device" }, ...)
    count, dtype = math.max(core.integer(count, "M"), 0), gpu.dtype(dtype or gpu.float64)
    if count < 2 then
        return gpu.ones(count, { dtype = dtype, device = device })
    end
    local angles, sum = math.pi * gpu.arange(1 - count, count, 2, { device = device }) / (count - 1), weights[1]
    for harmonic = 1, #weights - 1 do
        sum = sum + weights[harmonic + 1] * gpu.cos(harmonic * angles)
    end
    return values.cast(sum, dtype)
end

---Hann's window of M points.
---@param ... any M [, {dtype, device}]
---@return gpuops.Array
function grids.hanning(...)
    return window({ 0.5, 0.5 }, ...)
end

---Hamming's window of M points.
---@param ... any M [, {dtype, device}]
---@return gpuops.Array
function grids.hamming(...)
    return window({ 0.54, 0.46 }, ...)
end

---Blackman's window of M points.
---@param ... any M [, {dtype, device}]
---@return gpuops.Array
function grids.blackman(...)
    return window({ 0.42, 0.5, 0.08 }, ...)
end

return grids
