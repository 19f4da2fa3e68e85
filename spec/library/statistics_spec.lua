local expect = require "spec.support.expect"
local gpu = require "gpuops"

local nan = gpu.nan

describe("var and std", function()
    local m = gpu.array { { 1, 2, 6 }, { 4, 4, 4 } }

    it("take axis, ddof, keepdims and out", function()
        expect.close(15.5 / 6, m:var())
        expect.close({ 7, 0 }, m:var { axis = 2, ddof = 1 })
        expect.close({ { 1.5, 1, 1 } }, m:std { axis = 1, keepdims = true })
        local out = gpu.zeros(3)
        assert.equal(out, m:std { axis = 1, out = out })
        expect.close({ 1.5, 1, 1 }, out)
        expect.error(function() m:var { out = out } end, "statistics_spec.lua", "var", "{3}")
    end)

    it("lose nothing to a large mean", function()
        expect.close(2 / 3, gpu.var { 1e9 + 1, 1e9 + 2, 1e9 + 3 }, 1e-12)
    end)

    it("calculate float16 in float32, and give reals for complex values", function()
        local halves = gpu.array({ -300, 300 }, "float16"):std { keepdims = true }
        assert.same({ "float16", 300 }, { halves.dtype.name, halves[1] })
        local pair = gpu.array({ gpu.complex(3, 4), gpu.complex(-3, -4) }, "complex64")
        local variance = pair:var { keepdims = true }
        assert.same({ "float32", 25 }, { variance.dtype.name, variance[1] })
    end)

    it("are NaN with no degrees of freedom", function()
        expect.close(nan, gpu.zeros(0):var())
        expect.close(nan, gpu.var({ 1.0 }, { ddof = 1 }))
    end)
end)

describe("the reductions that skip NaN", function()
    local m = gpu.array { { 1, nan, 3 }, { nan, nan, nan } }

    it("count only the numbers", function()
        expect.close({ 4, 0 }, m:nansum(2))
        expect.close({ 3, 1 }, m:nanprod(2))
        expect.close({ 2, nan }, m:nanmean(2))
        expect.close({ 1, nan }, m:nanstd(2))
        expect.close({ 2, nan }, m:nanvar { axis = 2, ddof = 1 })
        expect.close({ 1, nan }, m:nanmin(2))
        expect.close({ 3, nan }, m:nanmax(2))
        assert.equal(math.huge, gpu.nanmin { nan, math.huge })
    end)

    it("order complex values by their parts", function()
        local z = gpu.array { gpu.complex(1, 5), gpu.complex(0, nan), gpu.complex(1, 2) }
        assert.equal(gpu.complex(1, 2), z:nanmin())
    end)

    it("treat integers and empty arrays as the plain reductions do", function()
        assert.equal(math.maxinteger, gpu.nanmax { 1, math.maxinteger })
        assert.equal(1.5, gpu.nanmean { 1, 2 })
        expect.error(function() gpu.zeros(0):nanmax() end, "nanmax")
    end)
end)

describe("count_nonzero", function()
    it("counts NaN, and not -0.0", function()
        assert.equal(2, gpu.count_nonzero { 0.0, -0.0, nan, 0.25 })
        assert.same({ 1, 2 }, gpu.count_nonzero({ { 0, 2.0 }, { 3, 4 } }, 1):totable())
    end)
end)

describe("dot, vdot and trace", function()
    local m = gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }

    it("dot multiplies vectors, matrices and scalars", function()
        assert.equal(32, m[1]:dot(m[2]))
        assert.same({ 14, 32 }, m:dot { 1, 2, 3 }:totable())
        assert.same({ 9, 12, 15 }, gpu.dot({ 1, 2 }, m):totable())
        assert.same({ { 14, 32 }, { 32, 77 } }, m:dot(m.T):totable())
        assert.same({ 2, 4, 6 }, m[1]:dot(2):totable())
        expect.error(function() m:dot(m) end, "dot", "{2, 3} and {2, 3}")
        expect.error(function() gpu.dot({ 1 }, { 1, 2 }) end, "do not align")
    end)

    it("dot of pending vectors is one launch", function()
        local x = gpu.array { 1.0, 2.0 }
        x:dot(x)
        local before = gpu.stats().launches
        assert.equal(8, (x + 1):dot(x))
        local fused = os.getenv "GPUOPS_FUSE" ~= "0"
        assert.equal(fused and 1 or 2, gpu.stats().launches - before)
    end)

    it("dot keeps float16 products from overflowing", function()
        local x, y = gpu.array({ 300, 300 }, "float16"), gpu.array({ 300, -299 }, "float16")
        assert.equal(300, x:dot(y))
    end)

    it("vdot flattens, and conjugates its first argument", function()
        assert.equal(86, m:vdot(m.T))
        assert.equal(gpu.complex(25, 0), gpu.vdot({ gpu.complex(3, 4) }, { gpu.complex(3, 4) }))
    end)

    it("trace sums a diagonal", function()
        assert.same({ 6, 8, 0 }, { m:trace(), m:trace(1), m:trace(5) })
    end)
end)
