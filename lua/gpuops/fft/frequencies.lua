-- Which frequency each term of a Fourier transform stands for.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local frequencies = {}

local function grid(...)
    local length, spacing, device, dtype = core.options(1, 1, { "d", "device", "dtype" }, ...)
    length, spacing = core.integer(length, "n"), values.number(spacing or 1.0, "d")
    if length < 1 or spacing == 0 then
        core.raise("n must be positive and d not 0, but they are %d and %s", length, spacing)
    end
    return length, 1 / (length * (spacing + 0.0)), { device = device }, gpu.dtype(dtype or gpu.float64)
end

---The frequency of each term of `fft`, for n samples `d` apart.
---@param ... any n [, d] [, {device, dtype}]
---@return gpuops.Array
function frequencies.fftfreq(...)
    local length, step, options, dtype = grid(...)
    local terms = gpu.arange(length, options)
    return values.cast(gpu.where(gpu.less(terms, (length + 1) // 2), terms, terms - length) * step, dtype)
end

---The frequency of each term of `rfft`, for n samples `d` apart.
---@param ... any n [, d] [, {device, dtype}]
---@return gpuops.Array
function frequencies.rfftfreq(...)
    local length, step, options, dtype = grid(...)
    return values.cast(gpu.arange(length // 2 + 1, options) * step, dtype)
end

local function roll_halves(direction, ...)
    local given, axis = core.options(1, 1, { "axes" }, ...)
    local array = values.array(given)
    local axes, shifts = core.axes(axis, array.ndim), {}
    for position, each in ipairs(axes) do
        shifts[position] = direction * (array.shape[each] // 2)
    end
    return #axes > 0 and gpu.roll(array, shifts, axes) or gpu.copy(array)
end

---Moves frequency 0 to the middle of the axes, by default of all.
---@param ... any x [, axes]
---@return gpuops.Array
function frequencies.fftshift(...)
    return roll_halves(1, ...)
end

---The inverse of `fftshift`.
---@param ... any x [, axes]
---@return gpuops.Array
function frequencies.ifftshift(...)
    return roll_halves(-1, ...)
end

return frequencies
