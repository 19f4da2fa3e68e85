-- Sums of products, and the trace.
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
    x = x.dtype.kind == "c" and gpu.conj(x) or x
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

return products
