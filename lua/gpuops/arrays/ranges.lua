-- Arrays of evenly spaced values, and the identity.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local ranges = {}

-- Splits a dtype off the end of the positional arguments, wherever they stop.
local function options_with_dtype(required, positional, names, ...)
    local arguments = table.pack(...)
    local last = arguments.n - (values.is_options(arguments[arguments.n]) and 1 or 0)
    local final = arguments[last]
    if last > required and (type(final) == "string" or core.is_dtype(final)) then
        local options = { dtype = final }
        for name, value in pairs(last < arguments.n and arguments[arguments.n] or {}) do
            if name == "dtype" then
                core.raise("dtype is given twice")
            end
            options[name] = value
        end
        arguments[last], arguments.n = options, last
    end
    return core.options(required, positional, names, table.unpack(arguments, 1, arguments.n))
end

-- Calls a kernel that makes each element from its position. Its first input gives the dtype, and as an
-- array the device too. The result is deferred, so a shape that could never fit is refused here.
local iota = core.primitive("iota", function(kernel, shape, dtype, device, ...)
    shapes.check_size(shapes.splice(shape, 1, 0, { 2 * dtype.itemsize }))
    core.check_size(device or gpu.device(), shapes.size(shape) * dtype.itemsize)
    local arguments = { device and gpu.zeros({}, { dtype = dtype, device = device }) or dtype(), ... }
    arguments[#arguments + 1] = { size = shape }
    return kernel(table.unpack(arguments))
end)

local function with_pitch(array, pitch)
    return values.flag(pitch, "pitch", false) and gpu.copy(array, { pitch = true }) or array
end

local progression = core.ElementwiseKernel("T zero, W first, W second", "T y",
    "y = T(i == 0 ? first : i == 1 ? second : first + W(i) * (second - first))", "arange")

-- Whether the distance between two numbers may be more than a float dtype holds.
local function is_too_far(start, stop, dtype)
    return math.abs(stop + 0.0 - start) > (values.real_dtype(dtype).itemsize < 8 and 0x1p127 or 0x1p1023)
end

-- Reads both as unsigned, so that a span across the whole of int64 is exact.
local function divide_rounding_up(span, step)
    if math.ult(span - 1, step) then
        return 1
    end
    local quotient = (((span - 1) >> 1) // step) << 1
    return quotient + (math.ult(span - 1 - quotient * step, step) and 1 or 2)
end

local function count_steps(start, stop, step, integral)
    local count
    if step == 0 then
        core.raise("step must not be 0")
    elseif (step > 0 and stop <= start) or (step < 0 and stop >= start) then
        return 0
    elseif integral then
        count = divide_rounding_up(step > 0 and stop - start or start - stop, math.abs(step))
    else
        local steps = is_too_far(start, stop, gpu.float64) and (stop / 2 - start / 2) / step * 2
            or (stop + 0.0 - start) / step
        count = steps == 0 and 1 or math.tointeger(math.ceil(steps))
    end
    if not count or count <= 0 then
        core.raise("cannot count the steps of %s from %s to %s", step, start, stop)
    end
    return count
end

-- As in NumPy, the first two values are cast to the dtype, and their difference is the step.
local function term(value, dtype)
    if dtype.kind == "f" then
        return values.working_dtype(dtype)(dtype(value):item())
    elseif dtype.kind == "c" then
        return values.real_dtype(dtype)(value)
    elseif dtype.kind == "b" then
        return value ~= 0 and 1 or 0
    end
    return dtype(value):item()
end

---Values from `start` (0 if left out) up to but not including `stop`, `step` apart.
---@param ... any [start,] stop [, step] [, dtype] [, {step, dtype, device, pitch}]
---@return gpuops.Array
function ranges.arange(...)
    local start, stop, step, dtype, device, pitch =
        options_with_dtype(1, 2, { "stop", "step", "dtype", "device", "pitch" }, ...)
    if stop == nil then
        start, stop = 0, start
    end
    start, stop = values.number(start, "start"), values.number(stop, "stop")
    step = values.number(step == nil and 1 or step, "step")
    local integral = math.type(start + stop + step) == "integer"
    dtype = values.numeric(gpu.dtype(dtype or (integral and "int64" or "float64")))
    local count = count_steps(start, stop, step, integral)
    if dtype.kind == "b" and count > 2 then
        core.raise("a range of bool holds at most 2 values, not %d", count)
    end
    local function between(first, second)
        return iota(progression, { count }, dtype, device, term(first, dtype), term(second, dtype))
    end
    if count > 2 and values.is_inexact(dtype) and is_too_far(start, stop, dtype) then
        return with_pitch(between(start / 2, (start + step) / 2) * 2, pitch)
    end
    local first = count > 0 and start or 0
    return with_pitch(between(first, count > 1 and start + step or first), pitch)
end

-- A step that underflows to 0 is applied as a fraction of the whole span instead. Ends whose
-- distance overflows are halved, and the values doubled.
local function interpolation(finish)
    local inputs = "T zero, W start, W stop, int64 width, int64 intervals, int64 last"
    return core.ElementwiseKernel(inputs, "T y", [[
        const long long position = width == 1 ? i : i / width;
        const real_t<W> count = position, parts = intervals > 0 ? intervals : 1;
        const bool is_too_far = (stop - start) * W(0) != W(0);
        const real_t<W> shrink = is_too_far ? 0.5 : 1, grow = is_too_far ? 2 : 1;
        const W span = stop * shrink - start * shrink, step = span / parts;
        const W offset = step == W(0) ? count / parts * span : count * step;
        const W value = position == last ? stop : (offset + start * shrink) * grow;
        y = ]] .. finish, "linspace")
end

local interpolate, interpolate_down = interpolation "T(value)", interpolation "T(floor(value))"

local function linspace_end(value, device)
    return values.is_weak(value) and value or values.array(value, device)
end

local function shape_of(value)
    return core.is_array(value) and value.shape or {}
end

local function converted(value, dtype)
    return core.is_array(value) and values.cast(value, dtype) or dtype(value)
end

local function spread_evenly(shape, dtype, device, start, stop, intervals, endpoint)
    local working = values.working_dtype(gpu.result_type(start, stop, 1.0))
    if working.kind == "c" then
        values.check_same_kind(working, dtype)
    end
    return iota(values.is_integer(dtype) and interpolate_down or interpolate, shape, dtype, device,
        converted(start, working), converted(stop, working), shapes.size(shape, 2), intervals,
        endpoint and intervals > 0 and intervals or -1)
end

local function step_between(start, stop, intervals)
    local step = (stop - start) / intervals
    if type(step) == "number" and math.abs(step) < math.huge then
        return step
    end
    return gpu.where(gpu.isfinite(step), step, stop / intervals - start / intervals)
end

---`num` values (50 by default) evenly spaced from `start` to `stop`, which may be arrays.
---@param ... any start, stop [, num [, endpoint [, retstep]]] [, dtype] [, {axis, device, pitch}]
---@return gpuops.Array values
---@return any? step only with `retstep`
function ranges.linspace(...)
    local start, stop, num, endpoint, retstep, dtype, axis, device, pitch = options_with_dtype(2, 3,
        { "num", "endpoint", "retstep", "dtype", "axis", "device", "pitch" }, ...)
    device = device or values.device_among(start, stop)
    start, stop = linspace_end(start, device), linspace_end(stop, device)
    num, endpoint = values.count(num or 50, "num"), values.flag(endpoint, "endpoint", true)
    local shape = shapes.broadcast(shape_of(start), shape_of(stop))
        or core.raise("start has shape %s and stop has shape %s, which do not broadcast",
            shapes.text(start.shape), shapes.text(stop.shape))
    dtype = values.numeric(gpu.dtype(dtype or gpu.result_type(start, stop, 1.0)))
    local intervals = endpoint and num - 1 or num
    local result =
        with_pitch(spread_evenly({ num, table.unpack(shape) }, dtype, device, start, stop, intervals, endpoint), pitch)
    result = axis and gpu.moveaxis(result, 1, axis) or result
    if values.flag(retstep, "retstep", false) then
        return result, intervals > 0 and step_between(start, stop * 1.0, intervals) or gpu.nan
    end
    return result
end

---A matrix of zeros with ones on diagonal `k`: 0 is the main one, and 1 the next above.
---@param ... any N [, M [, k]] [, dtype] [, {device, pitch}]
---@return gpuops.Array
function ranges.eye(...)
    local rows, columns, k, dtype, device, pitch =
        options_with_dtype(1, 2, { "M", "k", "dtype", "device", "pitch" }, ...)
    local shape = { values.count(rows, "N"), values.count(columns or rows, "M") }
    local result = gpu.zeros(shape, { dtype = dtype, device = device, pitch = pitch })
    gpu.fill(gpu.diagonal(result, core.integer(k or 0, "k")), true)
    return result
end

local function grid_axis(position, count, indexing)
    return indexing == "xy" and count > 1 and position <= 2 and 3 - position or position
end

---One array of coordinates for each vector, over the grid that the vectors span.
---@param ... any x, y, ... [, {indexing, sparse, copy, dtype, device, pitch}]; `indexing` is "xy" or "ij"
---@return gpuops.Array ...
function ranges.meshgrid(...)
    local arguments = table.pack(...)
    local count = arguments.n - (values.is_options(arguments[arguments.n]) and 1 or 0)
    local indexing, sparse, copy, dtype, device, pitch =
        core.options(0, 0, { "indexing", "sparse", "copy", "dtype", "device", "pitch" }, select(count + 1, ...))
    indexing = values.choice(indexing, "indexing", { "xy", "ij" })
    sparse, copy = values.flag(sparse, "sparse", false), values.flag(copy, "copy", true)
    local grids, shape = values.arrays(arguments, count), {}
    for position, vector in ipairs(grids) do
        local axis = grid_axis(position, count, indexing)
        shape[axis] = vector.size
        local line_shape = shapes.splice(shapes.ones(count), axis, 1, { vector.size })
        grids[position] = gpu.reshape(gpu.asarray(vector, { dtype = dtype, device = device }), line_shape)
    end
    for position, line in ipairs(grids) do
        local grid = sparse and line or gpu.broadcast_to(line, shape)
        grids[position] = (copy or pitch) and gpu.copy(grid, { pitch = pitch }) or grid
    end
    return table.unpack(grids)
end

return ranges
