-- Products of a sparse matrix.
--
-- For a dense operand, each row is cut into segments of one width, and the segments are laid side by side as
-- two dense arrays of numbers and of columns. The product is then a gather and a short sum, whose loads are
-- contiguous and which fuse with whatever reads them. If rows are much alike, each is one segment. Otherwise a
-- second step adds up each row's segments, so that no thread has a long row to itself.
local core = require "gpuops.core"
local entries = require "gpuops.sparse.entries"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local products = {}

local at = entries.at

---@class gpuops.Segmenting
---@field width integer
---@field count integer Of segments
---@field longest integer The most segments in a row
---@field is_split? boolean Unless each row is one segment

local WIDTHS = { 2, 4, 8, 16, 32 }

-- Adding up a segment's sum with others costs about as much as this many entries.
local SECOND_STEP = 2

---Chooses the width that moves the fewest bytes. It waits for the device.
---@param row_starts gpuops.Array
---@return gpuops.Segmenting
function products.choose_width(row_starts)
    if #row_starts == 1 then
        return { width = 0, count = 0, longest = 1 }
    end
    local lengths, kept = gpu.diff(row_starts), { keepdims = true }
    local measures = { gpu.max(lengths, kept) }
    for k, width in ipairs(WIDTHS) do
        measures[k + 1] = gpu.sum((lengths + (width - 1)) // width, kept)
    end
    local counts = gpu.totable(gpu.concatenate(measures))
    local longest = table.remove(counts, 1)
    local best, least = { width = longest, count = #lengths, longest = 1 }, (longest + 0.0) * #lengths
    for k, width in ipairs(WIDTHS) do
        local cost = counts[k] * (width + SECOND_STEP) + SECOND_STEP * #lengths
        if cost < least then
            best, least =
                { width = width, count = counts[k], longest = shapes.divide_up(longest, width), is_split = true }, cost
        end
    end
    return best
end

-- A column of 0 marks padding.
local function lay_out(matrix, plan)
    local starts, beside, laid = matrix.row_starts, { device = matrix.values.device }, {}
    local firsts, ends = starts[{ { 1, -2 } }], starts[{ { 2, -1 } }]
    if plan.is_split then
        laid.starts = values.cast(entries.starts((ends - firsts + (plan.width - 1)) // plan.width), starts.dtype)
        local rows = entries.runs(laid.starts, plan.count)
        firsts = at(firsts, rows) + (gpu.arange(1, plan.count + 1, beside) - at(laid.starts, rows)) * plan.width
        ends = at(ends, rows)
    end
    local positions = firsts + gpu.expand_dims(gpu.arange(plan.width, beside), 2)
    laid.numbers = at(matrix.values, positions)
    laid.columns = gpu.where(gpu.less(positions, ends), at(matrix.columns, positions), 0)
    return laid
end

local layouts = setmetatable({}, { __mode = "k" })

-- What a capture makes is its own, and what `grad` follows lasts only for that call.
local function layout_of(matrix, plan)
    local laid = layouts[matrix] or lay_out(matrix, plan)
    if not layouts[matrix] and not core.capturing() and not core.is_dependent(matrix.values) then
        gpu.eval(laid.numbers, laid.columns, laid.starts)
        layouts[matrix] = laid
    end
    return laid
end

---A sparse matrix times a dense vector or matrix.
---@param matrix gpuops.Rows
---@param plan gpuops.Segmenting
---@param dense gpuops.Array
---@return gpuops.Array
function products.by_dense(matrix, plan, dense)
    local dtype = values.numeric(gpu.result_type(matrix.values.dtype, dense.dtype))
    if #matrix.values == 0 then
        return gpu.zeros(shapes.splice(dense.shape, 1, 1, { matrix.shape[1] }),
            { dtype = dtype, device = dense.device })
    end
    local laid, working, extra = layout_of(matrix, plan), values.working_dtype(dtype), dense.ndim - 1
    local terms = values.cast(shapes.insert_axes(laid.numbers, 3, extra), working) * at(dense, laid.columns)
    local is_entry = gpu.greater(shapes.insert_axes(laid.columns, 3, extra), 0)
    local sums = gpu.sum(gpu.where(is_entry, terms, false), { axis = 1, dtype = working })
    return values.cast(laid.starts and entries.sum_runs(sums, laid.starts, plan.longest) or sums, dtype)
end

---A sparse matrix times another: every entry of the first meets a whole row of the second, and repeats add up.
---@param first gpuops.Rows
---@param second gpuops.Rows
---@return gpuops.Rows
function products.by_sparse(first, second)
    local firsts = at(second.row_starts, first.columns)
    local starts = gpu.eval(entries.starts(at(second.row_starts, first.columns + 1) - firsts))
    local count = starts[-1] - 1
    local left = entries.runs(starts, count)
    local right = at(firsts - starts[{ { 1, -2 } }], left) + gpu.arange(1, count + 1, { device = starts.device })
    local dtype = gpu.result_type(first.values.dtype, second.values.dtype)
    local terms = values.cast(at(first.values, left), values.working_dtype(dtype)) * at(second.values, right)
    local product = entries.compress(terms, at(entries.rows(first), left), at(second.columns, right),
        { first.shape[1], second.shape[2] }, true)
    product.values = values.cast(product.values, dtype)
    return product
end

return products
