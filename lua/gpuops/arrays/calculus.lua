-- Slopes and areas of sampled functions, and polynomials.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local calculus = {}

local slab = shapes.slab

-- The slope of the parabola through three points, at the first, the second or the third.
local function parabola_slope(place, heights, before, after)
    local span = before + after
    local first, second = (heights[2] - heights[1]) / before, (heights[3] - heights[2]) / after
    local bend = (second - first) / span
    return place == 3 and second + after * bend or first + (place == 1 and -before or before) * bend
end

-- `steps` is one number, or an array of the distances between neighbours.
local function slopes_along(array, axis, steps, edge_order)
    local extent, is_even = array.shape[axis], not core.is_array(steps) or steps.ndim == 0
    if extent <= edge_order then
        core.raise("axis %d has %d elements, and edge_order %d needs more", axis, extent, edge_order)
    end
    local function step(first, count)
        return is_even and steps or slab(steps, axis, first, count)
    end
    local function by_parabola(place, first, count)
        local heights = {}
        for k = 1, 3 do
            heights[k] = slab(array, axis, first + k - 1, count)
        end
        return is_even and place == 2 and (heights[3] - heights[1]) / (2 * steps)
            or parabola_slope(place, heights, step(first, count), step(first + 1, count))
    end
    local function by_line(first)
        return (slab(array, axis, first + 1, 1) - slab(array, axis, first, 1)) / step(first, 1)
    end
    return gpu.concatenate({
        edge_order == 1 and by_line(1) or by_parabola(1, 1, 1),
        by_parabola(2, 1, extent - 2),
        edge_order == 1 and by_line(extent - 1) or by_parabola(3, extent - 2, 1),
    }, axis)
end

local function steps_of(spacing, array, axis)
    local given = not values.is_weak(spacing) and values.array(spacing, array.device)
    if not given or given.ndim == 0 then
        return given or spacing
    elseif not shapes.equal(given.shape, { array.shape[axis] }) then
        core.raise("coordinates of shape %s do not fit axis %d of shape %s", shapes.text(given.shape), axis,
            shapes.text(array.shape))
    end
    return shapes.along(gpu.diff(values.cast(given, gpu.result_type(given.dtype, 1.0))), axis, array.ndim)
end

---The slope of sampled values along each axis, by central differences: one result for each axis.
---@param ... any f [, spacing, ...] [, {axis, edge_order}]; a spacing is a number or a vector of coordinates
---@return gpuops.Array ...
function calculus.gradient(...)
    local arguments = table.pack(...)
    local count = arguments.n - (arguments.n > 1 and values.is_options(arguments[arguments.n]) and 1 or 0)
    local given, axes, edge_order = core.options(1, 0, { "axis", "edge_order" }, arguments[1], select(count + 1, ...))
    local array = values.array(given)
    local dtype = gpu.result_type(values.numeric(array.dtype), 1.0)
    axes, edge_order = values.axes_in_order(axes, array.ndim), core.integer(edge_order or 1, "edge_order")
    if edge_order ~= 1 and edge_order ~= 2 then
        core.raise("edge_order must be 1 or 2, not %d", edge_order)
    elseif count > 2 and count - 1 ~= #axes then
        core.raise("%d spacings were given for %d axes", count - 1, #axes)
    end
    local slopes, working = {}, values.cast(array, values.working_dtype(dtype))
    for k, axis in ipairs(axes) do
        local steps = steps_of(count > 1 and arguments[math.min(k + 1, count)] or 1, array, axis)
        slopes[k] = values.cast(slopes_along(working, axis, steps, edge_order), dtype)
    end
    return table.unpack(slopes)
end

---The area under sampled values along an axis (the last), at the points `x` or `dx` (1) apart.
---@param ... any y [, x [, dx [, axis]]]
---@return any
function calculus.trapezoid(...)
    local given, points, steps, axis = core.options(1, 3, { "x", "dx", "axis" }, ...)
    local heights = values.array(given, values.device_among(points))
    axis = core.axis(axis or -1, heights.ndim)
    local count = math.max(heights.shape[axis] - 1, 0)
    if points ~= nil then
        points = values.array(points, heights.device)
        steps = points.ndim == 1 and shapes.along(gpu.diff(points), axis, heights.ndim)
            or gpu.diff(points, { axis = axis - heights.ndim - 1 })
    end
    heights = values.cast(heights, gpu.result_type(values.numeric(heights.dtype), steps or 1.0, 1.0))
    return gpu.sum((slab(heights, axis, 1, count) + slab(heights, axis, 2, count)) * (steps or 1) / 2, axis)
end

---Adds multiples of `period` (2 pi) along an axis (the last), so that no step is over half of it, or `discont`.
---@param ... any p [, discont [, axis]] [, {period}]
---@return gpuops.Array
function calculus.unwrap(...)
    local given, largest, axis, period = core.options(1, 2, { "discont", "axis", "period" }, ...)
    local array = values.array(given)
    axis, period = core.axis(axis or -1, array.ndim), values.number(period or (2 * math.pi), "period")
    local dtype = gpu.result_type(array.dtype, period)
    array = values.cast(array, values.is_integer(dtype) and gpu.int64 or values.working_dtype(dtype))
    local half = values.is_integer(dtype) and period // 2 or period / 2
    local steps = gpu.diff(array, { axis = axis, prepend = slab(array, axis, 1, math.min(array.shape[axis], 1)) })
    local wrapped = (steps + half) % period - half
    if half * 2 == period then
        wrapped = gpu.where(gpu.equal(wrapped, -half) & gpu.greater(steps, 0), half, wrapped)
    end
    local is_small = gpu.less(gpu.abs(steps), values.number(largest or period / 2, "discont"))
    return values.cast(array + gpu.cumsum(gpu.where(is_small, 0, values.constant(wrapped - steps)), axis), dtype)
end

---A polynomial's value at `x`, given its coefficients from the highest power down.
---@param ... any p, x
---@return any
function calculus.polyval(...)
    local coefficients, x = table.unpack(values.operands({ core.options(2, 0, {}, ...) }, 2))
    local dtype = values.numeric(gpu.result_type(coefficients.dtype, x.dtype))
    local terms = gpu.unstack(coefficients)
    local value = terms[1] and gpu.broadcast_to(terms[1], values.common_shape { terms[1], x }) or gpu.zeros_like(x)
    value = gpu.astype(value, values.working_dtype(dtype))
    for k = 2, #terms do
        value = value * x + terms[k]
    end
    return values.unwrap(values.cast(value, dtype))
end

-- From this many points for each coefficient, a QR first shrinks the problem.
local TALL = 8

local function least_squares(matrix, sides, rcond)
    local count = matrix.shape[2]
    if #matrix >= TALL * (count + sides.shape[2]) and not core.is_dependent(matrix, sides) then
        local reduced = gpu.linalg.qr(gpu.concatenate({ matrix, sides }, 2), "r")[{ { 1, count } }]
        matrix, sides = slab(reduced, 2, 1, count), slab(reduced, 2, count + 1, sides.shape[2])
    end
    return (gpu.linalg.lstsq(matrix, sides, rcond))
end

---The coefficients, from the highest power down, of the polynomial of that degree that fits the points best.
---@param ... any x, y, deg [, {rcond, w}]; `y` may have a column for each of several fits
---@return gpuops.Array
function calculus.polyfit(...)
    local first, second, degree, rcond, weights = core.options(3, 0, { "rcond", "w" }, ...)
    local x, y = table.unpack(values.arrays({ first, second }, 2))
    shapes.check_vector(x, "x")
    if #x == 0 or y.ndim == 0 or y.ndim > 2 or #y ~= #x then
        core.raise("x of shape %s and y of shape %s are not a list of points", shapes.text(x.shape),
            shapes.text(y.shape))
    end
    local wide = gpu.result_type(x.dtype, y.dtype, gpu.float64)
    local matrix = gpu.expand_dims(values.cast(x, wide), 2)
        ^ gpu.arange(values.count(degree, "deg"), -1, -1, { device = x.device })
    local sides = gpu.reshape(values.cast(y, wide), { #y, y.size // #y })
    if weights ~= nil then
        weights = values.array(weights, x.device)
        shapes.check_same(weights, x, "w")
        matrix, sides = matrix * gpu.expand_dims(weights, 2), sides * gpu.expand_dims(weights, 2)
    end
    -- Columns of one length make the problem far better conditioned.
    local scales = values.constant(gpu.linalg.norm(matrix, { axis = 1 }))
    scales = gpu.where(gpu.equal(scales, 0), 1, scales)
    local solution = least_squares(matrix / scales, sides, rcond or #x * gpu.finfo(wide).eps)
    return gpu.reshape(solution / gpu.expand_dims(scales, 2), shapes.splice(y.shape, 1, 1, { #solution }))
end

return calculus
