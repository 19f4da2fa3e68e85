-- FFTW and OpenBLAS, in a host that uses them too or is short of address space.
local expect = require "spec.support.expect"
local hosts = require "spec.support.hosts"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local can_link = hosts.has_math_libraries()
local with_libraries = only.when(can_link, "FFTW and OpenBLAS")

local PREAMBLE = [[
    local gpu = gpuops
    gpu.use "cpu"
    local function transform(length)
        local spectrum = gpu.fft.fft(gpu.ones(length, "complex128"))
        assert(math.abs(spectrum:real()[1] - length) < 1e-6 and spectrum[{ { 2 } }]:abs():max() < 1e-6)
    end
    local function multiply()
        local a = gpu.ones { 300, 300 }
        return a:matmul(a):min()
    end
]]

describe("a host with its own FFTW and OpenBLAS", function()
    local host
    local function output_of(code)
        host = host or hosts.program("spec/native/numerical_host.c", { flags = hosts.math_libraries })
        return process.output(process.run({ host, temp.file(PREAMBLE .. code, "script.lua") },
            { env = { GPUOPS_THREADS = 2 } }))
    end

    with_libraries("plans on another thread meanwhile", function()
        assert.equal("0\n", output_of [[
            print(while_planning(function()
                for length = 2, 1000 do transform(length) end
            end))
        ]])
    end)

    with_libraries("calls fftw_cleanup between transforms", function()
        assert.equal("done\n", output_of [[
            for _ = 1, 3 do
                for length = 100, 140 do transform(length) end
                transform(1 << 16)
                clean_up()
                transform(1 << 16)
            end
            print "done"
        ]])
    end)

    with_libraries("keeps its thread counts and its wisdom", function()
        assert.equal("300.0\ttrue\t8\t3\n", output_of [[
            set_threads(8, 3)
            local before = wisdom()
            transform(1 << 16)
            print(multiply(), wisdom() == before, threads())
        ]])
    end)
end)

describe("a process with little address space", function()
    local limited = only.when(can_link and not only.sanitized, "OpenBLAS and no sanitizers")

    local function output_under(kibibytes, code)
        local script = temp.file(PREAMBLE .. code, "script.lua")
        return process.output(process.run(
            { "timeout", 120, "prlimit", "--as=" .. kibibytes * 1024 .. ":", process.command, script },
            { env = { GPUOPS_THREADS = 2, OPENBLAS_NUM_THREADS = 2 } }))
    end

    -- The compiler would not fit under the limit.
    setup(function()
        process.lua(PREAMBLE .. "transform(16) multiply() print(gpu.ones(3):sum())")
    end)

    limited("gets an error from matmul, and goes on", function()
        expect.contains(output_under(160000, "print(pcall(multiply)) print(gpu.ones(3):sum())"),
            "matmul: out of memory", "\n3.0\n")
    end)

    limited("multiplies even after arrays have taken all the rest", function()
        assert.equal("300.0\n", output_under(800000, [[
            gpu.ones { 2, 2 }:matmul(gpu.ones { 2, 2 })
            local kept, fits = {}, true
            while fits do
                fits, kept[#kept + 1] = pcall(gpu.empty, 32 << 20, "uint8")
            end
            kept[1]:free()
            gpu.memory.trim()
            print(multiply())
        ]]))
    end)
end)
