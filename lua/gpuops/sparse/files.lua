-- Sparse matrices in SciPy's .npz files, whose positions count from 0, and in Matrix Market files.
local core = require "gpuops.core"
local entries = require "gpuops.sparse.entries"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local make = require "gpuops.sparse.make"
local matrix = require "gpuops.sparse.matrix"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local files = {}

local function from_one(positions)
    return values.cast(indexed.integers(positions), gpu.int64) + 1
end

-- Each is given a function that finds a member by its name.
local readers = {}

function readers.csr(member, shape)
    return make.csr(member "data", from_one(member "indices"), from_one(member "indptr"), shape)
end

function readers.csc(member, shape)
    return readers.csr(member, { shape[2], shape[1] }).T
end

function readers.coo(member, shape, members)
    local rows, columns = table.unpack(members.coords and gpu.unstack(members.coords) or { member "row", member "col" })
    return make.coo(member "data", from_one(rows), from_one(columns), shape)
end

-- Row k of the data holds a diagonal's element for each column.
function readers.dia(member, shape)
    local data, offsets = member "data", indexed.integers(member "offsets")
    if data.ndim ~= 2 or not shapes.equal(offsets.shape, { #data }) then
        core.raise("its diagonals do not match their offsets")
    end
    local columns = gpu.broadcast_to(gpu.arange(1, data.shape[2] + 1, { device = data.device }), data.shape)
    local rows = columns - gpu.expand_dims(offsets, 2)
    local is_kept = gpu.greater(rows, 0) & gpu.less_equal(rows, shape[1]) & gpu.less_equal(columns, shape[2])
        & gpu.not_equal(data, 0)
    return make.coo(data[is_kept], rows[is_kept], columns[is_kept], shape)
end

-- Compressed rows of dense blocks.
function readers.bsr(member, shape)
    local data = member "data"
    local count, height, width = table.unpack(data.shape)
    if data.ndim ~= 3 or height * width == 0 then
        core.raise("its blocks have shape %s", shapes.text(data.shape))
    end
    local blocks = matrix.checked(make.csr(gpu.zeros(count, { device = data.device }), from_one(member "indices"),
        from_one(member "indptr"), { shape[1] // height, shape[2] // width }))
    local _, down, across = gpu.indices(data.shape, { sparse = true, device = data.device })
    local function spread(positions, extent, within)
        return gpu.ravel(gpu.broadcast_to(gpu.reshape(positions - 1, { count, 1, 1 }) * extent + within, data.shape))
    end
    return make.coo(gpu.ravel(data), spread(entries.rows(blocks), height, down), spread(blocks.columns, width, across),
        shape)
end

local function from_members(members)
    local function member(name)
        return members[name] or core.raise("it is not a sparse matrix of SciPy's: it has no member '%s'", name)
    end
    -- The format's name follows the header's line, in one byte a letter or four.
    local format = (member "format"):gsub("\0", ""):match "\n(%l+)$"
    local reader = readers[format] or core.raise("its format is not one of csr, csc, coo, dia and bsr")
    local shape = gpu.totable(gpu.ravel(member "shape"))
    return reader(member, #shape == 2 and values.shape(shape, "an extent") or core.raise("it is not a matrix"), members)
end

---Reads a matrix from SciPy's `.npz`, or from Matrix Market, which may be compressed by gzip.
---@param ... any path [, {device}]
---@return gpuops.Sparse
function files.load(...)
    local path, device = core.options(1, 0, { "device" }, ...)
    local shape, positions, numbers, dtype, is_dense = core.read_market(path)
    if not shape then
        local members = core.load_labelled(path, device, nil, "format")
        local is_read, result = pcall(from_members, members)
        return is_read and result or core.raise("'%s': %s", path, tostring(result):gsub("^.-sparse%.load: ", ""))
    end
    positions = gpu.reshape(gpu.frombytes(positions, gpu.int64, { device = device }), { #positions // 16, 2 })
    return matrix.new(entries.compress(gpu.frombytes(numbers, dtype, { device = device }), positions[{ {}, 1 }],
        positions[{ {}, 2 }], shapes.part(shape), is_dense))
end

-- A .npy file of the text "csr".
local FORMAT_HEADER = "{'descr': '|S3', 'fortran_order': False, 'shape': (), }"
local FORMAT_MEMBER = "\x93NUMPY\1\0" .. ("<s2"):pack(FORMAT_HEADER .. (" "):rep(117 - #FORMAT_HEADER) .. "\n") .. "csr"

local function save_npz(path, own, is_compressed)
    -- SciPy has no 16-bit floats.
    core.save_labelled(path, {
        data = values.cast(own.values, values.working_dtype(own.values.dtype)), indices = own.columns - 1,
        indptr = own.row_starts - 1, shape = gpu.asarray(own.shape, { dtype = gpu.int64 }), format = FORMAT_MEMBER,
    }, is_compressed)
end

local function save_market(path, own)
    local dtype = own.values.dtype
    dtype = dtype.kind == "b" and gpu.int64 or values.is_inexact(dtype) and gpu.result_type(dtype, gpu.float64) or dtype
    local positions = gpu.stack({ entries.rows(own), own.columns }, 2, { dtype = gpu.int64 })
    core.write_market(path, own.shape[1], own.shape[2], gpu.tobytes(positions),
        gpu.tobytes(values.cast(own.values, dtype)), dtype)
end

---Writes a matrix for SciPy's `load_npz` if the path ends in `.npz`, or as Matrix Market if in `.mtx`.
---@param ... any path, matrix [, {compressed}]
function files.save(...)
    local path, given, is_compressed = core.options(2, 0, { "compressed" }, ...)
    local extension = type(path) == "string" and path:lower():match "%.(%a+)$"
    if extension ~= "npz" and extension ~= "mtx" then
        core.raise("the path must be a string that ends in .npz or .mtx")
    end
    core.untraced(extension == "npz" and save_npz or save_market, path, matrix.checked(given),
        values.flag(is_compressed, "compressed", false))
end

return files
