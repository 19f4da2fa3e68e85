-- Norms of vectors and of matrices. Each is computed with its axes kept.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local overflow = require "gpuops.statistics.overflow"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local norm = {}

local kept = values.kept

-- The greatest of no sizes is 0.
local function greatest(sizes, axis)
    return kept(sizes.shape[axis] == 0 and gpu.sum or gpu.max, sizes, axis)
end

local function extreme(sizes, axis, order)
    return order > 0 and greatest(sizes, axis) or kept(gpu.min, sizes, axis)
end

local function sum_of_squares(array, axes)
    return kept(gpu.sum, gpu.square(array.dtype.kind == "c" and gpu.abs(array) or array), axes)
end

local function euclidean(array, axes)
    return gpu.sqrt(sum_of_squares(array, axes))
end

local function guarded_euclidean(array, axes)
    return overflow.mean_square({
        sum = function(terms) return kept(gpu.sum, terms, axes) end,
        data = array,
        plain = sum_of_squares(array, axes),
        divisor = 1,
    }, true)
end

local function vector_norm(array, axis, order)
    if type(order) == "string" then
        core.raise("ord of a vector must be a number, not '%s'", order)
    elseif order == nil or order == 2 then
        return euclidean(array, axis)
    end
    local sizes = gpu.abs(array)
    if math.abs(order) == math.huge then
        return extreme(sizes, axis, order)
    elseif order == 0 then
        return kept(gpu.sum, gpu.astype(gpu.not_equal(sizes, 0), sizes.dtype), axis)
    elseif order == 1 then
        return kept(gpu.sum, sizes, axis)
    end
    return kept(gpu.sum, sizes ^ (order + 0.0), axis) ^ (1 / order)
end

local function spectral_norm(array, axes, order)
    local matrices = gpu.moveaxis(array, axes, { -2, -1 })
    local singular = gpu.linalg.svd(matrices, { compute_uv = false })
    local result = order == "nuc" and kept(gpu.sum, singular, -1)
        or extreme(singular, singular.ndim, order)
    local shape = shapes.part(array.shape)
    shape[axes[1]], shape[axes[2]] = 1, 1
    return gpu.reshape(result, shape)
end

local function matrix_norm(array, axes, order)
    if order == nil or order == "fro" then
        return euclidean(array, axes)
    elseif order == "nuc" or order == 2 or order == -2 then
        return spectral_norm(array, axes, order)
    elseif order == 1 or order == -1 then
        return extreme(kept(gpu.sum, gpu.abs(array), axes[1]), axes[2], order)
    elseif order == math.huge or order == -math.huge then
        return extreme(kept(gpu.sum, gpu.abs(array), axes[2]), axes[1], order)
    end
    return core.raise("ord of a matrix must be 'fro', 'nuc', or plus or minus 1, 2 or inf, not %s",
        tostring(order))
end

local function along_axes(array, axis, order)
    local axes = core.axes(axis, array.ndim)
    if #axes == 1 then
        return vector_norm(array, axes[1], order)
    elseif #axes ~= 2 then
        core.raise("a norm runs along one axis or two, not %d of shape %s", #axes,
            shapes.text(array.shape))
    end
    local is_swapped = axis ~= nil and core.axis(axis[1], array.ndim) == axes[2]
    return matrix_norm(array, is_swapped and { axes[2], axes[1] } or { axes[1], axes[2] }, order)
end

local function norm_of(array, axis, order)
    return order == nil and axis == nil and euclidean(array) or along_axes(array, axis, order)
end

-- The power to which the norm raises the elements, or nil if it takes none.
local function power_of(array, axis, order)
    if order == nil or order == "fro" then
        return 2
    elseif type(order) == "number" and order ~= 0 and order ~= 1 and math.abs(order) < math.huge
        and #core.axes(axis, array.ndim) == 1 then
        return order
    end
end

-- A high power of any ratio but 1 can leave the range, so the greatest term is made exactly 1.
local function scaled_vector_norm(array, axis, order)
    local sizes = gpu.abs(array)
    local unit = kept(order > 0 and gpu.max or gpu.min, sizes, axis)
    unit = gpu.where(gpu.isfinite(unit) & gpu.greater(unit, 0), unit, 1)
    return along_axes(sizes / unit, axis, order) * unit
end

---The norm of a vector along one axis, or of a matrix along two; by default, of all the elements.
---@param ... any x [, ord [, axis]] [, {keepdims}]
---@return any
function norm.norm(...)
    local given, order, axis, keepdims = core.options(1, 2, { "ord", "axis", "keepdims" }, ...)
    local array = values.array(given)
    local dtype = gpu.result_type(array.dtype, 1.0)
    array = values.cast(array, values.working_dtype(dtype))
    if order ~= nil and type(order) ~= "string" then
        order = values.number(order, "ord")
    end
    local power = power_of(array, axis, order)
    if not power or power < 0 then
        -- A negative power is rare enough to be scaled every time.
        local result = (power and array.size > 0 and scaled_vector_norm or norm_of)(array, axis, order)
        return values.deliver_reduced(values.cast(result, values.real_dtype(dtype)), axis, keepdims)
    end
    return overflow.deliver({
        compute = function(data) return norm_of(data, axis, order) end,
        compute_guarded = function(data)
            norm_of(data, axis, order) -- which checks the axes, and is never computed
            return power == 2 and guarded_euclidean(data, axis) or scaled_vector_norm(data, axis, order)
        end,
        compute_scaled = power ~= 2 and function(data) return scaled_vector_norm(data, axis, order) end or nil,
        dtype = values.real_dtype(dtype),
        least = overflow.least_sum(dtype, array.size) ^ (1 / math.max(power, 1)),
    }, array, axis, keepdims)
end

---The norm `ord` (2) of the elements along any axes, by default all, taken as one vector.
---@param ... any x [, {axis, keepdims, ord}]
---@return any
function norm.vector_norm(...)
    local given, axis, keepdims, order = core.options(1, 0, { "axis", "keepdims", "ord" }, ...)
    local array = values.array(given)
    local axes, kept_shape, last = core.axes(axis, array.ndim), shapes.part(array.shape), {}
    if #axes == 1 then
        return gpu.linalg.norm(array, { ord = order, axis = axes[1], keepdims = keepdims })
    end
    for k, each in ipairs(axes) do
        kept_shape[each], last[k] = 1, array.ndim - #axes + k
    end
    local moved = axes[1] and gpu.moveaxis(array, axes, last) or array
    local lines = gpu.reshape(moved, { shapes.size(kept_shape), shapes.size(moved.shape, array.ndim - #axes + 1) })
    return values.deliver_reduced(gpu.reshape(gpu.linalg.norm(lines, { ord = order, axis = 2 }), kept_shape), axis,
        keepdims)
end

---The norm `ord` ("fro") of each matrix along the last two axes.
---@param ... any x [, {keepdims, ord}]
---@return any
function norm.matrix_norm(...)
    local given, keepdims, order = core.options(1, 0, { "keepdims", "ord" }, ...)
    return gpu.linalg.norm(given, { ord = order, axis = { -2, -1 }, keepdims = keepdims })
end

return norm
