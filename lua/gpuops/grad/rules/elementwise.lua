-- The rules of the elementwise operators.
--
-- Most are given by a partial derivative for each operand, as a formula in the operands a and b and the
-- result y. A complex cotangent is multiplied by its conjugate, as in PyTorch.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local times, kinds = core.multiply_or_zero, values.kinds

local LN2, LN10, I = math.log(2), math.log(10), gpu.complex(0, 1)

local function positions(names)
    return (names:gsub("[ab]", { a = "1", b = "2" }))
end

-- `reads` names the values that the formula uses, which are all that is kept for it.
local function slope(reads, formula)
    return {
        reads = positions(reads),
        pull = function(cotangent, a, b, y)
            local factor = formula(a, b, y)
            local is_number = type(factor) == "number"
            if not is_number and core.is_complex(factor) then
                return cotangent * gpu.complex(factor.re, -factor.im)
            elseif not is_number then
                return times(cotangent, kinds[factor.dtype] == "c" and gpu.conj(factor) or factor)
            elseif factor == 0 or factor == 1 then
                return factor == 1 and cotangent or nil
            end
            return math.abs(factor) < math.huge and cotangent * factor or times(cotangent, factor)
        end,
    }
end

local function constant(factor)
    return slope("", function() return factor end)
end

-- For an operand whose cotangent is no such product: `pull` is given the result's, then a, b and y.
local function pulled(reads, pull)
    return { reads = positions(reads), pull = pull }
end

local function logarithm(a)
    if type(a) == "number" then
        return a == 0 and 0 or math.log(a)
    end
    return gpu.log(gpu.where(gpu.equal(a, 0), 1, a))
end

local function power_by_base(a, b)
    if type(b) == "number" then
        return b == 0 and 0 or b == 1 and 1 or b == 2 and 2 * a or b * a ^ (b - 1)
    end
    return times(b, a ^ (b - 1))
end

-- Ties share evenly. With `skips_nan`, an operand also wins against NaN.
local function extreme(wins, skips_nan)
    local function share(cotangent, own, other)
        local is_chosen = wins(own, other)
        if skips_nan and (type(other) ~= "number" or other ~= other) then
            is_chosen = is_chosen | gpu.isnan(type(other) == "number" and own * other or other)
        end
        return gpu.where(is_chosen, cotangent, gpu.where(gpu.equal(own, other), cotangent * 0.5, 0))
    end
    return { pulled("ab", share), pulled("ab", function(cotangent, a, b) return share(cotangent, b, a) end) }
end

local function logistic_shares(power)
    return {
        slope("ab", function(a, b) return 1 / (1 + power(b - a)) end),
        slope("ab", function(a, b) return 1 / (1 + power(a - b)) end),
    }
end

local function root_of_one_less_square(a)
    return gpu.sqrt((1 - a) * (1 + a))
end

-- The gradient of the angle of a complex number.
local function turn(a)
    return times(I * gpu.sign(a), 1 / gpu.abs(a))
end

-- Derivative number `order` of digamma, by its recurrence and then its asymptotic series. Digamma itself
-- is reflected where that would take long.
local polygamma_kernel = core.ElementwiseKernel("T x, int32 order", "T y", [[
    const double bernoulli[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6};
    double z = x, sum = 0, factorial = 1;
    if (order == 0 && z < 0) {
        sum = M_PI * cospi(z) / sinpi(z);
        z = 1 - z;
    }
    for (int k = 2; k <= order; k++)
        factorial *= k;
    for (z = z < -1e6 ? NAN : z; z < 15 + order; z += 1)
        sum += factorial / pow(z, order + 1.0);
    double term = factorial / pow(z, double(order));
    sum += (order == 0 ? -log(z) : term / order) + term / (2 * z);
    for (int k = 1; k <= 7; k++) {
        term *= (k == 1 ? order + 1.0 : (2.0 * k + order - 2) * (2 * k + order - 1)) / ((2 * k - 1) * 2 * k * z * z);
        sum += bernoulli[k - 1] * term;
    }
    y = T(order % 2 ? sum : -sum);
]], "polygamma")

local polygamma = { run = function(x, order) return polygamma_kernel(x, order) end, reads = "1" }

function polygamma.pull(cotangent, call)
    return { times(cotangent, tape.apply(polygamma, call[1], call[2] + 1)) }
end

local by_operand = {
    add = { constant(1), constant(1) },
    subtract = { constant(1), constant(-1) },
    multiply = { slope("b", function(_, b) return b end), slope("a", function(a) return a end) },
    divide = { slope("b", function(_, b) return 1 / b end),
        slope("by", function(_, b, y) return times(y, -1 / b) end) },
    remainder = { constant(1), slope("ab", function(a, b) return -(a // b) end) },
    fmod = { constant(1), slope("aby", function(a, b, y) return gpu.rint((y - a) / b) end) },
    power = { slope("ab", power_by_base), slope("ay", function(a, _, y) return times(y, logarithm(a)) end) },
    negative = { constant(-1) },
    positive = { constant(1) },
    square = { slope("a", function(a) return 2 * a end) },
    reciprocal = { slope("y", function(_, _, y) return -gpu.square(y) end) },
    deg2rad = { constant(math.pi / 180) },
    rad2deg = { constant(180 / math.pi) },

    conjugate = { pulled("", function(cotangent) return gpu.conj(cotangent) end) },
    real = { constant(1) },
    imag = { pulled("", function(cotangent) return cotangent * I end) },
    absolute = { pulled("a", function(cotangent, a) return times(cotangent, gpu.sign(a)) end) },
    angle = { pulled("a", function(cotangent, a) return times(cotangent, turn(a)) end) },
    sign = { pulled("ay", function(cotangent, a, _, y)
        return a.dtype.kind == "c" and times(gpu.imag(cotangent * gpu.conj(y)), turn(a)) or nil
    end) },
    make_complex = { constant(1), constant(I) },
    polar = { slope("b", function(_, b) return type(b) == "number" and gpu.complex(math.cos(b), math.sin(b))
        or gpu.polar(1, b) end), slope("y", function(_, _, y) return I * y end) },

    minimum = extreme(gpu.less),
    maximum = extreme(gpu.greater),
    fmin = extreme(gpu.less, true),
    fmax = extreme(gpu.greater, true),
    where = { false, pulled("a", function(cotangent, a) return gpu.where(a, cotangent, 0) end),
        pulled("a", function(cotangent, a) return gpu.where(a, 0, cotangent) end) },

    copysign = { slope("ay", function(a, _, y) return gpu.sign(a) * gpu.sign(y) end) },
    nextafter = { constant(1) },
    heaviside = { false, pulled("a", function(cotangent, a)
        return gpu.where(gpu.equal(values.array(a, cotangent.device), 0), cotangent, 0)
    end) },
    ldexp = { pulled("b", function(cotangent, _, b) return gpu.ldexp(cotangent, b) end) },

    sqrt = { slope("y", function(_, _, y) return 0.5 / y end) },
    cbrt = { slope("y", function(_, _, y) return 1 / (3 * gpu.square(y)) end) },
    exp = { slope("y", function(_, _, y) return y end) },
    exp2 = { slope("y", function(_, _, y) return y * LN2 end) },
    expm1 = { slope("a", function(a) return gpu.exp(a) end) },
    log = { slope("a", function(a) return 1 / a end) },
    log2 = { slope("a", function(a) return (1 / LN2) / a end) },
    log10 = { slope("a", function(a) return (1 / LN10) / a end) },
    log1p = { slope("a", function(a) return 1 / (1 + a) end) },
    logaddexp = logistic_shares(gpu.exp),
    logaddexp2 = logistic_shares(gpu.exp2),
    sin = { slope("a", function(a) return gpu.cos(a) end) },
    cos = { slope("a", function(a) return -gpu.sin(a) end) },
    tan = { slope("y", function(_, _, y) return 1 + gpu.square(y) end) },
    arcsin = { slope("a", function(a) return 1 / root_of_one_less_square(a) end) },
    arccos = { slope("a", function(a) return -1 / root_of_one_less_square(a) end) },
    arctan = { slope("a", function(a) return 1 / (1 + gpu.square(a)) end) },
    arctan2 = { slope("ab", function(a, b) return times(b, gpu.hypot(a, b) ^ -2) end),
        slope("ab", function(a, b) return times(-a, gpu.hypot(a, b) ^ -2) end) },
    hypot = { slope("ay", function(a, _, y) return times(a, 1 / y) end),
        slope("by", function(_, b, y) return times(b, 1 / y) end) },
    sinh = { slope("a", function(a) return gpu.cosh(a) end) },
    cosh = { slope("a", function(a) return gpu.sinh(a) end) },
    tanh = { slope("y", function(_, _, y) return (1 - y) * (1 + y) end) },
    arcsinh = { slope("y", function(_, _, y) return 1 / gpu.cosh(y) end) },
    arccosh = { slope("a", function(a) return 1 / (gpu.sqrt(a - 1) * gpu.sqrt(a + 1)) end) },
    arctanh = { slope("a", function(a) return 1 / ((1 - a) * (1 + a)) end) },
    erf = { slope("a", function(a) return 2 / math.sqrt(math.pi) * gpu.exp(-gpu.square(a)) end) },
    erfc = { slope("a", function(a) return -2 / math.sqrt(math.pi) * gpu.exp(-gpu.square(a)) end) },
    lgamma = { slope("a", function(a) return tape.apply(polygamma, a, 0) end) },
}
by_operand.multiply_or_zero, by_operand.fabs = by_operand.multiply, by_operand.absolute

-- These are flat wherever they have a slope. Each name is followed by its number of operands.
for name, arity in ([[
    floor 1 ceil 1 trunc 1 rint 1 spacing 1 floor_divide 2 isnan 1 isinf 1 isfinite 1 signbit 1 logical_not 1
    equal 2 not_equal 2 less 2 less_equal 2 greater 2 greater_equal 2 logical_and 2 logical_or 2 logical_xor 2
    invert 1 bitwise_and 2 bitwise_or 2 bitwise_xor 2
]]):gmatch "(%S+) (%d)" do
    by_operand[name] = { arity = math.tointeger(arity), is_flat = true }
end
for _, name in ipairs { "copysign", "nextafter", "ldexp" } do
    by_operand[name].arity = 2
end

-- An operand as a formula takes it: a Lua number, or an array of the result's precision.
local function operand_for_formula(value, cotangent, dtype)
    if not value or type(value) == "table" then
        return 0 -- false, or an array that no formula reads
    elseif core.is_array(value) then
        local own = value.dtype
        return own == dtype and value or values.cast(value, gpu.result_type(dtype, kinds[own] == "c" and I or 0))
    elseif core.is_scalar(value) then
        value = gpu.item(value)
    end
    if type(value) == "boolean" then
        return value and 1 or 0
    elseif core.is_complex(value) or kinds[dtype] == "c" and value < 0 then
        return gpu.asarray(value, { dtype = gpu.result_type(dtype, value), device = cotangent.device })
    end
    return value
end

local function unchanged(value)
    return type(value) == "boolean" and gpu.bool(value) or value
end

local function operation_of(name, operands)
    local run, arity, reads = core[name] or gpu[name], operands.arity or #operands, {}
    -- A condition and an exponent of two keep their own dtypes.
    local convert = (name == "where" or name == "ldexp") and unchanged or operand_for_formula
    for position, operand in ipairs(operands) do
        reads[position] = operand and operand.reads
    end
    local function pull(cotangent, call, wanted)
        local pulled_back = { nil, nil }
        local dtype = name == "polar" and values.real_dtype(cotangent.dtype) or cotangent.dtype
        local a, b = convert(call[1], cotangent, dtype), arity > 1 and convert(call[2], cotangent, dtype)
        for position = 1, arity do
            pulled_back[position] = wanted[position] and operands[position]
                and operands[position].pull(cotangent, a, b, call.y)
        end
        return pulled_back
    end
    return { run = run, pull = not operands.is_flat and pull or nil, reads = reads, arity = arity }
end

local function is_list(value)
    return type(value) == "table"
end

-- `dtype` is the one to work in, or nil.
local function apply(operation, dtype, ...)
    local operands = { ... }
    for position = 1, operation.arity do
        local operand = operands[position]
        operands[position] = is_list(operand) and values.array(operand, values.device_among(...)) or operand
    end
    operands[operation.arity + 1] = dtype and { dtype = dtype }
    return tape.apply(operation, table.unpack(operands, 1, operation.arity + (dtype and 1 or 0)))
end

-- As the core's operators do, this broadcasts the result to `out`.
local function deliver(result, out)
    if out == nil or not core.is_array(out) then
        return values.deliver(result, out)
    end
    return values.deliver(gpu.broadcast_to(values.array(result, out.device), out.shape), out)
end

local OPTIONS = { "out", "dtype" }

local function rule_of(operation)
    local arity = operation.arity
    return function(fn, ...)
        local count, a, b = select("#", ...), ...
        if count == 2 and arity == 2 and not is_list(a) and not is_list(b) then
            return tape.apply(operation, a, b)
        elseif count == arity or arity == 1 and count == 2 and fn ~= operation.run and rawequal(a, b) then
            -- Lua gives a unary metamethod its operand twice.
            return apply(operation, nil, select(1 + count - arity, ...))
        end
        local arguments = { core.options(arity, 1, OPTIONS, ...) }
        return deliver(apply(operation, arguments[arity + 2], table.unpack(arguments, 1, arity)), arguments[arity + 1])
    end
end

local rules, operations = {}, {}
for name, operands in pairs(by_operand) do
    operations[name] = operation_of(name, operands)
    rules[name] = rule_of(operations[name])
end
for synonym, name in pairs(core.operator_synonyms) do
    rules[synonym] = rules[name]
end

local choose = rules.where

function rules.where(fn, ...)
    if select("#", ...) == 1 then
        return core.untraced(fn, ...)
    end
    return choose(fn, ...)
end

for name, rule in pairs(rules) do
    core.constant_rules[name] = name ~= "angle" and rule or nil
end

function rules.angle(_, ...)
    local z, in_degrees, out, dtype = core.options(1, 1, { "deg", "out", "dtype" }, ...)
    local angle = apply(operations.angle, dtype, z)
    return deliver(values.flag(in_degrees, "deg", false) and gpu.rad2deg(angle) or angle, out)
end

function rules.clip(_, ...)
    local array, low, high, out, dtype, a_min, a_max =
        core.options(1, 3, { "min", "max", "out", "dtype", "a_min", "a_max" }, ...)
    low, high = values.either(low, a_min, "min and a_min"), values.either(high, a_max, "max and a_max")
    array = low and apply(operations.maximum, dtype, array, low) or array
    return deliver(apply(operations.minimum, dtype, array, high or array), out)
end

return rules
