local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

describe("a structured array from NumPy", function()
    local folder = temp.folder()
    setup(function()
        python.run([=[
            def save(name, order, align, count=3):
                inner = np.dtype([("k", order + "i2"), ("on", "?")], align=align)
                a = np.zeros(count, np.dtype([("tag", "u1"), ("x", order + "f8"), ("in", inner, 2),
                                              ("z", order + "c8"), ("m", order + "i4", (2, 2))],
                                             align=align))
                n = np.arange(count)
                a["tag"], a["x"], a["z"] = n % 256, n + 0.5, n - 2j
                a["in"]["k"], a["in"]["on"] = [[-300, 7]], [[True, False]]
                a["m"] = n[:, None, None] + [[0, 1], [2, 3]]
                np.save(f"{sys.argv[1]}/{name}", a)
            save("aligned", "<", True)
            save("packed", "<", False)
            save("big-endian", ">", False)
            save("aligned big-endian", ">", True)
            save("long", ">", False, 200000)
            np.save(sys.argv[1] + "/names", np.array([(1, 2)], [("größe", "i1"), ("it's", "f4")]))
            np.save(sys.argv[1] + "/text", np.zeros(1, [("id", "i4"), ("label", "U4")]))
            np.save(sys.argv[1] + "/reading", np.array([(1, 2.5)], [("at", "i1"), ("level", "f8")]))
        ]=], folder)
    end)

    for _, name in ipairs { "aligned", "packed", "big-endian", "aligned big-endian", "long" } do
        it("loads when " .. name, function()
            local a = gpu.load(("%s/%s.npy"):format(folder, name))
            local n, last = #a - 1, a[-1]
            assert.equal(48, a.dtype.itemsize)
            assert.is_true(last.z == gpu.complex(n, -2))
            last.z = nil
            assert.same({ tag = n % 256, x = n + 0.5, m = { n, n + 1, n + 2, n + 3 },
                ["in"] = { { k = -300, on = true }, { k = 7, on = false } } }, last)
            assert.equal(#a * #a / 2, a:field "x":sum())
        end)
    end

    it("keeps any field name", function()
        assert.same({ ["größe"] = 1, ["it's"] = 2 }, gpu.load(folder .. "/names.npy")[1])
    end)

    it("becomes the script's own struct of that layout", function()
        local reading = gpu.struct("reading_t", { { "at", "int8" }, { "level", "float64" } })
        local a = gpu.load(folder .. "/reading.npy")
        assert.equal(reading, a.dtype)
        assert.same({ at = 1, level = 2.5 }, a[1])
    end)

    it("is refused for a field that has no dtype, or when cut short", function()
        expect.error(function() gpu.load(folder .. "/text.npy") end, "'label'", "strings")
        local bytes = temp.read(folder .. "/packed.npy")
        expect.error(function() gpu.load(temp.file(bytes:sub(1, -2))) end, "truncated")
        for position = 11, bytes:find "]," do
            local damaged = bytes:sub(1, position - 1) .. "\0" .. bytes:sub(position + 1)
            expect.error(function() gpu.load(temp.file(damaged)) end, "damaged header")
        end
    end)
end)

describe("a saved array of structs", function()
    it("is read by NumPy with its offsets, and by load as it was", function()
        local particle = gpu.struct("particle_t",
            { { "né", "uint8" }, { "at", gpu.vec.float4 }, { "w", "int16", 2 } },
            { aligned_prime_to = { 3 } })
        local a = gpu.array({ { 1, { 2, 3, 4, 5 }, { 6, 7 } }, { 8, { 9 }, { -1, -2 } } }, particle)
        local path = temp.path "a.npy"
        gpu.save(path, a:flip())
        assert.equal("64 [0, 16, 32] [8, 1] [0.0, 5.0] [[-1, -2], [6, 7]]\n", python.run([[
            a = np.load(sys.argv[1])
            print(a.itemsize, [a.dtype.fields[name][1] for name in a.dtype.names],
                  a["n\xe9"].tolist(), a["at"]["w"].tolist(), a["w"].tolist())
        ]], path))
        assert.equal(particle, gpu.load(path).dtype)
        assert.same(a:flip():totable(), gpu.load(path):totable())
    end)
end)
