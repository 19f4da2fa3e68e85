-- The latest 32 Fourier plans are kept.
local gpu = require "gpuops"
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local KEPT = 32

describe("a #stand_in for cuFFT", function()
    local function events(code)
        local env = native.fake_gpu { CUDA_HOME = native.fake_toolkit(), GPUOPS_CACHE_DIR = temp.path "cache" }
        return process.output(process.lua([[
            local function transform(first, last)
                for length = first, last or first do
                    gpuops.fft.fft(gpuops.zeros(length, "complex64"))
                end
            end
        ]] .. code, { env = env }))
    end

    it("has its least recently used plan destroyed, and made again when needed", function()
        local printed = events(("transform(101, %d) print 'full' transform(101) transform(200) transform(102)")
            :format(100 + KEPT))
        assert.equal("made 200\ndestroyed 102\nmade 102\ndestroyed 103\n", printed:match "made 132\nfull\n(.*)")
    end)

    it("keeps for good a plan that a capture uses", function()
        local printed = events [[
            local out = gpuops.zeros(7, "complex64")
            local replay = gpuops.capture(function() out:assign(gpuops.fft.fft(out)) end)
            transform(101, 200)
            replay()
        ]]
        expect.contains(printed, "made 7\n", "destroyed 101\n")
        assert.is_nil(printed:find "destroyed 7\n")
    end)
end)

describe("a transform whose plan is evicted", function()
    -- Each element of the transform of (1, 0, 0, ...) is 1.
    local function impulses(rows, length)
        local x = gpu.zeros({ rows, length }, "complex64")
        x[{ {}, 1 }] = 1
        return gpu.eval(x)
    end

    local function evict_all()
        for length = 2, KEPT + 2 do
            gpu.fft.fft(gpu.zeros(length, "complex64"))
        end
    end

    local function assert_ones(spectrum)
        assert.is_true((spectrum - 1):abs():max() < 1e-4)
    end

    it("is right again afterwards", function()
        local x = impulses(3, 1009)
        assert_ones(gpu.fft.fft(x))
        evict_all()
        assert_ones(gpu.fft.fft(x))
    end)

    it("is right when a capture replays it", function()
        local x, spectrum = impulses(3, 1013), gpu.zeros({ 3, 1013 }, "complex64")
        local replay = gpu.capture(function() spectrum:assign(gpu.fft.fft(x)) end)
        evict_all()
        spectrum:fill(0)
        replay()
        assert_ones(spectrum)
    end)

    -- Planning may itself wait for the GPU, so the plan is made the oldest while its stream is
    -- still held up, and only one more plan is made after that.
    only.gpu("is right though it had not yet run", function()
        local spin = gpu.SourceModule [[
            __global__ void spin() { for (long long start = clock64(); clock64() - start < 1000000000;) {} }
        ]]:get_function "spin"
        local x, stream, small = impulses(64, 10007), gpu.stream(), {}
        gpu.fft.fft(x)
        local function use_the_others()
            for length = 2, KEPT do
                small[length] = small[length] or gpu.zeros(length, "complex64")
                gpu.fft.fft(small[length])
            end
        end
        use_the_others()
        local spectrum = stream:run(function()
            spin { grid = 1, block = 1 }
            return gpu.fft.fft(x)
        end)
        use_the_others()
        gpu.fft.fft(impulses(1, 10009))
        gpu.fft.fft(impulses(1, 10037))
        assert_ones(spectrum)
    end)
end)
