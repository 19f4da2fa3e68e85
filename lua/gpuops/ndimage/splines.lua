-- Samples an image between its elements, by the kernels of device/splines.cuh.
local arguments = require "gpuops.ndimage.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local linear = require "gpuops.ndimage.linear"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"
local windows = require "gpuops.ndimage.windows"

local splines = {}

---How to sample.
---@class gpuops.Interpolation
---@field order integer
---@field mode string
---@field constant any
---@field prefilter boolean
---@field output any

---Checks the options that all of ndimage's interpolations have.
---@param output any
---@param order any
---@param mode any
---@param constant any
---@param prefilter any
---@return gpuops.Interpolation
function splines.options(output, order, mode, constant, prefilter)
    order = core.integer(order or 3, "order")
    if order ~= 0 and order ~= 1 and order ~= 3 then
        core.raise("order must be 0, 1 or 3, not %d", order)
    end
    return {
        output = output, order = order, mode = arguments.mode(mode or "constant"), constant = constant or 0,
        prefilter = values.flag(prefilter, "prefilter", true),
    }
end

local kernels = {}

local function kernel_for(as_terms, orders, mode)
    local key = ("%s %s %s"):format(as_terms, table.concat(orders), mode)
    if not kernels[key] then
        local inputs, axes = {}, {}
        for axis, order in ipairs(orders) do
            inputs[axis] = ("C x%d, I extent%d"):format(axis, axis)
            axes[axis] = ("Axis<%d, Mode::%s, W, I>(x%d, extent%d)"):format(order, mode:gsub("-", "_"), axis, axis)
        end
        kernels[key] = core.ElementwiseKernel {
            in_params = (as_terms and "int32 number" or "raw S source") .. ", W constant, " .. table.concat(inputs,
                ", "),
            out_params = as_terms and "I index, W weight" or "W y",
            operation = "using namespace gpuops::splines;\n"
                .. (as_terms and "term(number, index, weight, %s)"
                    or "y = sample(source, constant, %s)"):format(table.concat(axes, ", ")),
            preamble = "#include <gpuops/splines.cuh>",
            name = "interpolate",
        }
    end
    return kernels[key]
end

local function sampled(image, places, orders, mode, constant)
    local index_dtype, operands, terms = image.size < 1 << 29 and gpu.int32 or gpu.int64, {}, 1
    for axis, extent in ipairs(image.shape) do
        operands[2 * axis - 1], operands[2 * axis], terms =
            places[axis], index_dtype(extent), terms * (orders[axis] + 1)
    end
    if not core.is_dependent(image) then
        return kernel_for(false, orders, mode)(gpu.contiguous(image), constant, table.unpack(operands))
    end
    -- A raw input has no derivative, but a gather does.
    local numbers = shapes.insert_axes(gpu.arange(terms, gpu.int32, { device = image.device }), 2,
        #values.common_shape(places))
    local indices, weights = kernel_for(true, orders, mode)(numbers, values.constant(constant), table.unpack(operands))
    local elements = gpu.where(gpu.greater(indices, 0), core.gather(gpu.ravel(image), indices, 1, "clip"), constant)
    return gpu.squeeze(gpu.sum(weights * elements, { axis = 1, keepdims = true }), 1)
end

-- The cubic spline through some samples has coefficients that are those samples filtered by
-- sqrt(3) * POLE ^ |k|. That dies away so fast that a short filter is exact to rounding.
local POLE = math.sqrt(3) - 2

local function prefilter_taps(dtype)
    local radius, taps = math.ceil(math.log(gpu.finfo(dtype).eps / 2) / math.log(-POLE)), {}
    for k = -radius, radius do
        taps[#taps + 1] = math.sqrt(3) * POLE ^ math.abs(k)
    end
    return taps
end

-- SciPy gives the first two of these modes a margin, and then treats the edges as below.
local MARGIN, PREFILTER_MODES =
    12, { nearest = "reflect", ["grid-constant"] = "mirror", constant = "mirror", wrap = "mirror" }

local function sample_real(image, coordinates, how, constant)
    local places, orders, has_margin = {}, {}, how.mode == "nearest" or how.mode == "grid-constant"
    for axis, coordinate in ipairs(coordinates) do
        places[axis], orders[axis] = coordinate.places, coordinate.is_exact and 0 or how.order
        if orders[axis] == 3 and how.prefilter then
            image = values.cast(image, constant.dtype)
            image = has_margin and windows.padded(image, axis, { MARGIN, MARGIN }, how.mode, constant) or image
            places[axis] = has_margin and places[axis] + MARGIN or places[axis]
        end
    end
    for axis, order in ipairs(how.prefilter and orders or {}) do
        if order == 3 then
            image = linear.along_axis(image, axis, prefilter_taps(image.dtype), PREFILTER_MODES[how.mode] or how.mode)
        end
    end
    return sampled(image, places, orders, how.mode, constant)
end

local function rounded(samples, dtype)
    if not values.is_integer(dtype) then
        return samples
    end
    return gpu.astype(gpu.trunc(samples + gpu.copysign(0.5, samples)), dtype)
end

---The image at some places, which count from 0.
---@param image gpuops.Array
---@param coordinates { places: gpuops.Array, is_exact: boolean? }[] for each axis, in one float dtype; they broadcast
---together. An axis is exact if its places are its own positions, and so need no interpolation
---@param how gpuops.Interpolation
---@return gpuops.Array
function splines.sample(image, coordinates, how)
    local dtype = arguments.result_dtype(how.output, image)
    local real = values.real_dtype(arguments.working_dtype(image.dtype, dtype))
    local constant, samples = values.assignable(how.constant,
        gpu.zeros(0, { dtype = arguments.working_dtype(image.dtype, real), device = image.device })), nil
    if image.size == 0 then
        core.raise("an image of shape %s has nothing to sample", shapes.text(image.shape))
    elseif image.dtype.kind == "c" then
        constant = values.array(constant, image.device)
        samples = gpu.make_complex(sample_real(gpu.real(image), coordinates, how, gpu.real(constant)),
            sample_real(gpu.imag(image), coordinates, how, gpu.imag(constant)))
    else
        samples = sample_real(image, coordinates, how, constant)
    end
    return arguments.deliver(rounded(samples, dtype), dtype, how.output)
end

return splines
