-- Arrays put together from copies of others.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local assemble = {}

local function common_dtype(arrays, wanted)
    local dtypes, seen = {}, {}
    for _, array in ipairs(arrays) do
        if not seen[array.dtype] then
            seen[array.dtype], dtypes[#dtypes + 1] = true, array.dtype
            values.check_same_kind(array.dtype, gpu.dtype(wanted or array.dtype))
        end
    end
    return wanted or gpu.result_type(table.unpack(dtypes))
end

-- An array stands for the list of its items. They are alike, so the first will do for checks.
local function pieces_of(list)
    local pieces = {}
    if not core.is_array(list) then
        pieces = values.operands(list)
    elseif #list > 0 then
        pieces[1] = gpu.squeeze(shapes.slab(list, 1, 1, 1), 1)
    end
    if #pieces == 0 then
        core.raise("the list of arrays is empty")
    end
    return pieces
end

local function raise_mismatch(pieces, position, rule)
    core.raise("array 1 has shape %s and array %d has shape %s, but %s",
        shapes.text(pieces[1].shape), position, shapes.text(pieces[position].shape), rule)
end

local function join(pieces, axis, dtype)
    local others, length = shapes.splice(pieces[1].shape, axis, 1, {}), 0
    for position, piece in ipairs(pieces) do
        if piece.ndim ~= pieces[1].ndim
            or not shapes.equal(shapes.splice(piece.shape, axis, 1, {}), others) then
            raise_mismatch(pieces, position, ("they may differ only along axis %d"):format(axis))
        end
        length = shapes.add(length, piece.shape[axis])
    end
    dtype = gpu.dtype(common_dtype(pieces, dtype))
    local alike = {}
    for position, piece in ipairs(pieces) do
        alike[position] = values.cast(piece, dtype)
    end
    return core.join(alike, axis)
end

---Joins a list of arrays along an axis that they have, by default the first.
---@param ... any arrays [, axis] [, {out, dtype}]
---@return gpuops.Array
function assemble.concatenate(...)
    local list, axis, out, dtype = core.options(1, 1, { "axis", "out", "dtype" }, ...)
    local pieces = pieces_of(list)
    if pieces[1].ndim == 0 then
        core.raise("0-d arrays have no axis to join along; use stack")
    end
    axis = core.axis(axis or 1, pieces[1].ndim)
    if core.is_array(list) then
        local shape = pieces[1].shape
        pieces[1] = gpu.reshape(gpu.moveaxis(list, 1, axis), shapes.splice(shape, axis, 1, { #list * shape[axis] }))
    end
    return values.deliver(join(pieces, axis, dtype), out)
end

---Joins a list of arrays of one shape along a new axis, by default the first.
---@param ... any arrays [, axis] [, {out, dtype}]
---@return gpuops.Array
function assemble.stack(...)
    local list, axis, out, dtype = core.options(1, 1, { "axis", "out", "dtype" }, ...)
    local pieces, layers = pieces_of(list), {}
    axis = core.axis(axis or 1, pieces[1].ndim + 1)
    for position, piece in ipairs(pieces) do
        if not shapes.equal(piece.shape, pieces[1].shape) then
            raise_mismatch(pieces, position, "they must be the same")
        end
        layers[position] = core.is_array(list) and gpu.moveaxis(list, 1, axis) or shapes.insert_axes(piece, axis, 1)
    end
    return values.deliver(join(layers, axis, dtype), out)
end

-- Copies the array with each axis run through `outer[axis]` times, and each position along it
-- repeated `inner[axis]` times.
local function replicate(array, outer, inner)
    local shape, strides, merged = {}, {}, {}
    local function add_axis(extent, stride)
        if extent ~= 1 then
            shape[#shape + 1], strides[#strides + 1] = extent, stride
        end
    end
    for axis, extent in ipairs(array.shape) do
        add_axis(outer[axis] or 1, 0)
        add_axis(extent, array.strides[axis])
        add_axis(inner[axis] or 1, 0)
        merged[axis] = (outer[axis] or 1) * extent * (inner[axis] or 1)
    end
    return gpu.reshape(gpu.copy(core.as_strided(array, shape, strides, 0, true)), merged)
end

---Repeats a whole array, a number of times along each axis.
---@param ... any a, reps
---@return gpuops.Array
function assemble.tile(...)
    local array, reps = core.options(2, 0, {}, ...)
    array = values.array(array)
    local counts = {}
    for axis, count in ipairs(values.one_or_list(reps, "reps")) do
        counts[axis] = values.count(count, "reps")
    end
    array = shapes.insert_axes(array, 1, math.max(#counts - array.ndim, 0))
    return replicate(array, shapes.widen(counts, array.ndim), {})
end

local find_run = core.ElementwiseKernel("raw int64 ends, int64 runs", "int64 run", [[
    long long low = 0, high = runs - 1;
    while (low < high) {
        const long long middle = (low + high) / 2;
        if (ends[middle] > i) high = middle; else low = middle + 1;
    }
    run = low + 1;
]], "repeat")

local function repeat_unevenly(array, counts, axis)
    if #counts ~= array.shape[axis] then
        core.raise("%d counts were given for an axis of extent %d", #counts, array.shape[axis])
    end
    local ends, total = {}, 0
    for position, count in ipairs(counts) do
        total = shapes.add(total, values.count(count, "repeats"))
        ends[position] = total
    end
    local runs = find_run(gpu.asarray(ends, { dtype = "int64", device = array.device }), #ends, { size = total })
    return gpu.take(array, runs, { axis = axis, mode = "clip" })
end

---Repeats each element: the same number of times, or by a list of counts.
---@param ... any a, repeats [, axis]
---@return gpuops.Array
function assemble.repeat_(...)
    local array, repeats, axis = core.options(2, 1, { "axis" }, ...)
    array, axis = values.along(values.array(array), axis)
    local counts = values.one_or_list(repeats, "repeats")
    if #counts ~= 1 then
        return repeat_unevenly(array, counts, axis)
    end
    return replicate(array, {}, { [axis] = values.count(counts[1], "repeats") })
end

local function rotate(array, shift, axis)
    local extent = array.shape[axis]
    return core.shift(array, axis, shift % math.max(extent, 1), extent, "wrap")
end

---Shifts elements along axes; those that leave one end come back at the other.
---@param ... any a, shift [, axis]; each of the last two may be a list
---@return gpuops.Array
function assemble.roll(...)
    local array, shift, axis = core.options(2, 1, { "axis" }, ...)
    array = values.array(array)
    local result = axis == nil and gpu.ravel(array) or array
    local shifts, axes = values.one_or_list(shift, "a shift"), values.one_or_list(axis or 1, "an axis")
    local steps = shapes.broadcast({ #shifts }, { #axes })
        or core.raise("%d shifts were given for %d axes", #shifts, #axes)
    for step = 1, steps[1] do
        result = rotate(result, core.integer(shifts[step] or shifts[1], "shift"),
            core.axis(axes[step] or axes[1], result.ndim))
    end
    return steps[1] == 0 and gpu.copy(array) or gpu.reshape(result, array.shape)
end

---A matrix with a vector on diagonal `k`, or a copy of that diagonal of a matrix.
---@param ... any v [, k]
---@return gpuops.Array
function assemble.diag(...)
    local array, k = core.options(1, 1, { "k" }, ...)
    array, k = values.array(array), core.integer(k or 0, "k")
    if array.ndim == 2 then
        return gpu.copy(gpu.diagonal(array, k))
    elseif array.ndim ~= 1 then
        core.raise("expected a vector or a matrix, not shape %s", shapes.text(array.shape))
    end
    local side = shapes.add(array.size, math.abs(k))
    local matrix = gpu.zeros({ side, side }, { dtype = array.dtype, device = array.device })
    gpu.assign(gpu.diagonal(matrix, k), array)
    return matrix
end

local function triangle(keeps, ...)
    local array, k = core.options(1, 1, { "k" }, ...)
    array, k = values.array(array), core.integer(k or 0, "k")
    local shape, ndim, beside = array.shape, array.ndim, { device = array.device }
    if ndim == 0 then
        core.raise("expected a matrix, not a 0-d array")
    end
    local rows = shapes.insert_axes(gpu.arange(shape[math.max(ndim - 1, 1)], beside), 2, 1)
    local columns = gpu.arange(shape[ndim], beside)
    local square = ndim == 1 and gpu.broadcast_to(array, { array.size, array.size }) or array
    local diagonals = gpu.broadcast_to(columns, square.shape) - rows
    return gpu.where(keeps(diagonals, k), square, array.dtype())
end

---A copy with zeros above diagonal `k` of the last two axes.
---@param ... any m [, k]
---@return gpuops.Array
function assemble.tril(...)
    return triangle(gpu.less_equal, ...)
end

---A copy with zeros below diagonal `k` of the last two axes.
---@param ... any m [, k]
---@return gpuops.Array
function assemble.triu(...)
    return triangle(gpu.greater_equal, ...)
end

return assemble
