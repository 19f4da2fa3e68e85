local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

local default_rng = gpu.random.default_rng
local SAMPLES, BINS = 200000, 64
-- A chi-squared variable with 63 degrees of freedom is outside these about once in 10^5.
local LEAST_CHI_SQUARED, MOST_CHI_SQUARED = 24, 126

local function assert_even(bins)
    local counts, expected, chi_squared = {}, bins.size / BINS, 0
    for _, bin in ipairs(bins:totable()) do
        counts[bin] = (counts[bin] or 0) + 1
    end
    for bin = 0, BINS - 1 do
        chi_squared = chi_squared + (counts[bin] - expected) ^ 2 / expected
    end
    assert.is_true(chi_squared > LEAST_CHI_SQUARED and chi_squared < MOST_CHI_SQUARED, chi_squared)
end

describe("Philox", function()
    it("gives the known answers for philox4x32 with 10 rounds in Random123's kat_vectors", function()
        local philox = gpu.ElementwiseKernel("raw uint32 counter, raw uint32 key", "uint32 word", [[
            const auto block = gpuops::random::philox<10>(
                {counter[0], counter[1], counter[2], counter[3]}, key[0], key[1]);
            word = i == 0 ? block.a : i == 1 ? block.b : i == 2 ? block.c : block.d]])
        local ones = 0xffffffff
        for _, case in ipairs {
            { { 0, 0, 0, 0 }, { 0, 0 }, { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 } },
            { { ones, ones, ones, ones }, { ones, ones },
                { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd } },
            { { 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 }, { 0xa4093822, 0x299f31d0 },
                { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 } },
        } do
            assert.same(case[3], philox(case[1], case[2], { size = 4 }):totable())
        end
    end)

    it("is keyed by the seed and counts elements, on every device", function()
        -- The first two words of Random123's philox4x32 for the counters 0, 1 and 2.
        local seed = 0x299f31d0a4093822
        for position, bits in ipairs { 0x0e847852addb136a, 0xf9a58d27a8e41926, 0x658ae437d561d708 } do
            assert.equal((bits >> 11) / 2 ^ 53, default_rng(seed):random(3)[position])
            assert.equal((bits >> 40) / 2 ^ 24, default_rng(seed):random(3, "float32")[position])
            assert.equal(bits ~ math.mininteger,
                default_rng(seed):integers(math.mininteger, math.maxinteger, 3)[position])
        end
        local elsewhere = default_rng(seed):random(1000, { device = "emulator" })
        assert.equal("emulator", elsewhere.device)
        assert.equal(default_rng(seed):random(1000):tobytes(), elsewhere:tobytes())
    end)
end)

describe("a generator", function()
    it("goes on where it stopped, whenever its draws are computed", function()
        local whole, rng = default_rng(5):random(7):totable(), default_rng(5)
        local first, single, last = rng:random { 2, 2 }, rng:random(), rng:random(2)
        assert.same({ whole[6], whole[7] }, last:totable())
        assert.equal(whole[5], single)
        assert.same({ { whole[1], whole[2] }, { whole[3], whole[4] } }, first:totable())
    end)

    it("differs from another with no seed", function()
        assert.are_not.equal(default_rng():random(), default_rng():random())
    end)

    it("gives Lua numbers when there is no shape", function()
        local rng = default_rng(1)
        assert.equal(4, rng:integers(4, 4))
        assert.equal(1, rng:integers(1))
        assert.equal(2.0, rng:uniform(2, 2))
        assert.equal(3.0, rng:normal(3, 0))
    end)

    it("draws even floats, with no link between neighbours", function()
        local x = gpu.eval(default_rng(2):uniform(-3, 5, SAMPLES))
        assert_even(((x + 3) * 8):astype "int64")
        local eighths = (x + 3):astype "int64"
        assert_even(8 * eighths[{ { 1, -1, 2 } }] + eighths[{ { 2, -1, 2 } }])
        assert.is_true(default_rng(2):random(SAMPLES, "float16"):max() < 1)
    end)

    for _, dtype in ipairs { "float32", "float64" } do
        it("draws normal " .. dtype, function()
            local x = default_rng(3):normal(10, 2, SAMPLES, dtype)
            assert.equal(dtype, x.dtype.name)
            local share_below = gpu.erfc((10 - x:astype "float64") / 2 / math.sqrt(2)) / 2
            assert_even((BINS * share_below):astype "int64")
        end)
    end

    it("draws integers with both ends, and with no bias in a range that is near 2^64", function()
        assert_even(default_rng(4):integers(-13, 50, SAMPLES, "int8") + 13)
        -- Multiplying without rejection would favour every third integer, and a remainder the lowest.
        local wide = default_rng(4):integers(math.mininteger, (1 << 62) - 1, SAMPLES)
        expect.close(1 / 3, (wide % 3):eq(math.mininteger % 3):sum() / SAMPLES, 0.02)
        expect.close(1 / 3, wide:lt(-(1 << 62)):sum() / SAMPLES, 0.02)
    end)

    it("broadcasts arrays of parameters", function()
        local x = default_rng(6):normal({ 0, 100 }, gpu.array { 1.0, 0.0 }, { 3, 2 }):totable()
        assert.same({ 100, 100, 100 }, { x[1][2], x[2][2], x[3][2] })
        assert.are_not.equal(x[1][1], x[2][1])
        assert.equal("{2}", tostring(default_rng(6):uniform(0, { 1, 2 }).shape))
    end)

    it("permutes 1 to n, or an array's rows", function()
        local order = default_rng(7):permutation(6400)
        assert.is_true(gpu.array_equal(gpu.arange(1, 6401), order:sort()))
        assert_even(8 * ((order - 1) // 800) + (order:roll(1) - 1) // 800)
        assert.is_true(gpu.array_equal(order - 1, default_rng(7):permutation(gpu.arange(6400))))
    end)

    it("names the cause of each error, and then has drawn nothing", function()
        local rng = default_rng(8)
        expect.error(function() default_rng(0.5) end, "random_spec.lua", "seed")
        expect.error(function() rng.random(3) end, "colon")
        expect.error(function() rng:random(-1) end, "negative")
        expect.error(function() rng:random(3, "int32") end, "float", "int32")
        expect.error(function() rng:uniform(0, gpu.inf) end, "uniform", "finite")
        expect.error(function() rng:normal(0, -1) end, "standard deviation")
        expect.error(function() rng:normal({ 1, 2 }, 1, 3) end, "{2}", "{3}")
        expect.error(function() rng:integers(5, 4) end, "5 and 4")
        expect.error(function() rng:integers(0, 256, 1, "uint8") end, "256", "uint8")
        expect.error(function() gpu.capture(function() rng:random() end) end, "capture")
        assert.equal(default_rng(8):random(), rng:random())
    end)
end)

describe("a Monte Carlo estimate", function()
    local function check_estimate_of_pi(samples)
        local rng, before = default_rng(9), gpu.stats()
        local x, y = rng:random(samples, "float32"), rng:random(samples, "float32")
        local estimate = 4 * (x * x + y * y):lt(1):sum() / samples
        expect.close(math.pi, estimate, 0, 5 * 1.65 / math.sqrt(samples))
        assert.equal(1, gpu.stats().launches - before.launches)
        assert.is_true(gpu.stats().bytes_peak - before.bytes_peak < samples / 8)
    end

    only.gpu("over 2^32 samples is one kernel, and stores none of them #huge", function()
        check_estimate_of_pi(1 << 32)
    end)

    it("over 2^24 samples is one kernel, and stores none of them", function()
        check_estimate_of_pi(1 << 24)
    end)
end)

describe("uniform", function()
    it("stays below high, and changes no other draw for it", function()
        local draws = gpu.random.default_rng(1):uniform(100, 101, 1e6, "float32")
        local rounded = 100 + gpu.random.default_rng(1):random(1e6, "float32")
        assert.is_true(rounded:eq(101):any())
        assert.is_true(gpu.array_equal(draws, gpu.where(rounded:eq(101), 101 - 2 ^ -17, rounded)))
    end)

    it("does so in every dtype, and for bounds that are arrays", function()
        local rng = gpu.random.default_rng(1)
        assert.equal(1 - 2 ^ -11, rng:uniform(0.99, 1, 1000, "float16"):max())
        assert.equal(-1 - 2 ^ -7, rng:uniform(-1.1, -1, 1000, "bfloat16"):max())
        assert.equal(2 ^ 53 + 2, rng:uniform(2 ^ 53, 2 ^ 53 + 4, 1000):max())
        assert.same({ 2 ^ 53 + 2, 5 }, rng:uniform({ 2 ^ 53, 5 }, { 2 ^ 53 + 4, 5 }, { 1000, 2 }):max(1):totable())
        assert.equal(5, rng:uniform(5, 5))
    end)
end)
