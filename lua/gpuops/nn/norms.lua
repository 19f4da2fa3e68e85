-- Layers that scale their input to a mean of 0 and a variance of 1 along some axes.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local operation = require "gpuops.nn.operation"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local norms = {}

local function averaging(name, inputs, dtype, term, result)
    return core.ReductionKernel {
        in_params = inputs:gsub("F", dtype.name), out_params = dtype.name .. " y", map_expr = term,
        reduce_expr = "a + b", post_map_expr = "y = " .. result, neutral = "0", name = name,
    }
end

-- F is the dtype to calculate in.
local function kernels_in(dtype)
    return {
        mean = averaging("mean", "T x", dtype, "x", "a / n"),
        scale = averaging("inverse_deviation", "T x, F mean, F eps", dtype,
            "fma(sum_t<T>(x) - mean, sum_t<T>(x) - mean, eps)", "rsqrt(a / n)"),
    }
end

local scale_and_shift = core.ElementwiseKernel("T x, F mean, F scale, W weight, B bias", "T y",
    "y = T(fma((F(x) - mean) * scale, F(weight), F(bias)))", "normalise")

local by_working = { [gpu.float32] = kernels_in(gpu.float32), [gpu.float64] = kernels_in(gpu.float64) }

local function statistics(x, along, eps, centres)
    local kernels = by_working[arguments.working[x.dtype]]
    local mean = centres and kernels.mean(x, along) or 0
    return mean, kernels.scale(x, mean, eps, along)
end

local function mean_along(array, along)
    local total = gpu.sum(array, along)
    return total * (total.size / array.size)
end

-- Takes x, weight, bias, the options of a reduction, eps, and whether to take the mean away. The way back
-- finds the statistics again, which costs no more passes over memory than keeping them.
local normalised = operation {
    run = function(x, weight, bias, along, eps, centres)
        local mean, scale = statistics(x, along, eps, centres)
        return scale_and_shift(x, mean, scale, weight or 1, bias or 0)
    end,
    pull = function(cotangent, call, wanted)
        local x, weight, _, along, eps, centres = table.unpack(call, 1, 6)
        local mean, scale = statistics(x, along, eps, centres)
        local standard = (arguments.widened(x) - mean) * scale
        cotangent = arguments.widened(cotangent)
        local pulled = { nil, wanted[2] and cotangent * standard, cotangent }
        if wanted[1] then
            local weighted = weight and cotangent * weight or cotangent
            local centred = centres and weighted - mean_along(weighted, along) or weighted
            pulled[1] = (centred - standard * mean_along(weighted * standard, along)) * scale
        end
        return pulled
    end,
    reads = { "12", "1", "1" },
}

local function epsilon(given, default)
    return given == nil and default or values.not_negative(given, "eps")
end

-- For each count, the options of a reduction over so many last axes.
local over_last = setmetatable({}, {
    __index = function(known, count)
        known[count] = { axis = {}, keepdims = true }
        for k = 1, count do
            known[count].axis[k] = k - count - 1
        end
        return known[count]
    end,
})

local function normalise_ends(input, given, weight, bias, eps, centres)
    local shape, whole = core.shape(given), input.shape
    local count, before = #shape, #whole - #shape
    for k = 1, math.max(count, 1) do
        if before < 0 or whole[before + k] ~= (shape[k] or -1) then
            core.raise("normalized_shape is %s, which is not how the input's shape %s ends", shapes.text(shape),
                shapes.text(whole))
        end
    end
    return normalised(input, arguments.parameter(weight, shape, input, "the weight"),
        arguments.parameter(bias, shape, input, "the bias"), over_last[count], eps, centres)
end

local LAYER_OPTIONS, RMS_OPTIONS = { "weight", "bias", "eps" }, { "weight", "eps" }

---Normalises over the last axes, whose extents are `normalized_shape`; then multiplies and adds.
---@param ... any input, normalized_shape [, weight, bias, eps]
---@return gpuops.Array
function norms.layer_norm(...)
    local input, shape, weight, bias, eps = core.options(2, 3, LAYER_OPTIONS, ...)
    return normalise_ends(arguments.floats(input), shape, weight, bias, epsilon(eps, 1e-5), true)
end

---Divides by the root of the mean square over the last axes; then multiplies.
---@param ... any input, normalized_shape [, weight, eps]
---@return gpuops.Array
function norms.rms_norm(...)
    local given, shape, weight, eps = core.options(2, 2, RMS_OPTIONS, ...)
    local input, dtype = arguments.floats(given)
    return normalise_ends(input, shape, weight, nil, epsilon(eps, dtype == gpu.float64 and 0x1p-52 or 0x1p-23), false)
end

local function move_towards(running, value, momentum)
    if running then
        gpu.assign(running, arguments.widened(running) * (1 - momentum) + gpu.ravel(value) * momentum)
    end
end

-- The running variance is the unbiased one.
local function update_running(input, along, running_mean, running_var, momentum)
    local x, count = arguments.widened(input), input.size // input.shape[2]
    local mean = by_working[x.dtype].mean(input, along)
    move_towards(running_mean, mean, momentum)
    move_towards(running_var, gpu.sum(gpu.square(x - mean), along) / (count - 1), momentum)
end

local function normalise_batch(input, weight, bias, eps, ...)
    local along = { axis = shapes.splice(core.axes(nil, input.ndim), 2, 1, {}), keepdims = true }
    if input.size < 2 * input.shape[2] then
        core.raise("training needs more than one value in each channel, but the input has shape %s",
            shapes.text(input.shape))
    end
    local result = normalised(input, weight, bias, along, eps, true)
    core.untraced(update_running, input, along, ...)
    return result
end

local function check_updatable(running, name)
    if running == nil then
        return
    elseif not (core.is_array(running) and arguments.working[running.dtype]) then
        core.raise("training updates %s in place, so it must be an array of floats, not %s", name,
            core.is_array(running) and running.dtype.name or core.describe(running))
    elseif core.is_dependent(running) then
        core.raise("training updates %s in place, so keep it out of the table that is being differentiated", name)
    end
end

local BATCH_OPTIONS = { "running_mean", "running_var", "weight", "bias", "training", "momentum", "eps" }

---Normalises each channel, along the second axis, by the running statistics. With `training` it uses the
---batch's own, and moves the running ones towards them in place.
---@param ... any input, running_mean, running_var [, weight, bias, training, momentum, eps]
---@return gpuops.Array
function norms.batch_norm(...)
    local given, mean, variance, weight, bias, training, momentum, eps = core.options(1, 7, BATCH_OPTIONS, ...)
    local input, dtype = arguments.floats(given)
    if input.ndim < 2 then
        core.raise("the input must have shape {batch, channels, ...}, not %s", shapes.text(input.shape))
    end
    local channels = { input.shape[2] }
    local function spread(vector)
        return vector and shapes.along(vector, 2, input.ndim)
    end
    training = values.flag(training, "training", false)
    if training then
        check_updatable(mean, "running_mean")
        check_updatable(variance, "running_var")
    end
    mean = arguments.parameter(mean, channels, input, "running_mean")
    variance = arguments.parameter(variance, channels, input, "running_var")
    weight, eps = spread(arguments.parameter(weight, channels, input, "the weight")), epsilon(eps, 1e-5)
    bias, momentum = spread(arguments.parameter(bias, channels, input, "the bias")), momentum or 0.1
    if training then
        return normalise_batch(input, weight, bias, eps, mean, variance, arguments.fraction(momentum, "momentum"))
    elseif not (mean and variance) then
        return core.raise("running_mean and running_var are needed, unless training is true")
    end
    local scale = (weight or 1) / gpu.sqrt(spread(arguments.widened(variance)) + eps)
    local scaled = (arguments.widened(input) - spread(mean)) * scale
    return values.cast(bias and scaled + bias or scaled, dtype)
end

return norms
