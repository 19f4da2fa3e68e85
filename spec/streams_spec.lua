local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

-- On a GPU this takes some milliseconds, so work that fails to wait for it gets ahead.
local slow_copy = gpu.ElementwiseKernel("float64 x, int64 rounds", "float64 y", [[
    double spin = x;
    for (long long k = 0; k < rounds; k++) spin = spin * 0.5 + 1;
    y = spin > 1e300 ? 0 : x]])
local ROUNDS = only.on_gpu and 3000000 or 10

local function launches(fn)
    local before = gpu.stats().launches
    fn()
    return gpu.stats().launches - before
end

describe("a stream", function()
    it("passes arguments and results through :run, and evaluates the results", function()
        local x = gpu.array { 1.0, 2.0 }
        local results
        assert.equal(1, launches(function()
            results = table.pack(gpu.stream():run(function(a, k) return a + k, nil, "text" end, x, 1))
        end))
        assert.equal("", gpu.explain(results[1]))
        assert.same({ 3, { 2, 3 }, "text" }, { results.n, results[1]:totable(), results[3] })
    end)

    it("leaves other deferred work for whoever needs it", function()
        local x, y = gpu.array { 1.0, 2.0 }, nil
        assert.equal(0, launches(function() gpu.stream():run(function() y = x + 1 end) end))
        assert.same({ 2, 3 }, y:totable())
    end)

    it("is ordered after other streams that use the same array", function()
        local first, second, x = gpu.stream(), gpu.stream(), gpu.array { 1.0, 2.0 }
        local y = first:run(slow_copy, x, ROUNDS)
        local z = second:run(function() return y + 1 end)
        x:fill(0)
        assert.same({ 2, 3 }, z:totable())
    end)

    it("keeps reading an array that is dropped, while its memory is filled anew", function()
        local x = gpu.array { 1.0, 2.0 }
        local y = gpu.stream():run(function()
            return slow_copy(gpu.array { 0.0, 0.0 }, ROUNDS) + x
        end)
        x:free()
        for _ = 1, 4 do
            gpu.empty(2):fill(9)
        end
        assert.same({ 1, 2 }, y:totable())
    end)

    it("waits for an event", function()
        local first, second, y = gpu.stream(), gpu.stream(), nil
        local done = first:run(function()
            y = slow_copy(gpu.array { 5.0 }, ROUNDS)
            return gpu.event()
        end)
        second:wait(done)
        second:synchronize()
        done:synchronize()
        assert.equal(5, second:run(function() return y:sum() end))
    end)

    it("nests, even inside itself, and passes on an error unchanged", function()
        local outer, inner, fault = gpu.stream(), gpu.stream(), {}
        local x = gpu.array { 1.0, 2.0 }
        local y = outer:run(function()
            assert.equal(fault, select(2, pcall(inner.run, inner, error, fault)))
            return inner:run(outer.run, outer, function() return x + 1 end) + 1
        end)
        assert.same({ 3, 4 }, y:totable())
    end)

    it("cannot be yielded across, but may run a coroutine", function()
        local stream = gpu.stream()
        expect.error(coroutine.wrap(function() stream:run(coroutine.yield) end), "yield across")
        assert.equal(7, stream:run(coroutine.wrap(function() coroutine.yield(7) end)))
    end)

    it("names a wrong argument", function()
        local stream = gpu.stream()
        expect.error(function() stream:run(3) end, "streams_spec.lua", "run: ", "a function", "a number")
        expect.error(function() stream.run(gpu.event(), print) end, "a stream", "an event")
        expect.error(function() stream:wait(stream) end, "wait: ", "an event", "a stream")
        expect.error(function() return gpu.ones(1) + stream end, "a stream")
    end)
end)

describe("a capture", function()
    it("sees a write to an array that is then freed", function()
        local a, b = gpu.array { 1.0, 2.0 }, gpu.zeros(2)
        local step = gpu.capture(function() b:assign(a * 2) end)
        a:fill(10)
        a:free()
        step()
        assert.same({ 20, 20 }, b:totable())
    end)

    it("records without running, and each replay runs and is counted", function()
        local x, step = gpu.array { 1.0, 2.0 }, nil
        assert.equal(0, launches(function()
            step = gpu.capture(function()
                for _ = 1, 3 do
                    gpu.eval(x:assign(x * 2 + 1))
                end
            end)
        end))
        assert.same({ 1, 2 }, x:totable())
        assert.is_true(launches(step) > 0)
        step()
        assert.same({ 127, 191 }, x:totable())
    end)

    it("computes what was pending first, and sees later writes to its inputs", function()
        local x, out = gpu.array { 1.0, 2.0 }, gpu.zeros(2)
        local pending = x + 1
        local step = gpu.capture(function() out:assign(pending + x) end)
        local reader = x + 1
        x:assign(x + 1)
        x:assign(x:flip())
        step()
        assert.same({ { 5, 5 }, { 2, 3 } }, { out:totable(), reader:totable() })
    end)

    it("is a write to those that are pending when it replays", function()
        local x = gpu.array { 1.0, 2.0 }
        local step = gpu.capture(function() x:fill(0) end)
        local before = x + 1
        step()
        assert.same({ { 2, 3 }, { 0, 0 } }, { before:totable(), x:totable() })
    end)

    local programs = {
        ["a value read after its source is overwritten"] = function(a, b)
            local old = a + 1
            a:assign(old + 1)
            b:assign(old + b)
        end,
        ["a swap through temporaries"] = function(a, b)
            local first, second = a:copy(), b:copy()
            a:assign(second + 1)
            b:assign(first)
        end,
        ["overlapping views"] = function(a, b)
            a[{ { 2 } }] = a[{ { 1, -2 } }] + 1
            b:assign(b:flip())
        end,
        ["one element, with a reader of the whole"] = function(a, b)
            local old = a + 1
            a[1] = -1
            b:assign(old + b)
        end,
        ["reductions and scans"] = function(a, b)
            b:assign(a:sum { keepdims = true } + b)
            b:cumsum { out = a }
        end,
        ["lists and zeros that it then changes"] = function(a, b)
            local list, zeros = gpu.array { 1.0, 2.0 }, gpu.zeros(#a)
            list:assign(list + 1)
            zeros:assign(zeros + b)
            a:assign(zeros + a)
            b[{ { 1, 2 } }] = list
        end,
        ["temporaries that are freed on the way"] = function(a, b)
            for _ = 1, 3 do
                local first <close> = gpu.eval(a + 1)
                local second <close> = gpu.eval(first + b)
                a:assign(second)
            end
        end,
        ["a pointer-style kernel"] = function(a, b)
            local old = a + 1
            gpu.ElementwiseKernel("T *x, const T *y", "x[i] += y[i]")(a, b)
            b:assign(old + b)
        end,
        ["streams and events"] = function(a, b)
            local side = gpu.stream()
            side:wait(gpu.event())
            a:assign(side:run(function() return a + b end))
        end,
    }
    local size = tostring(gpu.device()) == "emulator" and 20000 or 300000
    for name, program in pairs(programs) do
        it("replays, on any stream, as running would: " .. name, function()
            local function inputs()
                return gpu.arange(size, "float64") % 7, gpu.ones(size)
            end
            local a, b = inputs()
            local step = gpu.capture(function() program(a, b) end)
            collectgarbage()
            gpu.memory.trim()
            local expected_a, expected_b = inputs()
            for _, replay in ipairs { step, function() gpu.stream():run(step) end, step } do
                replay()
                program(expected_a, expected_b)
            end
            assert.is_true(a:tobytes() == expected_a:tobytes() and b:tobytes() == expected_b:tobytes())
        end)
    end

    it("keeps the arrays that it uses until it is collected", function()
        local function in_use()
            collectgarbage()
            return gpu.stats().bytes_in_use
        end
        local out = gpu.zeros(1000)
        local before = in_use()
        local x = gpu.full(1000, 3.0)
        local steps = { gpu.capture(function() out:assign(x + 1) end) }
        x:free()
        gpu.eval(gpu.full(1000, 9.0))
        steps[1]()
        assert.same({ 4, before + 8000 }, { out[1000], in_use() })
        steps[1] = nil
        assert.equal(before, in_use())
    end)

    it("reuses the memory of its dead temporaries", function()
        local x = gpu.zeros(1000)
        collectgarbage()
        local before = gpu.stats().bytes_in_use
        local step = gpu.capture(function()
            for _ = 1, 50 do
                local next <close> = gpu.eval(x + 1)
                x:assign(next)
            end
        end)
        assert.is_true(gpu.stats().bytes_in_use - before <= 16000)
        step()
        assert.equal(50, x[1])
    end)

    it("may replay another, which it then keeps, but may not begin one", function()
        local x = gpu.zeros(2)
        local steps = { gpu.capture(function() x:assign(x + 1) end) }
        local twice = gpu.capture(function()
            expect.error(function() gpu.capture(print) end, "inside another")
            steps[1]()
            steps[1]()
        end)
        steps[1] = nil
        collectgarbage()
        local before = x + 1
        assert.equal(2, launches(function() gpu.eval(before) twice() end) - 1)
        assert.same({ 2, 1 }, { x[1], before[1] })
    end)

    it("records work on every device that it meets", function()
        local other = tostring(gpu.device()) == "cpu" and "emulator" or "cpu"
        local here, there = gpu.zeros(2), gpu.zeros(2, { device = other })
        local step = gpu.capture(function() here:fill(1) there:fill(2) end)
        assert.same({ 0, 0 }, { here[1], there[1] })
        step()
        assert.same({ 1, 2 }, { here[1], there[1] })
    end)

    it("records a raw kernel, with its arguments and its module's globals", function()
        local module = gpu.SourceModule [[
            __device__ int calls;
            __global__ void count(double *x, double step) { x[0] += step * ++calls; }]]
        local x = gpu.zeros(1)
        local step = gpu.capture(function() module:get_function "count" (x, 10, { grid = 1, block = 1 }) end)
        assert.equal(0, x[1])
        step()
        step()
        assert.same({ 30, 2 }, { x[1], module:get_global "calls":item() })
    end)

    it("refuses to read to the host or to wait, and leaves nothing done", function()
        local x, stream, event = gpu.ones(4), gpu.stream(), gpu.event()
        for _, read in ipairs {
            function() return x[1] end, function() return x:sum() end,
            function() return (x + 1):totable() end, function() return tostring(x) end,
            gpu.synchronize, function() stream:synchronize() end, function() event:synchronize() end,
        } do
            expect.error(function() gpu.capture(function() x:fill(5) read() end) end, "capture", "host")
        end
        assert.equal(4, x:sum())
    end)

    it("withdraws the arrays made inside, but not views of older ones", function()
        local x, made = gpu.ones(4), nil
        for _, ending in ipairs { type, error } do
            pcall(gpu.capture, function()
                made = { x + 1, gpu.zeros(2), gpu.eval(x + 1):flip(), view = x:flip() }
                ending "end"
            end)
            for _, array in ipairs(made) do
                expect.error(function() return array + 1 end, "made inside a capture")
                expect.error(function() array:fill(1) end, "made inside a capture")
                array:free()
            end
            assert.equal(1, made.view[1])
        end
    end)

    it("cannot be yielded across, and takes a function and no more", function()
        expect.error(coroutine.wrap(function() gpu.capture(coroutine.yield) end), "yield across")
        expect.error(function() gpu.capture(gpu.ones(1)) end, "capture: ", "a function", "an array")
        expect.error(function() gpu.capture(function() end)(1) end, "replay: ", "no arguments")
        assert.equal(2, gpu.ones(2):sum())
    end)

    it("may be in progress when the state closes", function()
        assert.same({ status = 0, stdout = "", stderr = "" }, require("spec.support.process").lua [[
            local x = gpuops.ones(4)
            gpuops.stream():run(gpuops.capture, function() x:assign(x + 1) Y = x + 1 os.exit(0, true) end)
        ]])
    end)
end)
