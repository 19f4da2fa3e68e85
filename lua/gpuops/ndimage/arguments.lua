-- What the functions of ndimage share: options for each axis, boundary modes, and the output.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local arguments = {}

---An image as an array of numbers with at least one axis.
---@param given any
---@param device? string
---@return gpuops.Array
function arguments.image(given, device)
    local image = values.array(given, device)
    values.numeric(image.dtype)
    return image.ndim > 0 and image or core.raise("the input must have an axis")
end

---A list with a value for each of `count` axes, from such a list or from one value. Each goes through `check`.
---@param given any
---@param count integer
---@param what string
---@param check fun(value: any, what: string): any
---@return any[]
function arguments.for_each_axis(given, count, what, check)
    local is_list = type(given) == "table" or core.is_array(given) and given.ndim > 0
    local list, checked = is_list and values.one_or_list(given, what) or {}, {}
    if is_list and #list ~= count then
        core.raise("%s has %d values for %d axes", what, #list, count)
    end
    for axis = 1, count do
        checked[axis] = check(is_list and list[axis] or not is_list and given or nil, what)
    end
    return checked
end

local MODES = { "reflect", "constant", "nearest", "mirror", "wrap", "grid-constant", "grid-mirror", "grid-wrap" }

---A boundary mode; "reflect" by default.
---@param given any
---@return string
function arguments.mode(given)
    local mode = values.choice(given, "mode", MODES)
    return mode == "grid-mirror" and "reflect" or mode
end

---The dtype of a result: that of `output`, which is a dtype or an array, or else the image's.
---@param output any
---@param image gpuops.Array
---@param ... any further operands, which may make it complex
---@return gpuops.Dtype
function arguments.result_dtype(output, image, ...)
    local is_complex = gpu.result_type(image.dtype, ...).kind == "c"
    local dtype = core.is_array(output) and output.dtype or output ~= nil and values.numeric(gpu.dtype(output))
    if dtype and is_complex and dtype.kind ~= "c" then
        core.raise("the result is complex, so output cannot be %s", dtype.name)
    end
    return dtype or is_complex and gpu.result_type(image.dtype, gpu.complex64) or image.dtype
end

---The dtype to calculate in, for these: at least float32, and float64 for integers.
---@param ... gpuops.Dtype
---@return gpuops.Dtype
function arguments.working_dtype(...)
    local working = gpu.float32
    for _, dtype in ipairs { ... } do
        working = gpu.result_type(working, values.is_inexact(dtype) and dtype or gpu.float64)
    end
    return working
end

---As in SciPy, a filter's result becomes an integer by dropping its fraction, and wraps round if it must.
---@param array gpuops.Array
---@param dtype gpuops.Dtype
---@return gpuops.Array
function arguments.converted(array, dtype)
    local wraps = array.dtype.kind == "f" and not values.is_inexact(dtype) and dtype ~= gpu.uint64
    return values.cast(wraps and gpu.astype(array, gpu.int64) or array, dtype)
end

---A new array of that dtype, or `output` with the result written into it if it is an array.
---@param result gpuops.Array
---@param dtype gpuops.Dtype
---@param output any
---@return gpuops.Array
function arguments.deliver(result, dtype, output)
    result = arguments.converted(result, dtype)
    if core.is_array(output) then
        shapes.check_same(output, result, "output")
        return gpu.assign(output, result)
    end
    return gpu.copy(result)
end

return arguments
