-- a[k] and a[k] = v, where some of the subscripts are arrays of indices or masks.
local core = require "gpuops.core"
local gather = require "gpuops.arrays.gather"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local scatter = require "gpuops.primitives.scatter"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local subscripts = {}

local function is_mask(selector)
    return selector.dtype.kind == "b"
end

local function is_single(subscript)
    return type(subscript) == "number" or core.is_scalar(subscript)
end

local function count_axes(subscript)
    if core.is_array(subscript) and is_mask(subscript) then
        return subscript.ndim
    end
    return (subscript == gpu.newaxis or subscript == "...") and 0 or 1
end

-- NumPy moves the selected axes to the front when a range parts an array from another, or from a number.
local function stands_apart(list)
    local groups, was_in_group = 0, false
    for _, subscript in ipairs(list) do
        local is_in_group = is_single(subscript) or core.is_array(subscript)
        groups, was_in_group = groups + (is_in_group and not was_in_group and 1 or 0), is_in_group
    end
    return groups > 1
end

local function count_spare_axes(array, list)
    local spare = array.ndim
    for position, subscript in pairs(list) do
        if position > 1 and list[position - 1] == nil then
            core.raise("subscript %d is nil; {} selects a whole axis", position - 1)
        end
        spare = spare - count_axes(subscript)
    end
    return math.max(spare, 0)
end

-- Applies the other subscripts. Returns that view, the arrays among the subscripts, and the first of the
-- neighbouring axes of the view that they select along.
local function apply_others(array, list)
    local others, selectors, axes, axis, spare = {}, {}, {}, 0, count_spare_axes(array, list)
    for _, subscript in ipairs(list) do
        if not core.is_array(subscript) then
            others[#others + 1] = subscript
            axis = axis + (subscript == "..." and spare or is_single(subscript) and 0 or 1)
        else
            -- A 0-d mask selects along a new axis.
            local count = count_axes(subscript)
            selectors[#selectors + 1] = count == 0 and gpu.reshape(subscript, { 1 }) or subscript
            for _ = 1, math.max(count, 1) do
                axis = axis + 1
                others[#others + 1], axes[#axes + 1] = count == 0 and gpu.newaxis or {}, axis
            end
        end
    end
    if stands_apart(list) then
        return gpu.moveaxis(array[others], axes, core.axes(nil, #axes)), selectors, 1
    end
    return array[others], selectors, axes[1]
end

local function check_mask(view, mask, axis)
    local covered = shapes.part(view.shape, axis, axis + mask.ndim - 1)
    if not shapes.equal(covered, mask.shape) then
        core.raise("a mask of shape %s does not match axes of shape %s", shapes.text(mask.shape),
            shapes.text(covered))
    end
end

local function selection_of(view, selector, axis)
    if not is_mask(selector) then
        return gather.selection(view.shape, axis, indexed.integers(selector, view.device))
    end
    -- The masked axes count as one, and the positions need no check.
    local merged = shapes.splice(view.shape, axis, selector.ndim, { selector.size })
    return gather.selection(merged, axis, require("gpuops.primitives.compact").positions(selector), "clip")
end

-- Several arrays select as one array of indices does, along their axes merged.
local function merged_selection(view, selectors, axis)
    local indices = {}
    for _, selector in ipairs(selectors) do
        if is_mask(selector) then
            check_mask(view, selector, axis + #indices)
            table.move({ gpu.nonzero(selector) }, 1, selector.ndim, #indices + 1, indices)
        else
            indices[#indices + 1] = indexed.integers(selector, view.device)
        end
    end
    local extents = shapes.part(view.shape, axis, axis + #indices - 1)
    for k = 1, shapes.size(values.common_shape(indices)) > 0 and #indices or 0 do
        indexed.check(indices[k], extents[k])
    end
    return {
        indices = indexed.merged(indices, extents), mode = "clip", axis = axis,
        shape = shapes.splice(view.shape, axis, #extents, { shapes.size(extents) }),
    }
end

local function read(view, selection)
    return core.gather(gpu.reshape(view, selection.shape), selection.indices, selection.axis, selection.mode)
end

---A copy of the elements that the subscripts select.
---@param array gpuops.Array
---@param list any[]
---@return any
function subscripts.select(array, list)
    local view, selectors, axis = apply_others(array, list)
    local selector = selectors[1]
    if selectors[2] then
        return values.unwrap(read(view, merged_selection(view, selectors, axis)))
    elseif not is_mask(selector) then
        return values.unwrap(gather.read(view, axis, indexed.integers(selector, view.device)))
    end
    check_mask(view, selector, axis)
    if selector.ndim == view.ndim then
        return require("gpuops.primitives.compact").select(view, selector)
    end
    return read(view, selection_of(view, selector, axis))
end

-- `selected` is the shape of one selected item, whose axis has `trailing` others after it. In the
-- value, that axis gives way to the mask's.
local function spread_over_mask(value, selected, trailing, masked)
    value = values.fitted(value, selected)
    if value.ndim <= trailing then
        return value
    end
    local shape = shapes.splice(value.shape, value.ndim - trailing, 1, shapes.ones(masked))
    return gpu.reshape(value, shape)
end

-- One value for all that is selected needs no count, and so no wait for the device.
local function store_masked(view, mask, axis, value)
    check_mask(view, mask, axis)
    local shape, masked = view.shape, mask.ndim
    local trailing = #shape - masked - axis + 1
    value = values.assignable(value, view)
    if core.is_array(value) then
        if value.ndim > trailing and value.shape[value.ndim - trailing] ~= 1 then
            return scatter.write("put", view, selection_of(view, mask, axis), value)
        end
        value = spread_over_mask(value, shapes.splice(shape, axis, masked, { 1 }), trailing, masked)
    end
    gpu.assign(view, gpu.where(shapes.insert_axes(mask, masked + 1, trailing), value, view))
end

---Assigns a value to the elements that the subscripts select.
---@param array gpuops.Array
---@param list any[]
---@param value any
function subscripts.store(array, list, value)
    local view, selectors, axis = apply_others(array, list)
    if selectors[2] then
        scatter.write("put", view, merged_selection(view, selectors, axis), value)
    elseif is_mask(selectors[1]) then
        store_masked(view, selectors[1], axis, value)
    else
        scatter.write("put", view, selection_of(view, selectors[1], axis), value)
    end
end

return subscripts
