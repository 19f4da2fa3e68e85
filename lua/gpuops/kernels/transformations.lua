-- The stock transformations. Each `t` is a Type, or anything that Type.from_value takes.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local transformation = require "gpuops.kernels.transformation"
local value_type = require "gpuops.kernels.value_type"
local values = require "gpuops.values"

local transformations = {}

local function retyped(t, dtype)
    return value_type.construct(nil, dtype, value_type.from_value(t).shape)
end

local function conversion(name, from, to)
    return transformation.Transformation { name = name,
        parameters = { { "output", to, "o" }, { "input", from, "i" } },
        code = "${output.store_same}(${input.load_same});" }
end

---Passes `input` to `output` as it is.
---@param t gpuops.TypeLike
---@return gpuops.Transformation
function transformations.copy(t)
    return conversion("copy", t, t)
end

---Converts `input`, of type `t`, to `dtype`, as `astype` does.
---@param t gpuops.TypeLike
---@param dtype gpuops.DtypeLike
---@return gpuops.Transformation
function transformations.cast(t, dtype)
    local from, to = value_type.from_value(t).dtype, gpu.dtype(dtype)
    if not gpu.can_cast(from, to, "unsafe") then
        core.raise("cannot convert %s to %s", from.name, to.name)
    end
    return conversion("cast", t, retyped(t, to))
end

-- Integers divide as floats, as with `/` on arrays, and are otherwise unsigned so that they wrap.
local function working_dtype(dtype, common, operator)
    if common.kind == "c" and dtype.kind ~= "c" then
        core.raise("the result is %s, which %s cannot hold", common.name, dtype.name)
    elseif values.is_inexact(common) then
        return common
    end
    return operator == "/" and gpu.float64 or gpu.uint64
end

-- `operand` is a constant, or the dtype of `param`.
local function arithmetic(name, operator, t, operand)
    local dtype = values.numeric(value_type.from_value(t).dtype)
    local common = gpu.result_type(dtype, operand)
    local parameters = { { "output", t, "o" }, { "input", t, "i" } }
    local names = { W = working_dtype(dtype, common, operator), operator = operator }
    if core.is_dtype(operand) then
        parameters[3] = { "param", operand, "s" }
    else
        names.param = (operator == "/" and names.W or common)(operand)
    end
    return transformation.Transformation { name = name, parameters = parameters, render_kwds = names,
        code = "${output.store_same}(gpuops::cast<${W}>(${input.load_same}) ${operator} "
            .. "gpuops::cast<${W}>(${param}));" }
end

for stem, operator in pairs { add = "+", mul = "*", div = "/" } do
    transformations[stem .. "_const"] = function(t, constant)
        if not values.is_weak(constant) and not core.is_scalar(constant) then
            core.raise("the constant must be a scalar, not %s", core.describe(constant))
        end
        return arithmetic(stem .. "_const", operator, t, constant)
    end
    transformations[stem .. "_param"] = function(t, dtype)
        return arithmetic(stem .. "_param", operator, t,
            gpu.dtype(dtype or value_type.from_value(t).dtype))
    end
end

local function part_type(t)
    local dtype = value_type.from_value(t).dtype
    if dtype.kind ~= "c" then
        core.raise("expected a complex type, not %s", dtype.name)
    end
    return retyped(t, values.real_dtype(dtype))
end

---Takes `input`, of the complex type `t`, apart into `real` and `imag`.
---@param t gpuops.TypeLike
---@return gpuops.Transformation
function transformations.split_complex(t)
    local part = part_type(t)
    return transformation.Transformation { name = "split_complex",
        parameters = { { "real", part, "o" }, { "imag", part, "o" }, { "input", t, "i" } },
        code = "${real.store_same}(${input.load_same}.real());\n"
            .. "${imag.store_same}(${input.load_same}.imag());" }
end

---Makes `output`, of the complex type `t`, from `real` and `imag`.
---@param t gpuops.TypeLike
---@return gpuops.Transformation
function transformations.combine_complex(t)
    local part = part_type(t)
    return transformation.Transformation { name = "combine_complex",
        parameters = { { "output", t, "o" }, { "real", part, "i" }, { "imag", part, "i" } },
        code = "${output.store_same}(${output.ctype}(${real.load_same}, ${imag.load_same}));" }
end

return transformations
