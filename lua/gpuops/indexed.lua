-- The kernels that read and write through an array of indices.
--
-- They see an array as {outer, extent, inner}, with the indexed axis in the middle, and run over
-- {outer, count, inner}, to which the indices are broadcast.
local binned = require "gpuops.binned"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local indexed = {}

local preamble = '#include "gpuops/indices.cuh"\nusing namespace gpuops::indices;'

local mode_types = { raise = "Raise", clip = "Clip", wrap = "Wrap" }

-- What `divided` needs to divide by `divisor`: floor(2^(63 + shift) / divisor) + 1, and shift.
local function reciprocal(divisor)
    local shift = 0
    while 1 << shift < divisor do
        shift = shift + 1
    end
    local multiplier, remainder = 1 // divisor, 1 % divisor
    for _ = 1, 63 + shift do
        multiplier, remainder = 2 * multiplier + 2 * remainder // divisor, 2 * remainder % divisor
    end
    return multiplier + 1, shift
end

-- How an element finds its place. Vectors need no division, and other arrays multiply instead.
local geometries = {
    vector = { parameters = "", prologue = "", place = "%s::position(index, %s)" },
    general = {
        parameters = ", int64 inner, int64 inner_multiplier, int32 inner_shift"
            .. ", int64 slab_multiplier, int32 slab_shift",
        prologue = [[
            const offset_t outer = divided(i, slab_multiplier, slab_shift);
            const offset_t within = i - divided(i, inner_multiplier, inner_shift) * inner;
        ]],
        place = "(%s::position(index, %s) + outer * extent1) * inner + within",
    },
}

-- The geometry's name, and the arguments for its parameters.
local function geometry_of(shape, axis, count)
    local inner = shapes.size(shape, axis + 1)
    if inner == 1 and shapes.size(shape, 1, axis - 1) == 1 then
        return "vector", {}
    end
    local multiplier, shift = reciprocal(math.max(inner, 1))
    return "general", { inner, multiplier, shift, reciprocal(math.max(count * inner, 1)) }
end

-- In these texts, # is the number of an array and @ is the element's place in it.
local actions = {
    take = { inputs = "raw T# array#", outputs = "T# value#", statement = "value# = array#[@];" },
    put = { inputs = "T# value#", outputs = "raw T# array#", statement = "array#[@] = value#;" },
    scatter_add = {
        inputs = "T# value#",
        outputs = "raw T# array#",
        statement = "atomicAdd(&array#[@], value#);",
    },
}

local function for_each_array(text, count, separator)
    local copies = {}
    for number = 1, count do
        copies[number] = text:gsub("#", number)
    end
    return table.concat(copies, separator)
end

local kernels = {}

local function kernel_for(action_name, mode, geometry_name, count)
    local key = table.concat({ action_name, mode, geometry_name, count }, " ")
    if not kernels[key] then
        local action, geometry = actions[action_name], geometries[geometry_name]
        local mode_type = mode == "raise" and "Checked" or mode_types[mode]
        local statement = action.statement:gsub("@", geometry.place:format(mode_type, "extent#"))
        kernels[key] = gpu.ElementwiseKernel {
            in_params = "I index" .. geometry.parameters .. ", "
                .. for_each_array("int64 extent#, " .. action.inputs, count, ", "),
            out_params = for_each_array(action.outputs, count, ", "),
            operation = geometry.prologue .. for_each_array(statement, count, "\n"),
            preamble = preamble,
            name = action_name,
        }
    end
    return kernels[key]
end

local any_outside = gpu.ReductionKernel {
    in_params = "I index, int64 extent, int64 lowest",
    out_params = "bool found",
    map_expr = [[index > 0 ? (unsigned long long)index > (unsigned long long)extent
                           : index == 0 || (long long)index < lowest]],
    reduce_type = "int32",
    reduce_expr = "a | b",
    neutral = "0",
    name = "check_indices",
}

---Raises an error unless every index is from 1 to `extent`, or from `lowest` to -1.
---@param indices gpuops.Array
---@param extent integer
---@param lowest integer
function indexed.check_range(indices, extent, lowest)
    if indices.size == 0 or not any_outside(indices, extent, lowest) then
        return
    elseif gpu.any(gpu.equal(indices, 0)) then
        core.raise("index 0 is out of range: indices count from 1")
    end
    local too_high = gpu.any(gpu.greater(indices, extent))
    local index = too_high and gpu.max(indices) or gpu.min(indices)
    core.raise("index %s is out of range for %d elements",
        require("gpuops.digits").integer(index, indices.dtype), extent)
end

---Indices as an integer array on `device`. A list may hold floats with integer values.
---@param indices any
---@param device? string
---@return gpuops.Array
function indexed.integers(indices, device)
    local array = values.array(indices, device)
    if values.is_integer(array.dtype) then
        return array
    elseif array.size == 0 or (array ~= indices and array.dtype.kind == "f"
            and gpu.array_equal(gpu.floor(array), array)) then
        return gpu.astype(array, gpu.int64)
    end
    return core.raise('indices must be integers, not %s; :astype "int64" converts them', array.dtype.name)
end

local function chosen_mode(mode)
    return values.choice(mode, "mode", { "raise", "wrap", "clip" })
end

---Checks the mode, and the indices as far as the mode asks. Returns the mode.
---@param indices gpuops.Array
---@param extent integer
---@param mode? string
---@return string
function indexed.check(indices, extent, mode)
    mode = chosen_mode(mode)
    if mode == "raise" or extent == 0 then
        -- Both the check and the kernel read them, so they are computed once.
        indexed.check_range(gpu.eval(indices), extent, -extent)
    end
    return mode
end

---What a kernel needs to reach elements of an array.
---@class gpuops.Selection
---@field indices gpuops.Array broadcast to the shape of what is selected
---@field count integer how many indices stand in place of the axis
---@field shape integer[] the shape that the array is seen in
---@field axis integer
---@field mode string

---The selection of `indices` along an axis of a shape. The indices are checked.
---@param shape integer[]
---@param axis integer
---@param indices gpuops.Array
---@param mode? string
---@return gpuops.Selection
function indexed.selection(shape, axis, indices, mode)
    mode = indexed.check(indices, shape[axis], mode)
    local spread = indices
    if #shape > 1 then
        spread = gpu.broadcast_to(shapes.insert_axes(indices, indices.ndim + 1, #shape - axis),
            shapes.splice(shape, axis, 1, indices.shape))
    end
    return { indices = spread, count = indices.size, shape = shape, axis = axis, mode = mode }
end

local function run(action, selection, count, ...)
    local geometry, arguments = geometry_of(selection.shape, selection.axis, selection.count)
    table.move({ ... }, 1, select("#", ...), #arguments + 1, arguments)
    local kernel = kernel_for(action, selection.mode, geometry, count)
    return kernel(selection.indices, table.unpack(arguments))
end

---The selected elements of an array.
---@param array gpuops.Array
---@param selection gpuops.Selection
---@return gpuops.Array
function indexed.read(array, selection)
    return run("take", selection, 1, selection.shape[selection.axis], array)
end

local take_and_check = gpu.ElementwiseKernel {
    in_params = "I index, int64 extent, raw T array, raw int32 has_bad_index",
    out_params = "T value",
    operation = [[
        const magnitude_t position = Raise::position(index, extent);
        const bool is_good = position < magnitude_t(extent);
        value = array[is_good ? position : 0];
        if (!is_good)
            atomicOr(&has_bad_index[0], 1)]],
    preamble = preamble,
    name = "take",
}

-- The elements of the flattened array in one pass over the indices; or nil, as for a bad index.
local function take_in_one_pass(array, indices, mode)
    if binned.suits(array, indices) then
        return binned.take(array, indices, mode_types[mode])
    elseif mode == "raise" and array.size > 0 and indices.size > 0 then
        local has_bad_index <close> = gpu.zeros({ 1 }, { dtype = gpu.int32, device = array.device })
        local taken = take_and_check(indices, array.size, array, has_bad_index)
        return has_bad_index[1] == 0 and taken or nil
    end
end

---The elements at unchecked indices along an axis, or of the flattened array.
---@param array gpuops.Array
---@param axis? integer
---@param indices gpuops.Array
---@param mode? string
---@return gpuops.Array
function indexed.take(array, axis, indices, mode)
    if axis and array.ndim > 1 then
        return indexed.read(array, indexed.selection(array.shape, axis, indices, mode))
    end
    -- After a bad index, the plain way finds out which it was.
    return take_in_one_pass(array, indices, chosen_mode(mode))
        or indexed.read(array, indexed.selection({ array.size }, 1, indices, mode))
end

---The elements at the same flat indices of several arrays, read in one kernel.
---@param arrays gpuops.Array[]
---@param indices gpuops.Array already checked
---@param mode string
---@return gpuops.Array[]
function indexed.read_each(arrays, indices, mode)
    local arguments = {}
    for number, array in ipairs(arrays) do
        arguments[2 * number - 1], arguments[2 * number] = array.size, array
    end
    return { kernel_for("take", mode, "vector", #arrays)(indices, table.unpack(arguments)) }
end

---Stores or adds a value, which broadcasts to what is selected.
---@param action "put"|"scatter_add"
---@param target gpuops.Array
---@param selection gpuops.Selection
---@param value any
function indexed.write(action, target, selection, value)
    local shape = selection.indices.shape
    value = values.fitted(values.assignable(value, target), shape)
    run(action, selection, 1, selection.shape[selection.axis], value, target)
end

return indexed
