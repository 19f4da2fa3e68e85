-- Random numbers. A generator is a key and a count of the elements drawn so far; each element is a
-- function of the key and its own number, so a draw is deferred like any elementwise operation.
local compile = require "gpuops.compile"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local draws = {}

---A kernel for `draw`, whose text has `key` and its element's `counter`. The type T is the dtype of the draw.
---@param name string
---@param more_inputs string
---@param outputs string
---@param operation string
---@param preamble? string
---@return gpuops.Kernel
function draws.kernel(name, more_inputs, outputs, operation, preamble)
    return core.ElementwiseKernel("T zero, int64 key, int64 drawn" .. more_inputs, outputs,
        "using namespace gpuops::random; const uint64_t counter = uint64_t(drawn) + i;\n"
        .. operation, { name = name, preamble = preamble })
end

draws.unit = draws.kernel("random", "", "T x",
    "const Block bits = block(key, counter); x = unit<T>(bits.a, bits.b)")
local draw_pair = draws.kernel("normal", "", "T height, T turn", [[
    const Block bits = block(key, counter);
    height = positive_unit<T>(bits.a, bits.b);
    turn = unit<T>(bits.c, bits.d)]])
draws.integer = draws.kernel("integers", ", int64 low, int64 span", "T x",
    "x = T(uint64_t(low) + up_to(span, key, counter))")

local states = setmetatable({}, { __mode = "k" })

---Gives a new generator its key.
---@param generator gpuops.Generator
---@param key integer
function draws.seed(generator, key)
    states[generator] = { key = key, drawn = 0 }
end

---Whether the value is a generator.
---@param value any
---@return boolean
function draws.is_generator(value)
    return states[value] ~= nil
end

---What a generator keeps; an error for any other value.
---@param generator any
---@return table
function draws.state_of(generator)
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
    counter.starts[device] = counter.starts[device] or core.lasting_zeros({}, gpu.int64, device)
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

---Runs a kernel for the generator's next elements. With no axes, one is drawn for `finish` to hand back.
---@param state table
---@param kernel gpuops.Kernel
---@param shape integer[]
---@param dtype gpuops.Dtype
---@param device? string
---@param ... any the kernel's further inputs
---@return gpuops.Array
---@return gpuops.Array
function draws.draw(state, kernel, shape, dtype, device, ...)
    local zero, counter = device and gpu.zeros({ 1 }, { dtype = dtype, device = device }), counter_of(state)
    shape = #shape > 0 and shape or { 1 }
    local arguments = { zero or dtype(0), state.key, next_number(counter, zero and zero.device), ... }
    table.insert(arguments, { size = shape })
    local first, second = random_bits(kernel, table.unpack(arguments))
    counter.drawn = counter.drawn + first.size
    return first, second
end

---A draw in its final dtype, or as a Lua value if it has no axes.
---@param result gpuops.Array
---@param shape integer[]
---@param dtype gpuops.Dtype
---@return any
function draws.finish(result, shape, dtype)
    result = values.cast(result, dtype)
    return #shape > 0 and result or gpu.item(result)
end

---A float dtype, by default float64.
---@param dtype any
---@return gpuops.Dtype
function draws.float_dtype(dtype)
    dtype = gpu.dtype(dtype or gpu.float64)
    return dtype.kind == "f" and dtype or core.raise("dtype must be a float, not %s", dtype.name)
end

---A distribution's parameter: a number, or an array in the dtype of the calculation.
---@param value any
---@param what string
---@param default? number
---@param dtype gpuops.Dtype
---@param device? string
---@return any
function draws.parameter(value, what, default, dtype, device)
    if value == nil then
        return default
    elseif type(value) ~= "table" and not core.is_array(value) then
        return values.number(value, what) + 0.0
    end
    local array = values.array(value, device)
    values.check_same_kind(array.dtype, dtype)
    return values.cast(array, values.working_dtype(dtype))
end

---The shape of a draw: `size`, to which the parameters must broadcast, or else theirs.
---@param size any
---@param ... any
---@return integer[]
function draws.shape_for(size, ...)
    local shape = size == nil and {} or values.shape(size, "an extent")
    for _, value in ipairs { ... } do
        local common = shapes.broadcast(shape, core.is_array(value) and value.shape or {})
        shape = common and (size == nil or shapes.equal(common, shape)) and common
            or core.raise("a parameter of shape %s does not broadcast to %s",
                shapes.text(value.shape), shapes.text(shape))
    end
    return shape
end

---Reads the arguments of a distribution of floats whose two parameters default to 0 and 1.
---@param first_name string
---@param second_name string
---@param ... any
---@return any first
---@return any second
---@return integer[] shape
---@return gpuops.Dtype
---@return string? device
function draws.two_parameters(first_name, second_name, ...)
    local first, second, size, dtype, device =
        core.options(0, 4, { first_name, second_name, "size", "dtype", "device" }, ...)
    dtype, device = draws.float_dtype(dtype), device or values.device_among(first, second)
    first = draws.parameter(first, first_name, 0.0, dtype, device)
    second = draws.parameter(second, second_name, 1.0, dtype, device)
    return first, second, draws.shape_for(size, first, second), dtype, device
end

---Normal draws in the dtype to calculate in for `dtype`, by the transform of Box and Muller.
---@param state table
---@param shape integer[]
---@param dtype gpuops.Dtype
---@param device? string
---@return gpuops.Array
function draws.standard_normal(state, shape, dtype, device)
    local height, turn = draws.draw(state, draw_pair, shape, values.working_dtype(dtype), device)
    return gpu.sqrt(-2 * gpu.log(height)) * gpu.cos(2 * math.pi * turn)
end

return draws
