-- Input over each limit of docs/reference/limits.md, for the spec that expects a refusal and the benchmark
-- that times it. Each case is { name, text of the refusal, maker }. A maker builds the input and
-- returns the function to call, then its arguments. A `capped` case needs `ulimit -v 4194304`.
local gpu = require "gpuops"
local temp = require "spec.support.temp"

local function list(count, item)
    local items = {}
    for index = 1, count do
        items[index] = type(item) == "function" and item(index) or item
    end
    return items
end

local function numbered(count, format, separator)
    return table.concat(list(count, function(index) return format:format(index) end), separator)
end

local function nested(depth, innermost, wrap)
    for _ = 1, depth do
        innermost = wrap(innermost)
    end
    return innermost
end

local function npy(descr, shape, more)
    local header = ("{'descr': %s, 'fortran_order': False, 'shape': %s%s}")
        :format(descr, shape or "(1,)", more or "")
    return gpu.load, temp.file("\x93NUMPY\2\0" .. ("<s4"):pack(header))
end

-- Its members hold blanks, and each claims to inflate to `claimed` bytes.
local function npz(count, bytes, claimed)
    local members, directory, offset = {}, {}, 0
    for index = 1, count do
        local name = index .. ".npy"
        local facts = ("<I2I2I2I4I4I4I4I2I2"):pack(20, 0, 8, 0, 0, bytes, claimed, #name, 0)
        members[index] = "PK\3\4" .. facts .. name .. (" "):rep(bytes)
        directory[index] = "PK\1\2\20\0" .. facts .. ("<I2I2I2I4I4"):pack(0, 0, 0, 0, offset) .. name
        offset = offset + #members[index]
    end
    local listing = table.concat(directory)
    return gpu.load, temp.file(table.concat(members) .. listing .. "PK\5\6"
        .. ("<I4I2I2I4I4I2"):pack(0, count, count, #listing, offset, 0))
end

local function png_chunk(body)
    local crc = 0xffffffff
    for place = 1, #body do
        crc = nested(8, crc ~ body:byte(place), function(bits) return bits >> 1 ~ 0xedb88320 * (bits & 1) end)
    end
    return (">I4"):pack(#body - 4) .. body .. (">I4"):pack(crc ~ 0xffffffff)
end

-- A square of one-bit pixels with a palette, whose data is `bytes` blanks.
local function png(side, bytes)
    return gpu.imread, temp.file("\x89PNG\r\n\x1a\n"
        .. png_chunk("IHDR" .. (">I4I4BBBBB"):pack(side, side, 1, 3, 0, 0, 0)) .. png_chunk "PLTE\0\0\0"
        .. (">I4"):pack(bytes) .. "IDAT" .. (" "):rep(bytes))
end

-- The file takes no room on disk beyond its text.
local function followed_by_zeros(text, bytes)
    local path = temp.file(text)
    local file <close> = assert(io.open(path, "r+b"))
    assert(file:seek("set", bytes) and file:write "\0")
    return path
end

local function kernel(field, value)
    local definition = { in_params = "T x", out_params = "T y", operation = "y = x" }
    definition[field] = value
    return gpu.ElementwiseKernel, definition
end

local function long_text()
    return ("x "):rep(1 << 23) .. ";"
end

local function fields(count, dtype)
    return list(count, function(index) return { "field" .. index, dtype } end)
end

local function prepare(format)
    local raw = gpu.SourceModule("__global__ void f(int n) {}"):get_function "f"
    return raw.prepare, raw, format
end

local TEXT = "the limit on kernel text is 16777216 bytes"

return {
    { "axes", "16", function() return gpu.zeros, list(1e6, 1) end },
    { "bytes of an array", "too large", function() return gpu.zeros, { 1 << 31, 1 << 31 } end },
    { "nested lists", "more than 16 deep", function()
        return gpu.array, nested(1e5, 1, function(inner) return { inner } end)
    end },
    { "a list that holds itself", "holds itself", function()
        local cycle = {}
        cycle[1] = cycle
        return gpu.array, cycle
    end },
    { "lists that share their items", "the host's memory", function()
        return gpu.array, nested(5, 1, function(inner) return list(1000, inner) end)
    end },
    { "lists that share an empty one", "the host's memory", function()
        return gpu.array, nested(5, {}, function(inner) return list(1000, inner) end)
    end },

    { "a struct's fields", "1024 fields", function() return gpu.struct, fields(1025, "int8") end },
    { "a struct's bytes", "65536 bytes", function() return gpu.struct, { { "a", "int8", 65537 } } end },
    { "a field's name", "63 bytes", function() return gpu.struct, { { ("a"):rep(64), "int8" } } end },
    { "nested structs", "16 deep", function()
        return gpu.struct, fields(1, nested(16, "int8", function(inner) return gpu.struct(fields(1, inner)) end))
    end },

    { "parameters", "over 64 parameters", function() return kernel("in_params", numbered(1e5, "T x%d", ",")) end },
    { "placeholders", "over 16 placeholders", function()
        return kernel("in_params", (numbered(17, "T%d", ","):gsub("T(%d+)", "%0 x%1")))
    end },
    { "a parameter's name", "63 characters", function() return kernel("in_params", "T " .. ("x"):rep(64)) end },
    { "nested types", "64 words and signs", function()
        return kernel("in_params", ("sum_t<"):rep(1e5) .. "T" .. (">"):rep(1e5) .. " x")
    end },
    { "a chain of connections", "the limit is 192", function()
        local copy, joined = gpu.transformations.copy "float32", gpu.ElementwiseKernel("T input", "T y", "y = input")
        return nested, 1000, joined, function(inner) return inner:connect("input", copy) end
    end },
    { "an operation", TEXT, function() return kernel("operation", long_text()) end },
    { "a preamble", TEXT, function() return kernel("preamble", long_text()) end },
    { "an option", TEXT, function() return kernel("options", { long_text() }) end },
    { "options", "over 64 options", function() return kernel("options", ("-w "):rep(5e6)) end },
    { "a module's text", TEXT, function() return gpu.SourceModule, long_text() end },
    { "what a template expands to", TEXT, function()
        return gpu.template, ("${a}"):rep(1e5), { a = ("x"):rep(1e6) }
    end },
    { "a format's arguments", "over 128 arguments", function() return prepare "1000000i" end },
    { "a format's count", "over 1048576", function() return prepare "99999999999999999999s" end },

    { ".npy header", "1048576", function() return npy("'<f8'", "(1,)", (" "):rep(1 << 20)) end },
    { ".npy axes", "more than 16 axes", function() return npy("'<f8'", "(" .. ("1,"):rep(1e5) .. ")") end },
    { ".npy shape", "0 follow the header", function() return npy("'<f8'", "(1000000000000,)") end },
    { ".npy fields", "over 1024 fields", function() return npy("[" .. numbered(5e4, "('%d','u1'),") .. "]") end },
    { ".npy nesting", "16 deep", function() return npy(("[('a',"):rep(1e5)) end },
    { ".npy field's name", "over 125 bytes", function() return npy(("[('%s','u1')]"):format(("a"):rep(1e5))) end },
    { ".npy element", "65536 bytes", function()
        return npy(("[" .. numbered(15, "('%d',[('b','u1')],(65536,)),") .. "('a',"):rep(15))
    end },
    { ".npy keys", "'descr' twice", function()
        return npy("'u1'", "(1,)", (",'descr':[('a',[('b','u1')],(65536,))]"):rep(2e4))
    end },
    { ".npy header to be saved", "the limit is 1048576", function()
        return gpu.save, temp.path "a.npy", gpu.empty(0, gpu.struct(fields(250, gpu.struct(fields(250, "int8")))))
    end },

    { ".npz members", "at most 1048576 members", function()
        local record = "PK\6\6" .. ("<I8I2I2I4I4I8I8I8I8"):pack(44, 45, 45, 0, 0, 1e7, 1e7, 0, 0)
        return gpu.load, temp.file("PK\3\4" .. record .. "PK\6\7" .. ("\0"):rep(16) .. "PK\5\6" .. ("\0"):rep(18))
    end },
    { ".npz members to be saved", "at most 1048576 members", function()
        local arrays = {}
        for index = 0, 1 << 20 do
            arrays[tostring(index)] = true
        end
        return gpu.save, temp.path "a.npz", arrays
    end },
    { ".npz member's name", "1023 bytes", function()
        return gpu.save, temp.path "a.npz", { [("a"):rep(1020)] = 1 }
    end },
    { ".npz member's size", "1032 times", function() return npz(1, 1000, 4e9) end },
    { ".npz expansion", "limit of 4294967296", capped = true, function() return npz(50, 1e5, 1e8) end },

    { "PNG's size", "1032 times", function() return png(1e6, 1000) end },
    { "PNG expansion", "limit of 4294967296", capped = true, function() return png(5e4, 1e6) end },
    { "an endless picture", "not a PNG file", function() return gpu.imread, "/dev/zero" end },

    { "CSV columns", "over 4194304 cells", function() return gpu.read_csv, temp.file(("1,"):rep(1 << 22)) end },
    { "CSV columns to be written", "at most 4194304 columns", function()
        return gpu.write_csv, temp.path "a.csv", gpu.empty { 0, (1 << 22) + 1 }
    end },
    { "CSV number", "at most 1100 characters", function()
        return gpu.read_csv, temp.file("a\n1\n" .. ("1"):rep(1e6))
    end },
    { "CSV file", "limit of 4294967296", capped = true, function()
        return gpu.read_csv, followed_by_zeros(("1\n"):rep(1e5), 5e9)
    end },
    { "an endless table", "not a text file", function() return gpu.read_csv, "/dev/zero" end },
}
