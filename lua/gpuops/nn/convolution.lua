-- Convolutions, which as in PyTorch do not flip their kernels.
--
-- A convolution ties three arrays together: an input, a weight and an output. Any of them can be computed
-- from the other two, as the gradient of sum(output * convolution(input, weight)). So these three functions
-- are each other's gradients, to any order, and a transposed convolution is the one that gives the input.
local arguments = require "gpuops.nn.arguments"
local columns = require "gpuops.nn.columns"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local operation = require "gpuops.nn.operation"
local sample_for_pack = require "gpuops.pack_samples"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"
local windows = require "gpuops.nn.windows"

local convolution = {}

---@class gpuops.Convolution: gpuops.Windows
---@field groups integer
---@field is_tf32 boolean

-- cuDNN takes long to plan, which only so many multiplications repay.
local LEAST_FOR_CUDNN = 1 << 27

local function result_shape(part, first, second, geometry)
    if part == "weight" then
        return shapes.splice(geometry.size, 1, 0, { second.shape[2], first.shape[2] // geometry.groups })
    end
    return shapes.splice(geometry[part], 1, 0,
        { #first, part == "output" and #second or second.shape[2] * geometry.groups })
end

local compute = core.primitive("convolution", function(part, first, second, bias, geometry)
    local shape = result_shape(part, first, second, geometry)
    local work = #first * shapes.size(part == "weight" and shape or second.shape) * shapes.size(geometry.output)
    if work == 0 then
        local zeros = gpu.zeros(shape, { dtype = first.dtype, device = first.device })
        return bias and gpu.astype(zeros + shapes.along(bias, 2, #shape), first.dtype) or zeros
    end
    -- Where a pack is used, there may be no cuDNN.
    sample_for_pack(part, first, #shape, function() gpu.eval(columns[part](first, second, bias, geometry)) end)
    return work >= LEAST_FOR_CUDNN and core.hardware(first.device) == "simt"
        and require("gpuops.nn.cudnn.convolution")(part, first, second, bias, geometry, shape)
        or columns[part](first, second, bias, geometry)
end)

-- Each takes two arrays, a bias or nil, and the geometry.
local give = {}

local function define(part, pull_first, pull_second)
    give[part] = operation {
        run = function(...) return compute(part, ...) end,
        pull = function(cotangent, call, wanted)
            return {
                wanted[1] and pull_first(cotangent, call[2], call[4]),
                wanted[2] and pull_second(cotangent, call[1], call[4]),
                wanted[3] and gpu.moveaxis(cotangent, 2, -1),
            }
        end,
        reads = { "2", "1" },
    }
end

define("output",
    function(y, weight, geometry) return give.input(y, weight, nil, geometry) end,
    function(y, x, geometry) return give.weight(x, y, nil, geometry) end)
define("input",
    function(x, weight, geometry) return give.output(x, weight, nil, geometry) end,
    function(x, y, geometry) return give.weight(x, y, nil, geometry) end)
define("weight",
    function(weight, y, geometry) return give.input(y, weight, nil, geometry) end,
    function(weight, x, geometry) return give.output(x, weight, nil, geometry) end)

local function start_geometry(rank, weight, stride, dilation, groups, precision)
    if weight.ndim ~= rank + 2 then
        core.raise("the weight must have %d axes, not shape %s", rank + 2, shapes.text(weight.shape))
    end
    groups = core.integer(groups or 1, "groups")
    if groups < 1 or #weight % groups ~= 0 then
        core.raise("groups is %d, which must divide the weight's first extent, %d", groups, #weight)
    end
    return {
        size = shapes.part(weight.shape, 3), groups = groups, is_tf32 = matmul.is_tf32(precision),
        stride = arguments.for_each_axis(stride or 1, rank, "stride", 1),
        dilation = arguments.for_each_axis(dilation or 1, rank, "dilation", 1),
    }
end

local function check_channels(images, weight, expected)
    if images.shape[2] ~= expected then
        core.raise("the input has %d channels, but a weight of shape %s takes %d", images.shape[2],
            shapes.text(weight.shape), expected)
    end
end

local function set_padding(geometry, padding)
    if type(padding) ~= "string" then
        geometry.before = arguments.for_each_axis(padding or 0, #geometry.size, "padding", 0)
        geometry.after = geometry.before
        return
    end
    local keeps_size = values.choice(padding, "padding", { "valid", "same" }) == "same"
    geometry.before, geometry.after = {}, {}
    for axis, stride in ipairs(geometry.stride) do
        if keeps_size and stride ~= 1 then
            core.raise("padding 'same' needs a stride of 1")
        end
        local total = keeps_size and windows.span(geometry, axis, 1) - 1 or 0
        geometry.before[axis], geometry.after[axis] = total // 2, total - total // 2
    end
end

local OPTIONS = { "bias", "stride", "padding", "dilation", "groups", "precision" }

local function convolve(rank, ...)
    local input, weight, bias, stride, padding, dilation, groups, precision = core.options(2, 5, OPTIONS, ...)
    input, weight = arguments.promoted(input, weight)
    local images, is_single = arguments.batched(input, rank)
    local geometry = start_geometry(rank, weight, stride, dilation, groups, precision)
    check_channels(images, weight, weight.shape[2] * geometry.groups)
    set_padding(geometry, padding)
    geometry.input = shapes.part(images.shape, 3)
    bias = arguments.parameter(bias, { #weight }, input, "the bias")
    local result = give.output(images, weight, bias, windows.counted(geometry))
    return is_single and gpu.squeeze(result, 1) or result
end

---Convolves {batch, channels, length} with a weight of {outputs, channels / groups, size}.
---@param ... any input, weight [, bias, stride, padding, dilation, groups] [, {precision}]
---@return gpuops.Array
function convolution.conv1d(...)
    return convolve(1, ...)
end

---The same over two axes of positions.
---@param ... any input, weight [, bias, stride, padding, dilation, groups] [, {precision}]
---@return gpuops.Array
function convolution.conv2d(...)
    return convolve(2, ...)
end

---The same over three.
---@param ... any input, weight [, bias, stride, padding, dilation, groups] [, {precision}]
---@return gpuops.Array
function convolution.conv3d(...)
    return convolve(3, ...)
end

-- Fills in the extents of the images that the windows would have come from.
local function set_input(geometry, output_padding)
    geometry.input = {}
    for axis, extra in ipairs(arguments.for_each_axis(output_padding or 0, 2, "output_padding", 0)) do
        local count = geometry.output[axis]
        geometry.input[axis] = windows.span(geometry, axis, count) - 2 * geometry.before[axis] + extra
        if extra >= math.max(geometry.stride[axis], geometry.dilation[axis]) then
            core.raise("output_padding is %d, but must be less than the stride or the dilation", extra)
        elseif geometry.input[axis] < 1 or count == 0 or geometry.size[axis] == 0 then
            core.raise("an input of size %s leaves no output with this kernel and padding",
                shapes.text(geometry.output))
        end
    end
end

local TRANSPOSED_OPTIONS = { "bias", "stride", "padding", "output_padding", "groups", "dilation", "precision" }

---The transpose of `conv2d`, which enlarges images. The weight is {channels, outputs / groups, height, width}.
---@param ... any input, weight [, bias, stride, padding, output_padding, groups, dilation] [, {precision}]
---@return gpuops.Array
function convolution.conv_transpose2d(...)
    local input, weight, bias, stride, padding, output_padding, groups, dilation, precision =
        core.options(2, 6, TRANSPOSED_OPTIONS, ...)
    input, weight = arguments.promoted(input, weight)
    local images, is_single = arguments.batched(input, 2)
    local geometry = start_geometry(2, weight, stride, dilation, groups, precision)
    check_channels(images, weight, #weight)
    geometry.before = arguments.for_each_axis(padding or 0, 2, "padding", 0)
    geometry.after, geometry.output = geometry.before, shapes.part(images.shape, 3)
    set_input(geometry, output_padding)
    bias = arguments.parameter(bias, { weight.shape[2] * geometry.groups }, input, "the bias")
    local result = give.input(images, weight, bias, geometry)
    return is_single and gpu.squeeze(result, 1) or result
end

return convolution
