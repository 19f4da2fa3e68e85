-- Results that fit, from formulas whose steps do not. The expected values are exact arithmetic.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local inf, norm = gpu.inf, gpu.linalg.norm
local huge = { float32 = 3e38, float64 = 1.7e308 }
local units = { float32 = { 1e20, 1e-25 }, float64 = { 1e200, 1e-200 } }

describe("a statistic of ordinary data", function()
    it("is computed once", function()
        local x = gpu.array { 1.0, 2.0, 4.0 }
        assert.equal(1, counted(function() x:mean() end).launches)
        local fused = os.getenv "GPUOPS_FUSE" ~= "0"
        assert.equal(fused and 1 or 3, counted(function() norm(x) end).launches)
    end)
end)

for _, dtype in ipairs { "float32", "float64" } do
    local function array(list) return gpu.array(list, dtype) end
    local top = huge[dtype]

    describe("in " .. dtype .. ",", function()
        it("norms and deviations survive squares that overflow or underflow", function()
            for _, unit in ipairs(units[dtype]) do
                expect.close(5 * unit, norm(array { 3 * unit, 4 * unit }))
                expect.close(5 * unit, norm(array { { 3 * unit }, { 4 * unit } }, "fro"))
                expect.close(6 * unit, norm(array { 3 * unit, 4 * unit, 5 * unit }, 3))
                expect.close(12 * unit, norm(array { 15 * unit, 20 * unit }, -2))
                expect.close(5 * unit, norm(gpu.make_complex(array { 3 * unit }, array { 4 * unit })))
                expect.close(unit, array { 3 * unit, 5 * unit }:std())
                expect.close(unit, array { 3 * unit, gpu.nan, 5 * unit }:nanstd())
            end
            expect.close(10 * 2 ^ (1 / 400), norm(array { 10, 10 }, 400))
        end)

        it("means, variances and medians survive sums that overflow", function()
            expect.close(top, array { top, top, top }:mean())
            expect.close(top, array { top, gpu.nan, top }:nanmean())
            expect.close({ re = top, im = 1 }, gpu.make_complex(array { top, top }, array { 1, 1 }):mean())
            expect.close(top, array { top, top }:median())
            expect.close(top, array { top, -top }:std())
            assert.equal(0, array { top, top }:var())
            local root = math.sqrt(top)
            expect.close(top, array { root, -root, root, -root }:var())
            expect.close(top, gpu.cov(array { root, -root, root, -root }, { bias = true, dtype = dtype }))
        end)

        it("what does not fit, or was not finite, stays so", function()
            assert.equal(inf, norm(array { top, top }))
            assert.equal(inf, array { top, -top }:var())
            assert.equal(inf, array { top, inf }:mean())
            expect.close(gpu.nan, array { top, top, gpu.nan }:mean())
            assert.equal(0, norm(array { 0, 0 }))
        end)

        it("each line along an axis has its own scale", function()
            local large, small = table.unpack(units[dtype])
            local lines = array { { 3 * large, 4 * large }, { 3, 4 }, { 3 * small, 4 * small }, { 0, 0 } }
            expect.close({ 5 * large, 5, 5 * small, 0 }, norm(lines, 2, 2))
            expect.close({ { large / 2, 0.5, small / 2, 0 } }, lines.T:std { axis = 1, keepdims = true })
            local out, pairs = gpu.zeros(2, dtype), array { { top, top }, { 1, 2 } }
            expect.close({ top, 1.5 }, pairs:mean(2))
            assert.equal(out, pairs:mean { axis = 2, out = out })
            expect.close({ top, 1.5 }, out)
            local rows = { axis = 2, keepdims = true }
            expect.close({ { large / 2 }, { 0.5 }, { small / 2 }, { 0 } }, lines:std(rows))
            expect.close({ { 5 * large }, { 5 }, { 5 * small }, { 0 } }, norm(lines, 2, 2, { keepdims = true }))
            expect.close({ { top }, { 1.5 } }, pairs:mean(rows))
            local root = math.sqrt(top)
            local spread = array { { root, -root, root, -root }, { top, top, top, top }, { 1, gpu.nan, 3, gpu.nan } }
            expect.close({ { top }, { 0 }, { 1 } }, spread:nanvar(rows))
            local extremes = array { { top, top, top, top, -top }, { inf, 1, 1, 1, 1 } }
            expect.close({ { top * 0.8 }, { gpu.nan } }, extremes:std(rows))
        end)

        it("a correlation does not depend on the data's scale", function()
            for _, unit in ipairs(units[dtype]) do
                local rows = array { { unit, 2 * unit, 3 * unit }, { 3, 2, 1 } }
                expect.close({ { 1, -1 }, { -1, 1 } }, gpu.corrcoef(rows, { dtype = dtype }))
            end
        end)

        it("ranges, quantiles and draws span more than the dtype holds", function()
            expect.close(-top / 2, array { -top, top }:quantile(0.25))
            local points, step = gpu.linspace(gpu[dtype](-top), top, 5, { retstep = true })
            expect.close({ -top, -top / 2, 0, top / 2, top }, points)
            expect.close(top / 2, step)
            expect.close({ -top, -top / 2, 0, top / 2 }, gpu.arange(-top, top * 0.9, top / 2, dtype))
            local density, edges = array { -top, top, top, top }:histogram(2, { density = true })
            expect.close({ -top, 0, top }, edges)
            expect.close({ 0.25 / top, 0.75 / top }, density)
            local draws = gpu.random.default_rng(1):uniform(array { -top }, top, 100, dtype)
            local fractions = gpu.random.default_rng(1):random(100, dtype)
            expect.close((2 * fractions - 1):totable(), draws / top, 0, 1e-6)
            expect.close({ top, 0.25 }, array { top, 0.254 }:round(2))
        end)
    end)
end

describe("quantile", function()
    it("gives an element itself, whatever its neighbour is", function()
        assert.same({ 1, 1.5, 2, inf, inf }, gpu.quantile({ 1, 2, inf }, { 0, 0.25, 0.5, 0.75, 1 }):totable())
        assert.same({ -inf, -inf, 1 }, gpu.quantile({ -inf, 1 }, { 0, 0.9, 1 }):totable())
        assert.equal(inf, gpu.quantile({ inf, inf }, 0.5))
        expect.close(gpu.nan, gpu.quantile({ -inf, inf }, 0.5))
    end)
end)

describe("interp", function()
    it("needs no slope that fits", function()
        expect.close(0.85e308, gpu.interp(0.75, { 0, 1 }, { -1.7e308, 1.7e308 }))
        expect.close(0.5, gpu.interp(0, { -1.7e308, 1.7e308 }, { 0, 1 }))
        expect.close(1e200, gpu.interp(1e-200, { 0, 2e-200 }, { 0, 2e200 }))
        expect.close(1e-200, gpu.interp(1e200, { 0, 2e200 }, { 0, 2e-200 }))
        assert.equal(inf, gpu.interp(0.5, { 0, 1 }, { inf, 1 }))
    end)
end)

describe("a histogram's density", function()
    it("has the true widths of integer edges", function()
        local density = gpu.histogram({ 0 }, gpu.array({ -100, 100 }, "int8"), { density = true })
        expect.close({ 1 / 200 }, density)
    end)
end)

describe("a size that would wrap around", function()
    it("is an error that names the limit", function()
        local most, v = math.maxinteger, gpu.array { 1, 2, 3 }
        local long = gpu.broadcast_to(gpu.zeros(1, "int8"), { (1 << 62) - 1 })
        for _, call in ipairs {
            function() v:repeat_ { most, most, 5 } end,
            function() v:repeat_(most) end,
            function() v:tile { most, most } end,
            function() v:pad(most) end,
            function() v:pad { most, 0 } end,
            function() v:diag(most) end,
            function() v:diag(math.mininteger) end,
            function() gpu.concatenate { long, long, long, long, long } end,
            function() gpu.stack { long, long, long, long, long } end,
            function() gpu.outer(long, long) end,
            function() gpu.unravel_index(1, { 1 << 32, (1 << 32) + 1 }) end,
            function() v:histogram(most) end,
            function() v:bincount { minlength = most } end,
            function() gpu.fft.fft(v, most) end,
            function() gpu.fft.irfft(v, most) end,
            function() gpu.eye(most) end,
            function() gpu.linspace(0, 1, most) end,
        } do
            expect.error(call, "2^62 bytes")
        end
    end)
end)
