local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"

local function block()
    local values = {}
    for index = 1, 24 do
        values[index] = index
    end
    return gpu.array(values, "int32"):reshape(2, 3, 4)
end

-- Each view of `a`, beside NumPy's spelling of it.
local views = {
    { "a.T", "a.T" },
    { "a:transpose(2, 3, 1)", "a.transpose(1, 2, 0)" },
    { "a:transpose { axes = { -1, 1, 2 } }", "a.transpose(-1, 0, 1)" },
    { "a:swapaxes(1, 2)", "a.swapaxes(0, 1)" },
    { "a:moveaxis(1, -1)", "np.moveaxis(a, 0, -1)" },
    { "a:moveaxis({ 3, 1 }, { 1, 2 })", "np.moveaxis(a, (2, 0), (0, 1))" },
    { "a:flip()", "np.flip(a)" },
    { "a:flip { 1, 3 }", "np.flip(a, (0, 2))" },
    { "a:expand_dims { 1, -1 }", "np.expand_dims(a, (0, -1))" },
    { "a[{ { 2, 2 }, {}, { 3, 3 } }]:squeeze()", "a[1:2, :, 2:3].squeeze()" },
    { "a[{ { 2, 2 }, {}, { 3, 3 } }]:squeeze(3)", "a[1:2, :, 2:3].squeeze(2)" },
    { "a:diagonal()", "a.diagonal()" },
    { "a:diagonal(2, 2, 3)", "a.diagonal(2, 1, 2)" },
    { "a:diagonal { offset = -1, axis1 = 3, axis2 = 1 }", "a.diagonal(-1, 2, 0)" },
    { "a:diagonal(9)", "a.diagonal(9)" },
    { "a[{ {}, {}, { 1, 4, 2 } }]", "a[:, :, ::2]" },
    { "a[{ {}, { 1, 2 } }]", "a[:, :2]" },
    { "a[{ {}, {}, { 2, 3 } }]", "a[:, :, 1:3]" },
    { "a[{ 1, 1 }]:broadcast_to { 2, 3, 4 }", "np.broadcast_to(a[0, 0], (2, 3, 4))" },
}
local reshapes = { "-1", "2, -1", "-1, 2", "-1, 1, 2", "2, 2, -1", "4, -1", "3, -1", "2, 3, -1" }

local function describe_view(make)
    local a = block()
    local made, view = pcall(make, a)
    if not made then
        return "error"
    end
    local values = view:ravel():totable()
    a:fill(0)
    local shared = view.size == 0 or view:ravel()[1] == 0
    return ("%s %s %s"):format(table.concat(view.shape, "x"), table.concat(values, ","), shared)
end

describe("views", function()
    it("have NumPy's shapes and values, and reshape with no copy where NumPy does", function()
        local ours, theirs = {}, {}
        local function add(lua, numpy)
            theirs[#theirs + 1] = numpy
            ours[#ours + 1] = numpy .. " " .. describe_view(load("local a = ... return " .. lua)) .. "\n"
        end
        for _, view in ipairs(views) do
            add(view[1], view[2])
            for _, shape in ipairs(reshapes) do
                add(("%s:reshape(%s)"):format(view[1], shape), ("%s.reshape(%s)"):format(view[2], shape))
            end
        end
        assert.equal(python.run([[
            a = np.arange(1, 25).reshape(2, 3, 4)
            for text in sys.argv[1:]:
                try:
                    view = eval(text)
                except ValueError:
                    print(text, "error")
                    continue
                shared = view.size == 0 or np.shares_memory(a, view)
                print(text, "x".join(map(str, view.shape)), ",".join(map(str, view.flat)), str(shared).lower())
        ]], table.unpack(theirs)), table.concat(ours))
    end)

    it("reinterpret bytes, rescaling the last axis", function()
        local a = gpu.array({ { 1, 2 }, { 3, 4 } }, "int16")
        assert.same({ { 0x20001 }, { 0x40003 } }, a:view "int32":totable())
        assert.same({ { 1, 0, 2, 0 }, { 3, 0, 4, 0 } }, a:view "uint8":totable())
        assert.same({ { 1, 3 }, { 2, 4 } }, a.T:view "uint16":totable())
        expect.error(function() a.T:view "int32" end, "contiguous")
        expect.error(function() a:view "int64" end, "4 bytes", "int64")
        expect.error(function() a:ravel()[{ { 2, 3 } }]:view "int32" end, "align")
    end)

    it("explain bad axes and shapes", function()
        local a = block()
        expect.error(function() a:reshape(5, -1) end, "24 elements", "{5, -1}", "{2, 3, 4}")
        expect.error(function() a:reshape(-1, -1) end, "more than one -1")
        expect.error(function() a:flip(0) end, "axis 0", "from 1")
        expect.error(function() a:swapaxes(1, 4) end, "axis 4", "3-d")
        expect.error(function() a:transpose(1, 1, 2) end, "axis 1 is repeated")
        expect.error(function() a:transpose(1, 2) end, "each axis")
        expect.error(function() a:squeeze(2) end, "axis 2", "{2, 3, 4}")
        expect.error(function() a:broadcast_to { 3, 4 } end, "{2, 3, 4}", "{3, 4}")
        expect.error(function() a[1][1]:diagonal() end, "2 axes")
    end)
end)

describe("copies", function()
    it("are contiguous and independent", function()
        local a = gpu.array { { 1, 2 }, { 3, 4 } }
        local copy, packed, cast = a.T:copy(), a.T:contiguous(), a:astype "int64"
        a:fill(0)
        assert.same({ { 1, 3 }, { 2, 4 } }, copy:totable())
        assert.same({ 16, 8 }, packed.strides)
        assert.same({ 3, 4 }, { packed[{ 1, 2 }], cast[{ 2, 2 }] })
        assert.is_true(rawequal(a, a:contiguous()))
    end)

    it("cast under a rule", function()
        local a = gpu.array { 1.5, -2.5 }
        assert.same({ 1, -2 }, a:astype "int8":totable())
        assert.is_true(rawequal(a, a:astype("float64", { copy = false })))
        expect.error(function() a:astype("int8", { casting = "same_kind" }) end, "float64 to int8", "same_kind")
    end)

    it("include the conjugate transpose", function()
        local a = gpu.array { { gpu.complex(1, 2), 3 } }
        assert.same({ { gpu.complex(1, -2) }, { gpu.complex(3, 0) } }, a.H:totable())
    end)
end)
