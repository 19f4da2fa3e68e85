-- Generators, with their uniform and normal draws.
local core = require "gpuops.core"
local draws = require "gpuops.random.draws"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local random = {}

local draw, finish, state_of, two_parameters = draws.draw, draws.finish, draws.state_of, draws.two_parameters

---A source of random numbers.
---@class gpuops.Generator
local Generator = {}

---Floats from 0 up to but not including 1.
---@param ... any [size [, dtype]] [, {device}]
---@return any
function Generator:random(...)
    local state = state_of(self)
    local size, dtype, device = core.options(0, 2, { "size", "dtype", "device" }, ...)
    local shape = draws.shape_for(size)
    dtype = draws.float_dtype(dtype)
    return finish(draw(state, draws.unit, shape, dtype, device), shape, dtype)
end

local float_limits = {}
for _, dtype in ipairs { gpu.float16, gpu.bfloat16, gpu.float32, gpu.float64 } do
    float_limits[dtype] = gpu.finfo(dtype)
end

-- Each of the next two gives the draws, and the greatest value of the dtype that they may take:
-- the last below `high`, or `low` if there is none. Where the span overflows, the ends are halved
-- and the draws doubled.
local function between_numbers(low, high, unit, dtype)
    local span, limits, bound = high - low, float_limits[dtype], gpu.item(dtype(high))
    -- This is between 0.625 and 1.25 of the gap to the value below, so it rounds to that value.
    local gap = math.max(math.abs(bound) * limits.eps * 0.625, limits.smallest_subnormal)
    return span <= limits.max and low + span * unit or (low / 2 + span / 2 * unit) * 2,
        math.max(bound == math.huge and limits.max or bound - gap, low)
end

local function between_arrays(low, high, unit, dtype)
    local span, first, bound = high - low, dtype(low), dtype(high)
    return gpu.where(gpu.isfinite(span), low + span * unit, (low / 2 + (high / 2 - low / 2) * unit) * 2),
        gpu.where(gpu.less_equal(first, bound), gpu.nextafter(bound, first), gpu.inf)
end

---Floats spread evenly from `low` (0) up to but not including `high` (1).
---@param ... any [low [, high [, size [, dtype]]]] [, {device}]
---@return any
function Generator:uniform(...)
    local state = state_of(self)
    local low, high, shape, dtype, device = two_parameters("low", "high", ...)
    local span = high - low
    if type(span) == "number" and not (span >= 0 and span < math.huge) then
        core.raise("high - low must be finite and not negative, but is %s", span)
    end
    local unit = draw(state, draws.unit, shape, values.working_dtype(dtype), device)
    local spread, greatest = (type(span) == "number" and between_numbers or between_arrays)(low, high, unit, dtype)
    -- Rounding can carry a draw up to `high`.
    return finish(gpu.minimum(values.cast(spread, dtype), greatest), shape, dtype)
end

---Normally distributed floats, with the mean `loc` (0) and the standard deviation `scale` (1).
---@param ... any [loc [, scale [, size [, dtype]]]] [, {device}]
---@return any
function Generator:normal(...)
    local state = state_of(self)
    local mean, deviation, shape, dtype, device = two_parameters("loc", "scale", ...)
    if type(deviation) == "number" and deviation < 0 then
        core.raise("the standard deviation must not be negative, but is %s", deviation)
    end
    return finish(mean + deviation * draws.standard_normal(state, shape, dtype, device), shape, dtype)
end

-- A bound as a Lua integer, which for the upper half of uint64 is negative.
local function integer_bound(value, what, dtype)
    if core.is_scalar(value) and value.dtype == dtype and values.is_integer(dtype) then
        return value:item()
    end
    local bound = core.integer(value, what)
    if dtype.kind == "b" and bound ~= 0 and bound ~= 1 then
        core.raise("%s must be 0 or 1 for bool, not %d", what, bound)
    end
    return dtype.kind == "b" and bound or dtype(bound):item()
end

---Integers from `low` to `high`, both included; or, given one bound, from 1 to it.
---@param ... any low [, high [, size [, dtype]]] [, {device}]
---@return any
function Generator:integers(...)
    local state = state_of(self)
    local low, high, size, dtype, device =
        core.options(1, 3, { "high", "size", "dtype", "device" }, ...)
    if high == nil then
        low, high = 1, low
    end
    local shape = draws.shape_for(size)
    dtype = gpu.dtype(dtype or gpu.int64)
    if not values.is_integer(dtype) and dtype.kind ~= "b" then
        core.raise("dtype must be an integer or bool, not %s", dtype.name)
    end
    low, high = integer_bound(low, "low", dtype), integer_bound(high, "high", dtype)
    if dtype.kind == "u" and math.ult(high, low) or dtype.kind ~= "u" and high < low then
        core.raise("low must not be above high, but they are %d and %d", low, high)
    end
    return finish(draw(state, draws.integer, shape, dtype, device, low, high - low), shape, dtype)
end

local metatable = { __name = "gpuops.Generator", __index = {} }
for _, methods in ipairs { Generator, require "gpuops.random.distributions", (require "gpuops.random.sampling") } do
    for name, method in pairs(methods) do
        metatable.__index[name] = core.export(name, method)
    end
end

---A generator. The same integer `seed` gives the same numbers; with none, they differ every time.
---@param ... any [seed]
---@return gpuops.Generator
function random.default_rng(...)
    local seed = core.options(0, 1, { "seed" }, ...)
    local generator = setmetatable({}, metatable)
    draws.seed(generator, seed == nil and core.fresh_seed() or core.integer(seed, "the seed"))
    return generator
end

return random
