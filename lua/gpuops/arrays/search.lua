-- Finding elements by a condition, and what is distinct among them.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local search = {}

---The positions, in the flattened array, of the elements that are not zero.
---@param ... any a
---@return gpuops.Array
function search.flatnonzero(...)
    local given = core.options(1, 0, {}, ...)
    core.warn_if_boolean(given)
    return (gpu.nonzero(gpu.ravel(given)))
end

---A row of subscripts for each element that is not zero.
---@param ... any a
---@return gpuops.Array
function search.argwhere(...)
    local given = core.options(1, 0, {}, ...)
    core.warn_if_boolean(given)
    local array = values.array(given)
    return shapes.slab(gpu.stack({ gpu.nonzero(gpu.atleast_1d(array)) }, 2), 2, 1, array.ndim)
end

---For each element, the choice that goes with the first condition that holds, or else `default` (0).
---@param ... any conditions, choices [, default]
---@return gpuops.Array
function search.select(...)
    local conditions, choices, default = core.options(2, 1, { "default" }, ...)
    local given = values.plain_list(choices, "a list of choices") or core.raise("choices must be a list")
    local masks, count = values.arrays(conditions), #given
    if #masks ~= count or count == 0 then
        core.raise("there must be a choice for each condition, and at least one, not %d for %d", count, #masks)
    end
    local candidates = {}
    for k = 1, count + 1 do
        local choice = k > count and (default or false) or k <= count and given[k]
        candidates[k] = type(choice) == "table" and values.array(choice, masks[1].device) or choice
    end
    local dtype = gpu.result_type(table.unpack(candidates))
    local chosen = gpu.asarray(candidates[count + 1], { dtype = dtype, device = masks[1].device })
    for k = count, 1, -1 do
        if masks[k].dtype.kind ~= "b" then
            core.raise("condition %d must be of bool, not %s", k, masks[k].dtype.name)
        end
        chosen = gpu.where(masks[k], candidates[k], chosen)
    end
    return values.cast(chosen, dtype)
end

---For each value, the number from 1 of its bin: the first is before the first edge, and the last after the last.
---@param ... any x, bins [, right]; with `right`, a bin includes its upper edge and not its lower
---@return any
function search.digitize(...)
    local sought, edges, right = core.options(2, 1, { "right" }, ...)
    edges = values.array(edges, values.device_among(sought))
    shapes.check_vector(edges, "bins")
    local side = values.flag(right, "right", false) and "left" or "right"
    local earlier, later = edges[{ { 1, -2 } }], edges[{ { 2, -1 } }]
    if gpu.all(gpu.less_equal(earlier, later)) then
        return gpu.searchsorted(edges, sought, side)
    elseif not gpu.all(gpu.greater_equal(earlier, later)) then
        core.raise("bins must only rise or only fall")
    end
    return #edges + 2 - gpu.searchsorted(gpu.flip(edges), sought, side)
end

local function unique(index, inverse, counts, ...)
    return gpu.unique(core.options(1, 0, {}, ...), index, inverse, counts, { equal_nan = false })
end

---The distinct elements, sorted. In this and the next three, each NaN is distinct.
---@param ... any a
---@return gpuops.Array
function search.unique_values(...)
    return unique(false, false, false, ...)
end

---The distinct elements, and how often each occurs.
---@param ... any a
---@return gpuops.Array ...
function search.unique_counts(...)
    return unique(false, false, true, ...)
end

---The distinct elements, and the position among them of each element of `a`.
---@param ... any a
---@return gpuops.Array ...
function search.unique_inverse(...)
    return unique(false, true, false, ...)
end

---The distinct elements, their first positions, the inverse, and the counts.
---@param ... any a
---@return gpuops.Array ...
function search.unique_all(...)
    return unique(true, true, true, ...)
end

return search
