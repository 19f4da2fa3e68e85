local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"

local function matrix()
    return gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }
end

describe("concatenate and stack", function()
    it("join along any axis, and promote", function()
        local m = matrix()
        assert.same({ { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } },
            gpu.concatenate { m, { { 7, 8, 9 } } }:totable())
        assert.same({ { 1, 2, 3, 0.5 }, { 4, 5, 6, 1.5 } },
            gpu.concatenate({ m, { { 0.5 }, { 1.5 } } }, -1):totable())
        assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, gpu.stack({ m[1], m[2] }, 2):totable())
        assert.same({ 1, 2, 3, 4, 5, 6 }, gpu.concatenate(m):totable())
        assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, gpu.stack(m, 2):totable())
        assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, gpu.concatenate(m:reshape(2, 3, 1), 2):totable())
        assert.equal(0, gpu.concatenate(gpu.zeros { 1 << 40, 0 }).size)
        assert.same({ 1, 2 }, gpu.concatenate { gpu.zeros(0, "int64"), { 1, 2 } }:totable())
    end)

    it("read every piece before writing an out that overlaps them", function()
        local m = matrix()
        assert.equal(m, gpu.stack({ m[2], m[1] }, { out = m }))
        assert.same({ { 4, 5, 6 }, { 1, 2, 3 } }, m:totable())
    end)

    it("name the piece that does not fit", function()
        local m = matrix()
        expect.error(function() gpu.concatenate { m, m, m.T } end,
            "assemble_spec.lua", "concatenate", "array 3", "{2, 3}", "{3, 2}")
        expect.error(function() gpu.concatenate { m, m[1] } end, "array 2")
        expect.error(function() gpu.stack { m, m.T } end, "stack", "the same")
        expect.error(function() gpu.concatenate {} end, "empty")
        expect.error(function() gpu.concatenate { 1, 2 } end, "0-d")
        expect.error(function() gpu.concatenate({ { 0.5 } }, { dtype = "int32" }) end, "cast")
    end)
end)

describe("tile and repeat_", function()
    it("repeat the whole array or each element", function()
        assert.same({ 1, 2, 1, 2 }, gpu.tile({ 1, 2 }, 2):totable())
        assert.same({ { 1, 2 }, { 1, 2 } }, gpu.tile({ 1, 2 }, { 2, 1 }):totable())
        assert.same({ 2, 0 }, { table.unpack(matrix():tile(0).shape) })
        assert.same({ 1, 1, 2, 2 }, gpu.repeat_({ { 1 }, { 2 } }, 2):totable())
        assert.same({ { 1, 1, 3 }, { 4, 4, 6 } }, matrix():repeat_({ 2, 0, 1 }, 2):totable())
    end)

    it("give a writable copy even when nothing repeats", function()
        local m = matrix()
        m:tile(1):fill(0)
        m:repeat_(1):fill(0)
        assert.same(matrix():totable(), m:totable())
    end)

    it("refuse negative or mismatched counts", function()
        expect.error(function() gpu.tile({ 1 }, -1) end, "must not be negative")
        expect.error(function() matrix():repeat_({ 1, 2 }, 2) end, "2 counts", "extent 3")
    end)
end)

describe("roll", function()
    it("shifts the flattened array, or along axes", function()
        assert.same({ { 6, 1, 2 }, { 3, 4, 5 } }, matrix():roll(1):totable())
        assert.same({ { 2, 3, 1 }, { 5, 6, 4 } }, matrix():roll(-4, 2):totable())
        assert.same({ { 6, 4, 5 }, { 3, 1, 2 } }, matrix():roll(1, { 1, 2 }):totable())
        assert.equal(0, gpu.zeros(0):roll(3).size)
        expect.error(function() matrix():roll({ 1, 2, 3 }, { 1, 2 }) end, "3 shifts", "2 axes")
    end)
end)

describe("pad", function()
    it("agrees with NumPy in each mode, past the array's own size too", function()
        local expected = python.run [=[
            for mode in "constant", "edge", "reflect", "symmetric", "wrap":
                print(*np.pad([[1, 2, 3], [4, 5, 6]], ((1, 3), (7, 2)), mode).ravel())
        ]=]
        local lines = {}
        for position, mode in ipairs { "constant", "edge", "reflect", "symmetric", "wrap" } do
            local padded = matrix():pad({ { 1, 3 }, { 7, 2 } }, mode)
            lines[position] = table.concat(padded:ravel():totable(), " ") .. "\n"
        end
        assert.equal(expected, table.concat(lines))
    end)

    it("takes constants for each side, with the later axis in the corners", function()
        assert.same({ { 4, 2, 5 }, { 4, 1, 5 }, { 4, 3, 5 } },
            gpu.pad({ { 1 } }, 1, { constant_values = { { 2, 3 }, { 4, 5 } } }):totable())
    end)

    it("refuses what it cannot do", function()
        expect.error(function() matrix():pad(-1) end, "pad_width must not be negative")
        expect.error(function() matrix():pad { 1, 2, 3 } end, "pad_width")
        expect.error(function() matrix():pad(1, "ramp") end, "'ramp'", "symmetric")
        expect.error(function() gpu.zeros(0):pad(1, "edge") end, "axis 1 is empty")
    end)
end)

describe("diag, tril and triu", function()
    it("build and extract diagonals", function()
        assert.same({ { 0, 1, 0 }, { 0, 0, 2 }, { 0, 0, 0 } }, gpu.diag({ 1, 2 }, 1):totable())
        assert.same({ 2, 6 }, matrix():diag(1):totable())
        assert.equal(0, matrix():diag(-2).size)
        expect.error(function() gpu.zeros { 1, 1, 1 }:diag() end, "{1, 1, 1}")
    end)

    it("zero the other triangle, whatever it holds", function()
        assert.same({ { 1, 0, 0 }, { 4, 5, 0 } }, matrix():tril():totable())
        assert.same({ { 0, 2, 3 }, { 0, 0, 6 } }, matrix():triu(1):totable())
        assert.same({ { 1, 0 }, { 1, 2 } }, gpu.tril { 1, 2 }:totable())
        assert.same({ { { 1, 0 } } }, gpu.tril { { { 1, gpu.nan } } }:totable())
    end)
end)
