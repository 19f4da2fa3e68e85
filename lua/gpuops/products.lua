-- Sums of products, and the trace.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.matmul"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local products = {}

local sum_products, in_common_dtype = matmul.sum_products, matmul.in_common_dtype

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
    if y.ndim == 1 and out == nil then
        return sum_products(x, y, { axis = -1 })
    elseif y.ndim <= 2 then
        return values.deliver(matmul.product(x, y), out)
    end
    local kept = shapes.splice(y.shape, summed, 1, {})
    local columns = gpu.reshape(gpu.moveaxis(y, summed, 1), { y.shape[summed], shapes.size(kept) })
    local shape = shapes.splice(x.shape, x.ndim, 1, kept)
    return values.deliver(gpu.reshape(matmul.product(x, columns), shape), out)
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
