-- What whole scripts cost in compiles and in memory. Each runs in a process of its own.
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local function output_of(code, env)
    return process.output(process.lua("local gpu = gpuops\n" .. code, { env = env }))
end

local function with_empty_cache(code, mode)
    return output_of(code, { GPUOPS_CACHE_DIR = temp.folder(), GPUOPS_FUSE = mode or "1" })
end

describe("a script with an empty cache #huge", function()
    it("compiles few kernels to sum the kept steps of a loop from last to first", function()
        local total, compiles = with_empty_cache [[
            local s, kept = gpu.zeros(16), {}
            for step = 1, 200 do
                s = s * 0.5 + 1
                kept[step] = s
            end
            local total = 0
            for step = 200, 1, -1 do
                total = total + kept[step]:sum()
            end
            print(total, gpu.stats().compiles)
        ]]:match "(%S+)\t(%d+)"
        assert.near(16 * (2 * 200 - 2), tonumber(total), 1e-9)
        assert.is_true(tonumber(compiles) <= 6, compiles)
    end)

    it("compiles few kernels, and all early, for a running mean that is read now and then", function()
        local mean, early, all = with_empty_cache [[
            local avg, x, early, last = gpu.zeros(4096), gpu.ones(4096), nil, nil
            for frame = 1, 300 do
                avg = avg * 0.9 + x * 0.1
                last = frame % 30 == 0 and avg:mean() or last
                early = frame == 60 and gpu.stats().compiles or early
            end
            print(last, early, gpu.stats().compiles)
        ]]:match "(%S+)\t(%d+)\t(%d+)"
        assert.near(1 - 0.9 ^ 300, tonumber(mean), 1e-9)
        assert.equal(early, all)
        assert.is_true(tonumber(all) <= 6, all)
    end)

    it("compiles few kernels for a list that grows", function()
        local total, compiles = with_empty_cache [[
            local x, pieces, joined, total = gpu.ones(4), {}, gpu.zeros(0), 0
            for k = 1, 60 do
                pieces[k] = gpu.eval(x * k)
                joined = gpu.concatenate { joined, x * k }
                total = total + (k > 8 and gpu.stack(pieces):sum() or 0)
            end
            print(total + joined:sum(), gpu.stats().compiles)
        ]]:match "(%S+)\t(%d+)"
        assert.equal(4 * (60 * 61 * 62 / 6 - 8 * 9 * 10 / 6 + 60 * 61 / 2), tonumber(total))
        assert.is_true(tonumber(compiles) <= 10, compiles)
    end)

    local MANY_STRUCTURES = [[
        local x, total = gpu.array({ 1, 2 }, "int32"), 0
        for pattern = 0, 47 do
            local y = x
            for bit = 0, 5 do
                y = pattern >> bit & 1 == 1 and y + 1 or y * 1
            end
            total = total + y[1]
        end
        print(total, gpu.stats().compiles + gpu.stats().disk_hits, gpu.stats().launches)
    ]]

    it("compiles 40 fused kernels freely, and further ones once they have earned it", function()
        local env = { GPUOPS_CACHE_DIR = temp.folder(), GPUOPS_FUSE = "1" }
        assert.equal(("176\t%d\t%d\nearned\n"):format(40 + 2, 40 + 8 * 6), output_of(MANY_STRUCTURES .. [[
            local large, rounds = gpu.eval(gpu.ones(1 << 18, "int32")), 0
            repeat
                local before = gpu.stats().launches
                gpu.eval(large * 2 + 1)
                rounds = rounds + 1
            until gpu.stats().launches == before + 1 or rounds == 1e4
            print(rounds > 1 and rounds < 1e4 and "earned" or rounds)
        ]], env))
        env.GPUOPS_FUSE = "always"
        assert.equal("176\t48\t48\n", output_of(MANY_STRUCTURES, env))
    end)

    it("runs each operation by itself with GPUOPS_FUSE=0", function()
        assert.equal("176\t2\t288\n", with_empty_cache(MANY_STRUCTURES, "0"))
    end)
end)

describe("a script", function()
    it("writes one row of a grid in place, though each step also reads it", function()
        assert.equal("7996000.0\t1\n", output_of [[
            local e, total = gpu.ones { 2000, 2000 }, nil
            for _ = 1, 40 do
                e[1] = 0
                total = (e * 2):sum()
            end
            print(total, gpu.stats().bytes_peak // e.nbytes)
        ]])
    end)

    it("overwrites an array that cannot fit twice", function()
        assert.equal("3.0\n", output_of [[
            gpu.memory.set_limit(15e6)
            local a = gpu.zeros(1e6)
            for _ = 1, 3 do
                a:assign(a + 1)
                gpu.synchronize()
            end
            print(a:min())
        ]])
    end)

    it("writes an element of such an array after a formula has read it", function()
        assert.equal(("%.1f\n"):format(1e6 * 21 - 4), output_of [[
            gpu.memory.set_limit(15e6)
            local a, sum = gpu.ones(1e6), nil
            for i = 1, 5 do
                sum = (a + 4 * i):sum()
                a[i] = 0
            end
            print(sum)
        ]])
    end)

    it("builds on an array that cannot fit twice", function()
        assert.equal("40.0\ttrue\n", output_of [[
            gpu.memory.set_limit(6e6)
            local x, least = gpu.zeros(1e6, "float32"), nil
            for _ = 1, 40 do
                x = x + 1
                least = x:min()
            end
            print(least, gpu.stats().compiles + gpu.stats().disk_hits <= 12)
        ]])
    end)

    it("keeps small readings of an array that it writes, without copying the array", function()
        assert.equal("465000.0\t1\n", output_of [[
            gpu.memory.set_limit(30e6)
            local e, readings = gpu.ones { 1000, 1000 }, {}
            for i = 1, 30 do
                readings[i] = 1000 - e:sum(1)
                e[i] = 0
            end
            print(gpu.stack(readings):sum() + 30000, gpu.stats().bytes_peak // e.nbytes)
        ]])
    end)

    it("is told at the call of a write that cannot fit, and loses nothing", function()
        assert.equal("out of memory\t1.0\n", output_of [[
            gpu.memory.set_limit(30e6)
            local a = gpu.ones(2e6)
            local _, message = pcall(a.assign, a, a:flip() + 1)
            gpu.synchronize()
            print(message:match "out of memory", a:max())
        ]])
    end)

    it("evaluates 20,000 arrays of different shapes in one call", function()
        assert.equal("20000\t2.0\n", output_of [[
            local ones, arrays = gpu.ones(200 * 100), {}
            for k = 1, 20000 do
                arrays[k] = ones[{ { 1, (k % 200 + 1) * (k // 200 % 100 + 1) } }]:reshape(k % 200 + 1, -1) + 1
            end
            print(select("#", gpu.eval(table.unpack(arrays))), arrays[19999]:min())
        ]])
    end)
end)
