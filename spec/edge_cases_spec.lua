-- Small inputs that other array libraries have got wrong.
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local array, nan = gpu.array, gpu.nan

describe("arithmetic", function()
    it("raises integers to powers exactly", function()
        assert.equal(4052555153018976267, (array { 3 } ^ 39)[1])
    end)

    it("rounds integer division down", function()
        assert.same({ -4, -4 }, (array { -7, 7 } // array { 2, -2 }):totable())
        assert.same({ 1, -1 }, (array { -7, 7 } % array { 2, -2 }):totable())
    end)

    for dtype, range in pairs {
        int8 = { -128, 127 }, uint16 = { 0, 65535 },
        int32 = { -(1 << 31), (1 << 31) - 1 }, uint32 = { 0, (1 << 32) - 1 },
    } do
        it("divides " .. dtype .. " exactly on both sides of a multiple of the divisor", function()
            local least, most = range[1], range[2]
            local function wrapped(number) return (number - least) % (most - least + 1) + least end
            for _, number in ipairs { 0, 1, -1, 2, 3, 7, -7, 49, -49, most // 3, most // 2, most - 1, most, least } do
                local divisor, dividends, quotients, remainders = wrapped(number), {}, {}, {}
                for _, near in ipairs { least, least // 3, 0, divisor, most // 3, most } do
                    for offset = -1, 1 do
                        dividends[#dividends + 1] = wrapped(near + offset)
                        dividends[#dividends + 1] = wrapped(near - (divisor == 0 and 0 or near % divisor) + offset)
                    end
                end
                for index, dividend in ipairs(dividends) do
                    quotients[index] = divisor == 0 and 0 or wrapped(dividend // divisor)
                    remainders[index] = divisor == 0 and 0 or dividend % divisor
                end
                assert.same(quotients, (array(dividends, dtype) // divisor):totable())
                assert.same(remainders, (array(dividends, dtype) % divisor):totable())
            end
        end)
    end

    it("never traps on integer division", function()
        assert.same({ 0, math.mininteger }, (array { 5, math.mininteger } // array { 0, -1 }):totable())
        assert.same({ 0, 0 }, (array { 5, math.mininteger } % array { 0, -1 }):totable())
    end)

    it("takes the size of a complex number whose square would overflow or vanish", function()
        expect.close({ 5e25, 5e-25 }, array({ gpu.complex(3e25, 4e25), gpu.complex(3e-25, 4e-25) }, "complex64"):abs())
    end)

    it("treats Lua numbers as weak", function()
        assert.same({ false, false }, array({ 0, 5 }, "uint64"):lt(-1):totable())
        expect.error(function() return array({ 1 }, "uint8") + 300 end, "300", "uint8")
        assert.equal(gpu.float32, (array({ 1 }, "float32") * 2.5).dtype)
    end)

    it("saturates casts to integers", function()
        assert.same({ 0, 0, 4294967295 }, array { -1.5, nan, 1e20 }:astype "uint32":totable())
        assert.same({ -1, 0, 2147483647 }, array { -1.5, nan, 1e20 }:astype "int32":totable())
    end)

    it("keeps subnormals", function()
        assert.equal(2 ^ -128, (array({ 2 ^ -126 }, "float32") / 4)[1])
    end)

    it("finds the first NaN to be the largest", function()
        expect.close(nan, array { 2, nan, 7, nan }:max())
        assert.equal(2, array { 2, nan, 7, nan }:argmax())
    end)

    it("finds the first of equal extremes, wherever in a long row it is", function()
        local from_diagonal, from_start, from_end = {}, {}, {}
        for row = 1, 150 do
            from_diagonal[row], from_start[row], from_end[row] = {}, row, 151 - row
            for column = 1, 150 do
                from_diagonal[row][column] = math.min(column, row)
            end
        end
        local plateaus = array(from_diagonal, "float32")
        local has_nans = gpu.where(plateaus:eq(plateaus:max { axis = 2, keepdims = true }), nan, plateaus)
        assert.same(from_start, plateaus:argmax(2):totable())
        assert.same(from_start, (-plateaus):argmin(2):totable())
        assert.same(from_start, has_nans:argmin(2):totable())
        assert.same(from_end, gpu.eye(150):flip(2):argmax(2):totable())
    end)

    it("sums 16-bit floats in 32 bits", function()
        assert.same({ 4096, 4096 }, gpu.ones({ 4096, 2 }, "float16"):sum(1):totable())
    end)
end)

describe("an array", function()
    it("reads back with its rows reversed", function()
        assert.same({ { 4, 5 }, { 2, 3 }, { 0, 1 } }, gpu.arange(6):reshape { 3, 2 }:flip(1):totable())
    end)

    it("may be empty", function()
        local empty = gpu.zeros(0)
        assert.same({ {}, 0, 1 }, { (empty + empty):totable(), empty:sum(), empty:prod() })
        expect.error(function() empty:max() end, "no elements")
    end)
end)

describe("float32 division", function()
    -- A float64 quotient of two float32 values rounds to their correctly rounded quotient.
    it("is correctly rounded for every significand, and at any scale", function()
        local significands = gpu.arange(0x3f800000, 0x40000000, "uint32"):view "float32"
        local scrambled = (gpu.arange(1 << 23, "uint32") * 2654435761):view "float32"
        local function is_exact(x, y)
            local expected = gpu.divide(x, y, { dtype = "float64" }):astype "float32"
            return gpu.array_equal(x / y, expected, { equal_nan = true })
        end
        assert.is_true(is_exact(1, significands))
        assert.is_true(is_exact(1, scrambled))
        assert.is_true(is_exact(gpu.roll(significands:flip(), 12345) * 3, significands))
        assert.is_true(is_exact(scrambled, significands))
        assert.is_true(is_exact(significands, scrambled))
    end)
end)
