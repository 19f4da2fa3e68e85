-- Matrix and outer products. The core multiplies operands that are ready for it; this makes them so.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local matmul = {}

---Two operands as arrays of the dtype that they promote to.
---@param first any
---@param second any
---@return gpuops.Array
---@return gpuops.Array
function matmul.in_common_dtype(first, second)
    local x, y = table.unpack(values.operands({ first, second }, 2))
    local dtype = values.numeric(gpu.result_type(x, y))
    return values.cast(x, dtype), values.cast(y, dtype)
end

local function broadcast_stack(array, batch)
    return gpu.broadcast_to(array, shapes.splice(array.shape, 1, array.ndim - 2, batch))
end

-- The matrices, broadcast to `batch` and with its axes merged, in a layout that a library reads.
local function stacked(array, batch)
    if not core.multiplies_in_place(array) then
        array = gpu.copy(array)
    end
    return gpu.reshape(broadcast_stack(array, batch), { shapes.size(batch), array.shape[-2], array.shape[-1] })
end

local function by_library(x, y, batch)
    local dtype = x.dtype
    local working = core.multiplies_narrow(x) and dtype or values.working_dtype(dtype)
    return values.cast(core.matmul(stacked(values.cast(x, working), batch), stacked(values.cast(y, working), batch)),
        dtype)
end

-- A library is slow on many thin matrices that share their other operand, so such a stack is
-- multiplied as one tall matrix. That may take a copy, which a stack of tall ones would not repay.
local FEW_ROWS = 64

local function is_one_matrix(array)
    return shapes.size(array.shape, 1, array.ndim - 2) == 1
end

local function as_tall(stack)
    return gpu.reshape(stack, { -1, stack.shape[-1] })
end

local function by_one_product(stack, matrix)
    return by_library(as_tall(stack), matrix, {})
end

-- The products' elements in row-major order, in any shape; or nil if the stack cannot be merged.
local function merged_product(left, right, rows, columns)
    if columns > 1 and is_one_matrix(right) and (rows < FEW_ROWS or core.is_contiguous(left)) then
        return by_one_product(left, as_tall(right))
    elseif columns == 1 and rows > 1 and is_one_matrix(left) then
        return by_one_product(gpu.swapaxes(right, -1, -2), as_tall(left).T)
    end
end

local function misfit(x, y, reason, ...)
    return core.raise("shapes %s and %s do not align: " .. reason, shapes.text(x.shape),
        shapes.text(y.shape), ...)
end

---The matrix product of two arrays of one dtype, as an array even if it has no axes.
---@param x gpuops.Array
---@param y gpuops.Array
---@return gpuops.Array
function matmul.product(x, y)
    if x.ndim == 0 or y.ndim == 0 then
        misfit(x, y, "each needs an axis; use * for a scalar")
    end
    local left = x.ndim == 1 and gpu.reshape(x, { 1, #x }) or x
    local right = y.ndim == 1 and gpu.reshape(y, { #y, 1 }) or y
    local rows, depth = table.unpack(left.shape, left.ndim - 1, left.ndim)
    local right_depth, columns = table.unpack(right.shape, right.ndim - 1, right.ndim)
    if depth ~= right_depth then
        misfit(x, y, "%d columns must match %d rows", depth, right_depth)
    end
    local batch = shapes.broadcast(shapes.part(left.shape, 1, left.ndim - 2),
        shapes.part(right.shape, 1, right.ndim - 2))
    if not batch then
        return misfit(x, y, "the axes before the last two must broadcast")
    end
    local shape = shapes.part(batch)
    shape[#shape + 1] = x.ndim > 1 and rows or nil
    shape[#shape + 1] = y.ndim > 1 and columns or nil
    local suits_library = values.is_inexact(x.dtype) and x.size > 0 and y.size > 0
    local merged = suits_library and shapes.size(batch) > 1 and merged_product(left, right, rows, columns)
    if merged then
        return gpu.reshape(merged, shape)
    end
    local result = suits_library and rows > 1 and columns > 1 and by_library(left, right, batch)
        or core.matmul(broadcast_stack(left, batch), broadcast_stack(right, batch))
    return gpu.reshape(result, shape)
end

---The matrix product over the last two axes, with the others broadcast. A vector is a row on the
---left and a column on the right.
---@param ... any a, b [, out]
---@return any
function matmul.matmul(...)
    local first, second, out = core.options(2, 1, { "out" }, ...)
    local result = matmul.product(matmul.in_common_dtype(first, second))
    return out and values.deliver(result, out) or values.unwrap(result)
end

---The matrix of every element of `a` times every element of `b`.
---@param ... any a, b [, out]
---@return gpuops.Array
function matmul.outer(...)
    local first, second, out = core.options(2, 1, { "out" }, ...)
    local x, y = table.unpack(values.operands({ first, second }, 2))
    return values.deliver(gpu.reshape(x, { x.size, 1 }) * gpu.reshape(y, { y.size }), out)
end

return matmul
