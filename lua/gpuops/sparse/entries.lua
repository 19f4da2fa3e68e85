-- The parts of a matrix in compressed rows, and how they are made from entries in any order.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local entries = {}

---Row r has the entries from row_starts[r] up to but not including row_starts[r + 1]. Nothing writes these arrays.
---@class gpuops.Rows
---@field values gpuops.Array
---@field columns gpuops.Array
---@field row_starts gpuops.Array
---@field shape integer[]
---@field is_sorted? boolean Whether the columns of each row are known to rise

---The dtype for positions up to the greatest of these.
---@param ... integer
---@return gpuops.Dtype
function entries.position_dtype(...)
    return math.max(...) < (1 << 31) - 1 and gpu.int32 or gpu.int64
end

---For each position from 1 to `count`, the run that it lies in, given where each run starts.
---@param starts gpuops.Array
---@param count integer
---@return gpuops.Array
function entries.runs(starts, count)
    return gpu.searchsorted(starts, gpu.arange(1, count + 1, starts.dtype, { device = starts.device }), "right") - 1
end

---Where each of some runs starts, given their lengths, and then where one more would.
---@param lengths gpuops.Array
---@return gpuops.Array
function entries.starts(lengths)
    return gpu.cumulative_sum(lengths, { include_initial = true, dtype = gpu.int64 }) + 1
end

---The row of each entry.
---@param matrix gpuops.Rows
---@return gpuops.Array
function entries.rows(matrix)
    return entries.runs(matrix.row_starts, #matrix.values)
end

---Elements, or rows, at positions that are known to be in range.
---@param array gpuops.Array
---@param positions gpuops.Array
---@return gpuops.Array
function entries.at(array, positions)
    return core.gather(array, positions, 1, "clip")
end

-- A long run is its two ragged ends and the sums of the whole blocks between them, and so on with those.
local BLOCK = 32
local add_runs = core.ElementwiseKernel {
    in_params = "raw T terms, raw T blocks, raw T large_blocks, I first, I next, int64 column, int64 width",
    out_params = "T sum",
    operation = ([[
        I low = first - 1, high = next - 1;
        T total = T(0);
        auto add_ends = [&](const auto &level, bool is_last) {
            const bool has_blocks = !is_last && high - low >= 2 * BLOCK;
            const I head = has_blocks ? (low + BLOCK - 1) / BLOCK * BLOCK : high;
            const I tail = has_blocks ? high / BLOCK * BLOCK : high;
            #pragma unroll 8
            for (I k = low; k < head; ++k)
                total += level[k * width + column];
            #pragma unroll 8
            for (I k = tail; k < high; ++k)
                total += level[k * width + column];
            low = head / BLOCK, high = tail / BLOCK;
        };
        add_ends(terms, false);
        add_ends(blocks, false);
        add_ends(large_blocks, true);
        sum = total]]):gsub("BLOCK", BLOCK),
    name = "sum_runs",
}

local function block_sums(terms)
    local count = #terms // BLOCK
    local blocks = gpu.reshape(shapes.slab(terms, 1, 1, count * BLOCK),
        shapes.splice(terms.shape, 1, 1, { count, BLOCK }))
    return gpu.sum(blocks, { axis = 2, dtype = terms.dtype })
end

---The sum of each run of the elements of a vector, or of the rows of a matrix. Its bits are always the same,
---except under `grad`.
---@param terms gpuops.Array
---@param starts gpuops.Array
---@param longest integer at least the length of the longest run
---@return gpuops.Array
function entries.sum_runs(terms, starts, longest)
    local count, width = #starts - 1, terms.shape[2] or 1
    if core.is_dependent(terms) then
        local sums = gpu.zeros(shapes.splice(terms.shape, 1, 1, { count }),
            { dtype = terms.dtype, device = terms.device })
        return gpu.scatter_add(sums, entries.runs(starts, #terms), terms, "clip")
    end
    terms, starts = gpu.contiguous(terms), shapes.insert_axes(starts, 2, terms.ndim - 1)
    local blocks = longest >= 2 * BLOCK and block_sums(terms) or terms
    local large_blocks = longest >= 2 * BLOCK * BLOCK and block_sums(blocks) or blocks
    return add_runs(terms, blocks, large_blocks, shapes.slab(starts, 1, 1, count), shapes.slab(starts, 1, 2, count),
        terms.ndim > 1 and gpu.arange(width, { device = terms.device }) or 0, width)
end

-- An entry's key is its position in the flattened matrix, from 0.
local function keys_of(rows, columns, shape)
    shapes.check_size(shape)
    local dtype = entries.position_dtype(shape[1] * shape[2])
    return (values.cast(rows, dtype) - 1) * shape[2] + (values.cast(columns, dtype) - 1)
end

local function from_sorted(numbers, keys, shape)
    local first_keys = gpu.arange(shape[1] + 1, keys.dtype, { device = keys.device }) * shape[2]
    local row_starts = gpu.searchsorted(keys, first_keys)
    local columns = keys % math.max(shape[2], 1) + 1
    return { values = numbers, columns = columns, row_starts = row_starts, shape = shape, is_sorted = true }
end

---The matrix with these entries, whose positions are in range. Repeats add up.
---@param numbers gpuops.Array
---@param rows gpuops.Array
---@param columns gpuops.Array
---@param shape integer[]
---@param drops_zeros? boolean which it never does under `grad`, where a zero has a slope
---@return gpuops.Rows
function entries.compress(numbers, rows, columns, shape, drops_zeros)
    local keys = keys_of(rows, columns, shape)
    local order = gpu.argsort(keys)
    numbers, keys = entries.at(numbers, order), values.stored(entries.at(keys, order))
    local starts = gpu.nonzero(gpu.not_equal(gpu.diff(keys, { prepend = -1, append = -2 }), 0))
    if #starts <= #keys then
        local sums = entries.sum_runs(values.cast(numbers, values.working_dtype(numbers.dtype)), starts,
            #keys - #starts + 2)
        numbers, keys = values.cast(sums, numbers.dtype), entries.at(keys, starts[{ { 1, -2 } }])
    end
    if drops_zeros and not core.is_dependent(numbers) then
        local kept = gpu.nonzero(numbers)
        numbers, keys = entries.at(numbers, kept), entries.at(keys, kept)
    end
    return from_sorted(numbers, keys, shape)
end

return entries
