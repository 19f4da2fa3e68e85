-- Elementwise functions that are composed of the core's. They fuse like any other expression.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local limits = require "gpuops.arrays.limits"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local elementwise = {}

-- Applies `compute` to an array. Like the core's functions, gives Lua values for a Lua value.
local function unary(value, compute, ...)
    local results = { compute(values.array(value), ...) }
    for position, result in ipairs(values.is_weak(value) and results or {}) do
        results[position] = gpu.item(result)
    end
    return table.unpack(results)
end

-- Lists become arrays beside the other operand; scalars stay as they are.
local function operands(x, y)
    local device = values.device_among(x, y)
    return type(x) == "table" and values.array(x, device) or x,
        type(y) == "table" and values.array(y, device) or y
end

local by_parts = values.by_parts

local function round_real(array, decimals)
    local scale = 10.0 ^ math.abs(decimals)
    if values.is_integer(array.dtype) and decimals >= 0 then
        return gpu.copy(array)
    elseif decimals == 0 then
        return gpu.rint(array)
    elseif decimals > 0 then
        -- A value that overflows when it is scaled has no digits that far down.
        local scaled = array * scale
        return gpu.where(gpu.isfinite(scaled), gpu.rint(scaled) / scale, array)
    end
    return values.cast(gpu.rint(array / scale) * scale, array.dtype)
end

---Rounds to a number of decimals, 0 by default; halves go to the even neighbour.
---@param ... any a [, decimals] [, {out}]
---@return any
function elementwise.round(...)
    local value, decimals, out = core.options(1, 1, { "decimals", "out" }, ...)
    return values.deliver(unary(out and values.array(value) or value, by_parts, round_real,
        core.integer(decimals or 0, "decimals")), out)
end

local function both_nan(x, y)
    return gpu.logical_and(gpu.isnan(x), gpu.isnan(y))
end

local function inexact(value)
    if type(value) == "boolean" then
        return value and 1.0 or 0.0
    elseif values.is_weak(value) then
        return value * 1.0
    end
    return values.is_inexact(gpu.detect_type(value)) and value or gpu.multiply(value, 1.0)
end

local function tolerance_of(value, what, default)
    return core.is_array(value) and value or values.number(value or default, what)
end

---Where `a` is within `atol + rtol * abs(b)` of `b`.
---@param ... any a, b [, rtol [, atol [, equal_nan]]]
---@return any
function elementwise.isclose(...)
    local x, y, rtol, atol, equal_nan = core.options(2, 3, { "rtol", "atol", "equal_nan" }, ...)
    x, y = operands(x, y)
    y = inexact(y)
    local size = type(y) == "number" and math.abs(y) or gpu.abs(y)
    local tolerance = tolerance_of(atol, "atol", 1e-8) + tolerance_of(rtol, "rtol", 1e-5) * size
    local within = gpu.less_equal(gpu.abs(gpu.subtract(x, y)), tolerance)
    local close = gpu.logical_or(gpu.logical_and(within, gpu.isfinite(y)), gpu.equal(x, y))
    if values.flag(equal_nan, "equal_nan", false) then
        return gpu.logical_or(close, both_nan(x, y))
    end
    return close
end

---Whether `isclose` holds everywhere.
---@param ... any a, b [, rtol [, atol [, equal_nan]]]
---@return boolean
function elementwise.allclose(...)
    return gpu.all(elementwise.isclose(...))
end

---Whether two arrays have the same shape and equal elements.
---@param ... any a, b [, equal_nan]
---@return boolean
function elementwise.array_equal(...)
    local first, second, equal_nan = core.options(2, 1, { "equal_nan" }, ...)
    local x, y = table.unpack(values.operands({ first, second }, 2))
    if not shapes.equal(x.shape, y.shape) then
        return false
    elseif x.dtype.kind == "V" and x.dtype == y.dtype then
        for _, field in ipairs(x.dtype.fields) do
            if not elementwise.array_equal(gpu.field(x, field.name), gpu.field(y, field.name), equal_nan) then
                return false
            end
        end
        return true
    elseif values.flag(equal_nan, "equal_nan", false) then
        return gpu.all(gpu.logical_or(gpu.equal(x, y), both_nan(x, y)))
    end
    return gpu.all(gpu.equal(x, y))
end

---The floored quotient and the remainder.
---@param ... any a, b
---@return any quotient
---@return any remainder
function elementwise.divmod(...)
    local x, y = operands(core.options(2, 0, {}, ...))
    return gpu.floor_divide(x, y), gpu.remainder(x, y)
end

local function as_float(array)
    if array.dtype.kind == "c" then
        core.raise("not defined for %s", array.dtype.name)
    elseif array.dtype.kind == "f" then
        return array
    end
    return gpu.astype(array, gpu.result_type(array.dtype, gpu.float16))
end

local function split_whole(array)
    array = as_float(array)
    local whole = gpu.trunc(array)
    return gpu.copysign(gpu.where(gpu.isinf(array), 0, array - whole), array), whole
end

---The fractional and the whole part, both with the sign of the argument.
---@param ... any a
---@return any ... fraction, whole
function elementwise.modf(...)
    return unary(core.options(1, 0, {}, ...), split_whole)
end

local split_exponent = core.ElementwiseKernel("T x", "T mantissa, int32 exponent", [[
    int power = 0;
    mantissa = T(frexp(promote_t<T, float>(x), &power));
    exponent = power;
]], "frexp")

---A mantissa of size 0.5 up to 1, and the int32 power of 2 that scales it to the argument.
---@param ... any a
---@return any ... mantissa, exponent
function elementwise.frexp(...)
    return unary(core.options(1, 0, {}, ...), function(array)
        return split_exponent(as_float(array))
    end)
end

---A power, calculated in float64 or complex128.
---@param ... any a, b [, {out}]
---@return any
function elementwise.float_power(...)
    local x, y, out = core.options(2, 0, { "out" }, ...)
    x, y = operands(x, y)
    return gpu.power(x, y, { dtype = gpu.result_type(x, y, gpu.float64), out = out })
end

local function replace_special(array, nan, posinf, neginf)
    if array.dtype.kind ~= "f" then
        return gpu.copy(array)
    end
    local largest = limits.finfo(array.dtype).max
    local infinite = gpu.where(gpu.greater(array, 0), values.assignable(posinf or largest, array),
        values.assignable(neginf or -largest, array))
    return gpu.where(gpu.isnan(array), values.assignable(nan or 0, array),
        gpu.where(gpu.isinf(array), infinite, array))
end

---Replaces NaN by 0 and infinities by the largest finite values, or by those given.
---@param ... any a [, copy] [, {nan, posinf, neginf}]; with `copy` false, in place
---@return any
function elementwise.nan_to_num(...)
    local value, copy, nan, posinf, neginf =
        core.options(1, 1, { "copy", "nan", "posinf", "neginf" }, ...)
    local in_place = not values.flag(copy, "copy", true) and core.is_array(value)
    return values.deliver(unary(value, by_parts, replace_special, nan, posinf, neginf),
        in_place and value or nil)
end

-- Applies `compute` to the arguments of a function that takes `a [, {out}]`.
local function unary_into(compute, ...)
    local value, out = core.options(1, 0, { "out" }, ...)
    return values.deliver(unary(out and values.array(value) or value, compute), out)
end

local count_ones = core.ElementwiseKernel("T x", "uint8 ones",
    "ones = __popcll(x < T(0) ? -uint64(x) : uint64(x))", "bitwise_count")

---How many bits are set in the absolute value of an integer, as uint8.
---@param ... any a [, {out}]
---@return any
function elementwise.bitwise_count(...)
    return unary_into(function(array)
        if not array.dtype.kind:find "[biu]" then
            core.raise("not defined for %s", array.dtype.name)
        end
        return count_ones(array)
    end, ...)
end

---`sin(pi * a) / (pi * a)`, which is 1 at 0.
---@param ... any a [, {out}]
---@return any
function elementwise.sinc(...)
    return unary_into(function(array)
        local angle = array * math.pi
        return gpu.where(gpu.equal(array, 0), 1, gpu.sin(angle) / angle)
    end, ...)
end

---Where an element is positive infinity.
---@param ... any a [, {out}]
---@return any
function elementwise.isposinf(...)
    return unary_into(function(array) return gpu.equal(as_float(array), math.huge) end, ...)
end

---Where an element is negative infinity.
---@param ... any a [, {out}]
---@return any
function elementwise.isneginf(...)
    return unary_into(function(array) return gpu.equal(as_float(array), -math.huge) end, ...)
end

local reciprocal_root = core.ElementwiseKernel("T x", "T y", "y = rsqrt(x)", "rsqrt")
local inverse_erf = core.ElementwiseKernel("T x", "T y", "y = erfinv(x)", "erfinv")

---One over the square root.
---@param ... any a [, {out}]
---@return any
function elementwise.rsqrt(...)
    return unary_into(function(array) return reciprocal_root(as_float(array)) end, ...)
end

---The inverse of `erf`.
---@param ... any a [, {out}]
---@return any
function elementwise.erfinv(...)
    return unary_into(function(array) return inverse_erf(as_float(array)) end, ...)
end

return elementwise
