local expect = require "spec.support.expect"
local gpu = require "gpuops"

local function matrix()
    return gpu.array { { 1, 2, 3 }, { 4, 5, 6 } }
end

describe("reading by subscripts", function()
    it("counts from 1, and from -1 at the end", function()
        local a = matrix()
        assert.same({ 4, 5, 6 }, a[-1]:totable())
        assert.same({ 2, 6, 4, 6 }, { a[{ 1, 2 }], a[2.0][3], a.T[{ 1, -1 }], a[{ gpu.int8(2), 3 }] })
        assert.same({ 2, 5 }, a[{ {}, 2 }]:totable())
        assert.equal(7, gpu.array(7)[{}])
    end)

    it("clips ranges as string.sub does, in either direction", function()
        local text = "\1\2\3\4\5"
        local a = gpu.frombytes(text, "uint8")
        for first = -7, 7 do
            for last = -7, 7 do
                if first ~= 0 then
                    local part = text:sub(first, last)
                    assert.equal(part, a[{ { first, last } }]:tobytes())
                    assert.equal(part:gsub("(.).?", "%1"), a[{ { first, last, 2 } }]:tobytes())
                    assert.equal(part:reverse():gsub("(.).?.?", "%1"), a[{ { last, first, -3 } }]:tobytes())
                end
            end
        end
    end)

    it("fills in a range's missing parts", function()
        local a = gpu.array { 1, 2, 3, 4 }
        assert.same({ 3, 4 }, a[{ { 3 } }]:totable())
        assert.same({ 1, 2 }, a[{ { nil, 2 } }]:totable())
        assert.same({ 4, 3, 2, 1 }, a[{ { nil, nil, -1 } }]:totable())
        assert.same({ 1 }, a[{ { math.mininteger, math.maxinteger, math.maxinteger } }]:totable())
        assert.same({ { 4, 5 }, { 2, 3 }, { 0, 1 } },
            gpu.array { { 0, 1 }, { 2, 3 }, { 4, 5 } }[{ { -1, 1, -1 } }]:totable())
    end)

    it("adds axes", function()
        assert.same({ 2, 1, 3 }, matrix()[{ {}, gpu.newaxis }].shape)
        assert.same({ 1, 2, 3 }, matrix()[gpu.newaxis].shape)
        assert.same({ 0 }, gpu.zeros { 0, 3 }[{ {}, 3 }].shape)
    end)

    it("hands arrays to the library", function()
        assert.same({ { 3, 1 }, { 6, 4 } }, matrix()[{ {}, gpu.array { 3, 1 } }]:totable())
        assert.same({ { 4, 5, 6 } }, matrix()[gpu.array { 2 }]:totable())
    end)

    it("explains bad subscripts", function()
        local a = matrix()
        expect.error(function() return a[0] end, "index 0", "counts from 1")
        expect.error(function() return a[{ { 0, 2 } }] end, "index 0")
        expect.error(function() return a[{ 1, -4 }] end, "index -4", "axis 2", "{2, 3}")
        expect.error(function() return a[{ 1, 1, 1 }] end, "too many subscripts", "{2, 3}")
        expect.error(function() return a[1.5] end, "integer", "1.5")
        expect.error(function() return a[a == 0] end, ":eq")
        expect.error(function() return a[{ nil, 1 }] end, "nil")
        expect.error(function() return a[{ { 1, 2, 0 } }] end, "step")
        expect.error(function() return a[{ { 1, 2, 1, 2 } }] end, "{first, last, step}")
    end)
end)

describe("assignment", function()
    it("broadcasts scalars, lists and arrays", function()
        local a = matrix()
        a[{ 1, 1 }] = 0
        a[2] = 7
        a[{ {}, { 2, 3 } }] = { { 8 }, { 9 } }
        assert.same({ { 0, 8, 8 }, { 7, 9, 9 } }, a:totable())
        a[1] = gpu.array { { { 1, 2, 3 } } }
        assert.same({ 1, 2, 3 }, a[1]:totable())
        a[gpu.array { 2 }] = 0
        assert.same({ 0, 0, 0 }, a[2]:totable())
        assert.same({ { 4, 4, 4 }, { 4, 4, 4 } }, a:fill(4):totable())
        assert.same({ { 1, 2, 3 }, { 1, 2, 3 } }, a:assign { 1, 2, 3 }:totable())
    end)

    it("truncates floats", function()
        local a = gpu.zeros(3, "int8")
        a[1], a[2], a[{ { 3 } }] = -2.9, gpu.float32(3.5), gpu.array { 4.5 }
        assert.same({ -2, 3, 4 }, a:totable())
    end)

    it("reads an overlapping source first", function()
        local a = gpu.array { 1, 2, 3, 4 }
        a[{ { 2 } }] = a[{ { 1, -2 } }]
        assert.same({ 1, 1, 2, 3 }, a:totable())
        assert.same({ 3, 2, 1, 1 }, a:assign(a:flip()):totable())
    end)

    it("leaves the array unchanged when it fails", function()
        local a = gpu.array({ 1, 2, 3 }, "uint8")
        expect.error(function() a[1] = 300 end, "300 does not fit in uint8")
        expect.error(function() a[{}] = { 0, 0, -1 } end, "-1 does not fit in uint8")
        expect.error(function() a[4] = 0 end, "out of range")
        expect.error(function() a[1] = nil end, "nil")
        expect.error(function() a[{}] = { 0, 0 } end, "{2}", "{3}")
        expect.error(function() a:broadcast_to { 2, 3 }[1][1] = 0 end, "read-only")
        expect.error(function() a:fill { 0, 0, 0 } end, ":assign")
        assert.same({ 1, 2, 3 }, a:totable())
    end)
end)
