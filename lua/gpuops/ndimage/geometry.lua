-- Geometric transformations of an image. Each says where in the input every element of the result lies.
local arguments = require "gpuops.ndimage.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local splines = require "gpuops.ndimage.splines"
local values = require "gpuops.values"

local geometry = {}

---The image at some coordinates, which count from 1, by a spline of that `order` (3).
---`coordinates` has an array for each axis.
---@param ... any input, coordinates [, output [, order [, mode [, cval [, prefilter]]]]]
---@return any
function geometry.map_coordinates(...)
    local given, list, output, order, mode, constant, prefilter =
        core.options(2, 5, { "output", "order", "mode", "cval", "prefilter" }, ...)
    local image, places = arguments.image(given, values.device_among(list)), {}
    local items = core.is_array(list) and gpu.unstack(list) or values.plain_list(list, "coordinates")
    for axis, item in ipairs(items or {}) do
        places[axis] = values.array(item, image.device)
    end
    if #places ~= image.ndim then
        core.raise("an image of shape %s needs %d coordinates, not %d", shapes.text(image.shape), image.ndim, #places)
    end
    local dtype, coordinates = arguments.working_dtype(gpu.result_type(table.unpack(places))), {}
    values.check_same_kind(dtype, gpu.float64)
    for axis, place in ipairs(places) do
        coordinates[axis] = { places = values.cast(place, dtype) - 1 }
    end
    local samples = splines.sample(image, coordinates, splines.options(output, order, mode, constant, prefilter))
    return core.is_array(output) and samples or values.unwrap(samples)
end

-- The positions from 0 along each axis of a shape.
local function positions_in(shape, device)
    local lines = {}
    for axis, extent in ipairs(shape) do
        lines[axis] = shapes.along(gpu.arange(extent, gpu.float64, { device = device }), axis, #shape)
    end
    return lines
end

-- The entries of a vector or a matrix. Those of an array stay on the device.
local function entries_of(given, what, device)
    local array = values.array(given, device)
    values.check_same_kind(array.dtype, gpu.float64)
    if array.ndim > 2 then
        core.raise("%s cannot have shape %s", what, shapes.text(array.shape))
    end
    array = values.cast(array, gpu.float64)
    if array.ndim == 0 then
        return array, array.shape
    end
    local entries = gpu.unstack(array)
    for row = 1, array.ndim == 2 and #entries or 0 do
        entries[row] = gpu.unstack(entries[row])
    end
    return entries, array.shape
end

-- Gives the rows of a matrix, in which nil is 0, and the offsets.
local function read_affine(matrix, offset, image, output_ndim)
    local rows, shape = entries_of(matrix, "the matrix", image.device)
    local offsets, offset_shape = entries_of(offset or 0, "the offset", image.device)
    local is_diagonal, has_offsets = #shape == 1 and output_ndim == image.ndim, shape[2] == output_ndim + 1
    if not (shape[1] == image.ndim or has_offsets and shape[1] == image.ndim + 1)
        or not (is_diagonal or has_offsets or shape[2] == output_ndim) then
        core.raise("a matrix of shape %s does not map %d axes to %d", shapes.text(shape), output_ndim, image.ndim)
    elseif #offset_shape > 0 and not shapes.equal(offset_shape, { image.ndim }) then
        core.raise("the offset has shape %s, for %d axes", shapes.text(offset_shape), image.ndim)
    elseif shape[1] > image.ndim and not gpu.array_equal(gpu.stack(rows[shape[1]]),
        gpu.eye(shape[2], { device = image.device })[-1]) then
        core.raise("the last row of a homogeneous matrix must be zeros and then 1")
    end
    local shifts = {}
    for axis = 1, image.ndim do
        shifts[axis] = has_offsets and rows[axis][shape[2]] or #offset_shape > 0 and offsets[axis] or offsets
        rows[axis] = is_diagonal and { [axis] = rows[axis] } or rows[axis]
    end
    return rows, shifts
end

---The image at `matrix` times the position of each element of the result, plus `offset`. Both positions count from 1.
---The matrix may be a diagonal, or homogeneous.
---@param ... any input, matrix [, offset [, output_shape [, output [, order [, mode [, cval [, prefilter]]]]]]]
---@return gpuops.Array
function geometry.affine_transform(...)
    local given, matrix, offset, shape, output, order, mode, constant, prefilter =
        core.options(2, 7, { "offset", "output_shape", "output", "order", "mode", "cval", "prefilter" }, ...)
    local image = arguments.image(given, values.device_among(matrix))
    shape = shape ~= nil and values.shape(shape, "an extent") or (core.is_array(output) and output or image).shape
    local rows, shifts = read_affine(matrix, offset, image, #shape)
    local positions, coordinates = positions_in(shape, image.device), {}
    for axis = 1, image.ndim do
        local places = shifts[axis] - 1
        for other, line in ipairs(positions) do
            places = rows[axis][other] and places + rows[axis][other] * (line + 1) or places
        end
        coordinates[axis] = { places = places }
    end
    return splines.sample(image, coordinates, splines.options(output, order, mode, constant, prefilter))
end

-- Exact at right angles.
local function cosine_and_sine(degrees)
    if core.is_dependent(degrees) then
        return gpu.cos(gpu.deg2rad(degrees)), gpu.sin(gpu.deg2rad(degrees))
    end
    degrees = values.number(degrees, "the angle") % 360
    if degrees ~= degrees then
        core.raise("the angle must be finite")
    elseif degrees % 90 == 0 then
        return ({ 1, 0, -1, 0 })[degrees // 90 % 4 + 1], ({ 0, 1, 0, -1 })[degrees // 90 % 4 + 1]
    end
    return math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
end

---The image turned about its centre by an angle in degrees, in the plane of two `axes` (the first two). Unless
---`reshape` is false, the result is large enough to hold all of it.
---@param ... any input, angle [, axes [, reshape [, output [, order [, mode [, cval [, prefilter]]]]]]]
---@return gpuops.Array
function geometry.rotate(...)
    local given, angle, axes, reshapes, output, order, mode, constant, prefilter =
        core.options(2, 7, { "axes", "reshape", "output", "order", "mode", "cval", "prefilter" }, ...)
    local image = arguments.image(given)
    axes = core.axes(axes or { 1, 2 }, image.ndim)
    if #axes ~= 2 then
        core.raise("axes must be a list of two")
    end
    local shape, down, across = shapes.part(image.shape), axes[1], axes[2]
    local height, width, cosine, sine = shape[down], shape[across], cosine_and_sine(angle)
    if values.flag(reshapes, "reshape", true) then
        local c, s = cosine_and_sine(values.constant(angle))
        shape[down] = math.floor(math.abs(c) * height + math.abs(s) * width + 0.5)
        shape[across] = math.floor(math.abs(s) * height + math.abs(c) * width + 0.5)
    end
    local positions, coordinates = positions_in(shape, image.device), {}
    for axis, line in ipairs(positions) do
        coordinates[axis] = { places = line, is_exact = true }
    end
    local y, x = positions[down] - (shape[down] - 1) / 2, positions[across] - (shape[across] - 1) / 2
    coordinates[down] = { places = (cosine * y + (height - 1) / 2) + sine * x }
    coordinates[across] = { places = ((width - 1) / 2 - sine * y) + cosine * x }
    return splines.sample(image, coordinates, splines.options(output, order, mode, constant, prefilter))
end

local function zoomed_extent(extent, factor)
    local scaled = extent * values.number(factor, "zoom")
    return scaled >= 0 and math.tointeger(gpu.rint(scaled + 0.0)) or core.raise("cannot zoom by %s", factor)
end

---The image resized by a factor, or one for each axis. The centres of its corner elements stay in place, or
---with `grid_mode` its outer edges.
---@param ... any input, zoom [, output [, order [, mode [, cval [, prefilter]]]]] [, {grid_mode}]
---@return gpuops.Array
function geometry.zoom(...)
    local given, factors, output, order, mode, constant, prefilter, by_edges =
        core.options(2, 5, { "output", "order", "mode", "cval", "prefilter", "grid_mode" }, ...)
    local image, shape, coordinates = arguments.image(given), {}, {}
    local how = splines.options(output, order, mode, constant, prefilter)
    for axis, factor in ipairs(arguments.for_each_axis(factors, image.ndim, "zoom", values.number)) do
        shape[axis] = zoomed_extent(image.shape[axis], factor)
    end
    for axis, line in ipairs(positions_in(shape, image.device)) do
        local old, new = image.shape[axis], shape[axis]
        -- Rounding must not carry the last place beyond the last element.
        coordinates[axis] = {
            places = values.flag(by_edges, "grid_mode", false) and (line + 0.5) * (old / math.max(new, 1)) - 0.5
                or gpu.minimum(line * ((old - 1) / math.max(new - 1, 1)), old - 1),
            is_exact = old == new and (how.prefilter or how.order < 3),
        }
    end
    return splines.sample(image, coordinates, how)
end

return geometry
