-- Losses. Each is worked out in float32 at least, and rounded once.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local operation = require "gpuops.nn.operation"
local shapes = require "gpuops.shapes"
local softmax = require "gpuops.nn.softmax"
local values = require "gpuops.values"

local losses = {}

local REDUCTIONS, KEPT = { "mean", "sum", "none" }, { keepdims = true }

-- A mean divides by the sum of `shares`, or else by the number of losses.
local function reduced(each, reduction, dtype, shape, shares)
    if reduction ~= "none" then
        local total = gpu.sum(each, KEPT)
        each, shape = reduction == "sum" and total or total / (shares and gpu.sum(shares, KEPT) or each.size), {}
    end
    local loss = gpu.reshape(values.cast(each, dtype), shape)
    return core.capturing() and loss or values.unwrap(loss)
end

---The mean of the squared differences.
---@param ... any input, target [, {reduction}]
---@return any
function losses.mse_loss(...)
    local input, target, reduction = core.options(2, 0, { "reduction" }, ...)
    local x, y, dtype = arguments.promoted(input, target)
    if x.ndim > 0 and y.ndim > 0 then
        shapes.check_same(y, x, "the target")
    end
    local difference = arguments.widened(x) - y
    return reduced(difference * difference, values.choice(reduction, "reduction", REDUCTIONS), dtype, difference.shape)
end

-- The losses for targets that are a probability for each class.
local function against_probabilities(scores, axis, target, weights, smoothing)
    target = values.cast(target, scores.dtype)
    target = smoothing > 0 and target * (1 - smoothing) + smoothing / scores.shape[axis] or target
    local terms = target * softmax.logarithms(scores, axis)
    return -gpu.sum(weights and terms * weights or terms, { axis = axis, keepdims = true })
end

local function kernel(name, inputs, output, text)
    return core.ElementwiseKernel {
        in_params = inputs, out_params = output, operation = text, name = name, pure = true,
        preamble = "#include <gpuops/layers.cuh>",
    }
end

local surprise_of = kernel("surprise", "T chosen, T top, F total, F share", "F loss",
    "loss = share == 0 ? F(0) : share * (log(total) - (F(chosen) - F(top)))")

local surprise_slope = kernel("surprise_slope", "T score, T top, F scale, F pulled, int32 candidate, int32 label",
    "T y",
    "y = T(scale * gpuops::layers::exponential<T>(F(score) - F(top)) - (candidate == label ? pulled : F(0)))")

-- Takes the scores, valid labels, each label's share in the loss, and the axis. Gives -log_softmax at each
-- label, times its share.
local surprise = operation {
    run = function(scores, labels, shares, axis)
        local top, total = softmax.totals(scores, axis)
        return surprise_of(core.gather(scores, labels, axis, "clip", true), top, total, shares)
    end,
    pull = function(cotangent, call, wanted)
        local scores, labels, shares, axis = table.unpack(call, 1, 4)
        local pulled, top, total = core.multiply_or_zero(cotangent, shares), softmax.totals(scores, axis)
        local classes = gpu.arange(1, scores.shape[axis] + 1, { dtype = gpu.int32, device = scores.device })
        return {
            surprise_slope(scores, top, pulled / total, pulled, shapes.along(classes, axis, scores.ndim), labels),
            [3] = wanted[3] and cotangent * surprise_of(core.gather(scores, labels, axis, "clip", true), top, total, 1),
        }
    end,
    reads = "*",
}

-- The losses for labels, which have an extent of 1 along the classes; and each one's share in a mean.
local function against_labels(input, axis, labels, weights, smoothing, ignored)
    local classes, counts = input.shape[axis], gpu.not_equal(labels, ignored)
    labels = gpu.where(counts, labels, 1)
    indexed.check(labels, classes, "raise", 1)
    local shares = weights and gpu.where(counts, core.gather(weights, labels, axis, "clip", true), 0)
        or gpu.astype(counts, arguments.working[input.dtype])
    local each = surprise(input, gpu.astype(labels, gpu.int32), shares, axis)
    if smoothing > 0 then
        local terms = softmax.logarithms(arguments.widened(input), axis)
        local spread = gpu.sum(weights and terms * weights or terms, { axis = axis, keepdims = true })
        each = each * (1 - smoothing) - gpu.where(counts, spread, 0) * (smoothing / classes)
    end
    return each, shares
end

local ENTROPY_OPTIONS = { "weight", "ignore_index", "reduction", "label_smoothing" }

---The mean of -log_softmax at each target's class. The classes run along the second axis of `input`, or its
---only one. `target` holds labels, which count from 1, or else probabilities in the shape of `input`.
---@param ... any input, target [, weight] [, {ignore_index, reduction, label_smoothing}]
---@return any
function losses.cross_entropy(...)
    local given, target, weights, ignored, reduction, smoothing = core.options(2, 1, ENTROPY_OPTIONS, ...)
    local input, dtype = arguments.floats(given, values.device_among(target))
    local axis = core.axis(input.ndim > 1 and 2 or 1, input.ndim)
    local shape = shapes.splice(input.shape, axis, 1, {})
    reduction, target = values.choice(reduction, "reduction", REDUCTIONS), values.array(target, input.device)
    smoothing = smoothing == nil and 0 or arguments.fraction(smoothing, "label_smoothing")
    weights = arguments.parameter(weights, { input.shape[axis] }, input, "weight")
    weights = weights and shapes.along(values.cast(weights, arguments.working[dtype]), axis, input.ndim)
    if core.has_form(target, input.shape) and not values.is_integer(target.dtype) then
        local each = against_probabilities(arguments.widened(input), axis, (arguments.floats(target)), weights,
            smoothing)
        return reduced(each, reduction, dtype, shape)
    elseif not core.has_form(target, shape) then
        core.raise("for scores of shape %s, with the classes along axis %d, the labels must have shape %s, not %s",
            shapes.text(input.shape), axis, shapes.text(shape), shapes.text(target.shape))
    end
    local labels = shapes.insert_axes(indexed.integers(target, input.device), axis, 1)
    local each, shares =
        against_labels(input, axis, labels, weights, smoothing, core.integer(ignored or -100, "ignore_index"))
    return reduced(each, reduction, dtype, shape, shares)
end

return losses
