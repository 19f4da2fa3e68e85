-- Bad indices in compiled functions and captures, whose checks the host does not wait for.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"

local function then_wait(fn, ...)
    local arguments = table.pack(...)
    return function()
        fn(table.unpack(arguments))
        gpu.synchronize()
    end
end

describe("a bad index in a compiled function", function()
    local x, good, bad = gpu.array { 10.0, 20, 30 }, gpu.array { 3, 1 }, gpu.array { 1, 4 }

    it("is raised once, with its own line, by the first wait", function()
        local f = gpu.compile(function(at) return (x[at + 0]) end)
        local line = debug.getinfo(1, "l").currentline - 1
        for _ = 1, 3 do
            assert.same({ 30, 10 }, f(good):totable())
            expect.error(then_wait(f, bad), "indices_spec.lua:" .. line, "index 4 is out of range for 3 elements")
        end
    end)

    it("is raised by a read inside the call", function()
        local went_on = false
        expect.error(gpu.compile(function() went_on = x[bad]:sum() end), "index 4")
        assert.is_false(went_on)
    end)

    it("lets the writes before it happen, and none after it", function()
        local before, after, counts = gpu.zeros(2), gpu.zeros(2), gpu.zeros(3)
        local f = gpu.compile(function(at)
            before:assign(before + 1)
            after:assign(after + x[at + 0])
            counts:scatter_add(at, 1)
        end)
        f(good)
        f(good)
        expect.error(then_wait(f, bad), "index 4")
        assert.same({ { 3, 3 }, { 60, 20 }, { 2, 0, 2 } }, { before:totable(), after:totable(), counts:totable() })
    end)

    it("keeps later calls, and plain writes, from changing older arrays", function()
        local total = gpu.zeros(2)
        local f = gpu.compile(function(at) total:assign(total + x[at + 0]) end)
        expect.error(then_wait(function()
            f(bad)
            f(good)
            total:fill(7)
        end), "index 4")
        assert.same({ 0, 0 }, total:totable())
    end)

    it("may be a value beyond the length of a bincount", function()
        local f = gpu.compile(function(values) return (gpu.bincount(values, { length = 4 })) end)
        assert.same({ 0, 1, 0, 1 }, f(good):totable())
        expect.error(then_wait(f, bad), "bincount", "the value 4 is out of range for 4 bins")
    end)

    it("is raised when the command ends #statuses", function()
        local result = process.lua [[
            local x = gpuops.zeros(3)
            gpuops.compile(function() return (x[gpuops.array { 0 }]) end)()
        ]]
        assert.equal(1, result.status)
        expect.contains(result.stderr, "snippet.lua:2", "indices count from 1")
    end)
end)

describe("a capture", function()
    it("takes index arrays, and raises a bad one at the wait after that replay", function()
        local x, at, out = gpu.array { 10.0, 20, 30 }, gpu.array { 3, 1 }, gpu.zeros(2)
        local step = gpu.capture(function() out:assign(out + x[at]) end)
        step()
        at[1] = 9
        expect.error(then_wait(step), "index 9")
        at[1] = 2
        step()
        assert.same({ 50, 20 }, out:totable())
    end)

    it("checks its indices itself, whatever was known before, and vouches for them nowhere else", function()
        local x, at, out = gpu.array { 10, 20 }, gpu.array { 2 }, gpu.zeros(1, "int64")
        gpu.eval(x[at])
        local step = gpu.capture(function() out:assign(x[at] + x[at]) end)
        step()
        assert.same({ 40 }, out:totable())
        at[1] = 3
        expect.error(function() step(); gpu.synchronize() end, "index 3")
        gpu.capture(function() out:assign(x[at]) end)
        expect.error(function() return x[at] end, "index 3")
    end)

    it("takes a bincount that has a length, and names that cure for one that has none", function()
        local values, counts = gpu.array { 0, 2, 2 }, gpu.zeros(3, "int64")
        local step = gpu.capture(function() counts:assign(counts + gpu.bincount(values, { length = 3 })) end)
        step()
        values[1] = 1
        step()
        assert.same({ 1, 1, 4 }, counts:totable())
        expect.error(function() gpu.capture(function() gpu.bincount(values) end) end, "length")
    end)

    it("draws anew at each replay, as plain calls would", function()
        local captured, plain = gpu.random.default_rng(3), gpu.random.default_rng(3)
        local out = gpu.zeros(5)
        local step = gpu.capture(function() out:assign(captured:random(5) + captured:random(5)) end)
        for _ = 1, 3 do
            step()
            assert.same((plain:random(5) + plain:random(5)):totable(), out:totable())
            assert.same(plain:random(2):totable(), captured:random(2):totable())
        end
    end)

    it("takes operations on plain numbers", function()
        local out = gpu.zeros(2)
        gpu.capture(function() out:fill(gpu.sqrt(16) + gpu.array { 1, 2 }:sum()) end)()
        assert.same({ 7, 7 }, out:totable())
    end)
end)
