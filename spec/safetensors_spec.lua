-- .safetensors files, against the safetensors package.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local with_package = only.when(pcall(python.run, "import safetensors"), "the safetensors package")

local DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64"

local SAMPLES = [[
    import ml_dtypes
    samples = {name: np.arange(6).reshape(2, 3).astype(name) for name in sys.argv[2].split()}
    samples.update({"one.0/é \"": np.array(2.5), "none": np.zeros((0, 4), "float32")})
    notes = {"format": "pt", "line\n": "中"}
]]

local function samples()
    local arrays = { ['one.0/é "'] = gpu.array(2.5), none = gpu.zeros({ 0, 4 }, "float32") }
    for name in DTYPES:gmatch "%S+" do
        arrays[name] = gpu.array { { 0, 3 }, { 1, 4 }, { 2, 5 } }:astype(name).T
    end
    return arrays, { format = "pt", ["line\n"] = "中" }
end

local function file_with(header, data)
    return temp.file(("<s8"):pack(header) .. (data or ""), "a.safetensors")
end

local function tensor(name, dtype, shape, first, last)
    return ('"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%s,%s]}'):format(name, dtype, shape, first, last)
end

describe("a safetensors file", function()
    with_package("that the package wrote is loaded, whatever it is called", function()
        local path = temp.path "weights.bin"
        python.run(SAMPLES .. [[
    from safetensors.numpy import save_file
    save_file(samples, sys.argv[1], notes)
]], path, DTYPES)
        local arrays, metadata = gpu.load(path)
        local expected, notes = samples()
        assert.same(notes, metadata)
        for name, array in pairs(expected) do
            assert.equal(array.dtype, arrays[name].dtype)
            assert.is_true(gpu.array_equal(array, arrays[name]), name)
            arrays[name] = nil
        end
        assert.same({}, arrays)
    end)

    with_package("that was saved is read by the package", function()
        local path, arrays, notes = temp.path "a.safetensors", samples()
        gpu.save(path, arrays, { metadata = notes })
        assert.equal("True\n", python.run(SAMPLES .. [[
    from safetensors import safe_open
    with safe_open(sys.argv[1], "np") as file:
        found = {name: file.get_tensor(name) for name in file.keys()}
        print(file.metadata() == notes and found.keys() == samples.keys() and all(
            found[name].dtype == array.dtype and np.array_equal(found[name], array) for name, array in samples.items()))
]], path, DTYPES))
    end)

    it("gives only the tensors that are named, even beside a dtype that gpuops lacks", function()
        local path = file_with(("{%s,%s}"):format(tensor("a", "F8_E4M3", 2, 0, 2), tensor("b", "I16", 1, 2, 4)),
            "..\1\1")
        local arrays, metadata = gpu.load(path, { names = { "b" } })
        expect.close({ { b = { 257 } }, {} }, { arrays, metadata })
        expect.error(function() gpu.load(path) end, "'a' is of F8_E4M3", "names")
        expect.error(function() gpu.load(path, { names = { "b", "c" } }) end, "no array named 'c'")
    end)

    it("is the only kind with a second result", function()
        local path = temp.path "a.npz"
        gpu.save(path, { a = { 1 } })
        assert.equal(1, select("#", gpu.load(path)))
    end)

    it("is not written for what the format cannot hold, which is saved as under any other name", function()
        local path = temp.path "a.safetensors"
        gpu.save(path, gpu.array { 7 })
        assert.matches("^\x93NUMPY", temp.read(path))
        gpu.save(path, { z = gpu.ones(1, "complex128") })
        assert.matches("^PK", temp.read(path))
        assert.equal(gpu.complex128, gpu.load(path).z.dtype)
    end)

    it("takes a flat table, and names a member that is nested", function()
        expect.error(function() gpu.save(temp.path "a.safetensors", { layer = { weight = gpu.ones(1) } }) end,
            "'layer' is a table with named keys", "one flat table")
    end)

    local whole = tensor("whole", "U8", 4, 0, 4)
    for complaint, path in pairs {
        ["takes 8 bytes, but its data_offsets span 4"] =
            file_with(("{%s,%s}"):format(whole, tensor("a", "F32", 2, 4, 8)), "12345678"),
        ["'a'"] = file_with(("{%s}"):format(tensor("a", "F64", "4294967296,4294967296", 0, 0))),
        ["overlaps another"] = file_with(("{%s,%s}"):format(whole, tensor("a", "U8", 4, 2, 6)), "123456"),
        ["has a gap before it"] = file_with(("{%s,%s}"):format(whole, tensor("a", "U8", 1, 5, 6)), "123456"),
        ["truncated: its tensors take"] = file_with(("{%s}"):format(tensor("a", "U8", 1 << 40, 0, 1 << 40)), "1"),
        ["but 5 follow the header"] = file_with(("{%s}"):format(whole), "12345"),
        ["are not a start and an end"] = file_with(("{%s}"):format(tensor("a", "U8", 1, 1, 0)), "1"),
        ["its shape is not a list"] = file_with(("{%s}"):format(tensor("a", "U8", -1, 0, 1)), "1"),
        ["duplicate"] = file_with(("{%s,%s}"):format(whole, whole), "1234"),
        ["not a JSON object"] = file_with '{"a":',
        ["not a table of strings"] = file_with '{"__metadata__":{"a":1}}',
        ["the limit is 16777216"] = file_with("{}" .. (" "):rep(1 << 24)),
        ["truncated: its header has 99 bytes"] = temp.file(("<I8"):pack(99) .. '{"a"'),
    } do
        it("is refused before anything is allocated: " .. complaint, function()
            collectgarbage()
            collectgarbage "stop"
            finally(function() collectgarbage "restart" end)
            assert.equal(0, counted(function() expect.error(function() gpu.load(path) end, path,
                complaint) end).bytes_in_use)
        end)
    end

    it("stays as it was when a save fails", function()
        local path = temp.path "a.safetensors"
        gpu.save(path, { a = { 1 } })
        local before = temp.read(path)
        expect.error(function() gpu.save(path, { ["\xff"] = { 1 } }) end, "must be UTF-8")
        expect.error(function() gpu.save(path, { a = { 1 } }, { metadata = { step = 1 } }) end, "must be a string")
        local script = temp.file 'require "gpuops".save(arg[1], { a = require "gpuops".zeros(1 << 20) })'
        local result = process.run { "sh", "-c", 'trap "" XFSZ; ulimit -f 2000; exec "$@"', "sh", process.command,
            script, path }
        expect.contains(result.stderr, "File too large")
        assert.equal(before, temp.read(path))
    end)
end)
