-- Compiled functions on memory that the host can see.
local counted = require "spec.support.counted"
local gpu = require "gpuops"
local hosts = require "spec.support.hosts"

local interface = hosts.module "interface"

-- `count` doubles of the memory at `address`, from the one after `skipped`.
local function lend(address, count, skipped)
    return assert(interface.push_array {
        data = address + 8 * (skipped or 0), dtype = "float64", device = "cpu", shape = { count }, strides = { 8 } })
end

local function seen_by_host(address)
    return { table.unpack({ ("dddd"):unpack(interface.peek(address, 32)) }, 1, 4) }
end

describe("lent memory in a compiled function", function()
    local address, memory

    before_each(function()
        address, memory = interface.allocate(("dddd"):pack(1, 2, 3, 4))
        assert(memory)
    end)

    it("fuses, and is up to date at the return", function()
        local x = lend(address, 4)
        local polynomial = gpu.compile(function() x:assign(((x + 1) * x + 2) * x - 3) end)
        assert.equal(1, counted(polynomial).launches)
        assert.same({ 1, 13, 39, 85 }, seen_by_host(address))
    end)

    it("is read during the call, so that the host may change it afterwards", function()
        local x = lend(address, 4)
        local result = gpu.compile(function() return x + 1 end)()
        interface.poke(address, ("d"):pack(100))
        assert.same({ 2, 3, 4, 5 }, result:totable())
    end)

    it("is up to date for a callback that synchronizes", function()
        local x = lend(address, 4)
        local seen, old = gpu.compile(function()
            local old = x + 0
            x:assign(x + 1)
            assert(interface.synchronize())
            local seen = seen_by_host(address)
            interface.poke(address, ("d"):pack(100))
            x:assign(x + 1)
            return seen, old
        end)()
        assert.same({ { 2, 3, 4, 5 }, { 1, 2, 3, 4 }, { 101, 4, 5, 6 } },
            { seen, old:totable(), seen_by_host(address) })
    end)

    it("may overlap another loan in a later call only", function()
        local step = gpu.compile(function(a, b)
            a:assign(a + 1)
            return b + 0
        end)
        for _ = 1, 3 do
            assert.same({ 3, 4 }, step(lend(address, 2), lend(address, 2, 2)):totable())
        end
        assert.same({ 6, 3 }, step(lend(address, 2), lend(address, 2, 1)):totable())
    end)

    it("is written even if the script drops its array", function()
        gpu.compile(function()
            lend(address, 4):fill(9)
            collectgarbage()
        end)()
        assert.same({ 9, 9, 9, 9 }, seen_by_host(address))
    end)
end)
