local expect = require "spec.support.expect"
local gpu = require "gpuops"
local lfs = require "lfs"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local ARRAYS = [[
grid = np.arange(24).reshape(2, 3, 4)
arrays = {"grid": grid, "flipped": grid.T.astype(">f4"), "größe": np.array(2.5),
          "none": np.zeros((0, 3), "u1"), "long": np.arange(700_000) * (1 + 2j)}
]]

local function saved(arrays, options)
    local path = temp.path "a.npz"
    gpu.save(path, arrays, options)
    return path
end

local function patched(bytes, position, replacement)
    return temp.file(bytes:sub(1, position - 1) .. replacement .. bytes:sub(position + #replacement))
end

describe(".npz files", function()
    for writer, method in pairs { savez = 0, savez_compressed = 8 } do
        it("go from numpy." .. writer .. " and back", function()
            local path = temp.path "a.npz"
            python.run(ARRAYS .. ("np.%s(sys.argv[1], **arrays)"):format(writer), path)
            local arrays = gpu.load(path)
            assert.equal(23, arrays.grid[{ 2, 3, 4 }])
            gpu.save(path, arrays, { compressed = method ~= 0 })
            assert.equal(("True {%d}\n"):format(method), python.run(ARRAYS .. [[
back = np.load(sys.argv[1])
print(back.files == sorted(arrays) and back.zip.testzip() is None
      and all(np.array_equal(back[name], arrays[name]) for name in arrays),
      {member.compress_type for member in back.zip.infolist()})]], path))
        end)
    end

    it("may give their sizes and places in zip64 fields", function()
        local path = temp.path "a.npz"
        python.run([[
            import zipfile
            zipfile.ZIP64_LIMIT = 10
            np.savez(sys.argv[1], x=[1, 2], y=[3])
        ]], path)
        expect.close({ x = { 1, 2 }, y = { 3 } }, gpu.load(path))
    end)

    it("may have more members than 16 bits count", function()
        local arrays, one = {}, gpu.array({ 1 }, { device = "cpu" })
        for index = 1, 65537 do
            arrays["x" .. index] = one
        end
        local path = saved(arrays)
        expect.close({ x65537 = { 1 } }, gpu.load(path, { names = "x65537" }))
        assert.equal("65537 [1]\n", python.run("z = np.load(sys.argv[1]); print(len(z), z['x9'])", path))
    end)

    it("hold lists, numbers, pending results, or nothing", function()
        local back = gpu.load(saved { list = { 1, 2 }, rate = 0.5, pending = gpu.arange(2) + 1 })
        expect.close({ list = { 1, 2 }, rate = 0.5, pending = { 1, 2 } }, back)
        assert.same({}, gpu.load(saved {}))
    end)

    it("name a member that cannot be loaded, and give the others by name", function()
        local path = temp.path "a.npz"
        python.run("np.savez(sys.argv[1], x=[1, 2], notes=np.array([{}]))", path)
        expect.error(function() gpu.load(path) end, path, "notes.npy", "Python objects")
        expect.close({ x = { 1, 2 } }, gpu.load(path, { names = { "x" } }))
        expect.error(function() gpu.load(path, { names = { "y" } }) end, "no array named 'y'")
    end)

    it("are refused when cut short, altered, or claiming too much", function()
        local stored = temp.read(saved { x = gpu.arange(100) })
        expect.error(function() gpu.load(temp.file(stored:sub(1, -30))) end, "truncated")
        expect.error(function() gpu.load(patched(stored, 500, "!")) end, "x.npy", "CRC")
        expect.error(function() gpu.load(patched(stored, stored:find "100,", "999,")) end, "truncated")
        local packed = temp.read(saved({ x = gpu.arange(100) }, { compressed = true }))
        local size_position = packed:find("PK\1\2", 1, true) + 24
        expect.error(function() gpu.load(patched(packed, size_position, ("<I4"):pack(2 ^ 31))) end,
            "claims 2147483648 bytes")
    end)

    it("stay as they were after a failed save", function()
        local path, freed = saved { x = { 1 } }, gpu.zeros(1)
        freed:free()
        expect.error(function() gpu.save(path, { x = { 2 }, y = "text" }) end, "'y'", "a string")
        expect.error(function() gpu.save(path, { x = { 2 }, y = freed }) end, "freed")
        expect.error(function() gpu.save(path, { x = { 2 }, [("z"):rep(2000)] = 1 }) end, "too long")
        expect.close({ x = { 1 } }, gpu.load(path))
        assert(os.remove(path))
        assert(lfs.rmdir(path:match "(.*)/"))
    end)

    it("report a full disk", function()
        expect.error(function() gpu.save("/dev/full", { x = gpu.zeros(1e5) }) end, "No space left")
    end)

    it("are not confused with .npy files", function()
        expect.error(function() saved(gpu.zeros(2)) end, "by name")
        expect.error(function() gpu.save(temp.path "a.npy", { x = 1 }) end, "holds one array")
    end)
end)
