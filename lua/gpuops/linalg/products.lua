-- Products of vectors and of blocks, and the trace.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local products = {}

local in_common_dtype = matmul.in_common_dtype

-- Sums products along axes. They are never stored, and 16-bit floats are multiplied as float32.
local sum_products = core.ReductionKernel {
    in_params = "T x, T y",
    out_params = "T total",
    reduce_type = "sum_t<T>",
    map_expr = "sum_t<T>(x) * sum_t<T>(y)",
    reduce_expr = "a + b",
    post_map_expr = "total = T(a)",
    neutral = "0",
    name = "dot",
}

products.sum_products = sum_products

-- Two operands as arrays of `dtype`, or else of the dtype that they promote to.
local function operands(first, second, dtype)
    local x, y = in_common_dtype(first, second)
    dtype = dtype and values.numeric(gpu.dtype(dtype)) or x.dtype
    return values.cast(x, dtype), values.cast(y, dtype)
end

local function matrix_dot(x, y, summed)
    if y.ndim <= 2 then
        return matmul.product(x, y)
    end
    local kept = shapes.splice(y.shape, summed, 1, {})
    local columns = gpu.reshape(gpu.moveaxis(y, summed, 1), { y.shape[summed], shapes.size(kept) })
    return gpu.reshape(matmul.product(x, columns), shapes.splice(x.shape, x.ndim, 1, kept))
end

---The sum of products over the last axis of `a` and the last but one (or only) axis of `b`.
---@param ... any a, b [, out] [, {dtype, keepdims}]; `keepdims` keeps the last axis of `a`
---@return any
function products.dot(...)
    local first, second, out, dtype, keepdims = core.options(2, 1, { "out", "dtype", "keepdims" }, ...)
    local x, y = operands(first, second, dtype)
    keepdims = values.flag(keepdims, "keepdims", false)
    if x.ndim == 0 or y.ndim == 0 then
        return (out or keepdims) and values.deliver(x * y, out) or values.unwrap(x * y)
    end
    local summed = math.max(y.ndim - 1, 1)
    if x.shape[x.ndim] ~= y.shape[summed] then
        core.raise("shapes %s and %s do not align: axis %d of one must match axis %d of the other",
            shapes.text(x.shape), shapes.text(y.shape), x.ndim, summed)
    end
    if y.ndim == 1 and out == nil then
        return sum_products(x, y, { axis = -1, keepdims = keepdims })
    end
    return values.deliver(shapes.insert_axes(matrix_dot(x, y, summed), x.ndim, keepdims and 1 or 0), out)
end

---The sum of products of the flattened arrays, with the first conjugated.
---@param ... any a, b [, {dtype, out, keepdims}]
---@return any
function products.vdot(...)
    local first, second, dtype, out, keepdims = core.options(2, 0, { "dtype", "out", "keepdims" }, ...)
    local x, y = operands(first, second, dtype)
    if x.size ~= y.size then
        core.raise("shapes %s and %s differ in size", shapes.text(x.shape), shapes.text(y.shape))
    elseif not shapes.equal(x.shape, y.shape) then
        y = gpu.reshape(y, x.shape)
    end
    x = values.conjugated(x)
    if out == nil then
        return sum_products(x, y, { keepdims = keepdims })
    end
    return values.deliver_reduced(sum_products(x, y, { keepdims = true }), nil, keepdims, out)
end

---The sum along a diagonal, by default the main one of the first two axes.
---@param ... any a [, offset [, axis1 [, axis2]]] [, {dtype, out, keepdims}]
---@return any
function products.trace(...)
    local array, offset, axis1, axis2, dtype, out, keepdims =
        core.options(1, 3, { "offset", "axis1", "axis2", "dtype", "out", "keepdims" }, ...)
    local diagonal = gpu.diagonal(array, { offset = offset, axis1 = axis1, axis2 = axis2 })
    if not values.flag(keepdims, "keepdims", false) then
        return gpu.sum(diagonal, { axis = -1, dtype = dtype, out = out })
    end
    local restored = gpu.moveaxis(gpu.expand_dims(diagonal, -1), { -2, -1 }, { axis1 or 1, axis2 or 2 })
    return gpu.sum(restored, { axis = axis1 or 1, dtype = dtype, out = out, keepdims = true })
end

---The sum along a diagonal of each matrix in the last two axes.
---@param ... any a [, {offset, dtype}]
---@return any
function products.trace_of_matrices(...)
    local array, offset, dtype = core.options(1, 0, { "offset", "dtype" }, ...)
    return products.trace(array, { offset = offset, axis1 = -2, axis2 = -1, dtype = dtype })
end

---A view of a diagonal of each matrix in the last two axes.
---@param ... any a [, {offset}]
---@return gpuops.Array
function products.diagonal_of_matrices(...)
    local array, offset = core.options(1, 0, { "offset" }, ...)
    return gpu.diagonal(array, { offset = offset, axis1 = -2, axis2 = -1 })
end

-- Two arrays of one dtype, each with that axis moved to the end.
local function vectors_along(...)
    local first, second, axis = core.options(2, 0, { "axis" }, ...)
    local x, y = in_common_dtype(first, second)
    x, y = gpu.moveaxis(x, axis or -1, -1), gpu.moveaxis(y, axis or -1, -1)
    if x.shape[-1] ~= y.shape[-1] then
        core.raise("the vectors have %d and %d elements", x.shape[-1], y.shape[-1])
    end
    return x, y, axis or -1
end

---The sum of products along an axis (the last), with `a` conjugated and the other axes broadcast.
---@param ... any a, b [, {axis}]
---@return any
function products.vecdot(...)
    local x, y = vectors_along(...)
    return sum_products(values.conjugated(x), y, { axis = -1 })
end

---The cross product of vectors of three elements along an axis (the last), with the other axes broadcast.
---@param ... any a, b [, {axis}]
---@return gpuops.Array
function products.cross(...)
    local x, y, axis = vectors_along(...)
    if x.shape[-1] ~= 3 then
        core.raise("the vectors must have 3 elements, not %d", x.shape[-1])
    end
    local dtype = x.dtype
    x, y = values.cast(x, values.working_dtype(dtype)), values.cast(y, values.working_dtype(dtype))
    local product = gpu.roll(x, -1, -1) * gpu.roll(y, 1, -1) - gpu.roll(x, 1, -1) * gpu.roll(y, -1, -1)
    return gpu.contiguous(gpu.moveaxis(values.cast(product, dtype), -1, axis))
end

---The Kronecker product: a block for each element of `a`, which is that element times `b`.
---@param ... any a, b
---@return any
function products.kron(...)
    local x, y = in_common_dtype(core.options(2, 0, {}, ...))
    local outer, inner = shapes.widen(x.shape, y.ndim), shapes.widen(y.shape, x.ndim)
    local x_shape, y_shape, shape = {}, {}, {}
    for axis, extent in ipairs(outer) do
        x_shape[2 * axis - 1], x_shape[2 * axis], y_shape[2 * axis - 1], y_shape[2 * axis] = extent, 1, 1, inner[axis]
        shape[axis] = extent * inner[axis]
    end
    return values.unwrap(gpu.reshape(gpu.reshape(x, x_shape) * gpu.reshape(y, y_shape), shape))
end

return products
