-- How the layers take their arguments.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local arguments = {}

local is_array, kinds = core.is_array, values.kinds

---For each float dtype, the one to calculate in.
---@type table<gpuops.Dtype, gpuops.Dtype>
arguments.working = {
    [gpu.float16] = gpu.float32, [gpu.bfloat16] = gpu.float32, [gpu.float32] = gpu.float32, [gpu.float64] = gpu.float64,
}

---A value as an array of floats, and its dtype. Integers and booleans become float64.
---@param value any
---@param device? string For a value that is not an array yet
---@return gpuops.Array
---@return gpuops.Dtype
function arguments.floats(value, device)
    local array = is_array(value) and value or values.array(value, device)
    local dtype = array.dtype
    if kinds[dtype] == "f" then
        return array, dtype
    elseif kinds[dtype] == "c" or kinds[dtype] == "V" then
        core.raise("not defined for %s", dtype.name)
    end
    return gpu.astype(array, gpu.float64), gpu.float64
end

---An array of floats in the dtype to calculate in.
---@param array gpuops.Array
---@return gpuops.Array
function arguments.widened(array)
    return values.cast(array, arguments.working[array.dtype])
end

---Two values as arrays of the float dtype that they promote to, and that dtype.
---@param first any
---@param second any
---@return gpuops.Array
---@return gpuops.Array
---@return gpuops.Dtype
function arguments.promoted(first, second)
    local dtype = is_array(first) and is_array(second) and first.dtype
    if dtype and dtype == second.dtype and kinds[dtype] == "f" then
        return first, second, dtype
    end
    first, second = require("gpuops.linalg.matmul").in_common_dtype(first, second)
    return (arguments.floats(first)), arguments.floats(second)
end

---An optional parameter of a layer, as an array of that shape beside `input`; or nil.
---@param value any
---@param shape integer[]
---@param input gpuops.Array
---@param what string
---@return gpuops.Array?
function arguments.parameter(value, shape, input, what)
    if value == nil then
        return nil
    end
    local array = is_array(value) and kinds[value.dtype] == "f" and value or arguments.floats(value, input.device)
    if not core.has_form(array, shape) then
        core.raise("%s must have shape %s, not %s", what, shapes.text(shape), shapes.text(array.shape))
    end
    return array
end

---One integer or a list of them, as one for each of `count` axes. None may be below `least`.
---@param given any
---@param count integer
---@param what string
---@param least integer
---@return integer[]
function arguments.for_each_axis(given, count, what, least)
    local list, integers = values.one_or_list(given, what), {}
    if #list ~= 1 and #list ~= count then
        core.raise("%s must be one number or a list of %d, not of %d", what, count, #list)
    end
    for axis = 1, count do
        integers[axis] = core.integer(list[math.min(axis, #list)], what)
        if integers[axis] < least or integers[axis] >= 1 << 31 then
            core.raise("%s must be from %d to 2^31 - 1, not %d", what, least, integers[axis])
        end
    end
    return integers
end

---A number from 0 to 1.
---@param value any
---@param what string
---@return number
function arguments.fraction(value, what)
    local number = values.number(value, what)
    return number >= 0 and number <= 1 and number or core.raise("%s must be from 0 to 1, not %s", what, number)
end

---Images with `rank` axes of positions, with an axis for the batch; and whether that had to be added.
---@param input gpuops.Array
---@param rank integer
---@return gpuops.Array
---@return boolean
function arguments.batched(input, rank)
    if input.ndim ~= rank + 1 and input.ndim ~= rank + 2 then
        core.raise("the input must have %d axes (the batch, the channels and the positions) or %d, not shape %s",
            rank + 2, rank + 1, shapes.text(input.shape))
    end
    return shapes.insert_axes(input, 1, rank + 2 - input.ndim), input.ndim == rank + 1
end

return arguments
