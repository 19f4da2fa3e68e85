-- Joining, splitting and turning arrays, by the names of NumPy and the array API.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local rearrange = {}

local function widened(array, ndim)
    return shapes.insert_axes(array, 1, math.max(ndim - array.ndim, 0))
end

local function each_array(change, ...)
    local arrays = values.arrays({ ... }, select("#", ...))
    for position, array in ipairs(arrays) do
        arrays[position] = change(array, arrays)
    end
    return table.unpack(arrays)
end

---Each argument as an array with at least one axis.
---@param ... any a, ...
---@return gpuops.Array ...
function rearrange.atleast_1d(...)
    return each_array(function(array) return widened(array, 1) end, ...)
end

---Each argument as an array with at least two axes; a vector becomes a row.
---@param ... any a, ...
---@return gpuops.Array ...
function rearrange.atleast_2d(...)
    return each_array(function(array) return widened(array, 2) end, ...)
end

---A read-only view of each argument, in the shape that they all broadcast to.
---@param ... any a, ...
---@return gpuops.Array ...
function rearrange.broadcast_arrays(...)
    local shape
    return each_array(function(array, arrays)
        shape = shape or values.common_shape(arrays)
        return gpu.broadcast_to(array, shape)
    end, ...)
end

local function stacked(change, axis, ...)
    local list, dtype = core.options(1, 0, { "dtype" }, ...)
    local pieces = core.is_array(list) and rearrange.unstack(list) or values.operands(list)
    for position, piece in ipairs(pieces) do
        pieces[position] = change(piece)
    end
    return gpu.concatenate(pieces, math.min(axis, pieces[1] and pieces[1].ndim or 1), { dtype = dtype })
end

---Joins a list of arrays along their second axis, or vectors end to end.
---@param ... any arrays [, {dtype}]
---@return gpuops.Array
function rearrange.hstack(...)
    return stacked(function(piece) return widened(piece, 1) end, 2, ...)
end

---Joins a list of arrays along their first axis, with vectors as rows.
---@param ... any arrays [, {dtype}]
---@return gpuops.Array
function rearrange.vstack(...)
    return stacked(function(piece) return widened(piece, 2) end, 1, ...)
end

---Joins a list of arrays along their second axis, with vectors as columns.
---@param ... any arrays [, {dtype}]
---@return gpuops.Array
function rearrange.column_stack(...)
    return stacked(function(piece) return piece.ndim < 2 and widened(piece, 2).T or piece end, 2, ...)
end

---A list of views, one for each position along an axis (the first): the reverse of `stack`.
---@param ... any a [, axis]
---@return gpuops.Array[]
function rearrange.unstack(...)
    local array, axis = core.options(1, 1, { "axis" }, ...)
    array = values.array(array)
    axis = core.axis(axis or 1, array.ndim)
    local items = {}
    for position = 1, array.shape[axis] do
        items[position] = gpu.squeeze(shapes.slab(array, axis, position, 1), axis)
    end
    return items
end

local MOST_PIECES = 1 << 24

-- How many elements come before each piece but the first.
local function cuts_of(sections, extent, must_divide)
    local cuts = {}
    if type(sections) == "table" or core.is_array(sections) and sections.ndim > 0 then
        for k, given in ipairs(values.one_or_list(sections, "positions")) do
            local first = core.integer(given, "a position")
            if first == 0 then
                core.raise("there is no position 0: each begins a piece, and Lua counts from 1")
            end
            cuts[k] = math.min(math.max(first > 0 and first - 1 or extent + first, 0), extent)
        end
        return cuts
    end
    local count = core.integer(sections, "the number of pieces")
    if count < 1 or count > MOST_PIECES then
        core.raise("the number of pieces must be from 1 to %d, not %d", MOST_PIECES, count)
    elseif must_divide and extent % count ~= 0 then
        core.raise("%d elements do not divide into %d equal pieces: use array_split", extent, count)
    end
    for k = 1, count - 1 do
        cuts[k] = k * (extent // count) + math.min(k, extent % count)
    end
    return cuts
end

local function split(must_divide, ...)
    local array, sections, axis = core.options(2, 1, { "axis" }, ...)
    array = values.array(array)
    axis = core.axis(axis or 1, array.ndim)
    local cuts, pieces = cuts_of(sections, array.shape[axis], must_divide), {}
    for k = 1, #cuts + 1 do
        local before = cuts[k - 1] or 0
        pieces[k] = shapes.slab(array, axis, before + 1, math.max((cuts[k] or array.shape[axis]) - before, 0))
    end
    return pieces
end

---A list of views along an axis (the first): so many equal ones, or one more from each listed position.
---@param ... any a, sections [, axis]
---@return gpuops.Array[]
function rearrange.split(...)
    return split(true, ...)
end

---As `split`, but if the pieces cannot be equal the first ones are one longer.
---@param ... any a, sections [, axis]
---@return gpuops.Array[]
function rearrange.array_split(...)
    return split(false, ...)
end

---A copy with more values at the end of an axis; with no axis, both are flattened.
---@param ... any a, values [, axis]
---@return gpuops.Array
function rearrange.append(...)
    local first, second, axis = core.options(2, 1, { "axis" }, ...)
    local array, more = table.unpack(values.operands({ first, second }, 2))
    return gpu.concatenate(axis and { array, more } or { gpu.ravel(array), gpu.ravel(more) }, axis)
end

local function without_one(array, axis, given)
    local extent, position = array.shape[axis], core.integer(given, "the position")
    if position == 0 or position > extent or position < -extent then
        core.raise("position %d is out of range for an extent of %d, which counts from 1", position, extent)
    end
    position = position > 0 and position or extent + position + 1
    return gpu.concatenate({
        shapes.slab(array, axis, 1, position - 1), shapes.slab(array, axis, position + 1, extent - position),
    }, axis)
end

---A copy without some positions along an axis, or of the flattened array.
---@param ... any a, positions [, axis]; one, a list of them, or a mask
---@return gpuops.Array
function rearrange.delete(...)
    local given, positions, axis = core.options(2, 1, { "axis" }, ...)
    local array, along = values.along(values.array(given, values.device_among(positions)), axis)
    if type(positions) == "number" then
        return without_one(array, along, positions)
    end
    local is_gone = values.array(positions, array.device)
    if is_gone.dtype.kind ~= "b" then
        is_gone = gpu.zeros(array.shape[along], { dtype = gpu.bool, device = array.device })
        gpu.put(is_gone, indexed.integers(positions, array.device), true)
    elseif not shapes.equal(is_gone.shape, { array.shape[along] }) then
        core.raise("a mask of shape %s does not match an extent of %d", shapes.text(is_gone.shape), array.shape[along])
    end
    return gpu.take(array, gpu.nonzero(gpu.logical_not(is_gone)), along)
end

---A copy as a vector.
---@param ... any a [, order]
---@return gpuops.Array
function rearrange.flatten(...)
    local array, order = core.options(1, 1, { "order" }, ...)
    return gpu.copy(gpu.ravel(array, order))
end

---A view with the axes in that order.
---@param ... any a, axes
---@return gpuops.Array
function rearrange.permute_dims(...)
    return gpu.transpose(core.options(2, 0, {}, ...))
end

---A view with the last two axes swapped, as `a.mT` is.
---@param ... any a
---@return gpuops.Array
function rearrange.matrix_transpose(...)
    return values.array((core.options(1, 0, {}, ...))).mT
end

---A view turned by `k` (1) right angles, from the first of two axes towards the second.
---@param ... any a [, k [, axes]]
---@return gpuops.Array
function rearrange.rot90(...)
    local array, turns, axes = core.options(1, 2, { "k", "axes" }, ...)
    array, turns = values.array(array), core.integer(turns or 1, "k") % 4
    axes = values.axes_in_order(axes or { 1, 2 }, array.ndim)
    if #axes ~= 2 then
        core.raise("axes must be a list of two")
    end
    local flipped = turns > 0 and gpu.flip(array, ({ axes[2], axes, axes[1] })[turns]) or gpu.view(array)
    return turns % 2 == 1 and gpu.swapaxes(flipped, axes[1], axes[2]) or flipped
end

---A read-only view of every window of that shape, whose axes come last.
---@param ... any a, window_shape [, axis]; `axis` lists the axis of each extent
---@return gpuops.Array
function rearrange.sliding_window_view(...)
    local array, window, axes = core.options(2, 1, { "axis" }, ...)
    array, window = values.array(array), values.shape(window, "a window's extent")
    axes = axes and values.one_or_list(axes, "axes") or core.axes(nil, array.ndim)
    if #axes ~= #window then
        core.raise("a window of shape %s needs as many axes, not %d", shapes.text(window), #axes)
    end
    local shape, strides = shapes.part(array.shape), shapes.part(array.strides)
    for k, extent in ipairs(window) do
        local axis = core.axis(axes[k], array.ndim)
        if extent > shape[axis] then
            core.raise("a window of shape %s does not fit in shape %s", shapes.text(window), shapes.text(array.shape))
        end
        shape[axis], shape[array.ndim + k], strides[array.ndim + k] = shape[axis] - extent + 1, extent, strides[axis]
    end
    return core.as_strided(array, shape, strides, 0, true)
end

return rearrange
