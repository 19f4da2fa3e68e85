-- The ranges and precisions of the dtypes.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local limits = {}

local fraction_bits = { float16 = 10, bfloat16 = 7, float32 = 23, float64 = 52 }

local function dtype_argument(...)
    return gpu.result_type(core.options(1, 0, {}, ...))
end

---The limits of a float dtype, or of a complex dtype's parts, under NumPy's names, such as `eps` and `max`.
---@param ... any dtype; or an array or scalar that has one
---@return table
function limits.finfo(...)
    local dtype = values.real_dtype(dtype_argument(...))
    local nmant = fraction_bits[dtype.name] or core.raise("%s is not a float dtype", dtype.name)
    local bits = 8 * dtype.itemsize
    local nexp = bits - nmant - 1
    local maxexp = 1 << (nexp - 1)
    local eps, tiny = 2.0 ^ -nmant, 2.0 ^ (2 - maxexp)
    local max = (2 - eps) * 2.0 ^ (maxexp - 1)
    local precision = math.floor(-math.log(eps, 10))
    return {
        dtype = dtype, bits = bits, nmant = nmant, nexp = nexp, iexp = nexp,
        maxexp = maxexp, minexp = 2 - maxexp, machep = -nmant, negep = -nmant - 1,
        eps = eps, epsneg = eps / 2, max = max, min = -max,
        tiny = tiny, smallest_normal = tiny, smallest_subnormal = tiny * eps,
        precision = precision, resolution = dtype(10.0 ^ -precision):item(),
    }
end

---The limits of an integer dtype. The largest uint64 wraps to -1, as every such Lua value does.
---@param ... any dtype; or an array or scalar that has one
---@return table
function limits.iinfo(...)
    local dtype = dtype_argument(...)
    if not values.is_integer(dtype) then
        core.raise("%s is not an integer dtype", dtype.name)
    end
    local bits, signed = 8 * dtype.itemsize, dtype.kind == "i"
    local max = (1 << (signed and bits - 1 or bits)) - 1
    local min = signed and -max - 1 or 0
    return { dtype = dtype, kind = dtype.kind, bits = bits, min = min, max = max }
end

local kinds = {
    bool = "b", ["signed integer"] = "i", ["unsigned integer"] = "u", integral = "iu", ["real floating"] = "f",
    ["complex floating"] = "c", numeric = "iufc",
}

---Whether a dtype is of a kind, such as "integral", "real floating" or "numeric"; or is a dtype; or any of a list.
---@param ... any dtype, kind
---@return boolean
function limits.isdtype(...)
    local given, wanted = core.options(2, 0, {}, ...)
    local dtype, is_found = gpu.dtype(given), false
    for _, kind in ipairs(values.plain_list(wanted, "a list of kinds") or { wanted }) do
        is_found = (kinds[kind] and kinds[kind]:find(dtype.kind) ~= nil or not kinds[kind] and gpu.dtype(kind) == dtype)
            or is_found
    end
    return is_found ~= false
end

return limits
