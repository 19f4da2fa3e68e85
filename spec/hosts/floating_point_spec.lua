-- The caller's floating-point mode neither changes a result nor is changed by a call.
local hosts = require "spec.support.hosts"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local module
setup(function() module = hosts.module_path "caller" end)

-- In a new process, so that the threads and the library's files start under the mode.
local function output_of(code, ...)
    local preamble = "local gpu, caller = gpuops, package.loadlib(arg[1], 'luaopen_caller')() "
    return process.output(process.lua(preamble .. code,
        { args = { module, ... }, env = { GPUOPS_THREADS = 3 } }))
end

describe("a caller that flushes to zero", function()
    it("leaves no trace in the threads that its call starts", function()
        assert.equal("4000000\t4000000\t90000\n", output_of [[
            local function count() return gpu.count_nonzero(gpu.full(4e6, 1e-40, "float32") * 1.5) end
            local function products()
                local tiny = gpu.full({ 300, 300 }, 1e-22, "float32")
                return gpu.count_nonzero(tiny:matmul(tiny))
            end
            caller.set_float_mode "flush"
            local during = count()
            products()
            caller.set_float_mode "default"
            print(during, count(), products())
        ]])
    end)
end)

describe("results and the caller's mode", function()
    -- Each expected value is computed by plain Lua before the mode is set.
    local CHECKS = [[
        local function single(x) return (string.unpack("f", string.pack("f", x))) end
        local path, tiny = arg[3], single(1e-40)
        local checks = {
            { 1 / 3, function() return (gpu.ones(1e6) / 3):max() end },
            { 1 / 10, function() return (gpu.ones(1e6) / 10):min() end },
            { single(0.7), function() return gpu.array({ 0.7 }, "float32")[1] end },
            { single(0.1), function() return gpu.array({ 0.1 }, "float32")[1] end },
            { tiny, function() return gpu.array({ 1e-40 }, "float32")[1] end },
            { 1 / 3, function() return gpu.linspace(0, 1, 4)[2] end },
            { 0.1 * 0.3, function() return gpu.full({ 1, 1 }, 0.1):matmul(gpu.full({ 1, 1 }, 0.3)):sum() end },
            { 0.1 + 0.7, function() return gpu.fft.fft(gpu.array { 0.1, 0.7 }):real()[1] end },
            { 1e-30, function() return gpu.read_csv(path):sum() end },
            { math.huge, function() return (1 / gpu.zeros(1e6)):min() end },
            { math.huge, function() return gpu.array({ 1e300 }):astype "float32"[1] end },
            { 1000000, function() return gpu.isnan(gpu.zeros(1e6) / 0):sum() end },
        }
        caller.set_float_mode(arg[2])
        local before, results = caller.float_state(), {}
        for index, check in ipairs(checks) do
            results[index] = check[2]()
            assert(caller.float_state() == before, index)
        end
        local _, problem = pcall(function() return gpu.ones(2) + gpu.ones(3) end)
        assert(caller.float_state() == before and problem:find "snippet.lua:%d+: add", problem)
        caller.set_float_mode "default"
        for index, check in ipairs(checks) do
            assert(results[index] == check[1], ("%d: %a"):format(index, results[index]))
        end
        print(#results)
    ]]

    for _, mode in ipairs { "default", "flush", "upward", "downward", "traps" } do
        it("are both as they should be under " .. mode, function()
            assert.equal("12\n", output_of(CHECKS, mode, temp.file("1e-30\n", "tiny.csv")))
        end)
    end

    it("cannot be parted by a yield", function()
        assert.equal("false\ttrue\ttrue\n", output_of [[
            caller.set_float_mode "upward"
            local before = caller.float_state()
            local ok, problem = coroutine.resume(coroutine.create(gpu.timeit), coroutine.yield)
            print(ok, problem:find "yield" ~= nil, caller.float_state() == before)
        ]])
    end)
end)
