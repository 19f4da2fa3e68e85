-- Losses. Each is worked out in float32 at least, and rounded once.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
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
    return values.unwrap(gpu.reshape(values.cast(each, dtype), shape))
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

-- The losses for labels, which have an extent of 1 along the classes; and each one's share in a mean.
local function against_labels(scores, axis, labels, weights, smoothing, ignored)
    local classes, counts = scores.shape[axis], gpu.not_equal(labels, ignored)
    labels = gpu.where(counts, labels, 1)
    local mode, top, total = indexed.check(labels, classes, "raise", 1), softmax.totals(scores, axis)
    local each, shares = gpu.log(total) - (core.gather(scores, labels, axis, mode, true) - top), counts
    if weights then
        shares = gpu.where(counts, core.gather(weights, labels, axis, mode, true), 0)
        each = each * shares
    end
    if smoothing > 0 then
        local terms = gpu.log(total) - (scores - top)
        each = each * (1 - smoothing)
            + gpu.sum(weights and terms * weights or terms, { axis = axis, keepdims = true }) * (smoothing / classes)
    end
    return gpu.where(counts, each, 0), values.cast(shares, each.dtype)
end

local ENTROPY_OPTIONS = { "weight", "ignore_index", "reduction", "label_smoothing" }

---The mean of -log_softmax at each target's class. The classes run along the second axis of `input`, or its
---only one. `target` holds labels, which count from 1, or else probabilities in the shape of `input`.
---@param ... any input, target [, weight] [, {ignore_index, reduction, label_smoothing}]
---@return any
function losses.cross_entropy(...)
    local given, target, weights, ignored, reduction, smoothing = core.options(2, 1, ENTROPY_OPTIONS, ...)
    local input, dtype = arguments.floats(given, values.device_among(target))
    local scores, axis = arguments.widened(input), core.axis(input.ndim > 1 and 2 or 1, input.ndim)
    local shape = shapes.splice(input.shape, axis, 1, {})
    reduction, target = values.choice(reduction, "reduction", REDUCTIONS), values.array(target, input.device)
    smoothing = smoothing == nil and 0 or arguments.fraction(smoothing, "label_smoothing")
    weights = arguments.parameter(weights, { input.shape[axis] }, input, "weight")
    weights = weights and shapes.along(values.cast(weights, scores.dtype), axis, input.ndim)
    if core.has_form(target, input.shape) and not values.is_integer(target.dtype) then
        local each = against_probabilities(scores, axis, (arguments.floats(target)), weights, smoothing)
        return reduced(each, reduction, dtype, shape)
    elseif not core.has_form(target, shape) then
        core.raise("for scores of shape %s, with the classes along axis %d, the labels must have shape %s, not %s",
            shapes.text(input.shape), axis, shapes.text(shape), shapes.text(target.shape))
    end
    local labels = shapes.insert_axes(indexed.integers(target, input.device), axis, 1)
    local each, shares =
        against_labels(scores, axis, labels, weights, smoothing, core.integer(ignored or -100, "ignore_index"))
    return reduced(each, reduction, dtype, shape, shares)
end

return losses
