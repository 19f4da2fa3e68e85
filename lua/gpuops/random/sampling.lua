-- A generator's ways to reorder and to pick among given items.
local core = require "gpuops.core"
local draws = require "gpuops.random.draws"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

---@class gpuops.Generator
local Generator = {}

local function sort_keys(state, count, device)
    return (draws.draw(state, draws.integer, { count }, gpu.int64, device, 0, -1))
end

local function random_order(state, count, device)
    local keys <close> = sort_keys(state, count, device)
    return gpu.argsort(keys)
end

-- An array and its number of items along an axis; or for a count n, which stands for 1 to n, nil and n.
local function population(given, axis, device)
    if type(given) ~= "table" and not core.is_array(given) then
        return nil, values.count(given, "n")
    end
    local items = values.array(given, device)
    return items, items.shape[core.axis(axis or 1, items.ndim)]
end

---The integers from 1 to n, or a copy of an array's rows, in random order.
---@param ... any n [, {device}]; `n` may be an array
---@return gpuops.Array
function Generator:permutation(...)
    local state = draws.state_of(self)
    local given, device = core.options(1, 0, { "device" }, ...)
    local rows, count = population(given, 1, device)
    local order = random_order(state, count, rows and rows.device or device)
    return rows and gpu.take(rows, order, 1, { mode = "clip" }) or order
end

---Puts an array's items along an axis (the first) in random order, in place.
---@param ... any a [, axis]
function Generator:shuffle(...)
    local state = draws.state_of(self)
    local array, axis = core.options(1, 1, { "axis" }, ...)
    if not core.is_array(array) then
        core.raise("expected an array to change, not %s: permutation takes a list", core.describe(array))
    end
    axis = core.axis(axis or 1, array.ndim)
    gpu.assign(array, gpu.take(array, random_order(state, array.shape[axis], array.device), axis, { mode = "clip" }))
end

local function uniform_positions(state, total, count, device)
    return (draws.draw(state, draws.integer, { count }, gpu.int64, device, 1, total - 1))
end

-- From this many items, and this many for each that is wanted, they are not all given a key.
local MANY_ITEMS, MANY_FOR_EACH = 1 << 20, 16

local function distinct_positions(state, total, count, device)
    while total > MANY_ITEMS and total // MANY_FOR_EACH > count do
        local drawn = uniform_positions(state, total, count + count // 8 + 64, device)
        local _, firsts = gpu.unique(drawn, true)
        if #firsts >= count then
            return gpu.take(drawn, shapes.slab(gpu.sort(firsts), 1, 1, count), { mode = "clip" })
        end
    end
    return (select(2, gpu.topk(sort_keys(state, total, device), count)))
end

local function checked_chances(given, total, least_positive, device)
    local array = values.constant(values.array(given, device))
    values.check_same_kind(array.dtype, gpu.float64)
    if not shapes.equal(array.shape, { total }) then
        core.raise("p has shape %s, but there are %d items", shapes.text(array.shape), total)
    end
    local chances, kept = values.cast(array, gpu.float64), { keepdims = true }
    if core.capturing() or total == 0 then
        return chances
    end
    local sum, least, positive = table.unpack(gpu.totable(gpu.concatenate {
        gpu.sum(chances, kept), gpu.min(chances, kept), gpu.sum(gpu.greater(chances, 0), kept),
    }))
    if not (least >= 0 and math.abs(sum - 1) <= math.sqrt(gpu.finfo(gpu.result_type(array.dtype, 1.0)).eps)) then
        core.raise("p must be chances that add up to 1, but the least is %s and the sum is %s", least, sum)
    elseif positive < least_positive then
        core.raise("only %d items have a chance, too few for %d with no repeat", positive, least_positive)
    end
    return chances
end

local function weighted_positions(state, chances, count, replaces)
    local units = draws.draw(state, draws.unit, { replaces and count or #chances }, gpu.float64, chances.device)
    if replaces then
        local ends = gpu.cumsum(chances)
        return gpu.minimum(gpu.searchsorted(ends, units * ends[{ { -1 } }], "right"), #chances)
    end
    -- Each item waits an exponential time at the rate of its chance, and the first to come are taken.
    return (select(2, gpu.topk(gpu.where(gpu.greater(chances, 0), chances / -gpu.log1p(-units), -1), count)))
end

---Items picked at random along an axis (the first) of an array, or from the integers 1 to n.
---@param ... any a [, size [, replace [, p [, axis]]]] [, {device}]; `p` has each item's chance
---@return any
function Generator:choice(...)
    local state = draws.state_of(self)
    local given, size, replaces, p, axis, device = core.options(1, 4, { "size", "replace", "p", "axis", "device" }, ...)
    device = values.device_among(given, p) or device
    local items, total = population(given, axis, device)
    local shape, positions = draws.shape_for(size), nil
    shapes.check_size(shape)
    local count = shapes.size(shape)
    replaces = values.flag(replaces, "replace", true)
    if count > (replaces and total > 0 and count or total) then
        core.raise("cannot take %d of %d items%s", count, total, replaces and "" or " with no repeat")
    elseif p ~= nil and count > 0 then
        positions = weighted_positions(state, checked_chances(p, total, replaces and 0 or count, device), count,
            replaces)
    else
        positions = (replaces and uniform_positions or distinct_positions)(state, total, count, device)
    end
    positions = gpu.reshape(positions, shape)
    return items and gpu.take(items, positions, axis or 1, { mode = "clip" }) or values.unwrap(positions)
end

return Generator
