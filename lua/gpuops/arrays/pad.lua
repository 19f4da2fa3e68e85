-- Grows an array at both ends of each axis.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local sample_for_pack = require "gpuops.pack_samples"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local pad = {}

-- {before, after} for an axis, from one value, one pair, or a pair for each axis.
local function sides(given, axis, ndim, what)
    local pair = values.one_or_list(given, what)
    if type(pair[1]) == "table" then
        if #pair ~= 1 and #pair ~= ndim then
            core.raise("%s has %d pairs, but the array has %d axes", what, #pair, ndim)
        end
        pair = values.one_or_list(pair[math.min(axis, #pair)], what)
    end
    if #pair ~= 1 and #pair ~= 2 then
        core.raise("%s must be a value, {before, after}, or a list of such pairs", what)
    end
    return pair[1], pair[#pair]
end

-- For each mode, the positions in an axis that stand at `offsets` from its first; positions past
-- its ends are clipped.
local border_sources = {
    edge = function(offsets)
        return offsets + 1
    end,
    wrap = function(offsets, extent)
        return offsets % extent + 1
    end,
    reflect = function(offsets, extent)
        local period = math.max(2 * extent - 2, 1)
        return gpu.minimum(offsets % period, period - offsets % period) + 1
    end,
    symmetric = function(offsets, extent)
        local period = 2 * extent
        return gpu.minimum(offsets % period + 1, period - offsets % period)
    end,
}

local border_statistics = { maximum = "max", minimum = "min", mean = "mean", median = "median" }

-- The elements at `count` offsets from the first of an axis, or a value that broadcasts to them.
local function border_values(array, axis, first, count, mode, constant)
    local extent = array.shape[axis]
    if mode == "constant" then
        return values.array(values.assignable(constant, array), array.device)
    elseif extent == 0 then
        core.raise("axis %d is empty, so it can be padded only with a constant", axis)
    elseif border_statistics[mode] then
        local statistic = gpu[border_statistics[mode]](array, { axis = axis, keepdims = true })
        return values.is_integer(array.dtype) and statistic.dtype.kind == "f" and gpu.rint(statistic) or statistic
    end
    local offsets = gpu.arange(first, first + count, { device = array.device })
    return core.gather(array, border_sources[mode](offsets, extent), axis, "clip")
end

local function join_borders(array, axis, before, after, mode, constants)
    local pieces = { array }
    for side, border in ipairs { { -before, before }, { array.shape[axis], after } } do
        local first, count = border[1], border[2]
        if count > 0 then
            local value = values.cast(border_values(array, axis, first, count, mode, constants[side]), array.dtype)
            table.insert(pieces, side == 1 and 1 or #pieces + 1,
                gpu.broadcast_to(value, shapes.splice(array.shape, axis, 1, { count })))
        end
    end
    return core.join(pieces, axis)
end

-- A shift goes round an axis, or turns back at its end, only once.
local function suits_shift(extent, width, mode, constants)
    if mode == "constant" then
        return extent > 0 and values.is_weak(constants[1]) and values.is_weak(constants[2])
    end
    local reach = { edge = math.maxinteger, wrap = extent, symmetric = extent, reflect = extent - 1 }
    return extent > 0 and width <= (reach[mode] or 0)
end

local function pad_axis(array, axis, before, after, mode, constants)
    local extent = array.shape[axis]
    local length = shapes.add(shapes.add(before, extent), after)
    if suits_shift(extent, math.max(before, after), mode, constants) then
        return core.shift(array, axis, before, length, mode == "constant" and constants or mode)
    end
    return join_borders(array, axis, before, after, mode, constants)
end

---Grows an array at both ends of each axis.
---@param ... any a, pad_width [, mode] [, {constant_values}]
---@return gpuops.Array
function pad.pad(...)
    local array, widths, mode, constants = core.options(2, 1, { "mode", "constant_values" }, ...)
    array = values.array(array)
    mode = values.choice(mode, "mode",
        { "constant", "edge", "reflect", "symmetric", "wrap", "maximum", "minimum", "mean", "median" })
    if constants ~= nil and mode ~= "constant" then
        core.raise("constant_values does not apply to mode '%s'", mode)
    end
    sample_for_pack("pad", array, mode)
    -- The axes are padded in turn, so corners come from the later axis.
    local padded, zero = array, array.dtype.kind == "V" and array.dtype()
    for axis = 1, array.ndim do
        local low, high = sides(widths, axis, array.ndim, "pad_width")
        local before, after = values.count(low, "pad_width"), values.count(high, "pad_width")
        local pair = { sides(constants or zero, axis, array.ndim, "constant_values") }
        if before > 0 or after > 0 then
            padded = pad_axis(padded, axis, before, after, mode, pair)
        end
    end
    return rawequal(padded, array) and gpu.copy(array) or padded
end

return pad
