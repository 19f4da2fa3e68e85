-- Filters that are weighted sums. Each is a sum of shifted views, and so fuses with its neighbours.
local arguments = require "gpuops.ndimage.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local tiles = require "gpuops.ndimage.tiles"
local values = require "gpuops.values"
local windows = require "gpuops.ndimage.windows"

local linear = {}

-- As in SciPy, an element under a weight of 0 does not count, even if it is NaN.
local times = core.multiply_or_zero

local function weighted_sum(image, weights, reaches, constant)
    local padded = windows.with_margins(image, reaches, constant)
    if weights.size > windows.MOST_UNROLLED and image.size > 0 and tiles.suit(padded, weights) then
        return tiles.correlate(padded, weights, reaches)
    end
    local neighbours, sum = windows.over(padded, reaches), nil
    if weights.size > windows.MOST_UNROLLED then
        return gpu.sum(times(neighbours, shapes.insert_axes(weights, #reaches + 1, image.ndim)),
            core.axes(nil, #reaches))
    end
    local each_weight = windows.items(weights, #reaches)
    for k, neighbour in ipairs(windows.items(neighbours, #reaches)) do
        sum = sum and sum + times(neighbour, each_weight[k]) or times(neighbour, each_weight[k])
    end
    return sum
end

local function correlate(is_reversed, ...)
    local given, weights, output, mode, constant, origin, axes =
        core.options(2, 4, { "output", "mode", "cval", "origin", "axes" }, ...)
    local image = arguments.image(given, values.device_among(weights))
    weights, axes = values.array(weights, image.device), values.axes_in_order(axes, image.ndim)
    if weights.ndim ~= #axes then
        core.raise("the weights have shape %s, but %d axes are filtered", shapes.text(weights.shape), #axes)
    end
    local dtype = arguments.result_dtype(output, image, values.numeric(weights.dtype))
    local working = arguments.working_dtype(image.dtype, dtype)
    local reaches = windows.reaches(axes, weights.shape, origin, mode)
    for _, reach in ipairs(is_reversed and reaches or {}) do
        reach.origin = -reach.origin - (reach.size + 1) % 2
    end
    weights = is_reversed and gpu.flip(weights) or values.conjugated(weights)
    local sums = weighted_sum(values.cast(image, working), values.stored(values.cast(weights, working)), reaches,
        constant)
    return arguments.deliver(sums, dtype, output)
end

---The sum of each element's neighbours, times an array of weights that is centred on it.
---@param ... any input, weights [, output [, mode [, cval [, origin]]]] [, {axes}]
---@return gpuops.Array
function linear.correlate(...)
    return correlate(false, ...)
end

---As `correlate`, with the weights reversed.
---@param ... any input, weights [, output [, mode [, cval [, origin]]]] [, {axes}]
---@return gpuops.Array
function linear.convolve(...)
    return correlate(true, ...)
end

local function scaled(array, factor)
    return factor == 1 and array or array * factor
end

local function centred(axis, taps, mode)
    return { axis = axis, size = #taps, origin = 0, mode = mode }
end

-- The taps are an odd number of weights that are even or odd about their centre.
local function along_padded_axis(padded, axis, taps)
    local neighbours = windows.over(padded, { centred(axis, taps) })
    if #taps > windows.MOST_UNROLLED then
        local weights = gpu.asarray(taps, { dtype = padded.dtype, device = padded.device })
        return gpu.sum(neighbours * shapes.insert_axes(weights, 2, padded.ndim), 1)
    end
    -- Adding in SciPy's order gives its results for integers, whose fractions are dropped.
    local items, centre = windows.items(neighbours, 1), (#taps + 1) // 2
    local sum = scaled(items[centre], taps[centre])
    for near = 1, centre - 1 do
        local far = #taps + 1 - near
        sum = sum + scaled(taps[near] == taps[far] and items[near] + items[far] or items[near] - items[far], taps[near])
    end
    return sum
end

---Correlates along one axis with an odd number of weights that are even or odd about their centre.
---@param image gpuops.Array of floats
---@param axis integer
---@param taps number[]
---@param mode string
---@param constant any
---@return gpuops.Array
function linear.along_axis(image, axis, taps, mode, constant)
    return along_padded_axis(windows.with_margins(image, { centred(axis, taps, mode) }, constant), axis, taps)
end

-- Runs a filter along each of some axes in turn. An integer result is made one after each.
local function separably(image, output, axes, filter)
    local dtype = arguments.result_dtype(output, image)
    local working = arguments.working_dtype(image.dtype, dtype)
    for k, axis in ipairs(axes) do
        image = filter(values.cast(image, working), axis, k)
        image = values.is_inexact(dtype) and image or arguments.converted(image, dtype)
    end
    return arguments.deliver(image, dtype, output)
end

local MOST_TAPS, HIGHEST_ORDER = 1 << 24, 100

-- Each derivative of a Gaussian is the Gaussian times a polynomial, which follows from the two before.
local function gaussian_taps(sigma, order, radius)
    if radius ~= radius or radius >= MOST_TAPS // 2 or order > HIGHEST_ORDER then
        core.raise("a Gaussian has a radius under %d, and an order up to %d", MOST_TAPS // 2, HIGHEST_ORDER)
    end
    local taps, total, variance = {}, 0, sigma * sigma
    for x = -radius, radius do
        taps[#taps + 1] = math.exp(-0.5 / variance * (x * x))
        total = total + taps[#taps]
    end
    for k, height in ipairs(taps) do
        local x, earlier, factor = k - 1 - radius, 0, 1
        for degree = 1, order do
            earlier, factor = factor, (x * factor - (degree - 1) * earlier) / variance
        end
        taps[k] = factor * (height / total)
    end
    return taps
end

---Blurs by a Gaussian with the standard deviation `sigma`, or takes its derivative of that `order`.
---@param ... any input, sigma [, order [, output [, mode [, cval [, truncate]]]]] [, {radius, axes}]
---@return gpuops.Array
function linear.gaussian_filter(...)
    local given, sigmas, orders, output, modes, constant, truncate, radii, axes =
        core.options(2, 5, { "order", "output", "mode", "cval", "truncate", "radius", "axes" }, ...)
    local image = arguments.image(given)
    axes, truncate = values.axes_in_order(axes, image.ndim), values.not_negative(truncate or 4, "truncate")
    sigmas = arguments.for_each_axis(sigmas, #axes, "sigma", values.not_negative)
    orders = arguments.for_each_axis(orders or 0, #axes, "order", values.count)
    modes = arguments.for_each_axis(modes, #axes, "mode", arguments.mode)
    radii = radii and arguments.for_each_axis(radii, #axes, "radius", values.count)
    local taps, early_reaches = {}, {}
    for k, axis in ipairs(axes) do
        local radius = radii and radii[k] or math.floor(truncate * sigmas[k] + 0.5)
        taps[k] = sigmas[k] > 1e-15 and gaussian_taps(sigmas[k], orders[k], radius) or { 1 }
        early_reaches[#early_reaches + 1] = not modes[k]:find "constant" and centred(axis, taps[k], modes[k]) or nil
    end
    -- One copy makes every margin that repeats the image. A constant one must not be filtered, so it waits.
    return separably(windows.with_margins(image, early_reaches), output, axes, function(lines, axis, k)
        return (modes[k]:find "constant" and linear.along_axis or along_padded_axis)(lines, axis, taps[k], modes[k],
            constant)
    end)
end

---The mean of a box of that `size` (3) around each element.
---@param ... any input [, size [, output [, mode [, cval [, origin]]]]] [, {axes}]
---@return gpuops.Array
function linear.uniform_filter(...)
    local given, size, output, mode, constant, origin, axes =
        core.options(1, 5, { "size", "output", "mode", "cval", "origin", "axes" }, ...)
    local image = arguments.image(given)
    axes = values.axes_in_order(axes, image.ndim)
    local reaches = windows.reaches(axes, size or 3, origin, mode)
    return separably(image, output, axes, function(lines, _, k)
        return windows.folded(windows.of(lines, { reaches[k] }, constant), 1, gpu.add, gpu.sum) / reaches[k].size
    end)
end

---Sobel's derivative along an axis (the last), which is smoothed along the others.
---@param ... any input [, axis [, output [, mode [, cval]]]]
---@return gpuops.Array
function linear.sobel(...)
    local given, axis, output, modes, constant = core.options(1, 4, { "axis", "output", "mode", "cval" }, ...)
    local image = arguments.image(given)
    local axes = { core.axis(axis or -1, image.ndim) }
    for other = 1, image.ndim do
        axes[#axes + 1] = other ~= axes[1] and other or nil
    end
    modes = arguments.for_each_axis(modes, image.ndim, "mode", arguments.mode)
    return separably(image, output, axes, function(lines, each, k)
        return linear.along_axis(lines, each, k == 1 and { -1, 0, 1 } or { 1, 2, 1 }, modes[each], constant)
    end)
end

---The sum of the second differences along each axis.
---@param ... any input [, output [, mode [, cval]]] [, {axes}]
---@return gpuops.Array
function linear.laplace(...)
    local given, output, modes, constant, axes = core.options(1, 3, { "output", "mode", "cval", "axes" }, ...)
    local image, sum = arguments.image(given), nil
    local dtype = arguments.result_dtype(output, image)
    axes, image =
        values.axes_in_order(axes, image.ndim), values.cast(image, arguments.working_dtype(image.dtype, dtype))
    modes = arguments.for_each_axis(modes, #axes, "mode", arguments.mode)
    for k, axis in ipairs(axes) do
        local bend = linear.along_axis(image, axis, { 1, -2, 1 }, modes[k], constant)
        bend = values.is_inexact(dtype) and bend or gpu.trunc(bend)
        sum = sum and sum + bend or bend
    end
    return arguments.deliver(sum or image, dtype, output)
end

return linear
