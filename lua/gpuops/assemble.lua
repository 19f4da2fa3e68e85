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

-- Each piece written by itself would go over all the result's memory, so a few columns are woven
-- in one pass.
local MOST_WOVEN, LEAST_WOVEN_SIZE = 8, 1 << 16

local function weave(columns, dtype)
    local woven = values.cast(columns[1], dtype)
    local numbers = gpu.broadcast_to(gpu.arange(1, #columns + 1, { dtype = gpu.int8, device = woven.device }),
        shapes.splice(woven.shape, woven.ndim, 1, { #columns }))
    for number = 2, #columns do
        woven = gpu.where(gpu.equal(numbers, number), values.cast(columns[number], dtype), woven)
    end
    return gpu.eval(woven)
end

local function are_few_columns(pieces, axis)
    for _, piece in ipairs(pieces) do
        if axis ~= piece.ndim or piece.shape[axis] ~= 1 or piece.dtype.kind == "V" then
            return false
        end
    end
    return #pieces > 1 and #pieces <= MOST_WOVEN and pieces[1].size >= LEAST_WOVEN_SIZE
        and core.skeletons(pieces[1].device) == "simt"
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
    if are_few_columns(pieces, axis) then
        return weave(pieces, dtype)
    end
    local result = gpu.empty(shapes.splice(others, axis, 0, { length }),
        { dtype = dtype, device = pieces[1].device })
    local first = 1
    for _, piece in ipairs(pieces) do
        gpu.assign(shapes.slab(result, axis, first, piece.shape[axis]), piece)
        first = first + piece.shape[axis]
    end
    return result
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

local find_run = gpu.ElementwiseKernel("raw int64 ends, int64 runs", "int64 run", [[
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
    local indices = { dtype = "int64", device = array.device }
    local runs = gpu.empty({ total }, indices)
    find_run(gpu.asarray(ends, indices), #ends, runs)
    return gpu.take(array, runs, { axis = axis, mode = "clip" })
end

-- Without an axis, an operation works on the flattened array.
local function along(array, axis)
    if axis == nil then
        return gpu.ravel(array), 1
    end
    return array, core.axis(axis, array.ndim)
end

---Repeats each element: the same number of times, or by a list of counts.
---@param ... any a, repeats [, axis]
---@return gpuops.Array
function assemble.repeat_(...)
    local array, repeats, axis = core.options(2, 1, { "axis" }, ...)
    array, axis = along(values.array(array), axis)
    local counts = values.one_or_list(repeats, "repeats")
    if #counts ~= 1 then
        return repeat_unevenly(array, counts, axis)
    end
    return replicate(array, {}, { [axis] = values.count(counts[1], "repeats") })
end

local function rotate(array, shift, axis)
    local extent = array.shape[axis]
    local moved = shift % math.max(extent, 1)
    local tail = shapes.slab(array, axis, extent - moved + 1, moved)
    return join({ tail, shapes.slab(array, axis, 1, extent - moved) }, axis)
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

-- {before, after} for an axis, from one value, one pair, or a pair for each axis.
local function sides(given, axis, ndim, what)
    local pair = values.one_or_list(given, what)
    if type(pair[1]) == "table" then
        if #pair ~= 1 and #pair ~= ndim then
            core.raise("%s has %d pairs, but the array has %d axes", what, #pair, ndim)
        end
        pair = values.one_or_list(pair[math.min(axis, #pair)], what)
    end
    if #pair ~= 1 and #pair ~= 2 then
        core.raise("%s must be a value, {before, after}, or a list of such pairs", what)
    end
    return pair[1], pair[#pair]
end

-- For each mode, the positions in an axis that stand at `offsets` from its first; positions past
-- its ends are clipped.
local border_sources = {
    edge = function(offsets)
        return offsets + 1
    end,
    wrap = function(offsets, extent)
        return offsets % extent + 1
    end,
    reflect = function(offsets, extent)
        local period = math.max(2 * extent - 2, 1)
        return gpu.minimum(offsets % period, period - offsets % period) + 1
    end,
    symmetric = function(offsets, extent)
        local period = 2 * extent
        return gpu.minimum(offsets % period + 1, period - offsets % period)
    end,
}

local border_statistics = { maximum = "max", minimum = "min", mean = "mean", median = "median" }

local function border_values(middle, axis, first, count, mode)
    local extent = middle.shape[axis]
    if extent == 0 then
        core.raise("axis %d is empty, so it can be padded only with a constant", axis)
    elseif border_statistics[mode] then
        local statistic = gpu[border_statistics[mode]](middle, { axis = axis, keepdims = true })
        return values.is_integer(middle.dtype) and statistic.dtype.kind == "f" and gpu.rint(statistic) or statistic
    end
    local offsets = gpu.arange(first, first + count, { device = middle.device })
    return gpu.take(middle, border_sources[mode](offsets, extent), { axis = axis, mode = "clip" })
end

-- Fills both ends of one axis of `region`, whose middle has `extent` positions after `before`.
local function fill_borders(region, axis, before, extent, mode, constants)
    local middle = shapes.slab(region, axis, before + 1, extent)
    local after = region.shape[axis] - before - extent
    for side, border in ipairs { { -before, before }, { extent, after } } do
        local first, count = border[1], border[2]
        if count > 0 then
            gpu.assign(shapes.slab(region, axis, before + first + 1, count),
                mode ~= "constant" and border_values(middle, axis, first, count, mode)
                or constants[side])
        end
    end
end

---Grows an array at both ends of each axis.
---@param ... any a, pad_width [, mode] [, {constant_values}]
---@return gpuops.Array
function assemble.pad(...)
    local array, widths, mode, constants = core.options(2, 1, { "mode", "constant_values" }, ...)
    array = values.array(array)
    mode = values.choice(mode, "mode",
        { "constant", "edge", "reflect", "symmetric", "wrap", "maximum", "minimum", "mean", "median" })
    if constants ~= nil and mode ~= "constant" then
        core.raise("constant_values does not apply to mode '%s'", mode)
    end
    local ndim, extents, shape, before = array.ndim, array.shape, {}, {}
    for axis = 1, ndim do
        local low, high = sides(widths, axis, ndim, "pad_width")
        before[axis] = values.count(low, "pad_width")
        shape[axis] = shapes.add(shapes.add(before[axis], extents[axis]), values.count(high, "pad_width"))
    end
    -- regions[axis] is padded along the axes up to `axis`, so corners come from the later axis.
    local regions = { [ndim] = gpu.empty(shape, { dtype = array.dtype, device = array.device }) }
    for axis = ndim, 1, -1 do
        regions[axis - 1] = shapes.slab(regions[axis], axis, before[axis] + 1, extents[axis])
    end
    gpu.assign(regions[0], array)
    for axis = 1, ndim do
        fill_borders(regions[axis], axis, before[axis], extents[axis], mode,
            { sides(constants or false, axis, ndim, "constant_values") })
    end
    return regions[ndim]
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
