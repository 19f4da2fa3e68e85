-- The functions that make a sparse matrix. Each checks its positions, and keeps copies of its arguments.
local core = require "gpuops.core"
local entries = require "gpuops.sparse.entries"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local matrix = require "gpuops.sparse.matrix"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local make = {}

local function matrix_shape(given)
    local shape = shapes.part(values.shape(given, "an extent"))
    return #shape == 2 and shape or core.raise("a sparse matrix has two axes, not shape %s", shapes.text(shape))
end

local function numbers_among(given, ...)
    local numbers = values.array(given, values.device_among(...))
    values.numeric(numbers.dtype)
    shapes.check_vector(numbers, "the values")
    return numbers
end

local function positions_for(numbers, given, extent, what)
    local positions = indexed.integers(given, numbers.device)
    shapes.check_same(positions, numbers, what .. "s")
    local is_bad = gpu.less(positions, 1) | gpu.greater(positions, extent)
    if gpu.any(is_bad) then
        local entry = gpu.argmax(is_bad)
        core.raise("entry %d has %s %d, which is out of range for %d %ss that count from 1", entry, what,
            positions[entry], extent, what)
    end
    return positions
end

---The matrix with each value at its row and column. Repeats add up.
---@param ... any values, rows, columns, shape
---@return gpuops.Sparse
function make.coo(...)
    local given, rows, columns, shape = core.options(4, 0, {}, ...)
    local numbers = numbers_among(given, rows, columns)
    shape = matrix_shape(shape)
    return matrix.new(entries.compress(numbers, positions_for(numbers, rows, shape[1], "row"),
        positions_for(numbers, columns, shape[2], "column"), shape))
end

local function checked_starts(given, count, numbers)
    local starts = indexed.integers(given, numbers.device)
    if starts.ndim ~= 1 or #starts - 1 ~= count then
        core.raise("row_starts has shape %s, but %d rows need one more than that", shapes.text(starts.shape), count)
    elseif starts[1] ~= 1 or starts[-1] ~= #numbers + 1 then
        core.raise("row_starts must run from 1 to %d, not from %d to %d", #numbers + 1, starts[1], starts[-1])
    end
    local falls = gpu.less(starts[{ { 2, -1 } }], starts[{ { 1, -2 } }])
    if gpu.any(falls) then
        core.raise("row_starts must not fall, but does after row %d", gpu.argmax(falls))
    end
    return starts
end

---The matrix whose row r has the entries from `row_starts[r]` up to but not including `row_starts[r + 1]`.
---@param ... any values, columns, row_starts, shape
---@return gpuops.Sparse
function make.csr(...)
    local given, columns, starts, shape = core.options(4, 0, {}, ...)
    local numbers = numbers_among(given, columns, starts)
    shape = matrix_shape(shape)
    local own = {
        values = gpu.copy(numbers), columns = gpu.copy(positions_for(numbers, columns, shape[2], "column")),
        row_starts = gpu.copy(checked_starts(starts, shape[1], numbers)), shape = shape,
    }
    own.is_sorted = #numbers < 2 or gpu.all(gpu.less(own.columns[{ { 1, -2 } }], own.columns[{ { 2, -1 } }])
        | gpu.not_equal(gpu.diff(entries.rows(own)), 0))
    return matrix.new(own)
end

---The elements of a dense matrix that are not zero.
---@param ... any a
---@return gpuops.Sparse
function make.from_dense(...)
    local dense = values.array((core.options(1, 0, {}, ...)))
    local shape = matrix_shape(dense.shape)
    -- Under `grad` a zero has a slope, and so must be stored.
    local is_kept = gpu.not_equal(dense, values.numeric(dense.dtype)(0)) | core.is_dependent(dense)
    return matrix.new {
        values = dense[is_kept], columns = select(2, gpu.nonzero(is_kept)),
        row_starts = entries.starts(gpu.sum(is_kept, 2)), shape = shape, is_sorted = true,
    }
end

-- How many elements a diagonal has.
local function diagonal_length(shape, offset)
    return math.min(shape[1] + math.min(offset, 0), shape[2] - math.max(offset, 0))
end

local function from_diagonals(diagonals, offsets, shape, dtype)
    local numbers, rows, columns = {}, {}, {}
    for k, diagonal in ipairs(diagonals) do
        local offset, length = offsets[k], diagonal_length(shape, offsets[k])
        if length < 0 or diagonal.ndim > 1 or diagonal.size ~= 1 and diagonal.size < length then
            core.raise("a diagonal of shape %s does not fit at offset %d of shape %s", shapes.text(diagonal.shape),
                offset, shapes.text(shape))
        end
        diagonal = values.cast(diagonal, dtype)
        numbers[k] = diagonal.size == 1 and gpu.broadcast_to(diagonal, { length })
            or shapes.slab(diagonal, 1, 1, length)
        rows[k] = gpu.arange(1, length + 1, { device = diagonal.device }) + math.max(-offset, 0)
        columns[k] = rows[k] + offset
    end
    return matrix.new(entries.compress(gpu.concatenate(numbers), gpu.concatenate(rows), gpu.concatenate(columns), shape,
        true))
end

---The matrix with each of a list of vectors, or scalars, on the diagonal at its offset; or with one on one.
---An offset of 1 is the next above the main diagonal.
---@param ... any diagonals [, offsets [, shape]] [, {dtype, device}]
---@return gpuops.Sparse
function make.diags(...)
    local given, offsets, shape, dtype, device = core.options(1, 2, { "offsets", "shape", "dtype", "device" }, ...)
    local is_one = type(offsets) ~= "table" and not core.is_array(offsets)
    local list = is_one and { given } or core.is_array(given) and gpu.unstack(given)
        or values.plain_list(given, "diagonals") or {}
    offsets = values.one_or_list(offsets or 0, "offsets")
    if #list ~= #offsets or #list == 0 then
        core.raise("%d diagonals were given for %d offsets", #list, #offsets)
    end
    local diagonals, places, is_taken = {}, {}, {}
    for k, diagonal in ipairs(list) do
        diagonals[k] = values.array(diagonal, device or values.device_among(table.unpack(list)))
        places[k] = core.integer(offsets[k], "an offset")
        is_taken[places[k]] = not is_taken[places[k]] or core.raise("offset %d is given twice", places[k])
    end
    local side = diagonals[1].size + math.abs(places[1])
    dtype = values.numeric(dtype and gpu.dtype(dtype) or gpu.result_type(1.0, table.unpack(diagonals)))
    return from_diagonals(diagonals, places, matrix_shape(shape or { side, side }), dtype)
end

---The matrix with ones on diagonal `k`.
---@param ... any m [, n [, k]] [, {dtype, device}]
---@return gpuops.Sparse
function make.eye(...)
    local rows, columns, k, dtype, device = core.options(1, 3, { "n", "k", "dtype", "device" }, ...)
    local shape = { values.count(rows, "m"), values.count(columns or rows, "n") }
    local offset = math.max(math.min(core.integer(k or 0, "k"), shape[2]), -shape[1])
    dtype = values.numeric(gpu.dtype(dtype or gpu.float64))
    return from_diagonals({ gpu.ones({}, { dtype = dtype, device = device }) }, { offset }, shape, dtype)
end

---The Kronecker product of two matrices, either of which may be dense.
---@param ... any a, b
---@return gpuops.Sparse
function make.kron(...)
    local first, second = core.options(2, 0, {}, ...)
    local a = matrix.parts_of(first) or matrix.checked(make.from_dense(first))
    local b = matrix.parts_of(second) or matrix.checked(make.from_dense(second))
    shapes.check_size { a.shape[1], a.shape[2], b.shape[1], b.shape[2] }
    local function paired(outer, inner, extent)
        return gpu.ravel(gpu.expand_dims(values.cast(outer, gpu.int64) - 1, 2) * extent + inner)
    end
    return matrix.new(entries.compress(gpu.ravel(gpu.outer(a.values, b.values)),
        paired(entries.rows(a), entries.rows(b), b.shape[1]), paired(a.columns, b.columns, b.shape[2]),
        { a.shape[1] * b.shape[1], a.shape[2] * b.shape[2] }))
end

return make
