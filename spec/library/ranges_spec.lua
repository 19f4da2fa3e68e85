local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"

local function hex(array)
    return (array:tobytes():gsub(".", function(byte) return ("%02x"):format(byte:byte()) end))
end

describe("arange", function()
    it("takes one, two or three numbers, then a dtype", function()
        assert.same({ 0, 1, 2 }, gpu.arange(3):totable())
        assert.same({ 2, 3 }, gpu.arange(2, 4):totable())
        assert.same({ 5, 3, 1 }, gpu.arange(5, 0, -2):totable())
        assert.same({ 0, 2 }, gpu.arange(4, { step = 2 }):totable())
        assert.equal(gpu.int64, gpu.arange(3).dtype)
        assert.equal(gpu.float64, gpu.arange(3.0).dtype)
        assert.equal(gpu.float32, gpu.arange(3, "float32").dtype)
        assert.equal(gpu.float32, gpu.arange(1, 7, 2, gpu.float32, { pitch = false }).dtype)
    end)

    it("is empty when the step leads away from the stop", function()
        assert.equal(0, gpu.arange(0).size)
        assert.equal(0, gpu.arange(5, 1).size)
        assert.equal(0, gpu.arange(1, 5, -0.5).size)
    end)

    it("counts integers exactly, however large", function()
        local big = 1 << 60
        assert.same({ big + 1, big + 2 }, gpu.arange(big + 1, big + 3):totable())
        assert.same({ -(1 << 63), -(1 << 62), 0, 1 << 62 },
            gpu.arange(math.mininteger, math.maxinteger, 1 << 62):totable())
    end)

    it("refuses a range that cannot be counted", function()
        expect.error(function() gpu.arange(0, 1, 0) end, "ranges_spec.lua", "arange", "step")
        expect.error(function() gpu.arange(0, math.huge) end, "cannot count")
        expect.error(function() gpu.arange(0, gpu.nan) end, "cannot count")
        expect.error(function() gpu.arange "3" end, "must be a number")
        expect.error(function() gpu.arange(3, "bool") end, "at most 2")
        expect.error(function() gpu.arange(3, "int8", { dtype = "int8" }) end, "twice")
    end)
end)

describe("arange and linspace", function()
    it("give NumPy's bits", function()
        local expected = python.run [[
            for a in (np.arange(0.1, 7, 0.3), np.arange(0.1, 7, 0.3, "float32"),
                      np.arange(-3, 3, 0.7, "float16"), np.linspace(0.1, 7, 23),
                      np.linspace(0, 1, 1000, dtype="float32"), np.linspace(3, -1, 7, False),
                      np.linspace(-5, 5, 8, dtype="int32"), np.linspace(0, 1e-323, 7)):
                print(a.tobytes().hex())
        ]]
        local lines = {}
        for position, array in ipairs {
            gpu.arange(0.1, 7, 0.3), gpu.arange(0.1, 7, 0.3, "float32"),
            gpu.arange(-3, 3, 0.7, "float16"), gpu.linspace(0.1, 7, 23),
            gpu.linspace(0, 1, 1000, "float32"), gpu.linspace(3, -1, 7, false),
            gpu.linspace(-5, 5, 8, "int32"), gpu.linspace(0, 1e-323, 7),
        } do
            lines[position] = hex(array) .. "\n"
        end
        assert.equal(expected, table.concat(lines))
    end)
end)

describe("linspace", function()
    it("makes 50 values unless told, and copes with one or none", function()
        assert.equal(50, gpu.linspace(0, 1).size)
        assert.same({ 2 }, gpu.linspace(2, 3, 1):totable())
        assert.equal(0, gpu.linspace(2, 3, 0).size)
        expect.error(function() gpu.linspace(0, 1, -1) end, "num must not be negative")
    end)

    it("returns its step on request", function()
        assert.equal(0.25, select(2, gpu.linspace(0, 1, 5, { retstep = true })))
    end)

    it("runs between arrays and between complex values", function()
        assert.same({ { 0, 10 }, { 2, 7 }, { 4, 4 } }, gpu.linspace({ 0, 10 }, 4, 3):totable())
        assert.equal(gpu.complex(1, 2), gpu.linspace(0, gpu.complex(2, 4), 3)[2])
    end)
end)

describe("eye", function()
    it("puts ones on any diagonal of any shape", function()
        assert.same({ { 1, 0 }, { 0, 1 } }, gpu.eye(2):totable())
        assert.same({ { 0, 1, 0 }, { 0, 0, 1 } }, gpu.eye(2, 3, 1):totable())
        assert.same({ { 0, 0 }, { 1, 0 } }, gpu.eye(2, { k = -1, pitch = true }):totable())
        assert.same({ { 0, 0 }, { 0, 0 } }, gpu.eye(2, { k = 5 }):totable())
        assert.equal(gpu.float32, gpu.eye(0, "float32").dtype)
    end)
end)

describe("meshgrid", function()
    it("varies the first vector along columns, or along rows with ij", function()
        local x, y = gpu.meshgrid({ 1, 2, 3 }, { 4, 5 })
        assert.same({ { 1, 2, 3 }, { 1, 2, 3 } }, x:totable())
        assert.same({ { 4, 4, 4 }, { 5, 5, 5 } }, y:totable())
        x, y = gpu.meshgrid({ 1, 2, 3 }, { 4, 5 }, { indexing = "ij", sparse = true })
        assert.same({ { 1 }, { 2 }, { 3 } }, x:totable())
        assert.same({ { 4, 5 } }, y:totable())
        expect.error(function() gpu.meshgrid({ 1 }, { indexing = "yx" }) end, "xy, ij", "'yx'")
    end)
end)
