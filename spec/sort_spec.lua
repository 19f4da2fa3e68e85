local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

local nan = gpu.nan

-- The positions that sort each row of a flat list, by Lua's own sort.
local function stable_order(list, length)
    local order = {}
    for start = 0, #list - 1, length do
        local row = {}
        for position = 1, length do
            row[position] = position
        end
        table.sort(row, function(first, second)
            local a, b = list[start + first], list[start + second]
            return a < b or (a == b and first < second)
        end)
        table.move(row, 1, length, start + 1, order)
    end
    return order
end

-- Many ties, both signs, and bits that differ in every byte.
local function scrambled(count)
    local list = {}
    for at = 1, count do
        list[at] = (at * at * 7919 + at) % 5003 * 3217 - 8000000
    end
    return list
end

local function check_sorts(rows, length, dtype, with_values)
    local list = scrambled(rows * length)
    local a = gpu.array(list, dtype):reshape { rows, length }
    local order = gpu.array(stable_order(list, length)):reshape(a.shape)
    assert.is_true(order:tobytes() == a:argsort():tobytes())
    assert.is_true(not with_values or a:take_along_axis(order):tobytes() == a:sort():tobytes())
end

describe("sort and argsort", function()
    for _, case in ipairs {
        { 300, 1 }, { 19, 32 }, { 5, 49 }, { 3, 160 }, { 3, 161 }, { 2, 1025 }, { 2, 4608 },
        { 1, 4609 }, { 1, 8192 }, { 3, 8193 }, { 1, 50000 },
    } do
        it(("are stable on %d rows of %d"):format(case[1], case[2]), function()
            check_sorts(case[1], case[2], "float32", true)
        end)
    end

    only.when(gpu.device() ~= "emulator", "a quick device")("share long rows out", function()
        check_sorts(2, 270001, "float32", true)
    end)

    it("go through all eight bytes of a wide key", function()
        check_sorts(1, 7000, "int64")
    end)

    it("put every NaN last, and keep zeros in their order", function()
        expect.close({ 1, 2, 3, nan, nan }, gpu.array({ 3, nan, 1, -nan, 2 }, "float32"):sort())
        for _, copies in ipairs { 1, 100, 2000 } do
            local a = gpu.array({ -nan, 0.0, -0.0, nan, -gpu.inf }, "float32"):tile(copies)
            local expected = gpu.concatenate {
                a[{ { 5, 5 } }]:tile(copies), a[{ { 2, 3 } }]:tile(copies),
                a[{ { 1, 4, 3 } }]:tile(copies),
            }
            assert.is_true(expected:tobytes() == a:sort():tobytes())
        end
    end)

    it("leave the input alone, and give a contiguous result on any axis", function()
        local m = gpu.array({ { 3, 1 }, { 2, 4 }, { 1, 0 } }, "float32")
        assert.same({ { 1, 0 }, { 2, 1 }, { 3, 4 } }, m:sort(1):totable())
        assert.equal(m.strides, m:sort(1).strides)
        assert.same({ { 3, 1 }, { 2, 4 }, { 1, 0 } }, m:totable())
    end)

    it("name what they cannot sort", function()
        expect.error(function() gpu.sort { gpu.complex(1, 2) } end, "sort_spec.lua", "complex128")
        expect.error(function() gpu.argsort({ 1, 2 }, 2) end, "argsort", "axis 2")
        expect.error(function() gpu.sort({ 1 }, { kind = "bubble" }) end, "stable", "bubble")
    end)

    only.gpu("keep the order of tiles when thousands run at once #huge", function()
        local a = gpu.random.default_rng(1):integers(-5e6, 5e6, 3e7):astype "float32"
        local order, sorted = a:argsort(), a:sort()
        local rises = sorted:diff()
        assert.is_true((rises:gt(0) | (rises:eq(0) & order:diff():gt(0))):all())
        assert.is_true(gpu.array_equal(a[order], sorted))
    end)

    only.gpu("go past 2^31 elements #huge", function()
        local size = (1 << 31) + 8
        local a <close> = gpu.ones({ size }, "int16")
        a[3], a[size - 2] = 300, -300
        local sorted <close>, ends = a:sort(), gpu.array { 1, 2, -2, -1 }
        assert.same({ -300, 1, 1, 300 }, sorted[ends]:totable())
        local order <close> = a:astype("bool"):argsort()
        assert.same({ 1, 2, size - 1, size }, order[ends]:totable())
    end)
end)
