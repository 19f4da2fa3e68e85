-- Reading and writing by arrays of indices.
local binned = require "gpuops.primitives.binned"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local scatter = require "gpuops.primitives.scatter"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local gather = {}

-- A gather reads along one axis, which the elements of a strided array may not make.
local function flat_reader(mode_type)
    return core.ElementwiseKernel {
        in_params = "I index, raw T source",
        out_params = "T value",
        operation = ("value = source[gpuops::indices::%s::position(index, source.size())]"):format(mode_type),
        preamble = "#include <gpuops/indices.cuh>",
        name = "take",
    }
end

local flat_readers = { checked = flat_reader "Checked", clip = flat_reader "Clip", wrap = flat_reader "Wrap" }

local function read_flat(array, indices, mode)
    if array.ndim == 1 or core.is_contiguous(array) or core.is_dependent(array) then
        return core.gather(gpu.ravel(array), indices, 1, mode)
    end
    return flat_readers[mode](indices, array)
end

---The elements at unchecked indices along an axis, or of the flattened array.
---@param array gpuops.Array
---@param axis? integer
---@param indices gpuops.Array
---@param mode? string
---@return gpuops.Array
function gather.read(array, axis, indices, mode)
    if axis and array.ndim > 1 then
        return core.gather(array, indices, axis, indexed.check(indices, array.shape[axis], mode))
    end
    -- After a bad index, the check finds out which it was.
    return binned.take(array, indices, indexed.mode(mode))
        or read_flat(array, indices, indexed.check(indices, array.size, mode))
end

---The selection of `indices` along an axis of a shape. The indices are checked.
---@param shape integer[]
---@param axis integer
---@param indices gpuops.Array
---@param mode? string
---@return gpuops.Selection
function gather.selection(shape, axis, indices, mode)
    return { indices = indices, mode = indexed.check(indices, shape[axis], mode), shape = shape, axis = axis }
end

local function source_and_indices(array, indices)
    array = values.array(array, values.device_among(indices))
    return array, indexed.integers(indices, array.device)
end

---The elements at `indices` along an axis, or of the flattened array.
---@param ... any a, indices [, axis] [, {out, mode}]
---@return any
function gather.take(...)
    local array, indices, axis, out, mode = core.options(2, 1, { "axis", "out", "mode" }, ...)
    array, indices = source_and_indices(array, indices)
    local result = gather.read(array, axis ~= nil and core.axis(axis, array.ndim) or nil, indices, mode)
    return values.deliver_or_unwrap(result, out)
end

---A list of what `take` gives for each flattened array, with one check of the indices.
---@param ... any arrays, indices [, {mode}]
---@return gpuops.Array[]
function gather.multi_take(...)
    local list, indices, mode = core.options(2, 0, { "mode" }, ...)
    local arrays, shortest, results = values.arrays(list), math.maxinteger, {}
    for _, array in ipairs(arrays) do
        shortest = math.min(shortest, array.size)
    end
    indices = indexed.integers(indices, arrays[1] and arrays[1].device)
    mode = indexed.check(indices, shortest, mode)
    for position, array in ipairs(arrays) do
        results[position] = read_flat(array, indices, mode)
    end
    for position = 1, indices.ndim == 0 and #results or 0 do
        results[position] = gpu.item(results[position])
    end
    return results
end

local function check_lines(array, indices, axis)
    if indices.ndim ~= array.ndim
        or not shapes.broadcast(shapes.splice(array.shape, axis, 1, {}), shapes.splice(indices.shape, axis, 1, {})) then
        core.raise("shapes %s and %s must have as many axes, and broadcast but for axis %d",
            shapes.text(array.shape), shapes.text(indices.shape), axis)
    end
end

---From each line along an axis (the last by default), the elements at that line's own indices.
---@param ... any a, indices [, axis] [, {mode}]
---@return gpuops.Array
function gather.take_along_axis(...)
    local array, indices, axis, mode = core.options(2, 1, { "axis", "mode" }, ...)
    array, indices = source_and_indices(array, indices)
    axis = core.axis(axis or -1, array.ndim)
    check_lines(array, indices, axis)
    return core.gather(array, indices, axis, indexed.check(indices, array.shape[axis], mode), true)
end

local function check_target(target)
    if not core.is_array(target) then
        core.raise("the target must be an array, not %s", core.describe(target))
    end
end

-- As many values as `shape` holds, starting over when they run out.
local function cycled(array, shape)
    local count = shapes.size(shape)
    if array.size == 0 and count > 0 then
        core.raise("no values were given for %d indices", count)
    elseif array.size ~= count then
        local positions = gpu.arange(1, count + 1, { device = array.device })
        array = gpu.take(array, positions, { mode = "wrap" })
    end
    return gpu.reshape(array, shape)
end

---Stores values, repeated if they are too few, at indices of the flattened target.
---@param ... any target, indices, values [, mode]
function gather.put(...)
    local target, indices, value, mode = core.options(3, 1, { "mode" }, ...)
    check_target(target)
    indices, value = indexed.integers(indices, target.device), values.assignable(value, target)
    if core.is_array(value) and value.ndim > 0 then
        value = cycled(value, indices.shape)
    end
    scatter.write("put", target, gather.selection({ target.size }, 1, indices, mode), value)
end

---Stores values in each line along an axis (the last by default), at that line's own indices.
---@param ... any target, indices, values [, axis]
function gather.put_along_axis(...)
    local target, indices, value, axis = core.options(3, 1, { "axis" }, ...)
    check_target(target)
    indices, axis = indexed.integers(indices, target.device), core.axis(axis or -1, target.ndim)
    check_lines(target, indices, axis)
    indexed.check(indices, target.shape[axis])
    local subscripts = { gpu.indices(target.shape, { sparse = true, device = target.device }) }
    subscripts[axis] = indices
    local selection = { indices = indexed.merged(subscripts, target.shape), mode = "clip", shape = { target.size },
        axis = 1 }
    scatter.write("put", target, selection, value)
end

local function combine_at(action, ...)
    local target, indices, value, mode = core.options(3, 1, { "mode" }, ...)
    check_target(target)
    values.numeric(target.dtype)
    if action ~= "scatter_add" then
        require("gpuops.primitives.sort").check_ordered(target.dtype)
    end
    indices = indexed.integers(indices, target.device)
    scatter.write(action, target, gather.selection(target.shape, core.axis(1, target.ndim), indices, mode), value)
    return target
end

---Adds values to the target at indices along its first axis; repeated indices add up.
---@param ... any target, indices, values [, mode]
---@return gpuops.Array target
function gather.scatter_add(...)
    return combine_at("scatter_add", ...)
end

---Lowers the target to each value that is less, at indices along its first axis. NaN wins.
---@param ... any target, indices, values [, mode]
---@return gpuops.Array target
function gather.scatter_min(...)
    return combine_at("scatter_min", ...)
end

---Raises the target to each value that is greater, at indices along its first axis. NaN wins.
---@param ... any target, indices, values [, mode]
---@return gpuops.Array target
function gather.scatter_max(...)
    return combine_at("scatter_max", ...)
end

local function flat_indices(given, size)
    if type(given) ~= "number" then
        local indices = indexed.integers(given)
        indexed.check_range(indices, size, 0)
        return values.cast(indices, gpu.int64)
    end
    local index = core.integer(given, "the index")
    if index < 1 or index > size then
        core.raise("index %d is out of range for %d elements, which count from 1", index, size)
    end
    return index
end

---The subscripts, one for each axis of `shape`, of a flat index or an array of them.
---@param ... any indices, shape [, order]
---@return any ...
function gather.unravel_index(...)
    local indices, shape, order = core.options(2, 1, { "order" }, ...)
    shape, order = values.shape(shape, "an extent"), values.choice(order, "order", { "C", "F" })
    shapes.check_size(shape)
    local offsets, subscripts = flat_indices(indices, shapes.size(shape)) - 1, {}
    for axis, extent in ipairs(shape) do
        local stride = order == "C" and shapes.size(shape, axis + 1)
            or shapes.size(shape, 1, axis - 1)
        subscripts[axis] = offsets // stride % extent + 1
    end
    return table.unpack(subscripts)
end

return gather
