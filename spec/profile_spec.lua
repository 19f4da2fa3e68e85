local process = require "spec.support.process"
local temp = require "spec.support.temp"

-- The rows of a script's profile by name, and the result of running it.
local function profile(code, env)
    local result = process.lua("local gpu = gpuops\n" .. code, { flags = { "--profile" }, env = env })
    local rows = {}
    for calls, total, rate, name in result.stderr:gmatch " +(%d+) +([%d.]+) +[%d.]+ +([%d.-]+)  ([^\n]+)" do
        local row = { calls = tonumber(calls), milliseconds = tonumber(total), rate = tonumber(rate) }
        rows[name], rows[#rows + 1] = row, row
    end
    return rows, result
end

-- Up to the rounding of the two printed figures.
local function assert_bytes(expected, row)
    assert.is_true((row.rate - 0.005) * (row.milliseconds - 0.0005) * 1e6 <= expected)
    assert.is_true((row.rate + 0.005) * (row.milliseconds + 0.0005) * 1e6 >= expected)
end

describe("--profile", function()
    it("gives each kernel's calls and bytes, the costliest first", function()
        local rows, result = profile [[
            local x = gpu.frombytes(("\0"):rep(4e6), "float32")
            local row = gpu.frombytes(("\0"):rep(4e3), "float32")
            for _ = 1, 3 do gpu.sqrt(x):sum() end
            for _ = 1, 2 do gpu.eval(x:reshape{1000, 1000} + row) end
            gpu.ElementwiseKernel("T *x", "x[i] = 1", "set")(x)
            print(gpu.stats().launches)
        ]]
        assert.equal("6\n", process.output(result))
        for name, expected in pairs {
            ["float32: sqrt, sum"] = { 3, 4e6 }, ["float32: add"] = { 2, 8e6 + 4e3 }, set = { 1, 4e6 },
        } do
            local row = assert(rows[name], result.stderr)
            assert.equal(expected[1], row.calls)
            assert_bytes(expected[1] * expected[2], row)
        end
        assert.equal(6, rows["(all kernels)"].calls)
        assert.is_true(rows[1].milliseconds >= rows[2].milliseconds and rows[2].milliseconds >= rows[3].milliseconds)
    end)

    it("tells compiling from loading", function()
        local code, env = "gpu.array{1, 2}:sum()", { GPUOPS_CACHE_DIR = temp.folder() }
        local cold, warm = profile(code, env), profile(code, env)
        assert.same({ 1, 0 }, { cold["(compiling)"].calls, cold["(loading from the disk cache)"].calls })
        assert.same({ 0, 1 }, { warm["(compiling)"].calls, warm["(loading from the disk cache)"].calls })
        assert.is_true(cold["(compiling)"].milliseconds > 0)
    end)

    it("counts replays, and not what is only recorded", function()
        local rows = profile [[
            local x = gpu.array{1, 2}
            local step = gpu.capture(function() x:assign(x + 1) end)
            step() step()
        ]]
        assert.same({ 2, 2 }, { rows["replay of a capture"].calls, rows["(all kernels)"].calls })
    end)

    it("prints after os.exit or an error, and keeps the exit status #statuses", function()
        for ending, status in pairs { ["os.exit(3)"] = 3, ["os.exit(0, true)"] = 0, ["error 'x'"] = 1 } do
            local rows, result = profile("gpu.array{1, 2}:sum() " .. ending)
            assert.same({ status, 1 }, { result.status, rows["int64: sum"].calls })
        end
    end)
end)
