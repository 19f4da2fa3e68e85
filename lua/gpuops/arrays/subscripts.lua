-- a[k] and a[k] = v, where one of the subscripts is an array of indices or a mask.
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

local function find_selector(list)
    local found
    for position, subscript in pairs(list) do
        if position > 1 and list[position - 1] == nil then
            core.raise("subscript %d is nil; {} selects a whole axis", position - 1)
        elseif core.is_array(subscript) then
            if found then
                core.raise("only one subscript may be an array, but %d and %d are", found, position)
            end
            found = position
        end
    end
    return found
end

-- NumPy moves the selected axes to the front when a range parts the array from a number.
local function stands_apart(list, position)
    local groups = 0
    for each, subscript in ipairs(list) do
        local joins = is_single(list[each - 1]) or each - 1 == position
        if (is_single(subscript) or each == position) and not joins then
            groups = groups + 1
        end
    end
    return groups > 1
end

-- Applies the other subscripts. Returns that view, the array among the subscripts, and the first
-- axis of the view that it selects along.
local function apply_others(array, list)
    local position = find_selector(list)
    local selector, axis, whole_axes = list[position], 1, {}
    for each = 1, position - 1 do
        axis = axis + (is_single(list[each]) and 0 or 1)
    end
    for each = 1, is_mask(selector) and selector.ndim or 1 do
        whole_axes[each] = {}
    end
    if #whole_axes == 0 then
        -- A 0-d mask selects along a new axis.
        selector, whole_axes = gpu.reshape(selector, { 1 }), { gpu.newaxis }
    end
    local view = array[shapes.splice(list, position, 1, whole_axes)]
    if not stands_apart(list, position) then
        return view, selector, axis
    end
    for each = 1, #whole_axes do
        view = gpu.moveaxis(view, axis + each - 1, each)
    end
    return view, selector, 1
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

---A copy of the elements that the subscripts select.
---@param array gpuops.Array
---@param list any[]
---@return any
function subscripts.select(array, list)
    local view, selector, axis = apply_others(array, list)
    if not is_mask(selector) then
        return values.unwrap(gather.read(view, axis, indexed.integers(selector, view.device)))
    end
    check_mask(view, selector, axis)
    if selector.ndim == view.ndim then
        return require("gpuops.primitives.compact").select(view, selector)
    end
    local selection = selection_of(view, selector, axis)
    return core.gather(gpu.reshape(view, selection.shape), selection.indices, axis, selection.mode)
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
    local view, selector, axis = apply_others(array, list)
    if is_mask(selector) then
        store_masked(view, selector, axis, value)
    else
        scatter.write("put", view, selection_of(view, selector, axis), value)
    end
end

return subscripts
