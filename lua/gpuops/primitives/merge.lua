-- Sums and products of sparse matrices with short rows, which need no sort.
--
-- A row of either is a merge of a few sorted rows, which one thread does alone: once to count the
-- entries, and again to write them.
local core = require "gpuops.core"
local entries = require "gpuops.sparse.entries"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local merge = {}

-- A thread keeps a place in each of the rows that it merges, in registers.
local MOST_ROWS, LONGEST_ROW = 16, 128

-- ROWS is how many rows are merged. Each form says by FIRST, END, COLUMN and TERM where row k lies
-- and what it holds.
local MERGE = [[
    constexpr int none = 0x7fffffff;
    int place[ROWS], end[ROWS], head[ROWS];
    #pragma unroll
    for (int k = 0; k < ROWS; ++k) {
        place[k] = FIRST - 1, end[k] = END - 1;
        head[k] = place[k] < end[k] ? COLUMN : none;
    }
    for (;;) {
        int least = none;
        #pragma unroll
        for (int k = 0; k < ROWS; ++k)
            least = head[k] < least ? head[k] : least;
        if (least == none)
            break;
        T total = T(0);
        #pragma unroll
        for (int k = 0; k < ROWS; ++k)
            if (head[k] == least) {
                total += TERM;
                head[k] = ++place[k] < end[k] ? COLUMN : none;
            }
        if (total != T(0)) {
            EMIT;
        }
    }]]

local forms = {
    sum = {
        FIRST = "(k ? b_starts[i] : a_starts[i])",
        END = "(k ? b_starts[i + 1] : a_starts[i + 1])",
        COLUMN = "(k ? b_columns[place[k]] : a_columns[place[k]])",
        TERM = "(k ? b[place[k]] : a[place[k]])",
    },
    product = {
        FIRST = "(a_starts[i] + k < a_starts[i + 1] ? b_starts[a_columns[a_starts[i] + k - 1] - 1] : 1)",
        END = "(a_starts[i] + k < a_starts[i + 1] ? b_starts[a_columns[a_starts[i] + k - 1]] : 1)",
        COLUMN = "b_columns[place[k]]",
        TERM = "a[a_starts[i] + k - 1] * b[place[k]]",
    },
}

local OPERANDS = "raw T a, raw int32 a_columns, raw int32 a_starts, raw T b, raw int32 b_columns, raw int32 b_starts"

local function make_kernels(form, rows)
    local function text(emit)
        return (MERGE:gsub("%u%u+", form):gsub("%u%u+", { ROWS = rows, EMIT = emit }))
    end
    return {
        count = core.ElementwiseKernel(OPERANDS, "int32 count", "count = 0;\n" .. text "++count", "count_merged"),
        write = core.ElementwiseKernel(OPERANDS .. ", int64 start", "raw T numbers, raw int32 columns",
            "long long next = start - 1;\n" .. text "numbers[next] = total, columns[next++] = least", "merge_rows"),
    }
end

local kernels = {}

local merge_rows = core.primitive("merge", function(name, rows, first, second)
    local key, dtype = name .. rows, gpu.result_type(first.values.dtype, second.values.dtype)
    local working, device = values.working_dtype(dtype), first.values.device
    kernels[key] = kernels[key] or make_kernels(forms[name], rows)
    local function call(kernel, ...)
        return kernel(values.cast(first.values, working), first.columns, first.row_starts,
            values.cast(second.values, working), second.columns, second.row_starts, ...)
    end
    local starts = gpu.eval(entries.starts(call(kernels[key].count, { size = first.shape[1] })))
    local numbers = gpu.empty(starts[-1] - 1, { dtype = working, device = device })
    local columns = gpu.empty(#numbers, { dtype = gpu.int32, device = device })
    call(kernels[key].write, starts[{ { 1, -2 } }], numbers, columns)
    return {
        values = values.cast(numbers, dtype), columns = columns, row_starts = starts, is_sorted = true,
        shape = { first.shape[1], second.shape[2] },
    }
end)

local function can_merge(matrix, longest)
    return longest <= LONGEST_ROW and matrix.columns.dtype == gpu.int32 and #matrix.values > 0
        and values.is_inexact(matrix.values.dtype) and not core.is_dependent(matrix.values)
end

---The sum of two matrices, given the length of the longest row of each; or nil if they do not suit.
---@param first gpuops.Rows
---@param second gpuops.Rows
---@param first_longest integer
---@param second_longest integer
---@return gpuops.Rows?
function merge.sum(first, second, first_longest, second_longest)
    return first.is_sorted and second.is_sorted and can_merge(first, first_longest)
        and can_merge(second, second_longest) and merge_rows("sum", 2, first, second) or nil
end

---Their product, likewise.
---@param first gpuops.Rows
---@param second gpuops.Rows
---@param first_longest integer
---@param second_longest integer
---@return gpuops.Rows?
function merge.product(first, second, first_longest, second_longest)
    local rows = first_longest <= MOST_ROWS // 2 and MOST_ROWS // 2 or MOST_ROWS
    return first_longest <= MOST_ROWS and second.is_sorted and can_merge(first, first_longest)
        and can_merge(second, second_longest) and merge_rows("product", rows, first, second) or nil
end

return merge
