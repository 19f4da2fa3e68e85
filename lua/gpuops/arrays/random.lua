-- Random numbers. A generator is a key and a count of the elements drawn so far; each element is a
-- function of the key and its own number, so a draw is deferred like any elementwise operation.
local compile = require "gpuops.compile"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local random = {}

-- `zero` gives the type, and as an array the device too.
local function draw_kernel(name, more_inputs, outputs, operation)
    return core.ElementwiseKernel("T zero, int64 key, int64 drawn" .. more_inputs, outputs,
        "using namespace gpuops::random; const uint64_t counter = uint64_t(drawn) + i;\n"
        .. operation, name)
end

local draw_unit = draw_kernel("random", "", "T x",
    "const Block bits = block(key, counter); x = unit<T>(bits.a, bits.b)")
local draw_pair = draw_kernel("normal", "", "T height, T turn", [[
    const Block bits = block(key, counter);
    height = positive_unit<T>(bits.a, bits.b);
    turn = unit<T>(bits.c, bits.d)]])
local draw_integer = draw_kernel("integers", ", int64 low, int64 span", "T x",
    "x = T(uint64_t(low) + up_to(span, key, counter))")

---A source of random numbers.
---@class gpuops.Generator
local Generator = {}

local states = setmetatable({}, { __mode = "k" })

local function state_of(generator)
    return states[generator] or core.raise(
        "expected a generator, not %s: call its methods with a colon", core.describe(generator))
end

local random_bits = core.primitive("random_bits", function(kernel, ...) return kernel(...) end)

local replay_counter

-- What counts the generator's draws: itself, or its stand-in in the capture that is being recorded.
local function counter_of(state)
    return core.capturing() and compile.kept_for(state, replay_counter) or state
end

local function next_number(counter, device)
    if not counter.starts then
        return counter.drawn
    end
    device = device or gpu.device()
    counter.starts[device] = counter.starts[device] or core.lasting_integer(device)
    return counter.starts[device] + counter.drawn
end

-- A capture numbers its draws from an array on each device, which a replay first sets to where the
-- generator has got to. So a replay draws what calling the function again would.
function replay_counter(state)
    local counter = { drawn = 0, starts = {} }
    function counter.prepare()
        local outer = counter_of(state)
        for device, start in pairs(counter.starts) do
            gpu.assign(start, next_number(outer, device))
        end
        outer.drawn = outer.drawn + counter.drawn
    end
    return counter
end

-- With no shape, one element is drawn for `finish` to hand back.
local function draw(state, kernel, shape, dtype, device, ...)
    local zero, counter = device and gpu.zeros({ 1 }, { dtype = dtype, device = device }), counter_of(state)
    shape = #shape > 0 and shape or { 1 }
    local arguments = { zero or dtype(0), state.key, next_number(counter, zero and zero.device), ... }
    arguments[#arguments + 1] = { size = shape }
    local first, second = random_bits(kernel, table.unpack(arguments))
    counter.drawn = counter.drawn + first.size
    return first, second
end

local function finish(result, shape, dtype)
    result = values.cast(result, dtype)
    return #shape > 0 and result or gpu.item(result)
end

local function checked_shape(size)
    return size == nil and {} or values.shape(size, "an extent")
end

local function float_dtype(dtype)
    dtype = gpu.dtype(dtype or gpu.float64)
    return dtype.kind == "f" and dtype or core.raise("dtype must be a float, not %s", dtype.name)
end

-- A distribution's parameter: a number, or an array in the dtype of the calculation.
local function parameter(value, what, default, dtype, device)
    if value == nil then
        return default
    elseif type(value) ~= "table" and not core.is_array(value) then
        return values.number(value, what) + 0.0
    end
    local array = values.array(value, device)
    values.check_same_kind(array.dtype, dtype)
    return values.cast(array, values.working_dtype(dtype))
end

-- The shape of a draw: `size`, to which the parameters must broadcast, or else theirs.
local function shape_for(size, ...)
    local shape = checked_shape(size)
    for _, value in ipairs { ... } do
        local common = shapes.broadcast(shape, core.is_array(value) and value.shape or {})
        shape = common and (size == nil or shapes.equal(common, shape)) and common
            or core.raise("a parameter of shape %s does not broadcast to %s",
                shapes.text(value.shape), shapes.text(shape))
    end
    return shape
end

-- Reads the arguments of a distribution of floats whose two parameters default to 0 and 1.
local function two_parameters(first_name, second_name, ...)
    local first, second, size, dtype, device =
        core.options(0, 4, { first_name, second_name, "size", "dtype", "device" }, ...)
    dtype, device = float_dtype(dtype), device or values.device_among(first, second)
    first = parameter(first, first_name, 0.0, dtype, device)
    second = parameter(second, second_name, 1.0, dtype, device)
    return first, second, shape_for(size, first, second), dtype, device
end

---Floats from 0 up to but not including 1.
---@param ... any [size [, dtype]] [, {device}]
---@return any
function Generator:random(...)
    local state = state_of(self)
    local size, dtype, device = core.options(0, 2, { "size", "dtype", "device" }, ...)
    local shape = checked_shape(size)
    dtype = float_dtype(dtype)
    return finish(draw(state, draw_unit, shape, dtype, device), shape, dtype)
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
    local unit = draw(state, draw_unit, shape, values.working_dtype(dtype), device)
    local draws, greatest = (type(span) == "number" and between_numbers or between_arrays)(low, high, unit, dtype)
    -- Rounding can carry a draw up to `high`.
    return finish(gpu.minimum(values.cast(draws, dtype), greatest), shape, dtype)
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
    -- The transform of Box and Muller.
    local height, turn = draw(state, draw_pair, shape, values.working_dtype(dtype), device)
    local standard = gpu.sqrt(-2 * gpu.log(height)) * gpu.cos(2 * math.pi * turn)
    return finish(mean + deviation * standard, shape, dtype)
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
    local shape = checked_shape(size)
    dtype = gpu.dtype(dtype or gpu.int64)
    if not values.is_integer(dtype) and dtype.kind ~= "b" then
        core.raise("dtype must be an integer or bool, not %s", dtype.name)
    end
    low, high = integer_bound(low, "low", dtype), integer_bound(high, "high", dtype)
    if dtype.kind == "u" and math.ult(high, low) or dtype.kind ~= "u" and high < low then
        core.raise("low must not be above high, but they are %d and %d", low, high)
    end
    return finish(draw(state, draw_integer, shape, dtype, device, low, high - low), shape, dtype)
end

---The integers from 1 to n, or a copy of an array's rows, in random order.
---@param ... any n [, {device}]; `n` may be an array
---@return gpuops.Array
function Generator:permutation(...)
    local state = state_of(self)
    local items, device = core.options(1, 0, { "device" }, ...)
    local rows = (type(items) == "table" or core.is_array(items)) and values.array(items, device)
    local count = rows and #rows or values.count(items, "n")
    local keys <close> =
        draw(state, draw_integer, { count }, gpu.int64, rows and rows.device or device, 0, -1)
    local order = gpu.argsort(keys)
    return rows and gpu.take(rows, order, 1, { mode = "clip" }) or order
end

local metatable = { __name = "gpuops.Generator", __index = {} }
for name, method in pairs(Generator) do
    metatable.__index[name] = core.export(name, method)
end

---A generator. The same integer `seed` gives the same numbers; with none, they differ every time.
---@param ... any [seed]
---@return gpuops.Generator
function random.default_rng(...)
    local seed = core.options(0, 1, { "seed" }, ...)
    local generator = setmetatable({}, metatable)
    local key = seed == nil and core.fresh_seed() or core.integer(seed, "the seed")
    states[generator] = { key = key, drawn = 0 }
    return generator
end

return random
