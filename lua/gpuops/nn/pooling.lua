-- The greatest element, or the mean, of each window of an image.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local operation = require "gpuops.nn.operation"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"
local windows = require "gpuops.nn.windows"

local pooling = {}

local WINDOW_AXES = { 3, 4 }

local function geometry_of(images, size, stride, padding, dilation, ceil_mode)
    local geometry = {
        input = shapes.part(images.shape, 3),
        size = arguments.for_each_axis(size, 2, "kernel_size", 1),
        stride = arguments.for_each_axis(stride or size, 2, "stride", 1),
        dilation = arguments.for_each_axis(dilation or 1, 2, "dilation", 1),
        before = arguments.for_each_axis(padding or 0, 2, "padding", 0),
    }
    geometry.after = geometry.before
    for axis, before in ipairs(geometry.before) do
        if before > geometry.size[axis] // 2 then
            core.raise("padding is %d, but may be at most half of the kernel's size, %d", before, geometry.size[axis])
        end
    end
    return windows.counted(geometry, values.flag(ceil_mode, "ceil_mode", false))
end

-- Where each window starts along an axis, counting from 0 at the image's edge.
local function starts(geometry, axis, device)
    local numbers = shapes.along(gpu.arange(geometry.output[axis], { device = device }), axis, 2)
    return numbers * geometry.stride[axis] - geometry.before[axis]
end

-- The position of each window's first maximum in its flattened image.
local function positions_of_maxima(elements, geometry)
    local size, device = geometry.size, elements.device
    local chosen = gpu.argmax(gpu.reshape(elements, shapes.splice(elements.shape, 3, 2, { size[1] * size[2] })), 3) - 1
    local row = gpu.maximum(starts(geometry, 1, device) + chosen // size[2] * geometry.dilation[1], 0)
    local column = gpu.maximum(starts(geometry, 2, device) + chosen % size[2] * geometry.dilation[2], 0)
    return row * geometry.input[2] + column + 1
end

local function flattened(images)
    return gpu.reshape(images, { #images, images.shape[2], images.shape[3] * images.shape[4] })
end

local MAX_OPTIONS = { "stride", "padding", "dilation", "ceil_mode", "return_indices" }

---The greatest element of each window. Of equal ones, the first gets the gradient.
---@param ... any input, kernel_size [, stride, padding, dilation, ceil_mode, return_indices]
---@return gpuops.Array
---@return gpuops.Array? positions In each flattened image, if `return_indices` is true
function pooling.max_pool2d(...)
    local input, size, stride, padding, dilation, ceil_mode, gives_positions = core.options(2, 5, MAX_OPTIONS, ...)
    input = values.array(input)
    local is_integer = values.is_integer(input.dtype)
    local images, is_single = arguments.batched(is_integer and input or (arguments.floats(input)), 2)
    local geometry = geometry_of(images, size, stride, padding, dilation, ceil_mode)
    local elements = core.untraced(windows.unfold, values.constant(images), geometry,
        is_integer and gpu.iinfo(input.dtype).min or -math.huge)
    gives_positions = values.flag(gives_positions, "return_indices", false)
    local positions = (gives_positions or core.is_dependent(images)) and positions_of_maxima(elements, geometry)
    local maxima = positions and core.gather(flattened(images), flattened(positions), 3, "clip", true)
        or gpu.max(elements, WINDOW_AXES)
    local shape = shapes.splice(input.shape, is_single and 2 or 3, 2, geometry.output)
    if gives_positions then
        return gpu.reshape(maxima, shape), gpu.reshape(positions, shape)
    end
    return gpu.reshape(maxima, shape)
end

local window_sums = operation {
    run = function(images, geometry) return gpu.sum(windows.unfold(images, geometry, 0), WINDOW_AXES) end,
    pull = function(cotangent, call)
        local geometry = call[2]
        local parts =
            gpu.broadcast_to(shapes.insert_axes(cotangent, 3, 2), shapes.splice(cotangent.shape, 3, 0, geometry.size))
        return { windows.cropped(windows.fold(parts, geometry), geometry) }
    end,
}

-- How many of each window's elements along an axis lie in the image, or in that and its padding.
local function counts(geometry, axis, counts_padding, like)
    local first, margin = starts(geometry, axis, like.device), counts_padding and geometry.before[axis] or 0
    local count = gpu.minimum(first + geometry.size[axis], geometry.input[axis] + margin) - gpu.maximum(first, -margin)
    return gpu.astype(count, like.dtype)
end

local AVERAGE_OPTIONS = { "stride", "padding", "ceil_mode", "count_include_pad", "divisor_override" }

---The mean of each window.
---@param ... any input, kernel_size [, stride, padding, ceil_mode, count_include_pad, divisor_override]
---@return gpuops.Array
function pooling.avg_pool2d(...)
    local given, size, stride, padding, ceil_mode, counts_padding, divisor = core.options(2, 5, AVERAGE_OPTIONS, ...)
    local input, dtype = arguments.floats(given)
    local images, is_single = arguments.batched(arguments.widened(input), 2)
    local geometry = geometry_of(images, size, stride, padding, 1, ceil_mode)
    counts_padding = values.flag(counts_padding, "count_include_pad", true)
    if divisor == nil then
        divisor = counts(geometry, 1, counts_padding, images) * counts(geometry, 2, counts_padding, images)
    elseif core.integer(divisor, "divisor_override") == 0 then
        core.raise("divisor_override must not be 0")
    end
    local means = values.cast(window_sums(images, geometry) / divisor, dtype)
    return is_single and gpu.squeeze(means, 1) or means
end

return pooling
