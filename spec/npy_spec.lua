local expect = require "spec.support.expect"
local gpu = require "gpuops"
local lfs = require "lfs"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local function npy_bytes(dictionary, data)
    return "\x93NUMPY\1\0" .. string.pack("<s2", dictionary) .. (data or "")
end

local function header(descr, shape)
    return ("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n"):format(descr, shape)
end

local function entries(folder)
    local names = {}
    for name in lfs.dir(folder) do
        names[#names + 1] = name:find "[^.]" and name or nil
    end
    table.sort(names)
    return names
end

describe("load and save", function()
    it("carry NumPy's arrays there and back", function()
        local folder = temp.folder()
        local cases = [[
            import ml_dtypes
            grid = np.arange(24).reshape(2, 3, 4)
            cases = [(grid.astype(order + code), (1, 0))
                     for order in "<>" for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()]
            cases += [((grid * (1 + 2j)).astype(code), (1, 0)) for code in ("<c8", ">c8", ">c16")]
            cases += [(grid, (2, 0)), (grid, (3, 0)), (grid.T, None), (np.array(2.5), None),
                      (np.zeros((0, 3)), None), (grid.astype(ml_dtypes.bfloat16), None),
                      (np.arange(1_200_001, dtype=">f8"), None)]
        ]]
        local count = tonumber(python.run(cases .. [[

            for number, (array, version) in enumerate(cases, 1):
                with open(f"{sys.argv[1]}/{number}.npy", "wb") as file:
                    np.lib.format.write_array(file, array, version)
            print(len(cases))
        ]], folder))
        for number = 1, count do
            local path = ("%s/%d.npy"):format(folder, number)
            gpu.save(path, gpu.load(path))
        end
        assert.equal(("True\n"):rep(count), python.run(cases .. [[

            for number, (array, _) in enumerate(cases, 1):
                back = np.load(f"{sys.argv[1]}/{number}.npy")
                back = back.view(ml_dtypes.bfloat16) if back.dtype.kind == "V" else back
                print(back.dtype.name == array.dtype.name and np.array_equal(back, array))
        ]], folder))
    end)

    it("keep bfloat16, and save lists and pending results", function()
        local path = temp.path "a.npy"
        gpu.save(path, gpu.bfloat16 { 1.5, -2 })
        local loaded = gpu.load(path, { device = "cpu" })
        assert.same({ "bfloat16", "cpu", { 1.5, -2 } },
            { loaded.dtype.name, loaded.device, loaded:totable() })
        gpu.save(path, { 1, 2 })
        gpu.save(path, gpu.load(path) + 1)
        assert.same({ 2, 3 }, gpu.load(path):totable())
    end)

    it("save views of many chunks in row-major order", function()
        local path, source = temp.path "a.npy", gpu.arange(3 * 1200000):reshape { 3, 1200000 }
        local long_rows, short_rows = source[{ {}, { 1, -1, 2 } }], source:reshape { -1, 1000 }
        for _, view in ipairs { long_rows, short_rows:flip() } do
            gpu.save(path, view)
            assert.is_true(gpu.array_equal(view, gpu.load(path)))
        end
    end)
end)

describe("load", function()
    local function load_bytes(bytes)
        return gpu.load(temp.file(bytes, "odd.npy"))
    end

    it("reads big-endian values in Fortran order", function()
        local bytes = npy_bytes("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}",
            string.pack(">hhhhhh", 1, 4, 2, 5, 3, -6))
        assert.same({ { 1, 2, 3 }, { 4, 5, -6 } }, load_bytes(bytes):totable())
    end)

    it("reads headers as other programs write them", function()
        local dictionary = '{ "shape":(2L ,),"fortran_order" : False,\n"descr":"u1"}'
        assert.same({ 7, 8 }, load_bytes(npy_bytes(dictionary, "\7\8")):totable())
    end)

    it("makes every true byte 1", function()
        assert.equal("\0\1\1", load_bytes(npy_bytes(header("'|b1'", "(3,)"), "\0\2\255")):tobytes())
    end)

    it("reads from a pipe, and notices when it ends early", function()
        local bytes = npy_bytes(header("'|u1'", "(2,)"), "\7\8")
        local function piped(input)
            return process.run({ "sh", "-c", 'cat | "$0" -e "$1"', process.command,
                "print(gpuops.load('/dev/stdin')[2])" }, { stdin = input })
        end
        assert.equal("8\n", process.output(piped(bytes)))
        expect.contains(piped(bytes:sub(1, -2)).stderr, "truncated")
    end)

    for cause, bytes in pairs {
        ["empty"] = "",
        ["not a .npy file"] = "1,2,3\n4,5,6\n",
        ["zip archive"] = "PK\3\4" .. ("\0"):rep(30),
        ["version 4.0"] = "\x93NUMPY\4\0" .. ("\0"):rep(30),
        ["claims to be 4294967307 bytes"] = "\x93NUMPY\2\0\255\255\255\255{}",
        ["takes 8000000000000 bytes, but 0"] = npy_bytes(header("'<f8'", "(1000000, 1000000)")),
        ["too large"] = npy_bytes(header("'<f8'", "(99999999999999999999,)")),
        ["{4294967296, 4294967296}"] = npy_bytes(header("'<f8'", "(4294967296, 4294967296)")),
        ["whole numbers"] = npy_bytes(header("'<f8'", "(-1,)")),
        ["more than 16 axes"] = npy_bytes(header("'<f8'", "(" .. ("1,"):rep(17) .. ")")),
        ["Python objects"] = npy_bytes(header("'|O'", "(1,)")),
        ["strings"] = npy_bytes(header("'<U5'", "(1,)")),
        ["datetimes"] = npy_bytes(header("'<M8[ns]'", "(1,)")),
        ["'<f16'"] = npy_bytes(header("'<f16'", "(1,)")),
        ["field 'x'"] = npy_bytes(header("[('x', '<U4')]", "(1,)")),
        ["no 'shape'"] = npy_bytes "{'descr': '<f4', 'fortran_order': False}",
    } do
        it("names the path and the cause: " .. cause, function()
            expect.error(function() load_bytes(bytes) end, "npy_spec.lua", "load", "odd.npy", cause)
        end)
    end

    it("refuses a file cut short anywhere, and keeps no memory", function()
        local bytes = npy_bytes(header("'<i2'", "(2,)"), "\1\0\2\0")
        collectgarbage()
        local before = gpu.stats().bytes_in_use
        for length = 6, #bytes - 1 do
            expect.error(function() load_bytes(bytes:sub(1, length)) end, "truncated")
        end
        assert.equal(before, gpu.stats().bytes_in_use)
    end)

    it("gives an array or an error for every damaged byte of a header", function()
        local bytes, path = npy_bytes(header("'<i2'", "(2,)"), "\1\0\2\0"), temp.path "odd.npy"
        for position = 1, #bytes - 4 do
            for damage in ("\0\255'(9, "):gmatch "." do
                temp.write(path, bytes:sub(1, position - 1) .. damage .. bytes:sub(position + 1))
                local loaded, result = pcall(gpu.load, path)
                assert.truthy(loaded and result.nbytes <= 4 or tostring(result):find "odd.npy")
            end
        end
    end)

    it("reports a missing file and a folder", function()
        expect.error(function() gpu.load(temp.path "none.npy") end, "none.npy", "No such file")
        expect.error(function() gpu.load(temp.folder()) end, "Is a directory")
    end)
end)

describe("save", function()
    it("leaves the old file, and nothing else, when the new one does not fit", function()
        local folder = temp.folder()
        local path = temp.write(folder .. "/a.npy", "old")
        local result = process.run({ "sh", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$0" -e "$1"',
            process.command, "gpuops.save('a.npy', gpuops.empty(1e5))" }, { cwd = folder })
        expect.contains(result.stderr, "save", "a.npy", "File too large")
        assert.equal("old", temp.read(path))
        assert.same({ "a.npy" }, entries(folder))
    end)

    it("writes through symbolic links, even to a file that is not there yet", function()
        local folder = temp.folder()
        assert(lfs.link("data.npy", folder .. "/link.npy", true))
        for value = 1, 2 do
            gpu.save(folder .. "/link.npy", { value })
            assert.same({ value }, gpu.load(folder .. "/data.npy"):totable())
        end
        assert.equal("link", lfs.symlinkattributes(folder .. "/link.npy", "mode"))
    end)

    it("keeps a file's permissions, and gives a new one the usual ones", function()
        local old, new, plain = temp.file "old", temp.path "new.npy", temp.file "plain"
        process.output(process.run { "chmod", "640", old })
        gpu.save(old, { 1 })
        gpu.save(new, { 1 })
        assert.equal("rw-r-----", lfs.attributes(old, "permissions"))
        assert.equal(lfs.attributes(plain, "permissions"), lfs.attributes(new, "permissions"))
    end)

    it("reports a bad path or array, and creates nothing", function()
        local folder, freed = temp.folder(), gpu.zeros(1)
        freed:free()
        expect.error(function() gpu.save(folder .. "/no/a.npy", { 1 }) end, "no/a.npy", "No such")
        expect.error(function() gpu.save(folder, { 1 }) end, "Is a directory")
        expect.error(function() gpu.save(folder .. "/a.npy", freed) end, "freed")
        expect.error(function() gpu.save(gpu.zeros(1), folder .. "/a.npy") end, "path", "string")
        assert.same({}, entries(folder))
    end)
end)
