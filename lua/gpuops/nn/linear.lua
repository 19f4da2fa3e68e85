-- Layers that are one matrix of weights.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local matmul = require "gpuops.linalg.matmul"
local operation = require "gpuops.nn.operation"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local linear = {}

local multiply_matrices, working = core.multiply_matrices, arguments.working

-- `like` is a scalar that only gives the dtype.
local add_and_round = core.ElementwiseKernel("F sum, B bias, T like", "T y", "y = T(sum + F(bias))", "add_bias")
local zeros = {}
for dtype in pairs(working) do
    zeros[dtype] = dtype(0)
end

local function product(x, y, is_tf32, widens)
    return multiply_matrices(x, y, is_tf32, widens, true)
        or matmul.product(x, y, is_tf32, widens and gpu.float32 or nil)
end

-- Adding the bias to a 16-bit product would round twice. cuBLASLt adds it in time, and otherwise the
-- product is kept in float32.
local function run_affine(x, weight, bias, is_tf32, dtype, is_one_row)
    local columns, wide = weight.T, bias and working[dtype] or dtype
    local biased = wide ~= dtype and not is_one_row and multiply_matrices(x, columns, false, false, true, bias)
    if biased then
        return biased
    end
    local sums = product(x, columns, is_tf32, wide ~= dtype)
    return bias and add_and_round(sums, bias, zeros[dtype]) or sums
end

local affine = operation {
    run = run_affine,
    pull = function(cotangent, call, wanted)
        local rows, is_tf32 = matmul.as_tall(cotangent), call[4]
        return {
            wanted[1] and product(cotangent, call[2], is_tf32),
            wanted[2] and product(rows.T, matmul.as_tall(call[1]), is_tf32),
            rows,
        }
    end,
    reads = { "2", "1" },
}

local LINEAR_OPTIONS = { "bias", "precision" }

---`input` times the transpose of `weight`, which is {outputs, inputs}, plus `bias`.
---@param ... any input, weight [, bias] [, {precision}]
---@return gpuops.Array
function linear.linear(...)
    local first, second, bias, precision = core.options(2, 1, LINEAR_OPTIONS, ...)
    local input, weight, dtype = arguments.promoted(first, second)
    local shape, given = weight.shape, input.shape
    local depth = table.remove(shape)
    if #shape ~= 1 or given[#given] ~= depth then
        core.raise("the weight must have shape {outputs, inputs}, and the input end in that many inputs, but they "
            .. "have shapes %s and %s", shapes.text(weight.shape), shapes.text(given))
    end
    return affine(input, weight, arguments.parameter(bias, shape, input, "the bias"),
        precision ~= nil and matmul.is_tf32(precision), dtype, shapes.size(given) == depth)
end

local EMBEDDING_OPTIONS = { "padding_idx" }

---The rows of `weight` that the ids in `input` name, counting from 1. Row `padding_idx` gets no gradient.
---@param ... any input, weight [, padding_idx]
---@return gpuops.Array
function linear.embedding(...)
    local ids, weight, padding = core.options(2, 1, EMBEDDING_OPTIONS, ...)
    weight = values.array(weight, values.device_among(ids))
    if weight.ndim ~= 2 then
        core.raise("the weight comes second and must have shape {ids, features}, not %s", shapes.text(weight.shape))
    end
    ids = indexed.integers(ids, weight.device)
    local count = #weight
    local rows = core.gather(weight, ids, 1, indexed.check(ids, count, "raise", 1))
    if padding == nil then
        return rows
    end
    padding = core.integer(padding, "padding_idx")
    if padding == 0 or padding > count or padding < -count then
        core.raise("padding_idx is %d, which is out of range for %d rows that count from 1", padding, count)
    end
    local is_padding = gpu.expand_dims(gpu.equal(ids, padding < 0 and padding + count + 1 or padding), -1)
    return core.is_dependent(rows) and gpu.where(is_padding, gpu.stop_gradient(rows), rows) or rows
end

return linear
