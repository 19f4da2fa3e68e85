-- Runs a random program of every kind of node, on arrays of up to four axes, and prints a digest of all
-- that it reads. It has no model: the point is that the digests do not depend on fusion.
--
--   gpuops spec/random_programs/graphs.lua SEED STEPS [compiled]
--
-- The program is cut at random into stretches. Each is run several times on the same arrays, with other
-- scalars, and as a compiled function if that is asked for.
local gpu = require "gpuops"

local seed, step_count = math.tointeger(arg[1]), math.tointeger(arg[2])
local random = math.random
local MOST_LIVE, EPISODE_STEPS, MOST_ELEMENTS, LONGEST_STRETCH, TURNS = 7, 30, 150000, 10, 4

-- Short axes, whole vectors and odd lengths each take their own path through the planner.
local SHAPES = {
    { 6, 8 }, { 33, 3 }, { 3, 300 }, { 700, 5 }, { 64, 64 }, { 4, 5, 16 }, { 9, 12, 20 }, { 2, 3, 4, 8 },
    { 1, 768 }, { 5, 4099 }, { 40000 }, { 300, 128 },
}

local live, dtype, turn = {}, nil, 0

local function choose(list)
    return list[random(#list)]
end

local function keep(array)
    if array.size <= MOST_ELEMENTS then
        table.insert(live, array)
    end
    if #live > MOST_LIVE then
        table.remove(live, random(MOST_LIVE))
    end
end

-- The newest arrays are the likeliest to be pending.
local function any_array()
    return live[math.max(random(#live), random(#live), random(#live))]
end

local function filled(shape, element_dtype, draw)
    local size, list = 1, {}
    for _, extent in ipairs(shape) do
        size = size * extent
    end
    for k = 1, size do
        list[k] = draw()
    end
    return gpu.array(list, element_dtype):reshape(shape)
end

local function create(shape)
    return filled(shape, dtype, function() return random(-900, 900) / 371 end)
end

local function indices(shape, extent)
    return filled(shape, choose { "int32", "int64" }, function() return random(extent) end)
end

local function broadcasts_to(array, shape)
    for axis = -1, -array.ndim, -1 do
        local own, wanted = array.shape[axis], shape[#shape + 1 + axis]
        if not wanted or own ~= wanted and own ~= 1 then
            return false
        end
    end
    return true
end

-- A live array that broadcasts to the shape, or else a number or a new row.
local function operand_for(shape)
    for _ = 1, 5 do
        local candidate = any_array()
        if broadcasts_to(candidate, shape) then
            return candidate
        end
    end
    return random(2) == 1 and (random(-9, 9) + turn) / 7 or create { shape[#shape] }
end

-- A list of ranges that takes `shape` out of the array.
local function window(array, shape)
    local ranges = {}
    for axis, count in ipairs(shape) do
        local first = random(array.shape[axis] - count + 1)
        ranges[axis] = random(8) == 1 and { first + count - 1, first, -1 } or { first, first + count - 1 }
    end
    return ranges
end

local function smaller_shape(array)
    local shape = {}
    for axis, extent in ipairs(array.shape) do
        shape[axis] = math.max(extent - choose { 0, 0, 1, 2, extent // 2, extent }, 1)
    end
    return shape
end

local function read(array)
    local bytes, digest = array:tobytes(), 0
    local format = array.dtype.char
    for position = 1, #bytes, array.itemsize do
        local value = format:unpack(bytes, position)
        digest = (digest ~ (value == value and ("i8"):unpack(("d"):pack(value)) or 1)) * 0x9e3779b97f4a7c15
        digest = digest ~ digest >> 29
    end
    print(("%s %016x"):format(array.shape, digest))
end

local steps = {}

function steps.operate(a)
    keep(choose { gpu.add, gpu.add, gpu.subtract, gpu.multiply, gpu.maximum }(a, operand_for(a.shape)))
end

function steps.inexact(a)
    keep(choose { gpu.tanh, gpu.sin }(a))
end

function steps.power(a)
    keep((a * a + 1) ^ choose { -1.5, 0.5, -2 })
end

local polynomial = gpu.ElementwiseKernel {
    in_params = "T x, raw T coefficients",
    out_params = "T y",
    preamble = "template <class V> __device__ V bounded(V v) { return v > 1 ? V(1) : v < -1 ? V(-1) : v; }",
    operation = "for (int k = 0; k < 3; k++) y = y * bounded(x) + coefficients[k]",
    pure = true,
}

function steps.pure_kernel(a)
    keep(polynomial(a, create { 3 } * 0.5))
end

function steps.permute(a)
    keep(a:swapaxes(random(a.ndim), random(a.ndim)))
end

function steps.reshape(a)
    local divisor = choose { 2, 3, 4, 5, 8 }
    keep(a.size % divisor == 0 and a:reshape(choose { { -1, divisor }, { divisor, -1 } }) or a:ravel())
end

function steps.slice(a)
    keep(a[window(a, smaller_shape(a))])
end

function steps.stencil(a)
    local shape = smaller_shape(a)
    keep(a[window(a, shape)] - a[window(a, shape)] * 0.5 + a[window(a, shape)])
end

function steps.roll(a)
    keep(a:roll(random(-3, 3), random(a.ndim)))
end

function steps.pad(a)
    local widths = {}
    for axis = 1, a.ndim do
        widths[axis] = { random(0, 2), random(0, 1) }
    end
    keep(a:pad(widths, choose { "constant", "edge", "wrap", "reflect", "symmetric" }))
end

function steps.tile(a)
    keep(a:tile(choose { { 2 }, { 2, 1 } }))
end

function steps.join(a)
    local pieces = { a, a * operand_for(a.shape), random(2) == 1 and -a or nil }
    keep(a.ndim < 4 and random(2) == 1 and gpu.stack(pieces, random(a.ndim + 1))
        or gpu.concatenate(pieces, random(a.ndim)))
end

function steps.gather(a)
    local axis = random(a.ndim)
    local at = indices({ random(2 * a.shape[axis]) }, a.shape[axis])
    keep(a:take(random(2) == 1 and at or -at, axis, { mode = choose { "raise", "clip", "wrap" } }))
end

function steps.gather_greatest(a)
    local axis = random(a.ndim)
    keep(a:take_along_axis(a:argmax { axis = axis, keepdims = true }, axis))
end

local function reduced(a, keepdims)
    local options = { axis = random(4) > 1 and random(a.ndim) or nil }
    options.keepdims = keepdims or a.ndim == 1 or not options.axis
    return choose { gpu.sum, gpu.sum, gpu.max, gpu.mean }(a, options)
end

function steps.reduce(a)
    keep(reduced(a, random(2) == 1))
end

function steps.normalise(a)
    local centred = a - reduced(a, true)
    keep(random(2) == 1 and centred or centred / (1 + reduced(centred * centred, true)))
end

function steps.times_vector(a)
    if a.ndim > 1 then
        keep(random(2) == 1 and a:matmul(create { a.shape[-1] }) or create { a.shape[-2] }:matmul(a))
    end
end

function steps.scan(a)
    keep(a:cumsum(random(a.ndim)))
end

function steps.write(a)
    local shape = smaller_shape(a)
    a[window(a, shape)] = random(2) == 1 and operand_for(shape) or a[window(a, shape)] * 0.5 + operand_for(shape)
end

function steps.write_edges(a)
    if a.ndim > 1 then
        a[1] = a[-1]
        a[{ {}, -1 }] = 0.25
        a[{ {}, 1 }] = 0.5
    end
end

function steps.write_through_mask(a)
    a[a:gt(0.5)] = -0.125
end

function steps.evaluate(a)
    gpu.eval(a, any_array(), any_array())
end

function steps.collect()
    collectgarbage()
end

steps.read = read

local weighted_steps = {}
for name in pairs(steps) do
    for _ = 1, ({ operate = 6, reduce = 3, normalise = 2, write = 2, join = 2 })[name] or 1 do
        table.insert(weighted_steps, name)
    end
end
table.sort(weighted_steps)

local function end_episode()
    for _, array in ipairs(table.pack(gpu.eval(table.unpack(live, #live - 2)))) do
        read(array)
    end
    for _, array in ipairs(live) do
        read(array)
    end
end

local function stretch(first, last)
    for number = first, last do
        local name = choose(weighted_steps)
        print(("step %d: %s"):format(number, name))
        steps[name](any_array())
    end
    return live
end

local function run_episode(first, last)
    local shape = choose(SHAPES)
    dtype = choose { "float32", "float32", "float64" }
    live = { create(shape), create(shape), create(shape) }
    while first <= last do
        local run, inputs = arg[3] == "compiled" and gpu.compile(stretch) or stretch, live
        local count, stretch_seed = math.min(random(LONGEST_STRETCH), last - first + 1), random(1 << 30)
        for each = 1, TURNS do
            turn, live = each, { table.unpack(inputs) }
            math.randomseed(stretch_seed)
            read(run(first, first + count - 1)[#live])
        end
        first = first + count
    end
    end_episode()
end

math.randomseed(seed)
for first = 1, step_count, EPISODE_STEPS do
    run_episode(first, first + EPISODE_STEPS - 1)
end
