-- Values as constants in kernel text.
local core = require "gpuops.core"
local digits = require "gpuops.show.digits"
local gpu = require "gpuops.own"
local records = require "gpuops.arrays.records"
local values = require "gpuops.values"

local constant = {}

local suffixes = {
    int32 = "", uint32 = "U", int64 = "LL", uint64 = "ULL", float32 = "f", float64 = "",
}

local function constructed(dtype, ...)
    return ("%s(%s)"):format(gpu.dtype_to_ctype(dtype), table.concat({ ... }, ", "))
end

local function integer_text(value, dtype)
    local suffix = suffixes[dtype.name]
    if not suffix then
        return ("((%s)%d)"):format(gpu.dtype_to_ctype(dtype), value)
    elseif dtype.kind == "i" and value == gpu.iinfo(dtype).min then
        -- Its size alone would not fit the type.
        return ("(%d%s - 1)"):format(value + 1, suffix)
    end
    local text = digits.integer(value, dtype) .. suffix
    return dtype.kind == "i" and value < 0 and "(" .. text .. ")" or text
end

local function float_text(value, dtype)
    if not suffixes[dtype.name] then
        return constructed(dtype, float_text(value, gpu.float32))
    end
    local limit = ("numeric_limits<%s>::"):format(gpu.dtype_to_ctype(dtype))
    if value ~= value then
        return limit .. "quiet_NaN()"
    end
    local size = math.abs(value)
    local text = size == math.huge and limit .. "infinity()"
        or digits.float(size, dtype) .. suffixes[dtype.name]
    return digits.is_negative(value) and "(-" .. text .. ")" or text
end

local writers = { b = tostring, i = integer_text, u = integer_text, f = float_text }

function writers.c(value, dtype)
    local part = values.real_dtype(dtype)
    return constructed(dtype, float_text(value.re, part), float_text(value.im, part))
end

local function initializer(value, dtype)
    if dtype.kind == "V" then
        return records.braced(value, dtype, initializer)
    end
    return writers[dtype.kind](value, dtype)
end

function writers.V(value, dtype)
    return gpu.dtype_to_ctype(dtype) .. initializer(value, dtype)
end

---C text for exactly this value in a dtype, by default its own.
---@param ... any value [, dtype]
---@return string
function constant.c_constant(...)
    local value, dtype = core.options(1, 1, { "dtype" }, ...)
    dtype = dtype and gpu.dtype(dtype)
    local is_record = core.is_record(value) or (dtype and dtype.kind == "V")
    local scalar = (values.is_weak(value) or core.is_scalar(value) or is_record)
        and (dtype or gpu.detect_type(value))(value)
    if not core.is_scalar(scalar) then
        core.raise("expected a scalar, not %s", core.describe(value))
    end
    return writers[scalar.dtype.kind](gpu.item(scalar), scalar.dtype)
end

return constant
