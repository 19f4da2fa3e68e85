-- The rules of the primitives that move elements: gathers, scatters, shifts, joins and sorts.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local regions = require "gpuops.grad.regions"
local sample_for_pack = require "gpuops.pack_samples"
local scatter = require "gpuops.primitives.scatter"
local shapes = require "gpuops.shapes"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local rules = {}

local function numbered(shape, device)
    return gpu.reshape(gpu.arange(1, shapes.size(shape) + 1, { device = device }), shape)
end

-- 16-bit cotangents are added up in float32.
local function scattered(cotangent, selection)
    local sums =
        gpu.zeros(selection.shape, { dtype = values.working_dtype(cotangent.dtype), device = cotangent.device })
    scatter.write("scatter_add", sums, selection, cotangent)
    return sums
end

-- One index for each line is a comparison, which fuses, where a scatter would be a pass of its own.
local function pull_along(cotangent, shape, indices, axis, mode)
    if indices.shape[axis] == 1 then
        local places = numbered(shapes.splice(shapes.ones(#shape), axis, 1, { shape[axis] }), cotangent.device)
        return gpu.where(gpu.equal(places, core.gather(places, indices, axis, mode, true)), cotangent, 0)
    end
    local flat = core.gather(numbered(shape, cotangent.device), indices, axis, mode, true)
    local selection = { indices = flat, mode = "clip", shape = { shapes.size(shape) }, axis = 1 }
    return gpu.reshape(scattered(cotangent, selection), shape)
end

local function pull_both_ways(ones)
    for count = 1, 2 do
        local cotangent = ones(count)
        gpu.eval(pull_along(cotangent, { 3 }, gpu.astype(cotangent, gpu.int64), 1, "clip"))
    end
end

local gathered = {
    run = core.gather,
    pull = function(cotangent, call)
        local source, indices, axis, mode, is_along = table.unpack(call, 1, 5)
        if is_along then
            sample_for_pack("pull_along", cotangent, nil, pull_both_ways)
        end
        return { is_along and pull_along(cotangent, source.shape, indices, axis, mode)
            or scattered(cotangent, { indices = indices, mode = mode, shape = source.shape, axis = axis }) }
    end,
    reads = "2",
}

function rules.gather(_, ...)
    return tape.apply(gathered, ...)
end

local added = {
    run = function(old, value, indices, fn, mode, shape, axis)
        local new = gpu.copy(old)
        fn("scatter_add", new, { indices = indices, mode = mode, shape = shape, axis = axis }, value)
        return new
    end,
    pull = function(cotangent, call, wanted)
        local indices, _, mode, shape, axis = table.unpack(call, 3, 7)
        return { cotangent, wanted[2] and core.gather(gpu.reshape(cotangent, shape), indices, axis, mode) }
    end,
    reads = { nil, "3" },
}

-- Of values for one place, any may win on a GPU, and the gradient must go to that one. So their numbers
-- are scattered, and the winners' values then gathered.
local function stored(target, selection, value)
    local selected = shapes.splice(selection.shape, selection.axis, 1, selection.indices.shape)
    value = gpu.broadcast_to(values.fitted(value, selected), selected)
    local winners = gpu.zeros(target.shape, { dtype = gpu.int64, device = target.device })
    scatter.write("put", winners, selection, numbered(selected, target.device))
    return value.size == 0 and target or gpu.where(gpu.greater(winners, 0),
        core.gather(gpu.ravel(value), winners, 1, "clip"), target)
end

-- Those that tie for a place share it evenly, and the old element may be among them.
local function extreme(action, target, selection, value)
    local new = gpu.copy(values.constant(target))
    scatter.write(action, new, selection, values.constant(value))
    local function total(of_old, of_values)
        local sums = gpu.where(gpu.equal(target, new), of_old, gpu.zeros_like(new))
        local found = core.gather(gpu.reshape(new, selection.shape), selection.indices, selection.axis, selection.mode)
        scatter.write("scatter_add", sums, selection, gpu.where(gpu.equal(value, found), of_values, 0))
        return sums
    end
    return tape.with_value(total(target, value) / total(1, 1), new)
end

function rules.scatter(fn, action, target, selection, value)
    value = values.assignable(value, target)
    if not core.is_dependent(target, value) then
        return fn(action, target, selection, value)
    end
    value = values.array(value, target.device)
    gpu.assign(target, action == "put" and stored(target, selection, value)
        or action ~= "scatter_add" and extreme(action, target, selection, value)
        or tape.apply(added, target, value, selection.indices, fn, selection.mode, selection.shape, selection.axis))
end

local NOTHING = { 0, 0 }

-- The cotangent of the `count` elements beyond one end of an axis, in the places that they repeat.
local function folded(border, axis, extent, mode, is_after)
    local count, inset = border.shape[axis], mode == "reflect" and 1 or 0
    if mode == "edge" then
        border, count = gpu.sum(border, { axis = axis, keepdims = true }), 1
    elseif mode ~= "wrap" then
        border = gpu.flip(border, axis)
    end
    local is_at_end = is_after ~= (mode == "wrap")
    return core.shift(border, axis, is_at_end and extent - count - inset or inset, extent, NOTHING)
end

local shifted = {
    run = core.shift,
    pull = function(cotangent, call)
        local source, axis, before, length, mode = table.unpack(call, 1, 5)
        local extent = source.shape[axis]
        if length == extent and mode == "wrap" then
            return { core.shift(cotangent, axis, (extent - before) % extent, extent, mode) }
        end
        local sum, after = shapes.slab(cotangent, axis, before + 1, extent), length - before - extent
        if type(mode) == "string" then
            sum = before > 0 and sum + folded(shapes.slab(cotangent, axis, 1, before), axis, extent, mode, false) or sum
            sum = after > 0 and sum + folded(shapes.slab(cotangent, axis, length - after + 1, after), axis, extent,
                mode, true) or sum
        end
        return { sum }
    end,
}

function rules.shift(_, ...)
    return tape.apply(shifted, ...)
end

local joined = {
    run = function(axis, _, ...) return core.join({ ... }, axis) end,
    pull = function(cotangent, call, wanted)
        local axis, extents, first, parts = call[1], call[2], 1, {}
        for k, extent in ipairs(extents) do
            parts[k + 2], first = wanted[k + 2] and shapes.slab(cotangent, axis, first, extent), first + extent
        end
        return parts
    end,
}

function rules.join(_, pieces, axis)
    local extents = {}
    for k, piece in ipairs(pieces) do
        extents[k] = piece.shape[axis]
    end
    return tape.apply(joined, axis, extents, table.unpack(pieces))
end

function rules.sort_rows(fn, rows)
    return core.gather(rows, core.untraced(fn, rows, true), rows.ndim, "clip", true)
end

function rules.compact(_, array, mask)
    return core.gather(gpu.ravel(array), require("gpuops.primitives.compact").positions(mask), 1, "clip")
end

local counted = {
    run = function(fn, bins, weights, options) return fn(bins, weights, options) end,
    pull = function(cotangent, call)
        return { [3] = core.gather(cotangent, gpu.add(call[2], 1, { dtype = gpu.int64 }), 1, "clip") }
    end,
    reads = "2",
}

function rules.bincount(fn, ...)
    local bins, weights, minlength, length = core.options(1, 2, { "weights", "minlength", "length" }, ...)
    weights = weights ~= nil and values.array(weights, values.device_among(bins)) or nil
    bins = require("gpuops.arrays.indices").integers(bins, values.device_among(weights))
    return tape.apply(counted, fn, bins, weights, { minlength = minlength, length = length })
end

-- At a point itself, the slope is that of the line to its right.
function rules.interpolate(fn, x, xp, fp, left, right)
    local count = #xp
    local place = values.array(gpu.searchsorted(xp, x, "right"), x.device)
    local second = gpu.clip(place, math.min(2, count), count)
    local function at(points, position)
        return core.gather(points, position, 1, "clip")
    end
    local x0, y0, x1 = at(xp, second - 1), at(fp, second - 1), at(xp, second)
    local share = gpu.where(gpu.greater(x1, x0), (x - x0) / (x1 - x0), regions.filled(1, {}, x.dtype, x.device))
    local line = y0 + share * (at(fp, second) - y0)
    return tape.with_value(gpu.where(gpu.equal(place, 1), left, gpu.where(gpu.greater(x, x1), right, line)),
        core.untraced(fn, x, xp, fp, left, right))
end

return rules
