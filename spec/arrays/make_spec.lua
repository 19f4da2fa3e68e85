local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

describe("gpu.array", function()
    it("takes nested lists of numbers, typed scalars and arrays", function()
        local a = gpu.array { { 1, gpu.int8(2) }, gpu.array({ 3, 4 }, "uint8") }
        assert.equal(gpu.int64, a.dtype)
        assert.same({ { 1, 2 }, { 3, 4 } }, a:totable())
        assert.same({ 2, 0 }, gpu.array { {}, {} }.shape)
        assert.equal(2.5, gpu.array(2.5):totable())
        assert.same({ true, false }, gpu.array({ 0.5, 0 }, { dtype = "bool" }):totable())
    end)

    it("keeps a long list exactly", function()
        local list = {}
        for index = 1, 100000 do
            list[index] = math.maxinteger - index
        end
        assert.equal(table.concat(list, " "), table.concat(gpu.array(list):totable(), " "))
    end)

    it("names the place of a ragged item, a hole or a stranger", function()
        expect.error(function() gpu.array { { 1, 2 }, { 3 } } end, "ragged", "item [2]", "length 1", "{2}")
        expect.error(function() gpu.array { { 1, 2 }, { 3, { 4 } } } end, "ragged", "item [2][2]")
        expect.error(function() gpu.array { { 1 }, 2 } end, "ragged", "item [2] is a number")
        expect.error(function() gpu.array { { 1 }, gpu.zeros(2) } end, "ragged", "shape {2}")
        expect.error(function() gpu.array { 1, nil, 3 } end, "hole", "item [2]")
        expect.error(function() gpu.array { 1, [3] = 3 } end, "hole", "item [2]")
        expect.error(function() gpu.array { [0] = 1, 2 } end, "count from 1")
        expect.error(function() gpu.array { 1, "2" } end, "item [2] is a string")
        expect.error(function() gpu.array { x = 1 } end, "named keys")
    end)

    it("refuses a list that holds itself", function()
        local first, later = {}, { { 1 } }
        first[1], later[2] = first, later
        expect.error(function() gpu.array(first) end, "holds itself")
        expect.error(function() gpu.array(later) end, "ragged")
    end)

    it("copies an array, where asarray need not", function()
        local a = gpu.array { 1, 2 }
        local copy = gpu.array(a)
        a[1] = 9
        assert.same({ 1, 2 }, copy:totable())
        assert.is_true(rawequal(a, gpu.asarray(a, "int64")))
        assert.equal(gpu.float32, gpu.asarray(a, "float32").dtype)
    end)
end)

describe("constructors", function()
    it("fill a shape", function()
        assert.same({ { 0, 0 }, { 0, 0 } }, gpu.zeros { 2, 2 }:totable())
        assert.same({ true, true }, gpu.ones(4 / 2, "bool"):totable())
        assert.same({ { 1, 2 }, { 1, 2 } }, gpu.full({ 2, 2 }, { 1, 2 }):totable())
        assert.equal(gpu.float64, gpu.empty {}.dtype)
        assert.equal(gpu.int64, gpu.full(2, 7).dtype)
        assert.same({ 0, 3 }, gpu.ones { 0, 3 }.shape)
    end)

    it("follow a model, unless told otherwise", function()
        local model = gpu.array({ { 1, 2, 3 } }, "int16").T
        assert.equal(gpu.int16, gpu.empty_like(model).dtype)
        assert.same({ { 2 }, { 2 }, { 2 } }, model:full_like(2.9):totable())
        assert.same({ 1, 1 }, gpu.ones_like(model, { shape = 2 }):totable())
        assert.equal(gpu.float32, gpu.zeros_like({ 1, 2 }, "float32").dtype)
    end)

    it("read bytes", function()
        local bytes = string.pack("i2i2i2i2", 1, -2, 3, 4)
        assert.same({ { 1, -2 }, { 3, 4 } }, gpu.frombytes(bytes, "int16", { shape = { 2, -1 } }):totable())
        assert.equal("\0\1\1", gpu.frombytes("\0\1\7", "bool"):tobytes())
        expect.error(function() gpu.frombytes("abc", "int16") end, "3 bytes", "int16")
        expect.error(function() gpu.frombytes(bytes, "int16", { shape = 3 }) end, "4 elements", "{3}")
    end)

    it("refuse bad shapes and options", function()
        expect.error(function() gpu.zeros { 2, -1 } end, "negative", "{2, -1}")
        expect.error(function() gpu.zeros(2.5) end, "integer", "2.5")
        expect.error(function() gpu.zeros { 1 << 40, 1 << 40 } end, "too large")
        expect.error(function() gpu.zeros { ("\1"):rep(17):byte(1, -1) } end, "at most 16 axes")
        expect.error(function() gpu.zeros { dtype = "int8" } end, "list of integers")
        expect.error(function() gpu.zeros(2, { type = "int8" }) end, "'type'", "dtype, device, pitch")
        expect.error(function() gpu.zeros(2, "int8", { dtype = "int8" }) end, "'dtype'", "both")
        expect.error(function() gpu.zeros(2, 3, 4) end, "at most 2 arguments")
        expect.error(function() gpu.zeros(2, { device = "abacus" }) end, "abacus")
        expect.error(function() gpu.full(2) end, "expected 2 arguments")
    end)
end)

describe("pitched arrays", function()
    local rows = { { 1, 2, 3 }, { 4, 5, 6 } }

    it("pad their rows, and give contiguous results", function()
        local a = gpu.array(rows, { dtype = "float32", pitch = true })
        assert.is_true(a.ld > 3)
        assert.same({ 4 * a.ld, 4 }, a.strides)
        assert.same(rows, a:totable())
        assert.equal(string.pack("ffffff", 1, 2, 3, 4, 5, 6), a:tobytes())
        assert.equal(3, (a + 1).ld)
        assert.equal(3, a:copy().ld)
        assert.equal(21, a:sum())
        assert.same({ { 0 }, { 0 } }, gpu.zeros({ 2, 1 }, { pitch = true }):totable())
    end)

    it("move between pitches", function()
        local a = gpu.array(rows):copy { pitch = true }
        local tall = a:reshape({ 3, 2 }, { pitch = true })
        assert.is_true(tall.ld > 2)
        assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, tall:totable())
        assert.equal(3, a:reshape({ 2, 3 }, { pitch = false }).ld)
    end)
end)

describe("moving between devices", function()
    it("leaves an array that is there already", function()
        local a = gpu.zeros(2)
        assert.is_true(rawequal(a, a:to(gpu.device())))
    end)

    only.gpu("keeps any layout's values", function()
        local a = gpu.array({ { 1, 2 }, { 3, 4 } }, { pitch = true }).T:to "cpu"
        assert.equal("cpu", a.device)
        assert.same({ { 1, 3 }, { 2, 4 } }, a:to("cuda", { pitch = true }):totable())
        expect.error(function() gpu.zeros { 2, 2 }:assign(a) end, ":to")
    end)

    only.gpu("carries an array of several chunks", function()
        local a = gpu.arange(10000001)
        assert.is_true(gpu.array_equal(a, a:to "cpu":to "cuda"))
    end)
end)
