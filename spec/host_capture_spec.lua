-- A host may capture a stream of its own into a CUDA graph while a script works.
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local WORK = {
    ["allocates, compiles and reads back"] = [[
        gpuops.ElementwiseKernel("T x", "T y", "y = 3 * x + 41")(gpuops.ones(1 << 23)):sum()
        gpuops.event():synchronize()
    ]],
    ["gives memory back to the driver"] = [[
        gpuops.eval(gpuops.ones(1 << 23) + 1):free()
        gpuops.memory.trim()
    ]],
    ["evicts cuFFT's plans"] = [[
        for length = 2, 40 do
            gpuops.fft.fft(gpuops.zeros(length, "complex64"))
        end
    ]],
    ["makes a graph of its own"] = [[
        local x = gpuops.zeros(4)
        gpuops.capture(function() x:assign(x + 1) end)()
        gpuops.synchronize()
    ]],
}

local function printed_in_capture(work, env)
    return process.output(process.lua([[
        assert(assert(package.loadlib(arg[1], "begin_capture"))(true))
    ]] .. work .. [[
        print(assert(package.loadlib(arg[1], "end_capture"))(true) and "captured" or "spoiled")
    ]], { env = env, args = { native.library "capturing_host" } }))
end

local function stand_ins()
    return native.fake_gpu { CUDA_HOME = native.fake_toolkit(), GPUOPS_CACHE_DIR = temp.path "cache" }
end

describe("a host's capture outlasts a script that", function()
    for name, work in pairs(WORK) do
        it(name .. ", on a #stand_in", function()
            assert.matches("captured\n$", printed_in_capture(work, stand_ins()))
        end)

        only.gpu(name, function()
            assert.equal("captured\n", printed_in_capture(work, { GPUOPS_DEVICE = "cuda:0" }))
        end)
    end
end)

describe("the host's thread", function()
    it("keeps its mode of capture, on a #stand_in", function()
        local code = WORK["gives memory back to the driver"]
            .. 'print(assert(package.loadlib("libcuda.so.1", "in_global_capture_mode"))(true))'
        assert.equal("true\n", process.output(process.lua(code, { env = stand_ins() })))
    end)
end)

describe("memory that goes back to the driver", function()
    only.gpu("outlasts the work that still uses it", function()
        assert.equal("7340032\n", process.output(process.lua [[
            local late_copy = gpuops.SourceModule [=[
                __global__ void late_copy(int *to, const int *from, int count) {
                    for (long long start = clock64(); clock64() - start < 500000000;) {}
                    for (int k = threadIdx.x; k < count; k += blockDim.x) to[k] = from[k * 8];
                }]=]:get_function "late_copy"
            local from, to = gpuops.eval(gpuops.full(8 << 20, 7, "int32")), gpuops.empty(1 << 20, "int32")
            late_copy(to, from, 1 << 20, { grid = 1, block = 256 })
            from:free()
            gpuops.memory.trim()
            gpuops.stream():run(function() gpuops.eval(gpuops.full(8 << 20, 1, "int32")) end)
            print(to:sum())
        ]]))
    end)
end)
