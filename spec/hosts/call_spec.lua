-- gpuops_call and gpuops_get_stat.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local hosts = require "spec.support.hosts"

local host = hosts.module "interface"

describe("gpuops_call", function()
    local address, memory, samples

    local function seen_by_host()
        return { table.unpack({ ("dddd"):unpack(host.peek(address, 32)) }, 1, 4) }
    end

    before_each(function()
        address, memory = host.allocate(("dddd"):pack(1, 2, 3, 4))
        samples = assert(memory and host.push_array {
            data = address, dtype = "float64", device = "cpu", shape = { 4 }, strides = { 8 } })
    end)

    it("passes arguments and results as lua_pcall does", function()
        assert.same({ n = 4, true, 2, nil, 1 }, table.pack(host.call(function(a, b) return b, nil, a end, 1, 2)))
    end)

    it("runs an ordinary script on lent memory in one pass", function()
        local function polynomial(x, k) x:assign((((x + k) * x + 2) * x - 3) * x + 4) end
        for k = 1, 4 do
            host.poke(address, ("dddd"):pack(1, 2, 3, 4))
            assert.equal(1, counted(function() assert(host.call(polynomial, samples, k)) end).launches)
            for x, value in ipairs(seen_by_host()) do
                assert.equal((((x + k) * x + 2) * x - 3) * x + 4, value)
            end
        end
    end)

    it("keeps what the script leaves in its variables", function()
        local average = 0
        local function smooth(x) average = average * 0.5 + x end
        for _ = 1, 4 do
            assert(host.call(smooth, samples))
        end
        assert.same({ 1.875, 3.75, 5.625, 7.5 }, average:totable())
    end)

    it("gives an error as it was raised, after the writes before it", function()
        local failure = {}
        local succeeded, raised = host.call(function(x)
            x:assign(x * 2)
            error(failure)
        end, samples)
        assert.is_false(succeeded)
        assert.equal(failure, raised)
        assert.same({ 2, 4, 6, 8 }, seen_by_host())
    end)

    it("gives a message to gpuops_error too", function()
        local _, raised, message = host.call(function(x) return x + x:reshape(2, 2) end, samples)
        expect.contains(raised, "call_spec.lua:", "broadcast")
        expect.contains(message, raised)
        expect.contains(select(2, host.call(5)), "expected a function")
    end)

    it("nests", function()
        assert(host.call(function(x) assert(host.call(x.assign, x, x + 1)) end, samples))
        assert.same({ 2, 3, 4, 5 }, seen_by_host())
    end)
end)

describe("gpuops_get_stat", function()
    it("gives each field of gpu.stats()", function()
        collectgarbage "stop"
        finally(function() collectgarbage "restart" end)
        gpu.arange(10):sum()
        for name, value in pairs(gpu.stats()) do
            assert.equal(value, host.get_stat(name))
        end
        assert.is_true(host.get_stat "launches" > 0)
    end)

    it("refuses another name, and NULL", function()
        expect.contains(select(2, host.get_stat "lunches"), "gpuops_get_stat", "lunches")
        expect.contains(select(2, host.get_stat()), "NULL")
    end)
end)
