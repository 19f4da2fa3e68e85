-- How the library's functions take their arguments and hand back their results.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"

local values = {}

---A table's own entries, without its metamethods, as the core reads it; nil for any other value.
---@param value any
---@return table?
function values.plain_table(value)
    if type(value) ~= "table" then
        return nil
    elseif getmetatable(value) == nil then
        return value
    end
    local copy = {}
    for key, item in next, value do
        copy[key] = item
    end
    return copy
end

---Whether the value is a table of options: one with a string key, or an empty one.
---@param value any
---@return boolean
function values.is_options(value)
    if type(value) ~= "table" then
        return false
    end
    for key in next, value do
        if type(key) == "string" then
            return true
        end
    end
    return rawlen(value) == 0
end

---A list's own entries, or nil for a value that is not a table. A key, but for table.pack's `n`,
---is an error: it is most likely an option, in the list or in the place of a list that was left out.
---@param value any
---@param what string
---@return any[]?
function values.plain_list(value, what)
    local list = values.plain_table(value)
    for key in next, list or {} do
        if type(key) == "string" and key ~= "n" then
            core.raise("expected %s, not a table with the key '%s'", what, key)
        end
    end
    return list
end

---One value, a list of them or an array, as a list.
---@param value any
---@param what string
---@return any[]
function values.one_or_list(value, what)
    if core.is_array(value) and not core.is_weak_array(value) then
        value = gpu.totable(value)
    end
    return values.plain_list(value, what) or { value }
end

---Whether the value is a Lua boolean, a number or a complex value, whose dtype gives way.
---@param value any
---@return boolean
function values.is_weak(value)
    return type(value) == "number" or type(value) == "boolean" or core.is_complex(value)
end

---Each dtype's kind. This is several times quicker to ask than the dtype itself.
---@type table<gpuops.Dtype, string>
values.kinds = setmetatable({}, {
    __mode = "k",
    __index = function(kinds, dtype)
        kinds[dtype] = dtype.kind
        return dtype.kind
    end,
})

local kinds = values.kinds

---Whether the dtype is a float or a complex one.
---@param dtype gpuops.Dtype
---@return boolean
function values.is_inexact(dtype)
    return kinds[dtype] == "f" or kinds[dtype] == "c"
end

---Whether the dtype is a signed or an unsigned integer.
---@param dtype gpuops.Dtype
---@return boolean
function values.is_integer(dtype)
    return dtype.kind == "i" or dtype.kind == "u"
end

---The dtype; an error if it is a record, which has no arithmetic.
---@param dtype gpuops.Dtype
---@return gpuops.Dtype
function values.numeric(dtype)
    return dtype.kind ~= "V" and dtype or core.raise("not defined for %s", dtype.name)
end

---The dtype to calculate in: float32 for the 16-bit floats, else the dtype itself.
---@param dtype gpuops.Dtype
---@return gpuops.Dtype
function values.working_dtype(dtype)
    return dtype.kind == "f" and dtype.itemsize == 2 and gpu.float32 or dtype
end

local parts = { complex64 = gpu.float32, complex128 = gpu.float64 }

---The dtype of a complex dtype's parts; any other dtype as it is.
---@param dtype gpuops.Dtype
---@return gpuops.Dtype
function values.real_dtype(dtype)
    return parts[dtype.name] or dtype
end

---A boolean option.
---@param value any
---@param what string
---@param default boolean
---@return boolean
function values.flag(value, what, default)
    if value == nil then
        return default
    elseif type(value) ~= "boolean" then
        core.raise("%s must be true or false, not %s", what, core.describe(value))
    end
    return value
end

---The option that was given under either of two names, or nil.
---@param first any
---@param second any
---@param names string
---@return any
function values.either(first, second, names)
    if first ~= nil and second ~= nil then
        core.raise("%s are the same option: give one", names)
    end
    return first or second
end

---A real number, which may be given as a typed scalar or a 0-d array.
---@param value any
---@param what string
---@return number
function values.number(value, what)
    if core.is_scalar(value) or (core.is_array(value) and value.ndim == 0) then
        value = gpu.item(value)
    end
    if core.is_dependent(value) then
        core.raise("it has no derivative with respect to %s: use stop_gradient", what)
    elseif type(value) ~= "number" then
        core.raise("%s must be a number, not %s", what, core.describe(value))
    end
    return value
end

---A real number that is not negative.
---@param value any
---@param what string
---@return number
function values.not_negative(value, what)
    local number = values.number(value, what)
    return number >= 0 and number or core.raise("%s must not be negative, but is %s", what, number)
end

---An integer that is not negative.
---@param value any
---@param what string
---@return integer
function values.count(value, what)
    local count = core.integer(value, what)
    if count < 0 then
        core.raise("%s must not be negative, but is %d", what, count)
    end
    return count
end

---A shape, given as one extent or a list of them, none negative.
---@param value any
---@param what string how a message calls an extent
---@return integer[]
function values.shape(value, what)
    local shape = core.shape(value)
    for _, extent in ipairs(shape) do
        values.count(extent, what)
    end
    return shape
end

---A string option, which must be among `choices`; the first of them is the default.
---@param value any
---@param what string
---@param choices string[]
---@return string
function values.choice(value, what, choices)
    for _, choice in ipairs(choices) do
        if value == nil or value == choice then
            return choice
        end
    end
    return core.raise("%s must be one of %s, not %s", what, table.concat(choices, ", "),
        type(value) == "string" and ("'%s'"):format(value) or core.describe(value))
end

---An array as it is; anything else as a new array on `device`.
---@param value any
---@param device? string
---@return gpuops.Array
function values.array(value, device)
    return core.is_array(value) and value or gpu.asarray(value, { device = device })
end

---The device of the first argument that is an array, or nil.
---@param ... any
---@return string?
function values.device_among(...)
    for position = 1, select("#", ...) do
        local value = select(position, ...)
        if core.is_array(value) then
            return value.device
        end
    end
end

---Each of the first `count` entries of a list as an array, beside the first that already is one.
---@param list any[]
---@param count? integer
---@return gpuops.Array[]
function values.arrays(list, count)
    list = values.plain_list(list, "a list of arrays")
        or core.raise("expected a list of arrays, not %s", core.describe(list))
    local arrays, device = {}, nil
    for position = count or #list, 1, -1 do
        device = core.is_array(list[position]) and list[position].device or device
    end
    for position = 1, count or #list do
        arrays[position] = values.array(list[position], device)
    end
    return arrays
end

local function holds(dtype, value)
    if not values.is_integer(dtype) or math.type(value) ~= "integer" then
        return true
    end
    local limits = gpu.iinfo(dtype)
    return value >= limits.min and (value <= limits.max or dtype == gpu.uint64)
end

---A value as an array on `device`, to be used with arrays of `dtype`. A Lua number is weak: it takes
---that dtype if it is of its kind, unless it is an integer that the dtype cannot hold.
---@param value any
---@param dtype gpuops.Dtype
---@param device string
---@return gpuops.Array
function values.operand(value, dtype, device)
    if (values.is_weak(value) or core.is_weak_array(value)) and dtype.kind ~= "V" and holds(dtype, value) then
        return gpu.asarray(value, { dtype = gpu.result_type(dtype, value), device = device })
    end
    return values.array(value, device)
end

-- The common dtype of the arrays whose positions are no keys of `skipped`, or nil.
local function promote_others(arrays, skipped)
    local dtype
    for position, array in ipairs(arrays) do
        if skipped[position] == nil then
            dtype = gpu.result_type(dtype or array, array)
        end
    end
    return dtype
end

---As `arrays`, for entries that are to be combined, so that Lua numbers among them are weak.
---@param list any[]
---@param count? integer
---@return gpuops.Array[]
function values.operands(list, count)
    local arrays, numbers = values.arrays(list, count), nil
    for position = 1, #arrays do
        local given = rawget(list, position)
        if core.is_weak_array(given) or given ~= arrays[position] and values.is_weak(given) then
            numbers = numbers or {}
            numbers[position] = given
        end
    end
    local dtype = numbers and promote_others(arrays, numbers)
    if numbers and dtype then
        for position, number in pairs(numbers) do
            arrays[position] = values.operand(number, dtype, arrays[position].device)
        end
    end
    return arrays
end

---The array in that dtype, with no copy if it has it already.
---@param array gpuops.Array
---@param dtype gpuops.Dtype
---@return gpuops.Array
function values.cast(array, dtype)
    return array.dtype == dtype and array or gpu.astype(array, dtype)
end

---The value without its gradient, and with no copy if it has none.
---@param value any
---@return any
function values.constant(value)
    return core.is_dependent(value) and gpu.stop_gradient(value) or value
end

---The complex conjugate, with no copy of a real array.
---@param array gpuops.Array
---@return gpuops.Array
function values.conjugated(array)
    return array.dtype.kind == "c" and gpu.conj(array) or array
end

---A function of real arrays, applied to both parts of a complex one.
---@param array gpuops.Array
---@param compute fun(part: gpuops.Array, ...: any): gpuops.Array
---@param ... any
---@return gpuops.Array
function values.by_parts(array, compute, ...)
    if array.dtype.kind ~= "c" then
        return compute(array, ...)
    end
    return gpu.make_complex(compute(gpu.real(array), ...), compute(gpu.imag(array), ...))
end

---The array and the axis to work along; with no axis, the flattened array and 1.
---@param array gpuops.Array
---@param axis? integer
---@return gpuops.Array
---@return integer
function values.along(array, axis)
    if axis == nil then
        return gpu.ravel(array), 1
    end
    return array, core.axis(axis, array.ndim)
end

---One axis or a list without repeats, as positive numbers in the order given; nil is every axis.
---@param given any
---@param ndim integer
---@return integer[]
function values.axes_in_order(given, ndim)
    local axes = shapes.part(core.axes(given, ndim))
    for position, axis in ipairs(given ~= nil and values.one_or_list(given, "axes") or {}) do
        axes[position] = core.axis(axis, ndim)
    end
    return axes
end

---The shape that some arrays broadcast to; an error if there is none.
---@param arrays gpuops.Array[]
---@return integer[]
function values.common_shape(arrays)
    local shape = {}
    for _, array in ipairs(arrays) do
        shape = shapes.broadcast(shape, array.shape)
            or core.raise("shapes %s and %s do not broadcast", shapes.text(shape), shapes.text(array.shape))
    end
    return shape
end

---What assigning `value` to `target` would write: an array or a typed scalar of its dtype.
---@param value any
---@param target gpuops.Array
---@return gpuops.Array
function values.assignable(value, target)
    if values.is_weak(value) then
        return target.dtype(value)
    elseif core.is_array(value) then
        return values.cast(value, target.dtype)
    end
    return gpu.asarray(value, { dtype = target.dtype, device = target.device })
end

---An assigned value without its surplus leading axes; an error unless it broadcasts to `shape`.
---@param value gpuops.Array an array or a typed scalar
---@param shape integer[]
---@return gpuops.Array
function values.fitted(value, shape)
    if not core.is_array(value) then
        return value
    end
    local common = shapes.broadcast(value.shape, shape)
    if not common or not shapes.equal(common, shapes.widen(shape, value.ndim)) then
        core.raise("a value of shape %s does not broadcast to the selected shape %s",
            shapes.text(value.shape), shapes.text(shape))
    elseif value.ndim > #shape then
        return gpu.reshape(value, shapes.part(value.shape, value.ndim - #shape + 1))
    end
    return value
end

---The Lua value of a 0-d array; any other array as it is.
---@param array gpuops.Array
---@return any
function values.unwrap(array)
    if array.ndim == 0 then
        return gpu.item(array)
    end
    return array
end

---Raises an error unless `from` can be cast to `to` within its kind or to a higher one.
---@param from gpuops.Dtype
---@param to gpuops.Dtype
function values.check_same_kind(from, to)
    if not gpu.can_cast(from, to, "same_kind") then
        core.raise("cannot cast %s to %s without :astype", from.name, to.name)
    end
end

---The result, or `out` with the result written into it.
---@param result gpuops.Array
---@param out? gpuops.Array
---@return gpuops.Array
function values.deliver(result, out)
    if out == nil then
        return result
    elseif not core.is_array(out) then
        core.raise("out must be an array, not %s", core.describe(out))
    elseif not shapes.equal(result.shape, out.shape) then
        core.raise("out has shape %s, but the result has shape %s", shapes.text(out.shape),
            shapes.text(result.shape))
    end
    values.check_same_kind(result.dtype, out.dtype)
    gpu.assign(out, result)
    return out
end

---`out` with the result written into it; or else the result, as a Lua value if it has no axes.
---@param result gpuops.Array
---@param out any
---@return any
function values.deliver_or_unwrap(result, out)
    return out and values.deliver(result, out) or values.unwrap(result)
end

---A reduction whose result keeps its axes, and so stays on the device.
---@param reduce function
---@param array gpuops.Array
---@param axis any
---@return gpuops.Array
function values.kept(reduce, array, axis)
    return reduce(array, { axis = axis, keepdims = true })
end

---Hands back a reduction that was computed with its axes kept, as the caller's options ask.
---@param kept gpuops.Array
---@param axis? integer|integer[]
---@param keepdims? boolean
---@param out? gpuops.Array
---@return any
function values.deliver_reduced(kept, axis, keepdims, out)
    if values.flag(keepdims, "keepdims", false) then
        return values.deliver(kept, out)
    end
    local reduced, shape = {}, {}
    for _, each in ipairs(core.axes(axis, kept.ndim)) do
        reduced[each] = true
    end
    for each, extent in ipairs(kept.shape) do
        shape[#shape + 1] = not reduced[each] and extent or nil
    end
    local result = gpu.reshape(kept, shape)
    return values.deliver_or_unwrap(result, out)
end

---Stores arrays that will be read more than once, and returns them. A compiled call finds that out for
---itself, and gpu.eval would have it keep them.
---@param ... gpuops.Array
---@return gpuops.Array ...
function values.stored(...)
    if core.is_recording() then
        return ...
    end
    return gpu.eval(...)
end

return values
