local expect = require "spec.support.expect"
local gpu = require "gpuops"

describe("the functions built on order", function()
    it("take empty arrays", function()
        local nothing = gpu.zeros(0)
        local distinct, counts = nothing:unique { return_counts = true }
        assert.same({ {}, {} }, { distinct:totable(), counts:totable() })
        expect.close({ gpu.nan, gpu.nan }, { nothing:median(), nothing:quantile(0.5) })
        assert.equal(1, nothing:searchsorted(3))
        assert.same({ 0, 0 }, gpu.bincount(gpu.zeros(0, "int64"), { minlength = 2 }):totable())
        expect.close({ { 0, 0 }, { 0, 0.5, 1 } }, { nothing:histogram(2) })
    end)

    it("find distinct rows and columns", function()
        local a = gpu.array { { 2, 1 }, { 1, 9 }, { 2, 1 }, { 1, 3 } }
        expect.close({ { { 1, 3 }, { 1, 9 }, { 2, 1 } }, { 4, 2, 1 }, { 3, 2, 3, 1 }, { 1, 1, 2 } },
            { a:unique { axis = 1, return_index = true, return_inverse = true, return_counts = true } })
        expect.close({ { 1, 1, 2 }, { 3, 9, 1 } }, a.T:unique { axis = -1 })
        expect.close({ { 2, 1 } }, a[{ { 1, 1 } }]:unique { axis = 1 })
        assert.equal("{0, 2}", tostring(gpu.zeros({ 0, 2 }, "int64"):unique { axis = 1 }.shape))
    end)

    it("widen the range of a histogram of equal values", function()
        expect.close({ { 0, 2 }, { 2.5, 3, 3.5 } }, { gpu.histogram({ 3.0, 3.0 }, 2) })
    end)

    it("interpolate beside an infinite value, and on a single point", function()
        expect.close({ gpu.inf, 1 }, gpu.interp({ 0.5, 1 }, { 0, 1 }, { gpu.inf, 1 }))
        expect.close({ 7, 5, 5 }, gpu.interp({ 0, 1, 2 }, { 1 }, { 5 }, 7))
    end)

    it("name the cause of each error", function()
        expect.error(function() gpu.diff({ 1 }, -1) end, "order_spec.lua", "diff", "negative")
        expect.error(function() gpu.searchsorted({ { 1 } }, 1) end, "one axis", "{1, 1}")
        expect.error(function() gpu.searchsorted({ 1 }, 1, "middle") end, "left, right")
        expect.error(function() gpu.quantile({ 1 }, 50) end, "from 0 to 1", "50")
        expect.error(function() gpu.bincount { 1, -2 } end, "negative", "-2")
        expect.error(function() gpu.bincount({ 1, 2 }, { 1.0 }) end, "weights", "{2}", "{1}")
        expect.error(function() gpu.histogram { 1, gpu.nan } end, "finite")
        expect.error(function() gpu.interp(1, { 1, 2 }, { 1 }) end, "fp", "{2}", "{1}")
        expect.error(function() gpu.interp(1, { 1 }, { 1 }, { period = 0 }) end, "period")
    end)
end)
