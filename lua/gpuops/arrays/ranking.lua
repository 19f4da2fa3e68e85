-- The greatest few elements, partial orders, and orders by several keys.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local sort = require "gpuops.primitives.sort"
local values = require "gpuops.values"

local ranking = {}

local function along_last(array, positions)
    return core.gather(array, positions, array.ndim, "clip", true)
end

local function with_last(shape, ...)
    return shapes.splice(shape, #shape, 1, { ... })
end

-- Below these a line is simply sorted.
local LEAST_CHUNK, LEAST_CHUNKS_EACH = 8, 4

-- The positions of the k greatest elements of each line along the last axis, greatest first.
--
-- A long line is cut into chunks. Those elements all lie in the k chunks with the greatest maxima, since
-- otherwise k maxima would rank before one of them. So one pass over the line leaves little to sort.
local function greatest_positions(lines, k)
    local last, length = lines.ndim, lines.shape[-1]
    local chunk = 1 << math.floor(math.log(math.max(length / math.max(k, 1), 1), 4))
    local count = length // chunk
    if k == 0 or chunk < LEAST_CHUNK or count < LEAST_CHUNKS_EACH * k then
        return shapes.slab(gpu.argsort(lines, { descending = true }), last, 1, k)
    end
    local chunks = gpu.reshape(shapes.slab(lines, last, 1, count * chunk), with_last(lines.shape, count, chunk))
    local chosen = gpu.sort(greatest_positions(gpu.max(chunks, -1), k))
    local beside = { device = lines.device }
    local candidates = gpu.reshape(gpu.expand_dims(chosen - 1, -1) * chunk + gpu.arange(1, chunk + 1, beside),
        with_last(lines.shape, k * chunk))
    if count * chunk < length then
        local rest = gpu.arange(count * chunk + 1, length + 1, beside)
        candidates = gpu.concatenate({ candidates, gpu.broadcast_to(rest, with_last(lines.shape, #rest)) }, last)
    end
    return along_last(candidates, greatest_positions(along_last(lines, candidates), k))
end

---The `k` greatest elements along an axis (the last), greatest first, and their positions. NaN is the
---greatest, and of equal elements the earlier comes first.
---@param ... any a, k [, axis]
---@return gpuops.Array values
---@return gpuops.Array positions
function ranking.topk(...)
    local array, k, axis = core.options(2, 1, { "axis" }, ...)
    array, k = values.array(array), values.count(k, "k")
    sort.check_ordered(array.dtype)
    axis = core.axis(axis or -1, array.ndim)
    if k > array.shape[axis] then
        core.raise("k is %d, but axis %d has only %d elements", k, axis, array.shape[axis])
    end
    local lines = gpu.moveaxis(array, axis, -1)
    local positions = gpu.contiguous(gpu.moveaxis(greatest_positions(values.constant(lines), k), -1, axis))
    core.note_valid_indices(positions, array.shape[axis])
    return core.gather(array, positions, axis, "clip", true), positions
end

-- A sorted line is partitioned at every position, and our sort is as quick as a selection.
local function partition_by(sorter, ...)
    local array, kth, axis = core.options(2, 1, { "axis" }, ...)
    array = values.array(array)
    axis = core.axis(axis or -1, array.ndim)
    for _, given in ipairs(values.one_or_list(kth, "kth")) do
        local position, extent = core.integer(given, "kth"), array.shape[axis]
        if position == 0 or position > extent or position < -extent then
            core.raise("kth is %d, which is out of range for an extent of %d that counts from 1", position, extent)
        end
    end
    return sorter(array, axis)
end

---A copy in which element `kth` along an axis (the last) is where sorting would put it, with nothing
---greater before it and nothing less after it.
---@param ... any a, kth [, axis]
---@return gpuops.Array
function ranking.partition(...)
    return partition_by(gpu.sort, ...)
end

---The positions that would partition each line.
---@param ... any a, kth [, axis]
---@return gpuops.Array
function ranking.argpartition(...)
    return partition_by(gpu.argsort, ...)
end

---The positions that sort by a list of keys: first by the last of them, and ties by the one before.
---@param ... any keys [, axis]
---@return gpuops.Array
function ranking.lexsort(...)
    local given, axis = core.options(1, 1, { "axis" }, ...)
    local keys = core.is_array(given) and gpu.unstack(given) or values.arrays(given)
    axis = core.axis(axis or -1, (keys[1] or core.raise("the list of keys is empty")).ndim)
    local order = gpu.argsort(keys[1], axis)
    for position = 2, #keys do
        shapes.check_same(keys[position], keys[1], "each key")
        local further = gpu.argsort(core.gather(keys[position], order, axis, "clip", true), axis)
        order = core.gather(order, further, axis, "clip", true)
    end
    core.note_valid_indices(order, order.shape[axis])
    return order
end

return ranking
