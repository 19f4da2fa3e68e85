-- The neighbourhood of each element of an image, as views of a padded one.
local arguments = require "gpuops.ndimage.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"

local windows = {}

---How a filter's window lies along one axis of an image.
---@class gpuops.Reach
---@field axis integer
---@field size integer
---@field origin integer How far the window is moved back from the centre
---@field mode string

---Up to this many elements of a window are each an operand of one kernel. More are reduced in a loop.
windows.MOST_UNROLLED = 60

---A reach for each of the axes that a filter runs along.
---@param axes integer[]
---@param sizes any one for all, or a list
---@param origins any likewise
---@param modes any likewise
---@return gpuops.Reach[]
function windows.reaches(axes, sizes, origins, modes)
    sizes = arguments.for_each_axis(sizes, #axes, "size", core.integer)
    origins = arguments.for_each_axis(origins or 0, #axes, "origin", core.integer)
    modes = arguments.for_each_axis(modes, #axes, "mode", arguments.mode)
    local reaches = {}
    for k, axis in ipairs(axes) do
        local size, origin = sizes[k], origins[k]
        if size < 1 then
            core.raise("a filter's size must be at least 1, not %d", size)
        elseif origin < -(size // 2) or origin > (size - 1) // 2 then
            core.raise("origin %d is outside a filter of size %d", origin, size)
        end
        reaches[k] = { axis = axis, size = size, origin = origin, mode = modes[k] }
    end
    return reaches
end

local PAD_MODES = {
    reflect = "symmetric", constant = "constant", nearest = "edge", mirror = "reflect", wrap = "wrap",
    ["grid-constant"] = "constant", ["grid-wrap"] = "wrap",
}

---The image with a margin at both ends of an axis.
---@param image gpuops.Array
---@param axis integer
---@param margins integer[]
---@param mode string
---@param constant any
---@return gpuops.Array
function windows.padded(image, axis, margins, mode, constant)
    local widths = {}
    for each = 1, image.ndim do
        widths[each] = each == axis and margins or { 0, 0 }
    end
    mode = image.size == 0 and "constant" or PAD_MODES[mode]
    return gpu.pad(image, widths, mode, { constant_values = mode == "constant" and (constant or 0) or nil })
end

---The image with all the margins that some windows reach into.
---@param image gpuops.Array
---@param reaches gpuops.Reach[]
---@param constant any what the mode "constant" puts beyond the edges
---@return gpuops.Array
function windows.with_margins(image, reaches, constant)
    for _, reach in ipairs(reaches) do
        local before = reach.size // 2 + reach.origin
        if reach.size > 1 then
            image = windows.padded(image, reach.axis, { before, reach.size - 1 - before }, reach.mode, constant)
        end
    end
    return image
end

---A view of an image that has its margins, with an axis for each reach and then the image's own.
---@param padded gpuops.Array
---@param reaches gpuops.Reach[]
---@return gpuops.Array
function windows.over(padded, reaches)
    local shape, sizes, steps = shapes.part(padded.shape), {}, {}
    for k, reach in ipairs(reaches) do
        sizes[k], steps[k] = reach.size, padded.strides[reach.axis]
        shape[reach.axis] = shape[reach.axis] - reach.size + 1
    end
    local strides = shapes.splice(padded.strides, 1, 0, steps)
    return core.as_strided(padded, shapes.splice(shape, 1, 0, sizes), strides, 0, true)
end

---The same view of an image that has no margins yet.
---@param image gpuops.Array
---@param reaches gpuops.Reach[]
---@param constant any
---@return gpuops.Array
function windows.of(image, reaches, constant)
    return windows.over(windows.with_margins(image, reaches, constant), reaches)
end

---For a kernel that indexes an image with margins by hand: where each window starts, and where each
---element lies in a window. Both count elements from 0.
---@param padded gpuops.Array
---@param reaches gpuops.Reach[]
---@return gpuops.Array starts
---@return gpuops.Array offsets
function windows.positions(padded, reaches)
    local all = windows.over(gpu.reshape(gpu.arange(padded.size, { device = padded.device }), padded.shape), reaches)
    local function part(first, last)
        return core.as_strided(all, shapes.part(all.shape, first, last), shapes.part(all.strides, first, last), 0, true)
    end
    return part(#reaches + 1, all.ndim), gpu.copy(part(1, #reaches))
end

---Of an array whose first `count` axes are a window's, a view for each position there in row-major order.
---@param array gpuops.Array
---@param count integer
---@param is_wanted? boolean[] by position
---@return gpuops.Array[]
function windows.items(array, count, is_wanted)
    local shape, strides, items = array.shape, array.strides, {}
    local item_shape, item_strides = shapes.part(shape, count + 1), shapes.part(strides, count + 1)
    for position = 1, shapes.size(shape, 1, count) do
        if not is_wanted or is_wanted[position] then
            local offset, rest = 0, position - 1
            for axis = count, 1, -1 do
                offset, rest = offset + rest % shape[axis] * strides[axis], rest // shape[axis]
            end
            items[#items + 1] = core.as_strided(array, item_shape, item_strides, array.size > 0 and offset or 0, true)
        end
    end
    return items
end

---Combines the elements of each window.
---@param neighbours gpuops.Array whose first `count` axes are the window's
---@param count integer
---@param of_two function
---@param of_many function the same as a reduction
---@param is_wanted? boolean[] as for `items`
---@return gpuops.Array
function windows.folded(neighbours, count, of_two, of_many, is_wanted)
    if not is_wanted and shapes.size(neighbours.shape, 1, count) > windows.MOST_UNROLLED then
        return of_many(neighbours, core.axes(nil, count))
    end
    local result
    for _, item in ipairs(windows.items(neighbours, count, is_wanted)) do
        result = result and of_two(result, item) or item
    end
    return result
end

return windows
