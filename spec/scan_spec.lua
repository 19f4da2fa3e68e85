local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

local running_sum = gpu.ScanKernel { dtype = "T", scan_expr = "a + b", neutral = "0" }
-- Associative but not commutative: the last element so far that is not zero.
local latest = gpu.ScanKernel { dtype = "T", scan_expr = "b != 0 ? b : a", neutral = "0" }

local function matrix()
    return gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }
end

describe("ScanKernel", function()
    local shape, strides, sparse = { 3, 70, 130 }, { 70 * 130, 130, 1 }, {}
    for at = 1, 3 * 70 * 130 do
        sparse[at] = at * at % 11 == 3 and at or 0
    end

    for axis, stride in ipairs(strides) do
        it(("keeps the operands' order along axis %d, inclusive or not"):format(axis), function()
            local inclusive, exclusive = {}, {}
            for at, element in ipairs(sparse) do
                exclusive[at] = (at - 1) // stride % shape[axis] > 0 and inclusive[at - stride] or 0
                inclusive[at] = element ~= 0 and element or exclusive[at]
            end
            local a = gpu.array(sparse):reshape(shape)
            assert.same(inclusive, latest(a, axis):ravel():totable())
            assert.same(exclusive, latest(a, { axis = axis - 4, exclusive = true }):ravel():totable())
        end)
    end

    it("takes a strided array in row-major order when no axis is named", function()
        assert.same({ 1, 5, 7, 12, 15, 21 }, running_sum(matrix().T):totable())
        assert.same({ 6, 11, 15, 18, 20, 21 }, running_sum(matrix():flip()):totable())
    end)

    it("gives nothing for nothing", function()
        assert.equal("{0}", tostring(running_sum(gpu.zeros({ 2, 0 }, "int64")).shape))
        assert.equal("{2, 0}", tostring(running_sum(gpu.zeros({ 2, 0 }, "int64"), 1).shape))
    end)

    it("gives the same bits every run, fused or not", function()
        local x = gpu.eval(gpu.sin(gpu.arange(300000, "float32")))
        local first = running_sum(gpu.eval(x * 1.1)):tobytes()
        for _ = 1, 4 do
            assert.is_true(first == running_sum(x * 1.1):tobytes())
        end
    end)

    it("writes to out, which may be the input or overlap it", function()
        local m, v = matrix(), gpu.array { 1, 2, 3, 4 }
        assert.equal(m, running_sum(m, { axis = 2, out = m }))
        assert.same({ { 1, 3, 6 }, { 4, 9, 15 } }, m:totable())
        running_sum(v, { out = v:flip() })
        assert.same({ 10, 6, 3, 1 }, v:totable())
    end)

    it("accumulates structs", function()
        local flagged = gpu.struct("flagged_t", { { "starts", "bool" }, { "total", "float64" } })
        local segment_sums = gpu.ScanKernel {
            dtype = "flagged_t", neutral = "{false, 0}",
            scan_expr = "{a.starts || b.starts, b.starts ? b.total : a.total + b.total}",
        }
        local positions, items = gpu.arange(20000), gpu.zeros({ 20000 }, flagged)
        items:field "starts":assign((positions % 7001):eq(0))
        items:field "total":fill(1)
        assert.is_true(gpu.array_equal(positions % 7001 + 1, segment_sums(items):field "total"))
        assert.same({ starts = true, total = 1 }, items[items:field "starts"][3])
    end)

    it("accumulates vectors", function()
        local both = gpu.ScanKernel {
            dtype = "int2", neutral = "make_int2(0, 0)",
            scan_expr = "make_int2(a.x + b.x, max(a.y, b.y))",
        }
        local pairs_of_ints = gpu.array({ 1, 5, 2, 3, 3, 8 }, "int32"):view(gpu.vec.int2)
        assert.same({ 1, 5, 3, 5, 6, 8 }, both(pairs_of_ints):view "int32":totable())
    end)

    it("names the cause of each error", function()
        expect.error(function() gpu.ScanKernel { dtype = "T", neutral = "0" } end, "scan_expr")
        expect.error(function() running_sum(matrix(), 3) end, "scan_spec.lua", "axis 3")
        expect.error(function() running_sum(2) end, "takes an array")
        expect.error(function() running_sum(matrix(), { keepdims = true }) end, "exclusive")
        expect.error(function() running_sum(matrix(), { out = matrix() }) end, "{2, 3}", "{6}")
        local misspelt = gpu.ScanKernel { dtype = "T", scan_expr = "a + bee", neutral = "0" }
        expect.error(function() misspelt(matrix()) end, "scan_expr", "bee")
    end)
end)

describe("a mask", function()
    it("selects at every length around a packed word, wherever it starts", function()
        local numbers = gpu.arange(1, 101)
        local mask = gpu.eval((numbers * numbers % 7):lt(2))
        for _, range in ipairs { { 1, 1 }, { 1, 31 }, { 1, 32 }, { 1, 33 }, { 2, 100 }, { 17, 80 } } do
            local expected = {}
            for number = range[1], range[2] do
                expected[#expected + 1] = number * number % 7 < 2 and number or nil
            end
            assert.same(expected, numbers[{ range }][mask[{ range }]]:totable())
        end
    end)

    it("selects from an array of many blocks, with a ragged end", function()
        local numbers, expected = gpu.arange(70001, "int32"), {}
        for number = 0, 70000 do
            expected[#expected + 1] = number % 1000 % 7 < 3 and number or nil
        end
        assert.same(expected, numbers[(numbers % 1000 % 7):lt(3)]:totable())
    end)

    it("assigns one value to each element selected, reading them all first", function()
        local v = gpu.array { 1, 2, 3, 4 }
        v[v:gt(1)] = v[{ { 1, 3 } }]
        assert.same({ 1, 1, 2, 3 }, v:totable())
    end)

    it("refuses what does not fit, and writes nothing", function()
        local m = matrix()
        expect.error(function() return m[gpu.array { true }] end, "mask of shape {1}", "{2}")
        expect.error(function() m[m:gt(3)] = { 7, 8 } end, "scan_spec.lua", "{2}", "{3}")
        expect.error(function() gpu.nonzero(gpu.array(1)) end, "nonzero", "0-d")
        assert.same(matrix():totable(), m:totable())
    end)
end)

describe("past a #huge 2^31 elements,", function()
    local size = (1 << 31) + 8

    only.gpu("cumsum counts them all", function()
        local ones <close> = gpu.ones({ size }, "uint8")
        local totals <close> = ones:cumsum()
        assert.equal(2147483656, totals[-1])
    end)

    only.gpu("a mask finds its elements", function()
        local bytes <close> = gpu.zeros({ size }, "uint8")
        bytes[5], bytes[size - 2] = 7, 9
        assert.same({ 5, 2147483654 }, bytes:nonzero():totable())
        assert.same({ 7, 9 }, bytes[bytes:gt(0)]:totable())
    end)
end)
