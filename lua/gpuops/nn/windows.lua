-- Windows that step over a batch of images, for convolution and pooling. Images are {batch, channels,
-- positions...}, with any number of axes of positions.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local windows = {}

---How windows lie on an image. Each field has an entry for each axis of positions.
---@class gpuops.Windows
---@field size integer[] A window's elements
---@field stride integer[] The distance between windows
---@field dilation integer[] The distance between a window's elements
---@field before integer[] The padding at the start
---@field after integer[] And at the end
---@field input integer[] The image's extents
---@field output integer[] How many windows there are

---How far `count` windows in a row reach along an axis.
---@param geometry gpuops.Windows
---@param axis integer
---@param count integer
---@return integer
function windows.span(geometry, axis, count)
    return (count - 1) * geometry.stride[axis] + (geometry.size[axis] - 1) * geometry.dilation[axis] + 1
end

---Fills in `output`. With `rounds_up`, a last window that starts before the padding may overhang it.
---@param geometry table
---@param rounds_up? boolean
---@return gpuops.Windows
function windows.counted(geometry, rounds_up)
    geometry.output = {}
    for axis, extent in ipairs(geometry.input) do
        local stride, before = geometry.stride[axis], geometry.before[axis]
        local room = before + extent + geometry.after[axis] - windows.span(geometry, axis, 1)
        local count = room // stride + 1
        if rounds_up and room % stride > 0 and count * stride < before + extent then
            count = count + 1
        end
        if count < 1 or extent == 0 or geometry.size[axis] == 0 then
            core.raise("a kernel of size %s does not fit in an input of size %s with its padding",
                shapes.text(geometry.size), shapes.text(geometry.input))
        end
        geometry.output[axis] = count
    end
    return geometry
end

---A view of every window, as {batch, channels, size..., output...}, with `filler` in the padding.
---@param images gpuops.Array
---@param geometry gpuops.Windows
---@param filler number
---@return gpuops.Array
function windows.unfold(images, geometry, filler)
    local rank = #geometry.size
    for axis, extent in ipairs(geometry.input) do
        local before = geometry.before[axis]
        local length = math.max(before + extent, windows.span(geometry, axis, geometry.output[axis]))
        images = length > extent and core.shift(images, 2 + axis, before, length, { filler, filler }) or images
    end
    local shape, strides, steps = shapes.part(images.shape, 1, 2), shapes.part(images.strides, 1, 2), images.strides
    for axis = 1, rank do
        shape[2 + axis], strides[2 + axis] = geometry.size[axis], steps[2 + axis] * geometry.dilation[axis]
    end
    for axis = 1, rank do
        shape[#shape + 1], strides[#strides + 1] = geometry.output[axis], steps[2 + axis] * geometry.stride[axis]
    end
    return core.as_strided(images, shape, strides, 0, true)
end

-- Each position gathers from the windows that cover it, so nothing is written twice.
local function fold_axis(parts, geometry, axis)
    local ndim, beside, element_axis, window_axis = parts.ndim, { device = parts.device }, 2 + axis, 2 + 2 * axis
    local count, stride = parts.shape[window_axis], geometry.stride[axis]
    local starts = shapes.along(gpu.arange(windows.span(geometry, axis, count), beside), window_axis, ndim)
        - shapes.along(gpu.arange(geometry.size[axis], beside), element_axis, ndim) * geometry.dilation[axis]
    local is_window = gpu.equal(starts % stride, 0) & gpu.greater_equal(starts, 0) & gpu.less(starts, count * stride)
    local numbers = values.stored(gpu.astype(gpu.where(is_window, starts // stride + 1, 0), gpu.int32))
    local found = core.gather(parts, numbers, window_axis, "clip", true)
    return gpu.sum(gpu.where(gpu.greater(numbers, 0), found, 0), element_axis)
end

---The transpose of `unfold`, for any number of windows: their elements, added up where they lie in the
---padded images.
---@param parts gpuops.Array
---@param geometry gpuops.Windows
---@return gpuops.Array
function windows.fold(parts, geometry)
    for axis = #geometry.size, 1, -1 do
        parts = fold_axis(parts, geometry, axis)
    end
    return parts
end

---What `fold` gave for all the windows, without the padding, and with zeros where no window reaches.
---@param padded gpuops.Array
---@param geometry gpuops.Windows
---@return gpuops.Array
function windows.cropped(padded, geometry)
    for axis, extent in ipairs(geometry.input) do
        local before = geometry.before[axis]
        padded = shapes.slab(shapes.resized(padded, 2 + axis, before + extent), 2 + axis, before + 1, extent)
    end
    return padded
end

return windows
