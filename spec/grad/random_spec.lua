-- Seeded random programs of views, writes, reductions and checkpoints.
local cases = require "spec.grad.cases"
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local PROGRAMS, STEPS, COMPILED_PROGRAMS = 20, 12, 4

local random = math.random

local function range_in(extent, count)
    local step = count > 1 and random(math.min((extent - 1) // (count - 1), 2)) or 1
    local first = random(extent - (count - 1) * step)
    local last = first + (count - 1) * step
    return random(3) == 1 and { last, first, -step } or { first, last, step }
end

local function regions_of_one_shape()
    local rows, columns = random(4), random(4)
    return { range_in(4, rows), range_in(4, columns) }, { range_in(4, rows), range_in(4, columns) }
end

-- Each makes a step, which gives a 4 x 4 array from two, and may write to them. None scatters, so every
-- device repeats its bits.
local makers = {
    function() return function(a, b) return gpu.sin(a) * b end end,
    function() return function(a, b) return gpu.tanh(a + b.T) end end,
    function() return function(a, b) return gpu.where(a:gt(b * 0.9 + 0.01), a, b / 2) end end,
    function() return function(a, b) return a:matmul(b) / 4 end end,
    function() return function(a, b) return a * gpu.cos(b:sum()) + b[{ 2, 3 }] end end,
    function()
        local axis, name = random(2), ({ "sum", "mean", "max", "var" })[random(4)]
        return function(a, b) return gpu.sin(gpu[name](a, { axis = axis, keepdims = true })) + b end
    end,
    function()
        local axis, shift = random(2), random(-3, 3)
        return function(a, b) return a:roll(shift, axis) - b:cumsum(axis) / 4 end
    end,
    function()
        local mode, window = ({ "constant", "edge", "wrap", "reflect" })[random(4)], { range_in(8, 4), range_in(8, 4) }
        return function(a) return a:pad(2, mode)[window] end
    end,
    function()
        local window = range_in(8, 4)
        return function(a, b) return gpu.concatenate { a, b }[{ window }]:reshape(2, 8).T:reshape(4, 4) end
    end,
    function()
        local to, from = regions_of_one_shape()
        return function(a, b)
            a[to] = gpu.sin(b[from]) + a[from] / 2
            return a.T
        end
    end,
    function()
        local to = regions_of_one_shape()
        return function(a, b)
            a[to] = 0.5
            a:diagonal():assign(b[2])
            return a
        end
    end,
}

local function random_program(seed, uses_checkpoints)
    math.randomseed(seed)
    local steps = {}
    for k = 1, STEPS do
        steps[k] = { run = makers[random(#makers)](), first = random(math.max(k - 2, 1), k + 1),
            second = random(k + 1) }
    end
    local function stretch(live, first)
        for k = first, first + 2 do
            live[k + 2] = steps[k].run(live[steps[k].first], live[steps[k].second])
        end
    end
    return function(x)
        local live, total = { x * 1, cases.pattern({ 4, 4 }, seed) }, 0
        for first = 1, STEPS, 3 do
            (uses_checkpoints and gpu.checkpoint(stretch) or stretch)(live, first)
        end
        for k, array in ipairs(live) do
            total = total + (array * cases.pattern({ 4, 4 }, k)):sum()
        end
        return total
    end
end

describe("the gradient of a random program", function()
    local x, direction = cases.pattern({ 4, 4 }, 0.5), cases.pattern({ 4, 4 }, 0.7)

    for seed = 1, PROGRAMS do
        it("agrees with finite differences, jvp and checkpoints, for seed " .. seed, function()
            local fn = random_program(seed)
            local gradient = gpu.grad(fn)(x)
            assert.is_true(gpu.check_grad(fn, x) < 1e-6)
            expect.close((gradient * direction):sum(), select(2, gpu.jvp(fn, x, direction)), 1e-10, 1e-12)
            assert.is_true(gradient:tobytes() == gpu.grad(random_program(seed, true))(x):tobytes())
        end)
    end

    for seed = 1, COMPILED_PROGRAMS do
        it("has the same bits when compiled, for seed " .. seed, function()
            local gradient = gpu.grad(random_program(seed, seed % 2 == 0))
            local compiled = gpu.compile(gradient)
            for turn = 1, 3 do
                assert.is_true(gradient(x * turn):tobytes() == compiled(gpu.eval(x * turn)):tobytes())
            end
        end)
    end
end)
