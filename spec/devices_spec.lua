local gpu = require "gpuops"
local lfs = require "lfs"
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local prologue = [[
    local function doubled()
        local double = gpuops.ElementwiseKernel("T x", "T y", "y = x + x", "twice")
        return table.concat(double(gpuops.array { 1, 2, 3 }):totable(), " ")
    end
    local function host(name) return assert(package.loadlib(arg[1], name)) end
]]

local function run(code, env)
    return process.lua(prologue .. code, { env = env, args = { native.library "host" } })
end

local function output(code, env)
    return process.output(run(code, env))
end

local function cold_cpu(env)
    env.GPUOPS_DEVICE, env.GPUOPS_CACHE_DIR = "cpu", temp.path "cache"
    return env
end

describe("choosing a device", function()
    it("lists GPUs, the CPU, then the emulator, and never the compile check", function()
        local devices = gpu.devices()
        assert.equal("cpu", tostring(devices[#devices - 1]))
        assert.equal("emulator", tostring(devices[#devices]))
        for index = 1, #devices - 2 do
            assert.matches("^cuda:%d+$", tostring(devices[index]))
        end
    end)

    it("names the choices when a name is unknown, and stays where it was", function()
        local before = gpu.device()
        for _, name in ipairs { "tpu", "", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999999999999" } do
            expect.error(function() gpu.use(name) end, "unknown device", '"cpu"', '"cuda"')
        end
        assert.equal(before, gpu.device())
    end)

    it("says what is missing for a GPU that is not there", function()
        expect.error(function() gpu.use "cuda:28" end, '"cuda:28" is not available', "NVIDIA driver")
    end)

    it("does not fall back from the device that GPUOPS_DEVICE names #statuses", function()
        local result = run("doubled()", { GPUOPS_DEVICE = "cuda:28" })
        assert.equal(1, result.status)
        expect.contains(result.stderr, "cuda:28", "GPUOPS_DEVICE")
    end)

    it("opens no driver until a GPU is needed #stand_in", function()
        local code = [[
            local function driver_is_open()
                return io.open("/proc/self/maps"):read "a":find "libcuda" ~= nil
            end
            require "gpuops"
            print(driver_is_open())
            gpuops.use "cpu"
            print(doubled(), driver_is_open())
            gpuops.devices()
            print(driver_is_open())
        ]]
        assert.equal("false\n2 4 6\tfalse\ntrue\n", output(code, native.fake_gpu()))
    end)
end)

describe("the CPU's compiler", function()
    it("is named when it is missing, and the script goes on", function()
        local code = "print(select(2, pcall(doubled))) print(gpuops.array { 7 }:totable()[1])"
        expect.contains(output(code, cold_cpu { CXX = "no-such-compiler -O1" }),
            '"no-such-compiler"', "package g++", "\n7\n")
        expect.contains(output(code, cold_cpu { CXX = temp.folder() }),
            "no C++ compiler", "\n7\n")
    end)

    it("is found once it has been installed", function()
        local path = temp.path "compiler"
        local code = ([[
            assert(not pcall(doubled))
            assert(os.rename(%q, %q))
            print(doubled())
        ]]):format(path .. ".new", path)
        temp.write(path .. ".new", '#!/bin/sh\nexec c++ "$@"\n')
        process.output(process.run { "chmod", "+x", path .. ".new" })
        assert.equal("2 4 6\n", output(code, cold_cpu { CXX = path }))
    end)

    it("may be several words", function()
        local code = [[
            local add = gpuops.ElementwiseKernel("T x", "T y", "y = x + FROM_CXX")
            print(add(gpuops.array { 1 }):totable()[1])
        ]]
        assert.equal("6\n", output(code, cold_cpu { CXX = " env  g++ -DFROM_CXX=5" }))
    end)

    it("is reported when it fails without a word", function()
        local result = run("doubled()", cold_cpu { CXX = "false" })
        expect.contains(result.stderr, "twice", "the compiler false produced no library")
    end)

    for _, habit in ipairs { "ignore_children", "reap_children" } do
        it("works in a host that calls " .. habit, function()
            local code = ([[
                host %q ()
                print(doubled())
                print(select(2, pcall(gpuops.ElementwiseKernel("T x", "T y", "y = oops"), gpuops.array { 1 })))
            ]]):format(habit)
            expect.contains(output(code, cold_cpu {}), "2 4 6\n", "operation, line 1:", "oops")
        end)
    end

    it("leaves nothing in the temporary folder, whatever its name", function()
        local folder = temp.path "a b;$c"
        assert(lfs.mkdir(folder))
        local code = [[
            print(doubled())
            assert(not pcall(gpuops.ElementwiseKernel("T x", "T y", "y = oops"), gpuops.array { 1 }))
        ]]
        assert.equal("2 4 6\n", output(code, cold_cpu { TMPDIR = folder }))
        assert.is_true(lfs.rmdir(folder))
    end)

    it("never flushes the host's subnormals", function()
        local code = [[
            local halve = gpuops.ElementwiseKernel{ in_params = "T x", out_params = "T y",
                operation = "y = x / 2", options = { "-ffast-math", "-Ofast", "--use_fast_math" } }
            local tiny = 2.0 ^ -1022
            print(string.pack("d", halve(gpuops.array { tiny }):totable()[1]) == string.pack("i8", 1 << 51),
                string.pack("d", tiny / 2) == string.pack("i8", 1 << 51))
        ]]
        assert.equal("true\ttrue\n", output(code, { GPUOPS_DEVICE = "cpu" }))
    end)
end)

describe("the CPU's threads", function()
    local large_sum = [[
        local wave = gpuops.ElementwiseKernel("", "float32 y", "y = sinf(0.37f * i)")
        local total = gpuops.ReductionKernel{ in_params = "T x", out_params = "T y",
            map_expr = "x", reduce_expr = "a + b", neutral = "0" }
        local function large_sum() return ("%a"):format(total(wave { size = 3000017 })) end
        local function thread_count()
            return tonumber(io.open("/proc/self/status"):read "a":match "Threads:%s*(%d+)")
        end
    ]]

    local function with_threads(count, code)
        return output(large_sum .. code, { GPUOPS_DEVICE = "cpu", GPUOPS_THREADS = count })
    end

    it("give the same bits however many there are", function()
        local alone = with_threads(1, "print(large_sum())")
        assert.equal(alone, with_threads(2, "print(large_sum())"))
        assert.equal(alone, with_threads(7, "print(large_sum())"))
    end)

    it("start only for large work", function()
        local code = "doubled() print(thread_count()) large_sum() print(thread_count())"
        assert.equal("1\n3\n", with_threads(3, code))
    end)

    it("start afresh in a forked child", function()
        local code = [[
            local before = large_sum()
            local who = host "in_child" "child" or "parent"
            print(who, large_sum() == before, thread_count(), doubled())
        ]]
        assert.equal("child\ttrue\t3\t2 4 6\nparent\ttrue\t3\t2 4 6\n", with_threads(3, code))
    end)

    it("must be a whole number in range #statuses", function()
        for _, count in ipairs { "0", "-2", "many", "2.5", "1025" } do
            local result = run("doubled()", { GPUOPS_DEVICE = "cpu", GPUOPS_THREADS = count })
            assert.equal(1, result.status)
            expect.contains(result.stderr, "GPUOPS_THREADS", '"' .. count .. '"')
        end
    end)
end)

local forking = [[
    doubled()
    if host "in_child" (true) then
        print(select(2, pcall(doubled)))
        gpuops.use "cpu"
        print("child", doubled())
    else
        print("parent", doubled())
    end
]]

describe("a GPU", function()
    only.gpu("is refused in a forked child, and the parent goes on #forks", function()
        expect.contains(output(forking), "made by fork", "child\t2 4 6\nparent\t2 4 6\n")
    end)
end)

describe("with a #stand_in for the driver, a GPU", function()
    local with_nvrtc = only.when(native.has_nvrtc, "NVRTC")

    with_nvrtc("is the default, and is described", function()
        assert.equal("cuda:0\n", output("print(gpuops.device())", native.fake_gpu()))
        local info = process.gpuops({ "--info" }, { env = native.fake_gpu() })
        expect.contains(process.output(info), "cuda:0", "Fake GPU", "NVRTC", "sm_90")
    end)

    with_nvrtc("leaves the host's context current", function()
        local code = [[
            assert(package.loadlib("libcuda.so.1", "enter_host_context"))()
            doubled()
            collectgarbage()
            gpuops.memory.trim()
            print(assert(package.loadlib("libcuda.so.1", "in_host_context"))(true))
        ]]
        assert.equal("true\n", output(code, native.fake_gpu()))
    end)

    with_nvrtc("leaves a thread that had no context with none", function()
        local code = [[
            doubled()
            gpuops.stream():run(gpuops.capture(function() gpuops.zeros(1) end))
            gpuops.event():synchronize()
            print(assert(package.loadlib("libcuda.so.1", "in_no_context"))(true))
        ]]
        assert.equal("true\n", output(code, native.fake_gpu()))
    end)

    with_nvrtc("is refused in a forked child", function()
        expect.contains(output(forking, native.fake_gpu()), "made by fork", "child\t2 4 6\nparent")
    end)

    with_nvrtc("gets CUBIN, or PTX if it is newer than NVRTC", function()
        assert.matches("^loaded CUBIN", output("doubled()", native.fake_gpu { FAKE_TRACE = 1 }))
        local future = native.fake_gpu { FAKE_TRACE = 1, FAKE_CAPABILITY = 250 }
        assert.matches("^loaded PTX", output("doubled()", future))
    end)

    with_nvrtc("that is too old for NVRTC is an error naming both", function()
        local result = run('gpuops.use "cuda"; doubled()', native.fake_gpu { FAKE_CAPABILITY = 35 })
        assert.matches("capability 3%.5 is too old for NVRTC 1%d%.%d", result.stderr)
    end)

    with_nvrtc("whose driver is too old for NVRTC is an error naming both", function()
        local result = run('gpuops.use "cuda"; doubled()', native.fake_gpu { FAKE_VERSION = 11080 })
        assert.matches("NVRTC 1%d%.%d+ is too new for the driver, which is for CUDA 11%.8",
            result.stderr)
    end)

    it("is passed over with one warning when NVRTC is unusable", function()
        local toolkit = temp.folder()
        assert(lfs.mkdir(toolkit .. "/lib"))
        assert(lfs.link(native.library "host", toolkit .. "/lib/libnvrtc.so.13", true))
        local result = run("print(gpuops.device(), doubled(), #gpuops.devices())",
            native.fake_gpu { CUDA_HOME = toolkit })
        assert.equal("cpu\t2 4 6\t2\n", process.output(result))
        assert.matches("^gpuops: warning: [^\n]*NVRTC[^\n]*\n$", result.stderr)
    end)
end)
