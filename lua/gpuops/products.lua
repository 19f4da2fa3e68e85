-- Sums of products, and the trace.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local products = {}

-- The products are never stored, and 16-bit floats are multiplied as float32.
local sum_products = gpu.ReductionKernel {
    in_params = "T x, T y",
    out_params = "T total",
    reduce_type = "sum_t<T>",
    map_expr = "sum_t<T>(x) * sum_t<T>(y)",
    reduce_expr = "a + b",
    post_map_expr = "total = T(a)",
    neutral = "0",
    name = "dot",
}

local function in_common_dtype(first, second)
    local x, y = table.unpack(values.arrays({ first, second }, 2))
    local dtype = gpu.result_type(x, y)
    return values.cast(x, dtype), values.cast(y, dtype)
end

---The sum of products over the last axis of `a` and the last but one (or only) axis of `b`.
---@param ... any a, b [, out]
---@return any
function products.dot(...)
    local first, second, out = core.options(2, 1, { "out" }, ...)
    local x, y = in_common_dtype(first, second)
    if x.ndim == 0 or y.ndim == 0 then
        return out and values.deliver(x * y, out) or values.unwrap(x * y)
    end
    local summed = math.max(y.ndim - 1, 1)
    if x.shape[x.ndim] ~= y.shape[summed] then
        core.raise("shapes %s and %s do not align: axis %d of one must match axis %d of the other",
            shapes.text(x.shape), shapes.text(y.shape), x.ndim, summed)
    end
    local axis = y.ndim > 1 and -2 or -1
    x = shapes.insert_axes(x, x.ndim, summed - 1)
    x = shapes.insert_axes(x, x.ndim + 1, y.ndim - summed)
    if out == nil then
        return sum_products(x, y, { axis = axis })
    end
    local kept = sum_products(x, y, { axis = axis, keepdims = true })
    return values.deliver_reduced(kept, axis, false, out)
end

---The sum of products of the flattened arrays, with the first conjugated.
---@param ... any a, b
---@return any
function products.vdot(...)
    local x, y = in_common_dtype(core.options(2, 0, {}, ...))
    if x.size ~= y.size then
        core.raise("shapes %s and %s differ in size", shapes.text(x.shape), shapes.text(y.shape))
    elseif not shapes.equal(x.shape, y.shape) then
        y = gpu.reshape(y, x.shape)
    end
    return sum_products(x.dtype.kind == "c" and gpu.conj(x) or x, y)
end

---The sum along a diagonal, by default the main one of the first two axes.
---@param ... any a [, offset [, axis1 [, axis2]]] [, {dtype, out}]
---@return any
function products.trace(...)
    local array, offset, axis1, axis2, dtype, out =
        core.options(1, 3, { "offset", "axis1", "axis2", "dtype", "out" }, ...)
    local diagonal = gpu.diagonal(array, { offset = offset, axis1 = axis1, axis2 = axis2 })
    return gpu.sum(diagonal, { axis = -1, dtype = dtype, out = out })
end

return products
