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

---A stack of matrices, with the axes before them broadcast to `batch`.
---@param array gpuops.Array
---@param batch integer[]
---@return gpuops.Array
function matmul.broadcast_stack(array, batch)
    return gpu.broadcast_to(array, shapes.splice(array.shape, 1, array.ndim - 2, batch))
end

-- The matrices, broadcast to `batch` and with its axes merged, in a layout that a library reads.
local function stacked(array, batch)
    if not core.multiplies_in_place(array) then
        array = gpu.copy(array)
    end
    return gpu.reshape(matmul.broadcast_stack(array, batch), { shapes.size(batch), array.shape[-2], array.shape[-1] })
end

local function multiplied(x, y, is_tf32, widens)
    return core.multiply_matrices(x, y, is_tf32, widens)
        or core.raise("the matrices have too many axes, or are too large for the library")
end

-- The dtype in which a library takes two operands whose product is to have `dtype`.
local function library_dtype(x, y, dtype)
    local narrow = x.dtype
    local is_narrow = y.dtype == narrow and values.working_dtype(narrow) ~= narrow and core.multiplies_narrow(x)
    return is_narrow and (dtype == narrow or dtype == gpu.float32) and narrow or values.working_dtype(dtype)
end

local function by_one_call(x, y, batch, is_tf32, dtype)
    local given = library_dtype(x, y, dtype)
    x, y = stacked(values.cast(x, given), batch), stacked(values.cast(y, given), batch)
    return values.cast(multiplied(x, y, is_tf32, given.itemsize < dtype.itemsize), dtype)
end

-- An operand that must be widened for the library is cut into so many panels, unless it is small.
local PANELS, LEAST_FOR_PANELS = 8, 1 << 18

-- The first position and the length of each panel along an axis.
local function panels_of(array, axis, given, dtype)
    local extent, panels = array.shape[axis], {}
    local is_cut = array.dtype ~= dtype and array.dtype ~= given and array.size > LEAST_FOR_PANELS
    local width = is_cut and shapes.divide_up(extent, PANELS) or extent
    for first = 1, extent, width do
        panels[#panels + 1] = { first, math.min(width, extent - first + 1) }
    end
    return panels
end

local function by_library(x, y, batch, is_tf32, dtype)
    local given = library_dtype(x, y, dtype)
    local row_panels, column_panels = panels_of(x, x.ndim - 1, given, dtype), panels_of(y, y.ndim, given, dtype)
    if not (row_panels[2] or column_panels[2]) then
        return by_one_call(x, y, batch, is_tf32, dtype)
    end
    local result = gpu.empty({ shapes.size(batch), x.shape[-2], y.shape[-1] }, { dtype = dtype, device = x.device })
    for _, rows in ipairs(row_panels) do
        local left <close> = gpu.astype(shapes.slab(x, x.ndim - 1, rows[1], rows[2]), given)
        for _, columns in ipairs(column_panels) do
            local right <close> = gpu.astype(shapes.slab(y, y.ndim, columns[1], columns[2]), given)
            local tile = shapes.slab(shapes.slab(result, 2, rows[1], rows[2]), 3, columns[1], columns[2])
            gpu.assign(tile, by_one_call(left, right, batch, is_tf32, dtype))
        end
    end
    return result
end

-- A library is slow on many thin matrices that share their other operand, so such a stack is
-- multiplied as one tall matrix. That may take a copy, which a stack of tall ones would not repay.
local FEW_ROWS = 64

local function is_one_matrix(array)
    return shapes.size(array.shape, 1, array.ndim - 2) == 1
end

---The rows of all the matrices of a stack, as one matrix.
---@param stack gpuops.Array
---@return gpuops.Array
function matmul.as_tall(stack)
    local shape = stack.shape
    return #shape == 2 and stack or gpu.reshape(stack, { shapes.size(shape, 1, #shape - 1), shape[#shape] })
end

local function by_one_product(stack, matrix, ...)
    return by_library(matmul.as_tall(stack), matrix, {}, ...)
end

-- The products' elements in row-major order, in any shape; or nil if the stack cannot be merged.
local function merged_product(left, right, rows, columns, ...)
    if columns > 1 and is_one_matrix(right) and (rows < FEW_ROWS or core.is_contiguous(left)) then
        return by_one_product(left, matmul.as_tall(right), ...)
    elseif columns == 1 and rows > 1 and is_one_matrix(left) then
        return by_one_product(gpu.swapaxes(right, -1, -2), matmul.as_tall(left).T, ...)
    end
end

local function misfit(x, y, reason, ...)
    return core.raise("shapes %s and %s do not align: " .. reason, shapes.text(x.shape),
        shapes.text(y.shape), ...)
end

---The matrix product, as an array even if it has no axes. The operands have one dtype, unless `dtype` is given.
---@param x gpuops.Array
---@param y gpuops.Array
---@param is_tf32? boolean
---@param dtype? gpuops.Dtype The result's, to which operands of any narrower dtypes are widened
---@return gpuops.Array
function matmul.product(x, y, is_tf32, dtype)
    dtype = dtype or x.dtype
    local ready = dtype == x.dtype and x.ndim == 2 and y.ndim == 2 and core.multiply_matrices(x, y, is_tf32)
    if ready then
        return ready
    elseif x.ndim == 0 or y.ndim == 0 then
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
    local suits_library = values.is_inexact(dtype) and x.size > 0 and y.size > 0
    local result = suits_library and shapes.size(batch) > 1
        and merged_product(left, right, rows, columns, is_tf32, dtype)
        or suits_library and rows > 1 and columns > 1 and by_library(left, right, batch, is_tf32, dtype)
        or multiplied(matmul.broadcast_stack(values.cast(left, dtype), batch),
            matmul.broadcast_stack(values.cast(right, dtype), batch))
    return gpu.reshape(result, shape)
end

---Whether the option `precision` allows TF32.
---@param precision any
---@return boolean
function matmul.is_tf32(precision)
    return values.choice(precision, "precision", { "exact", "tf32" }) == "tf32"
end

---The arguments of `matmul`: those of `product`, and then `out`.
---@param ... any
---@return gpuops.Array
---@return gpuops.Array
---@return boolean
---@return gpuops.Dtype
---@return any
function matmul.read_arguments(...)
    local first, second, out, dtype, precision = core.options(2, 1, { "out", "dtype", "precision" }, ...)
    local x, y = table.unpack(values.operands({ first, second }, 2))
    local common = values.numeric(gpu.result_type(x, y))
    dtype = dtype ~= nil and values.numeric(gpu.dtype(dtype)) or nil
    if not (dtype and gpu.can_cast(common, dtype)) then
        x, y = values.cast(x, dtype or common), values.cast(y, dtype or common)
    end
    return x, y, matmul.is_tf32(precision), dtype or common, out
end

---The matrix product over the last two axes, with the others broadcast. A vector is a row on the
---left and a column on the right.
---@param ... any a, b [, out] [, {dtype, precision}]
---@return any
function matmul.matmul(...)
    local x, y, is_tf32, dtype, out = matmul.read_arguments(...)
    local result = matmul.product(x, y, is_tf32, dtype)
    return values.deliver_or_unwrap(result, out)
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
