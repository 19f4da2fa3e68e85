-- Arrays past 2^31 elements, where a 32-bit index or offset would go wrong.
local gpu = require "gpuops"
local only = require "spec.support.only"

local LENGTH = (1 << 31) + 8
local ROWS, COLUMNS = 65600, 32768

-- Element k, from 0, holds k % 251. As 251 is prime, no index that has wrapped finds its value.
local function counting(shape)
    return gpu.eval(gpu.ElementwiseKernel("", "uint8 y", "y = i % 251") { size = shape })
end

local function count_wrong(array, formula)
    return gpu.ReductionKernel("T x", "int64 y", "x != " .. formula, "a + b", "y = a", "0")(array)
end

local function sum_of_counting(first, step, count)
    local total = 0
    for k = 0, 250 do
        total = total + (first + k * step) % 251 * (count // 251 + (k < count % 251 and 1 or 0))
    end
    return total
end

describe("past a #huge 2^31 elements,", function()
    after_each(function() gpu.memory.trim() end)

    only.gpu("a user's kernel sees the right i", function()
        local x = counting(LENGTH)
        for _, k in ipairs { 1, 1 << 31, (1 << 31) + 1, LENGTH } do
            assert.equal((k - 1) % 251, x[k])
        end
        assert.equal(0, count_wrong(x, "i % 251"))
        gpu.ElementwiseKernel("uint8 *x", "x[i] = n - i")(x, { range = { LENGTH - 3, LENGTH } })
        assert.same({ (LENGTH - 4) % 251, 3, 2, 1 }, x[{ { -4, -1 } }]:totable())
    end)

    only.gpu("maps are right, contiguous, unaligned, reversed and stepped", function()
        local x = counting(LENGTH)
        assert.equal(0, count_wrong(gpu.eval(x + 1), "i % 251 + 1"))
        assert.equal(0, count_wrong(gpu.eval(x[{ { 2, -1 } }] + 1), "(i + 1) % 251 + 1"))
        assert.equal(0, count_wrong(gpu.eval(x:flip(1) + 1), "(n - 1 - i) % 251 + 1"))
        assert.equal(0, count_wrong(gpu.eval(x[{ { 1, -1, 7 } }] + 1), "7 * i % 251 + 1"))
    end)

    only.gpu("maps over matrices are right, sliced and transposed", function()
        local matrix = counting { ROWS, COLUMNS }
        assert.equal(0, count_wrong(gpu.eval(matrix[{ {}, { 2, -1 } }] + 1),
            ("(i / %d + i + 1) %% 251 + 1"):format(COLUMNS - 1)))
        assert.equal(0, count_wrong(gpu.eval(matrix.T + 1),
            ("(i %% %d * %d + i / %d) %% 251 + 1"):format(ROWS, COLUMNS, ROWS)))
        matrix[{ {}, -1 }] = 255
        assert.equal(ROWS, matrix:eq(255):sum())
        assert.equal(255, matrix[{ ROWS, COLUMNS }])
    end)

    only.gpu("sums are right along each axis", function()
        local matrix = counting { ROWS, COLUMNS }
        assert.equal(sum_of_counting(0, 1, ROWS * COLUMNS), matrix:sum())
        for column, total in ipairs(matrix:sum(1):totable()) do
            assert.is_true(total == sum_of_counting(column - 1, COLUMNS, ROWS))
        end
        for k, total in ipairs(matrix:sum(2)[{ { -300, -1 } }]:totable()) do
            assert.equal(sum_of_counting((ROWS - 301 + k) * COLUMNS, 1, COLUMNS), total)
        end
    end)

    only.gpu("argmax, take and slices reach the end", function()
        local x = gpu.zeros(LENGTH, "uint8")
        x[(1 << 31) + 6] = 1
        assert.equal(2147483654, x:argmax())
        assert.same({ 0, 1, 0 }, x:take { 6, 2147483654, LENGTH }:totable())
        assert.same({ 0, 1, 0, 0 }, x[{ { 2147483653, -1 } }]:totable())
    end)
end)
