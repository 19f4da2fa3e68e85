local expect = require "spec.support.expect"
local gpu = require "gpuops"

local inf, nan = gpu.inf, gpu.nan

describe("round", function()
    it("takes halves to the even neighbour, at any decimal place", function()
        assert.same({ 0, 2, 2, -2 }, gpu.round { 0.5, 1.5, 2.5, -2.5 }:totable())
        assert.same({ 0.12, 0.38 }, gpu.round({ 0.125, 0.375 }, 2):totable())
        assert.same({ 20, 20, 40 }, gpu.round({ 15, 25, 35 }, -1):totable())
        assert.equal(gpu.complex(2, -0.0), gpu.round(gpu.complex(1.5, -0.25)))
    end)

    it("leaves integers exact, and gives a Lua value for one", function()
        assert.same({ math.maxinteger }, gpu.round { math.maxinteger }:totable())
        assert.equal(3.14, gpu.round(gpu.pi, 2))
    end)
end)

describe("isclose, allclose and array_equal", function()
    it("measure against the second argument", function()
        assert.is_true(gpu.isclose(9, 10, 0.1, 0))
        assert.is_false(gpu.isclose(10, 9, 0.1, 0))
        assert.is_true(gpu.allclose({ 1, 1 + 1e-6 }, 1))
        assert.is_false(gpu.allclose({ 1, 1 + 1e-4 }, 1))
        expect.error(function() gpu.isclose(1, 1, "loose") end, "isclose", "rtol")
    end)

    it("match infinities, and NaN only on request", function()
        local x, y = { inf, inf, 1, nan }, { inf, -inf, inf, nan }
        assert.same({ true, false, false, false }, gpu.isclose(x, y):totable())
        assert.same({ true, false, false, true }, gpu.isclose(x, y, { equal_nan = true }):totable())
        assert.is_false(gpu.array_equal(x, x))
        assert.is_true(gpu.array_equal(x, x, { equal_nan = true }))
    end)

    it("do not wrap unsigned differences", function()
        assert.is_true(gpu.allclose(gpu.uint8 { 1 }, gpu.uint8 { 2 }, { atol = 1 }))
    end)

    it("array_equal does not broadcast", function()
        assert.is_false(gpu.array_equal({ 1, 1 }, { 1 }))
        assert.is_true(gpu.array_equal({ 1, 2 }, { 1.0, 2.0 }))
    end)
end)

describe("the functions with two results", function()
    it("divmod floors", function()
        expect.close({ { -4, -4 }, { 1, -1 } }, { gpu.divmod({ -7, 7 }, { 2, -2 }) })
    end)

    it("modf keeps the sign in both parts", function()
        local fraction, whole = gpu.modf { -2.5, inf, nan, -3 }
        expect.close({ { -0.5, 0, nan, 0 }, { -2, inf, nan, -3 } }, { fraction, whole })
        assert.equal(-inf, 1 / fraction[4])
    end)

    it("frexp splits off the power of 2", function()
        local mantissa, exponent = gpu.frexp { 8, -0.75, 0, 2 ^ -1074, inf }
        expect.close({ { 0.5, -0.75, 0, 0.5, inf }, { 4, 0, 0, -1073, 0 } }, { mantissa, exponent })
        assert.equal(gpu.int32, exponent.dtype)
        assert.same({ 0.75, 2 }, { gpu.frexp(3) })
        expect.error(function() gpu.frexp(gpu.complex(1, 1)) end, "frexp", "complex128")
    end)
end)

describe("float_power and nan_to_num", function()
    it("float_power calculates in float64", function()
        assert.same({ 0.5, 2 ^ 100 }, gpu.float_power(2, gpu.int8 { -1, 100 }):totable())
    end)

    it("nan_to_num uses the dtype's limits, or the values given", function()
        local halves = gpu.float16 { nan, inf, -inf, 1 }
        assert.same({ 0, 65504, -65504, 1 }, halves:nan_to_num():totable())
        local x = gpu.array { nan, inf, -inf }
        x:nan_to_num { copy = false, nan = 1, posinf = 2, neginf = 3 }
        assert.same({ 1, 2, 3 }, x:totable())
    end)
end)

describe("bitwise_count, sinc, isposinf and isneginf", function()
    it("bitwise_count counts the bits of the absolute value", function()
        local ones = gpu.int8 { 0, 7, -1, -128 }:bitwise_count()
        assert.same({ 0, 3, 1, 1 }, ones:totable())
        assert.equal(gpu.uint8, ones.dtype)
        assert.equal(63, gpu.bitwise_count(math.maxinteger))
        expect.error(function() gpu.bitwise_count { 1.5 } end, "bitwise_count", "float64")
    end)

    it("sinc is 1 at 0", function()
        expect.close({ 1, 2 / math.pi, -2 / (3 * math.pi) }, gpu.sinc { 0, 0.5, -1.5 }, 1e-14)
    end)

    it("tells the infinities apart", function()
        local x = gpu.array { inf, -inf, nan, 1 }
        assert.same({ true, false, false, false }, x:isposinf():totable())
        assert.same({ false, true, false, false }, x:isneginf():totable())
    end)
end)

describe("NumPy's other forms", function()
    it("angle gives degrees", function()
        expect.close({ 90, 180 }, gpu.angle({ gpu.complex(0, 1), -1 }, { deg = true }), 1e-14)
        expect.close(45, gpu.angle(gpu.complex(1, 1), true), 1e-14)
        local out = gpu.zeros(1)
        gpu.angle({ -1 }, { deg = true, out = out })
        expect.close({ 180 }, out, 1e-14)
    end)

    it("where finds the positions of a condition", function()
        expect.close({ { 1, 2 }, { 2, 1 } }, { gpu.where { { false, true }, { true, false } } })
    end)
end)
