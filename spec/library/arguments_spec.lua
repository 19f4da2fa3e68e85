local expect = require "spec.support.expect"
local gpu = require "gpuops"
local temp = require "spec.support.temp"

local m = gpu.array { { 1.0, 2.0, 3.0 }, { 4.0, 5.0, 6.0 } }

describe("optional arguments", function()
    it("are refused where a required list was left out", function()
        for _, name in ipairs { "roll", "tile", "repeat_", "pad" } do
            expect.error(function() gpu[name](m, { axis = 2 }) end, name, "a table with the key 'axis'")
        end
        expect.error(function() gpu.multi_take({ a = m }, { 1 }) end, "a list of arrays", "'a'")
        expect.error(function() gpu.fft.fftn(m, { axes = { 1 } }, {}) end, "lengths", "'axes'")
        expect.error(function() gpu.zeros(2, 3) end, "a shape is one list")
    end)

    it("are refused inside a list", function()
        expect.error(function() gpu.zeros { 2, 3, dtype = "int8" } end, "zeros", "'dtype' is inside a list")
        expect.error(function() m:quantile { 0.5, axis = 1 } end, "quantile", "'axis' is inside a list")
        expect.error(function() m:sum { 1, keepdims = true } end, "sum", "'keepdims' is inside a list")
        assert.equal(4, #gpu.concatenate(table.pack(m, m)))
        expect.close({ 2 }, gpu.diff(table.pack(1, 3)))
    end)

    it("may stand first without their table", function()
        expect.close({ { 1, 3 }, { 2, 1 } }, { gpu.unique({ 3, 1, 1 }, true) })
        local path = temp.path "table.csv"
        gpu.write_csv(path, m, { "x", "y", "z" })
        assert.equal("x,y,z", temp.read(path):match "[^\n]*")
        temp.write(path, "1:2\n")
        expect.close({ { 1, 2 } }, (gpu.read_csv(path, ":")))
    end)

    it("go by either of NumPy's names", function()
        expect.close({ 2, 2, 2.5 }, m[1]:clip { a_min = 2, a_max = 2.5 })
        expect.error(function() m:clip(1, { a_min = 2 }) end, "min and a_min")
        expect.close(3.5, m:var { correction = 1 })
        expect.error(function() m:var { correction = 1, ddof = 1 } end, "ddof and correction")
    end)

    it("choose columns first with the order F", function()
        expect.close({ 1, 4, 2, 5, 3, 6 }, m:ravel "F")
        expect.close({ { 1, 5 }, { 4, 3 }, { 2, 6 } }, m:reshape({ 3, -1 }, "F"))
        expect.close({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, m:reshape(3, 2, { order = "C" }))
        local columns = m:copy "F"
        expect.close(m:totable(), columns)
        assert.same({ 8, 16 }, { table.unpack(columns.strides) })
        columns:ravel "F"[2] = 0
        assert.same({ 0, 4 }, { columns[2][1], m[2][1] })
        expect.error(function() m:ravel "K" end, '"C" or "F"')
    end)

    it("keep a product or a trace on the device", function()
        local keep = { keepdims = true }
        expect.close({ 32 }, m[1]:dot(m[2], keep))
        expect.close({ { { 14, 32 } }, { { 32, 77 } } }, m:dot(m.T, keep))
        expect.close({ { 91 } }, m:vdot(m, keep))
        expect.close({ { 8 } }, m:trace(1, keep))
        expect.close({ { { 0 + 5 }, { 2 + 7 } } },
            gpu.arange(8.0):reshape(2, 2, 2):trace { axis1 = 3, axis2 = 1, keepdims = true })
        local out = gpu.zeros {}
        assert.equal(out, m:vdot(m, { out = out }))
        assert.equal(91, out:item())
    end)

    it("place and type ranges and grids", function()
        expect.close({ { 0, 0.5, 1 }, { 1, 2, 3 } }, gpu.linspace({ 0, 1 }, { 1, 3 }, 3, { axis = 2 }))
        local _, y = gpu.meshgrid({ 1, 2, 3 }, { 4, 5 }, { dtype = "float32", device = "cpu", pitch = true })
        assert.same({ "float32", "cpu", true }, { y.dtype.name, y.device, y.ld > 3 })
        expect.close({ { 4, 4, 4 }, { 5, 5, 5 } }, y)
    end)

    it("pad with a statistic of each line", function()
        expect.close({ { 3.5, 2.5, 3.5, 4.5 }, { 2, 1, 2, 3 }, { 5, 4, 5, 6 } }, m:pad({ 1, 0 }, "mean"))
        expect.close({ 3, 1, 2, 3, 3 }, m[1]:pad(1, "maximum"))
        expect.close({ 2, 1, 2, 2 }, gpu.pad({ 1, 2 }, 1, "mean"))
    end)

    it("give every reduction a dtype", function()
        local bytes = gpu.array({ 200, 100 }, "uint8")
        assert.equal(50000, bytes:dot(bytes, { dtype = "float64" }))
        for _, name in ipairs { "nanmin", "nanmax", "count_nonzero" } do
            assert.equal(gpu.float32, gpu[name](m, { axis = 1, dtype = "float32" }).dtype)
        end
    end)
end)

describe("a dtype", function()
    it("answers to NumPy's codes, but not to names that C uses otherwise", function()
        for code, name in pairs {
            f = "float32", d = "float64", D = "complex128", ["?"] = "bool", b = "int8", b1 = "bool", f2 = "float16",
            ["<i4"] = "int32", ["|u1"] = "uint8", c16 = "complex128", half = "float16", double = "float64",
        } do
            assert.equal(gpu[name], gpu.dtype(code))
        end
        for _, code in ipairs { "float", "int", ">f4", "b2", "<", "" } do
            expect.error(function() gpu.dtype(code) end, "unknown dtype")
        end
    end)
end)
