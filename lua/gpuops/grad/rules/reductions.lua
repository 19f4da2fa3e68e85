-- The rules of reductions and running totals. Each reduction runs with its axes kept, so that its
-- result stays on the device, and its cotangent broadcasts to its input.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local conjugated, times = values.conjugated, core.multiply_or_zero

local rules = {}

local function count_along(shape, axes)
    local count = 1
    for _, axis in ipairs(axes) do
        count = count * shape[axis]
    end
    return count
end

-- `pull` is given the cotangent, the array or its source, the axes, the result, and ddof.
local function reduction(reads, pull)
    return {
        run = function(array, axes, fn, dtype, ddof)
            return fn(array, { axis = axes, keepdims = true, dtype = dtype, ddof = ddof })
        end,
        pull = function(cotangent, call) return { pull(cotangent, call[1], call[2], call.y, call[5]) } end,
        reads = reads,
    }
end

local function reduce(operation, fn, array, axis, keepdims, out, ...)
    array = values.array(array)
    if not core.is_dependent(array) then -- but `out` is
        return values.deliver_reduced(operation.run(array, axis, fn, ...), axis, keepdims, out)
    end
    return values.deliver_reduced(tape.apply(operation, array, core.axes(axis, array.ndim), fn, ...), axis, keepdims,
        out)
end

local function define(name, operation)
    rules[name] = function(fn, ...)
        local array, axis, keepdims, dtype, out = core.options(1, 1, { "axis", "keepdims", "dtype", "out" }, ...)
        return reduce(operation, fn, array, axis, keepdims, out, dtype)
    end
end

define("sum", reduction("", function(cotangent) return cotangent end))
define("mean", reduction("", function(cotangent, array, axes) return cotangent / count_along(array.shape, axes) end))

-- Ties share evenly. NaN is the result only if it wins, or if there is nothing else.
local extreme = reduction("1y", function(cotangent, array, axes, y)
    array = values.cast(array, y.dtype)
    local is_chosen = gpu.equal(array, y) | gpu.isnan(array) & gpu.isnan(y)
    local count =
        gpu.sum(is_chosen, { axis = axes, keepdims = true, dtype = values.working_dtype(values.real_dtype(y.dtype)) })
    return gpu.where(is_chosen, cotangent / count, 0)
end)
for _, name in ipairs { "min", "max", "nanmin", "nanmax" } do
    define(name, extreme)
end

-- The array moved on by `distance` along an axis, with `filler` in the places that it leaves.
local function shifted(array, axis, distance, filler)
    local extent = array.shape[axis]
    if distance > 0 then
        return core.shift(shapes.slab(array, axis, 1, extent - distance), axis, distance, extent, { filler, filler })
    end
    return core.shift(shapes.slab(array, axis, 1 - distance, extent + distance), axis, 0, extent, { filler, filler })
end

local function products_before(array, axis)
    return array.shape[axis] > 1 and shifted(gpu.cumprod(array, axis), axis, 1, 1) or gpu.ones_like(array)
end

-- With no division, so that zeros need no care, at any order.
local function products_of_others(array, axis)
    return products_before(array, axis) * gpu.flip(products_before(gpu.flip(array, axis), axis), axis)
end

define("prod", reduction("1", function(cotangent, array, axes)
    local factors = cotangent
    array = values.cast(array, gpu.result_type(array.dtype, cotangent.dtype))
    for _, axis in ipairs(axes) do
        factors = times(factors, conjugated(products_of_others(array, axis)))
        array = gpu.prod(array, { axis = axis, keepdims = true })
    end
    return factors
end))

-- The plain formulas are used, since a slope stays in range where a sum of squares would not.
local function spread(takes_root)
    local operation = reduction(takes_root and "1y" or "1", function(cotangent, array, axes, y, ddof)
        local freedom = math.max(count_along(array.shape, axes) - ddof, 0)
        array = values.cast(array, values.working_dtype(array.dtype))
        local deviations = array - gpu.mean(array, { axis = axes, keepdims = true })
        return times(gpu.real(takes_root and times(cotangent, 1 / y) / freedom or cotangent * (2 / freedom)),
            deviations)
    end)
    return function(fn, ...)
        local array, axis, dtype, out, ddof, keepdims, correction =
            core.options(1, 1, { "axis", "dtype", "out", "ddof", "keepdims", "correction" }, ...)
        ddof = values.number(values.either(ddof, correction, "ddof and correction") or 0, "ddof")
        return reduce(operation, fn, array, axis, keepdims, out, dtype, ddof)
    end
end
rules.var, rules.std = spread(false), spread(true)

local euclidean = {
    run = function(array, fn, order, axis) return fn(array, order, axis, { keepdims = true }) end,
    pull = function(cotangent, call) return { times(times(cotangent, 1 / call.y), call[1]) } end,
    reads = "1y",
}

function rules.norm(fn, ...)
    local array, order, axis, keepdims = core.options(1, 2, { "ord", "axis", "keepdims" }, ...)
    array = values.array(array)
    if order == nil or order == "fro" or order == 2 and #core.axes(axis, array.ndim) == 1 then
        return values.deliver_reduced(tape.apply(euclidean, array, fn, order, axis), axis, keepdims)
    end
    return require("gpuops.linalg.norm").norm(...)
end

-- `pull` is given the cotangent, the array or its source, the axis, and the result.
local function define_scan(name, reads, pull)
    local operation = {
        run = function(array, axis, dtype) return gpu[name](array, { axis = axis, dtype = dtype }) end,
        pull = function(cotangent, call) return { pull(cotangent, call[1], call[2], call.y) } end,
        reads = reads,
    }
    rules[name] = function(_, ...)
        local array, axis, dtype, out = core.options(1, 1, { "axis", "dtype", "out" }, ...)
        array = axis == nil and gpu.ravel(array) or values.array(array)
        return values.deliver(tape.apply(operation, array, core.axis(axis or 1, array.ndim), dtype), out)
    end
end

define_scan("cumsum", "", function(cotangent, _, axis)
    return gpu.flip(gpu.cumsum(gpu.flip(cotangent, axis), axis), axis)
end)

-- An element's cotangent is the product before it, times s[k] = cotangent[k] + array[k + 1] * s[k + 1].
-- That recurrence is solved by doubling its reach, again with no division.
define_scan("cumprod", "1y", function(cotangent, array, axis, y)
    local extent, reach = array.shape[axis], 1
    if extent == 1 then
        return cotangent
    end
    local sums, factors = cotangent, shifted(conjugated(array), axis, -1, 0)
    while reach < extent do
        sums, factors = values.stored(sums + times(factors, shifted(sums, axis, -reach, 0)),
            times(factors, shifted(factors, axis, -reach, 0)))
        reach = 2 * reach
    end
    return times(sums, shifted(conjugated(y), axis, 1, 1))
end)

return rules
