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

local working = arguments.working

-- `like` is a scalar that only gives the dtype.
local add_and_round = core.ElementwiseKernel("F sum, F bias, T like", "T y", "y = T(sum + bias)", "add_bias")
local zeros = {}
for dtype in pairs(working) do
    zeros[dtype] = dtype(0)
end

local function as_rows(array)
    return gpu.reshape(array, { shapes.size(array.shape, 1, array.ndim - 1), array.shape[-1] })
end

-- Adding the bias to a 16-bit product would round twice. cuBLASLt adds it in time, and otherwise the
-- product is kept in float32.
local function run_affine(x, weight, bias, is_tf32)
    local dtype, columns = weight.dtype, weight.T
    local wide = bias and working[dtype] or dtype
    local biased = wide ~= dtype and core.multiply_matrices(x, columns, false, false, bias)
    if biased then
        return biased
    end
    local product = core.multiply_matrices(x, columns, is_tf32, wide ~= dtype) or matmul.product(x, columns, is_tf32, wide)
    return bias and add_and_round(product, values.cast(bias, wide), zeros[dtype]) or product
end

local affine = operation {
    run = run_affine,
    pull = function(cotangent, call, wanted)
        local rows, is_tf32 = as_rows(cotangent), call[4]
        return {
            wanted[1] and gpu.reshape(matmul.product(rows, call[2], is_tf32), call[1].shape),
            wanted[2] and matmul.product(rows.T, as_rows(call[1]), is_tf32),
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
    local input, weight, bias, precision = core.options(2, 1, LINEAR_OPTIONS, ...)
    input, weight = arguments.promoted(input, weight)
    local shape = weight.shape
    if #shape ~= 2 or input.shape[input.ndim] ~= shape[2] then
        core.raise("the weight must have shape {outputs, inputs}, and the input end in that many inputs, but they "
            .. "have shapes %s and %s", shapes.text(shape), shapes.text(input.shape))
    end
    shape[2] = nil
    return affine(input, weight, arguments.parameter(bias, shape, input, "the bias"),
        precision ~= nil and matmul.is_tf32(precision))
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
