-- Which frequency each term of a Fourier transform stands for.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local frequencies = {}

local function grid(...)
    local length, spacing, device = core.options(1, 1, { "d", "device" }, ...)
    length, spacing = core.integer(length, "n"), values.number(spacing or 1.0, "d")
    if length < 1 or spacing == 0 then
        core.raise("n must be positive and d not 0, but they are %d and %s", length, spacing)
    end
    return length, 1 / (length * (spacing + 0.0)), { device = device }
end

---The frequency of each term of `fft`, for n samples `d` apart.
---@param ... any n [, d] [, {device}]
---@return gpuops.Array
function frequencies.fftfreq(...)
    local length, step, options = grid(...)
    local terms = gpu.arange(length, options)
    return gpu.where(gpu.less(terms, (length + 1) // 2), terms, terms - length) * step
end

---The frequency of each term of `rfft`, for n samples `d` apart.
---@param ... any n [, d] [, {device}]
---@return gpuops.Array
function frequencies.rfftfreq(...)
    local length, step, options = grid(...)
    return gpu.arange(length // 2 + 1, options) * step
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
