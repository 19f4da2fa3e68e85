local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

local function vector()
    return gpu.array { 10, 20, 30, 40, 50 }
end

local function matrix()
    return gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }
end

describe("take", function()
    it("counts from 1, and from -1 at the end", function()
        assert.same({ 10, 50, 50, 10 }, vector():take { 1, 5, -1, -5 }:totable())
        assert.same({ { 20 }, { 30 } }, vector():take { { 2.0 }, { 3.0 } }:totable())
        assert.equal(30, vector():take(3))
        assert.equal(0, vector():take {}.size)
    end)

    it("selects along an axis, or from the flattened array in any layout", function()
        assert.same({ { 3, 1 }, { 6, 4 } }, matrix():take({ 3, 1 }, 2):totable())
        assert.same({ 4, 5, 6 }, matrix():take(2, 1):totable())
        assert.same({ 4, 2 }, matrix().T:take { 2, 3 }:totable())
    end)

    it("finds its place along a middle axis of awkward extents", function()
        local outer, extent, inner, picks = 5, 4, 37, { 4, 1, 3 }
        local source = gpu.arange(outer * extent * inner):reshape { outer, extent, inner }
        local rows, taken = source:totable(), source:take(picks, 2):totable()
        for slab = 1, outer do
            assert.same({ rows[slab][4], rows[slab][1], rows[slab][3] }, taken[slab])
        end
    end)

    it("clips or wraps on request", function()
        assert.same({ 10, 10, 20, 50 }, vector():take({ -1, 0, 2, 9 }, { mode = "clip" }):totable())
        assert.same({ 10, 20, 50, 40, 30, 20 },
            vector():take({ 6, 12, 0, -1, -7, math.mininteger }, { mode = "wrap" }):totable())
    end)

    it("names a bad index", function()
        expect.error(function() vector():take { 1, 6 } end, "gather_spec.lua", "take", "index 6")
        expect.error(function() vector():take { -6 } end, "index -6", "5 elements")
        expect.error(function() vector():take { 0 } end, "count from 1")
        expect.error(function() vector():take { 1.5 } end, "integers")
        expect.error(function() vector():take({ 1 }, { mode = "fold" }) end, "raise, wrap, clip")
        expect.error(function() gpu.zeros(0):take({ 1 }, { mode = "wrap" }) end, "0 elements")
        local huge = gpu.array { -1 }:view "uint64"
        expect.error(function() vector():take(huge) end, "index 18446744073709551615")
    end)

    only.gpu("reaches past 2^31 elements #huge", function()
        local bytes <close> = gpu.zeros({ 2, (1 << 30) + 4 }, "uint8")
        bytes:put({ (1 << 31) + 6 }, 7)
        assert.same({ 0, 7 }, bytes:take { 6, (1 << 31) + 6 }:totable())
        local swapped <close> = bytes:take({ 2, 1 }, 1)
        assert.equal((1 << 30) + 2, swapped:argmax())
    end)
end)

describe("multi_take", function()
    it("reads arrays of different dtypes and sizes in one launch", function()
        local arrays, indices = { vector(), gpu.array { 0.5, 1.5 } }, gpu.array { 2, 0 }
        local before = gpu.stats().launches
        local taken = gpu.multi_take(arrays, indices, { mode = "wrap" })
        gpu.eval(table.unpack(taken))
        assert.equal(1, gpu.stats().launches - before)
        assert.same({ { 20, 50 }, { 1.5, 1.5 } }, { taken[1]:totable(), taken[2]:totable() })
        expect.error(function() gpu.multi_take(arrays, { 3 }) end, "index 3", "2 elements")
    end)

    it("takes more arrays than one kernel has room for", function()
        local arrays = {}
        for number = 1, 17 do
            arrays[number] = gpu.array { 0, number }
        end
        local taken = gpu.multi_take(arrays, 2)
        assert.same({ 17, 1, 9, 17 }, { #taken, taken[1], taken[9], taken[17] })
    end)
end)

describe("take_along_axis", function()
    it("gives each line its own indices, and broadcasts", function()
        assert.same({ { 3 }, { 4 } }, matrix():take_along_axis { { 3 }, { 1 } }:totable())
        assert.same({ { 4, 2, 6 } }, matrix():take_along_axis({ { 2, 1, 2 } }, 1):totable())
        local row = gpu.array { { 1, 2, 3 } }
        assert.same({ { 1 }, { 3 } }, row:take_along_axis { { 1 }, { 3 } }:totable())
        expect.error(function() matrix():take_along_axis { 1 } end, "{2, 3}", "{1}")
    end)
end)

describe("put and scatter_add", function()
    it("put repeats too few values, and writes through a view", function()
        local m = matrix()
        m.T:put({ 1, 2, -1 }, { 8, 9 })
        assert.same({ { 8, 2, 3 }, { 9, 5, 8 } }, m:totable())
    end)

    it("scatter_add adds up repeats", function()
        local counts = gpu.zeros(3, "int32")
        counts:scatter_add(gpu.arange(300000) % 3 + 1, 1)
        assert.same({ 100000, 100000, 100000 }, counts:totable())
        local m = matrix()
        m:scatter_add({ 2, 2 }, { 10, 20, 30 })
        assert.same({ { 1, 2, 3 }, { 24, 45, 66 } }, m:totable())
    end)

    it("leave the target unchanged on any error", function()
        local v = vector()
        expect.error(function() v:put({ 1, 6 }, 0) end, "put", "index 6")
        expect.error(function() v:scatter_add({ 1, 0 }, 1) end, "scatter_add", "index 0")
        expect.error(function() v:scatter_add({ 1, 2 }, { 1, 2, 3 }) end, "{3}", "{2}")
        expect.error(function() v:broadcast_to { 2, 5 }:put({ 1 }, 0) end, "read-only")
        assert.same(vector():totable(), v:totable())
    end)

    it("read values and indices that overlap the target first", function()
        local v = gpu.array { 2, 3, 4, 1 }
        v:put(v, v)
        assert.same({ 1, 2, 3, 4 }, v:totable())
    end)

    it("do not disturb a pending result that reads the target", function()
        local v = vector()
        local before = v + 1
        v:put({ 1 }, 0)
        assert.same({ 11, 21, 31, 41, 51 }, before:totable())
    end)
end)

describe("an array as a subscript", function()
    it("selects a copy along its axis", function()
        local m, indices = matrix(), gpu.array { 2, 1 }
        assert.same({ { 4, 5, 6 }, { 1, 2, 3 } }, m[indices]:totable())
        assert.same({ { 2, 1 }, { 5, 4 } }, m[{ {}, indices }]:totable())
        assert.same({ 5, 4 }, m[{ 2, indices }]:totable())
        assert.same({ 3, 6 }, m[{ indices, 3 }]:flip():totable())
        m[indices]:fill(0)
        assert.same(matrix():totable(), m:totable())
    end)

    it("puts its axes first when a range parts it from a number, as NumPy does", function()
        local cube = gpu.arange(12):reshape { 2, 3, 2 }
        assert.same({ { 7, 9, 11 } }, cube[{ 2, {}, gpu.array { 2 } }]:totable())
    end)

    it("is an assignment target, with broadcasting", function()
        local m = matrix()
        m[{ {}, gpu.array { 3, 1 } }] = { { 0 }, { 9 } }
        assert.same({ { 0, 2, 0 }, { 9, 5, 9 } }, m:totable())
        m[gpu.array { -1 }] = 7
        assert.same({ { 0, 2, 0 }, { 7, 7, 7 } }, m:totable())
    end)

    it("assigns where a mask holds, keeping the dtype", function()
        local m = matrix()
        m[m:gt(4)] = 0.5
        assert.same({ { 1, 2, 3 }, { 4, 0, 0 } }, m:totable())
        m[gpu.array { true, false }] = { 7, 8, 9 }
        m[{ {}, gpu.array { false, false, true } }] = { { -1 }, { -2 } }
        assert.same({ { 7, 8, -1 }, { 4, 0, -2 } }, m:totable())
        local single = gpu.array(1)
        single[single:gt(0)] = 5
        assert.equal(5, single:item())
    end)

    it("refuses what does not fit, at the script's line", function()
        local m, indices = matrix(), gpu.array { 1 }
        expect.error(function() return m[gpu.array { 3 }] end, "gather_spec.lua", "index 3")
        expect.error(function() return m[gpu.array { 1.0 }] end, "integers", "float64")
        expect.error(function() return m[{ gpu.ones(2, "int32"), gpu.ones(3, "int32") }] end, "{2}", "{3}")
        expect.error(function() return m[{ nil, indices }] end, "subscript 1 is nil")
        expect.error(function() m[gpu.array { true }] = 0 end, "mask of shape {1}", "{2}")
        expect.error(function() m[indices] = { 1, 2 } end, "{2}", "{1, 3}")
        assert.same(matrix():totable(), m:totable())
    end)
end)

describe("unravel_index", function()
    it("turns flat positions into subscripts", function()
        assert.same({ 2, 1 }, { gpu.unravel_index(4, matrix().shape) })
        assert.same({ 2, 2 }, { gpu.unravel_index(4, { 2, 3 }, "F") })
        local rows, columns = gpu.unravel_index({ 1, 6 }, { 2, 3 })
        assert.same({ { 1, 2 }, { 1, 3 } }, { rows:totable(), columns:totable() })
        expect.error(function() gpu.unravel_index(7, { 2, 3 }) end, "index 7", "6 elements")
        expect.error(function() gpu.unravel_index({ -1 }, { 2, 3 }) end, "index -1")
    end)
end)
