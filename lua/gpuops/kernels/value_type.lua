-- Descriptions of values without their data.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local value_type = {}

local Type = { __name = "gpuops.Type" }

local function check_type(value)
    return getmetatable(value) == Type and value or core.raise("expected a Type, not %s", core.describe(value))
end

function Type.__eq(left, right)
    if getmetatable(left) ~= Type or getmetatable(right) ~= Type then
        return false
    end
    for _, key in ipairs { "dtype", "shape", "strides", "offset", "nbytes" } do
        if left[key] ~= right[key] then
            return false
        end
    end
    return true
end

function Type.__tostring(self)
    check_type(self)
    return ("Type(%s, shape=%s, strides=%s, offset=%d, nbytes=%d)"):format(self.dtype, self.shape,
        self.strides, self.offset, self.nbytes)
end

function Type.c_text(self)
    return gpu.dtype_to_ctype(check_type(self).dtype)
end

local function contiguous_strides(shape, itemsize)
    local strides, stride = {}, itemsize
    for axis = #shape, 1, -1 do
        strides[axis], stride = stride, stride * math.max(shape[axis], 1)
    end
    return strides
end

-- Up to the end of the element that lies furthest into the buffer.
local function bytes_needed(self)
    local bytes = self.offset + self.dtype.itemsize + 0.0
    for axis, extent in ipairs(self.shape) do
        if extent == 0 then
            return 0
        end
        bytes = bytes + (extent - 1.0) * math.max(self.strides[axis], 0)
    end
    return bytes <= 1 << 53 and math.tointeger(bytes) or core.raise "the shape is too large"
end

local function new_type(dtype, shape, strides, offset, nbytes)
    local self = { dtype = gpu.dtype(dtype), shape = values.shape(shape or {}, "each extent of a shape") }
    self.strides = core.shape(strides or contiguous_strides(self.shape, self.dtype.itemsize))
    if #self.strides ~= #self.shape then
        core.raise("shape %s needs %d strides, not %d", self.shape, #self.shape, #self.strides)
    end
    self.offset = values.count(offset or 0, "offset")
    self.nbytes = nbytes and values.count(nbytes, "nbytes") or bytes_needed(self)
    if self.nbytes < bytes_needed(self) then
        core.raise("nbytes is %d, but the elements need %d", self.nbytes, bytes_needed(self))
    end
    return setmetatable(self, Type)
end

---A Type; this is what calling `gpu.Type` does.
---@param ... any dtype [, shape [, options]]
---@return gpuops.Type
function value_type.construct(_, ...)
    local dtype, shape = ...
    local names = { "shape", "strides", "offset", "nbytes" }
    if type(shape) == "table" and next(shape) == nil then
        return new_type(core.options(1, 1, names, dtype, nil, select(3, ...)))
    end
    return new_type(core.options(1, 1, names, ...))
end

---What a kernel would be passed for a value, and whether that is an array.
---@param value gpuops.ArrayLike
---@return gpuops.Array
---@return boolean
function value_type.normalize_value(value)
    if core.is_scalar(value) then
        return value --[[@as gpuops.Array]], false
    elseif values.is_weak(value) or core.is_record(value) then
        return gpu.detect_type(value)(value), false
    end
    return gpu.asarray(value), true
end

---The Type of an array, a scalar, a dtype or a Type.
---@param value any
---@return gpuops.Type
function value_type.from_value(value)
    if getmetatable(value) == Type then
        return new_type(value.dtype, value.shape, value.strides, value.offset, value.nbytes)
    elseif core.is_dtype(value) or type(value) == "string" then
        return new_type(value)
    end
    local normal, is_array = value_type.normalize_value(value)
    return new_type(normal.dtype, normal.shape, normal.strides, is_array and core.offset(normal))
end

return value_type
