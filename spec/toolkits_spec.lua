-- Finding NVIDIA's libraries, and keeping to what each version and card can do. The driver and the
-- libraries of CUDA 12 are stand-ins.
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local function environment(env)
    for _, name in ipairs { "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX" } do
        env[name] = env[name] or false
    end
    env.FAKE_ANSWER = 1 -- so that a matrix passes for finite
    env.GPUOPS_CACHE_DIR, env.GPUOPS_DEVICE = temp.path "cache", "cuda"
    return native.fake_gpu(env)
end

local function output(code, env)
    return process.output(process.lua(code, { env = environment(env) }))
end

local function info(env)
    return process.output(process.gpuops({ "--info" }, { env = environment(env) }))
end

local TRANSFORM = "gpuops.fft.fft(gpuops.zeros(8, 'complex64'))"

-- The machine's own libraries are found before an environment's.
local without_cuda_12 = only.when(not info { FAKE_VERSION = 12080 }:find "compiler: NVRTC 12", "no CUDA 12")

describe("#stand_in libraries", function()
    local function pip_folder(file)
        return "lib/python3.12/site-packages/nvidia/" .. file:match "lib(%a+)" .. "/lib"
    end

    for _, case in ipairs {
        { "by pip in a virtual environment", "VIRTUAL_ENV", pip_folder },
        { "by pip in a conda environment", "CONDA_PREFIX", pip_folder },
        { "by conda", "CONDA_PREFIX" },
    } do
        without_cuda_12("are found when installed " .. case[1], function()
            local root = native.fake_toolkit(case[3])
            expect.contains(info { FAKE_VERSION = 12080, [case[2]] = root }, "NVRTC 12.4 (" .. root)
            assert.equal("made 8\n", output(TRANSFORM, { FAKE_VERSION = 12080, [case[2]] = root }))
        end)
    end

    without_cuda_12("that are missing are named, with the places that were searched", function()
        local root = native.fake_toolkit()
        assert(os.remove(root .. "/lib/libcufft.so.11"))
        expect.contains(output(("print(pcall(function() %s end))"):format(TRANSFORM),
            { FAKE_VERSION = 12080, VIRTUAL_ENV = root }),
            "libcufft.so.11 was not found", "VIRTUAL_ENV (" .. root, "CONDA_PREFIX (not set)", "libcufft-12-4")
    end)

    without_cuda_12("that need a missing one give the loader's message", function()
        local root, needed = native.fake_toolkit(), temp.path "libnvJitLink.so.12"
        local function build(path, flag, ...)
            process.output(process.run { "cc", "-shared", "-o", path, flag, ... })
        end
        build(needed, "-Wl,-soname,libnvJitLink.so.12", "-xc", "/dev/null")
        build(root .. "/lib/libcusolver.so.11", "-Wl,--no-as-needed", needed)
        local code = "print(pcall(gpuops.linalg.det, gpuops.zeros { 2, 2 }))"
        for _, variable in ipairs { "CUDA_HOME", "VIRTUAL_ENV" } do
            expect.contains(output(code, { FAKE_VERSION = 12080, [variable] = root }),
                "libcusolver is there, but cannot be loaded: libnvJitLink.so.12: cannot open")
        end
    end)

    it("that refuse a matrix for its size have their limit named", function()
        local printed = output([[
            print(pcall(gpuops.linalg.eigh, gpuops.zeros { 40, 40 }))
            print(pcall(gpuops.linalg.svd, gpuops.zeros { 50, 40 }))
        ]], { CUDA_HOME = native.fake_toolkit() })
        expect.contains(printed, "eigh: a matrix of 40 by 40 is over the limit of this cuSOLVER",
            "svd: a matrix of 50 by 40 is over the limit of this cuSOLVER")
    end)
end)

describe("with a #stand_in driver for CUDA 13, and NVRTC 12 and 13,", function()
    local it = only.when(info {}:find "compiler: NVRTC 13" and not info { FAKE_CAPABILITY = 70 }:find "sm_70",
        "NVRTC 13 alone")

    it("a V100 gets NVRTC 12, and a later card 13", function()
        local printed = info { FAKE_GPUS = 2, FAKE_LAST_CAPABILITY = 70, VIRTUAL_ENV = native.fake_toolkit() }
        assert.matches("cuda:0.-NVRTC 13[^\n]*sm_90.-cuda:1.-NVRTC 12[^\n]*sm_70", printed)
    end)

    it("a V100 works after the emulator has opened NVRTC 13", function()
        local code = 'gpuops.use "emulator" gpuops.use "cuda" print(gpuops.device())'
        assert.equal("cuda:0\n", output(code, { FAKE_CAPABILITY = 70, VIRTUAL_ENV = native.fake_toolkit() }))
    end)

    it("the libraries are those that serve the oldest card", function()
        local env = { FAKE_GPUS = 2, FAKE_LAST_CAPABILITY = 70, VIRTUAL_ENV = native.fake_toolkit() }
        assert.equal("made 8\n", output(TRANSFORM, env))
    end)
end)

describe("a #stand_in GPU's limit on parameters", function()
    -- Each array is broadcast along other axes, so no axes merge, and each takes 16 strides.
    local operands = [[
        local arrays, names = {}, {}
        for k = 1, 40 do
            local shape = {}
            for axis = 1, 16 do
                shape[axis] = (k + axis) % 17 == 0 and 1 or 2
            end
            arrays[k], names[k] = gpuops.empty(shape, "int8"), "T x" .. k
        end
    ]]

    local function printed_under(env, code)
        env.CUDA_HOME = native.fake_toolkit()
        return output(operands .. code, env)
    end

    local one_kernel = [[
        local block = gpuops.struct { { "numbers", "float64", 300 } }
        gpuops.register_dtype(block, "block_t")
        local kernel = gpuops.ElementwiseKernel {
            in_params = table.concat(names, ", ", 1, 29) .. ", block_t b", out_params = "T y", operation = "y = x1",
            preamble = "struct block_t { double numbers[300]; };",
        }
        arrays[30] = gpuops.zeros({ 1 }, block):to "cpu"[1]
        print(select(2, pcall(function() return gpuops.eval(kernel(table.unpack(arrays, 1, 30))) and "ran" end)))
    ]]

    for name, env in pairs {
        ["a card older than 7.0"] = { FAKE_CAPABILITY = 60 },
        ["NVRTC 12.0"] = { FAKE_NVRTC_MINOR = 0 },
        ["a driver for CUDA 12.0"] = { FAKE_VERSION = 12000 },
    } do
        it("is 4096 bytes with " .. name .. ", and the error names it", function()
            assert.matches("arguments take %d+ bytes.* the limit on cuda:0 is 4096", printed_under(env, one_kernel))
        end)
    end

    it("is higher on a V100 with CUDA 12.1", function()
        assert.equal("ran\n", printed_under({ FAKE_CAPABILITY = 70, FAKE_NVRTC_MINOR = 1 }, one_kernel))
    end)

    it("is kept to by fused work, which runs in parts", function()
        local launches = tonumber(printed_under({ FAKE_CAPABILITY = 60 }, [[
            local sums = {}
            for k = 1, 20 do
                sums[k] = arrays[k] + arrays[k + 20]
            end
            gpuops.eval(table.unpack(sums))
            print(gpuops.stats().launches)
        ]]))
        assert.is_true(launches > 1 and launches < 20)
    end)
end)

describe("a raw launch on a #stand_in GPU", function()
    only.when(native.has_nvrtc, "NVRTC")("takes no constant of our headers for a variable", function()
        local printed = process.output(process.lua([[
            -- The stand-in finds no variable, so this fails once it has looked for them all.
            pcall(gpuops.sort, gpuops.empty(100000, "float32"))
        ]], { env = native.fake_gpu { FAKE_TRACE = 1 } }))
        assert.equal("looked up gpuops_facts_0\n", (printed:gsub("loaded %u+\n", "")))
    end)
end)
