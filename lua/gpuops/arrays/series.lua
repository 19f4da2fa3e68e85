-- Sums of products of series: convolution, covariance and correlation.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local overflow = require "gpuops.statistics.overflow"
local products = require "gpuops.linalg.products"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local series = {}

local function as_sequence(array)
    if array.ndim > 1 or array.size == 0 then
        core.raise("expected a vector with elements, not shape %s", shapes.text(array.shape))
    end
    return gpu.reshape(array, { array.size })
end

-- A window may hang over an end of the signal. The zeros there must not meet an infinite tap.
local sum_overlap = core.ReductionKernel {
    in_params = "T x, T tap, bool inside",
    out_params = "T total",
    reduce_type = "sum_t<T>",
    map_expr = "inside ? sum_t<T>(x) * sum_t<T>(tap) : sum_t<T>(0)",
    reduce_expr = "a + b",
    post_map_expr = "total = T(a)",
    neutral = "0",
    name = "convolve",
}

-- Row j is the vector from its element j on.
local function shifts(vector, count)
    local stride = vector.strides[1]
    return core.as_strided(vector, { count, #vector - count + 1 }, { stride, stride }, 0, true)
end

---The discrete convolution of two vectors: all of it, the middle, or where they overlap in full.
---@param ... any a, v [, mode]
---@return gpuops.Array
function series.convolve(...)
    local first, second, mode = core.options(2, 1, { "mode" }, ...)
    mode = values.choice(mode, "mode", { "full", "same", "valid" })
    local signal, taps = matmul.in_common_dtype(first, second)
    signal, taps = as_sequence(signal), as_sequence(taps)
    if #taps > #signal then
        signal, taps = taps, signal
    end
    local count = #taps
    taps = gpu.reshape(gpu.flip(taps), { count, 1 })
    if mode == "valid" then
        return products.sum_products(shifts(signal, count), taps, { axis = 1 })
    end
    local margins = mode == "full" and { count - 1, count - 1 } or { count // 2, (count - 1) // 2 }
    local inside = gpu.pad(gpu.ones(#signal, { dtype = gpu.bool, device = signal.device }), margins)
    return sum_overlap(shifts(gpu.pad(signal, margins), count), taps, shifts(inside, count),
        { axis = 1 })
end

---The cross-correlation of two vectors: where they overlap in full, the middle, or all of it.
---@param ... any a, v [, mode]
---@return gpuops.Array
function series.correlate(...)
    local first, second, mode = core.options(2, 1, { "mode" }, ...)
    mode = values.choice(mode, "mode", { "valid", "same", "full" })
    local signal, taps = matmul.in_common_dtype(first, second)
    signal, taps = as_sequence(signal), values.conjugated(as_sequence(taps))
    if #taps > #signal then
        return gpu.contiguous(gpu.flip(series.convolve(taps, gpu.flip(signal), mode)))
    end
    return series.convolve(signal, gpu.flip(taps), mode)
end

-- One row for each variable.
local function variables(array, rowvar, dtype)
    if array.ndim > 2 then
        core.raise("expected a vector or a matrix, not shape %s", shapes.text(array.shape))
    end
    array = values.cast(array, dtype)
    if array.ndim < 2 then
        return gpu.reshape(array, { 1, array.size })
    end
    return rowvar and array or array.T
end

local function observations(first, second, rowvar, dtype)
    rowvar = values.flag(rowvar, "rowvar", true)
    local arrays = values.arrays({ first, second }, second == nil and 1 or 2)
    dtype = dtype and gpu.dtype(dtype) or gpu.result_type(gpu.float64, table.unpack(arrays))
    if not values.is_inexact(dtype) then
        core.raise("dtype must be a float or a complex one, not %s", dtype.name)
    end
    local rows = variables(arrays[1], rowvar, dtype)
    return arrays[2] and gpu.concatenate { rows, variables(arrays[2], rowvar, dtype) } or rows
end

local function checked_weights(given, name, rows)
    local weights = values.cast(values.array(given, rows.device), gpu.float64)
    if not shapes.equal(weights.shape, { rows.shape[2] }) then
        core.raise("%s has shape %s, but there are %d observations", name,
            shapes.text(weights.shape), rows.shape[2])
    elseif gpu.any(gpu.less(weights, 0)) then
        core.raise("%s must not be negative", name)
    elseif name == "fweights" and gpu.any(gpu.not_equal(weights, gpu.rint(weights))) then
        core.raise("fweights must be whole numbers")
    end
    return weights
end

local function scaled_gram(weighted, centred, freedom)
    local adjoint = centred.dtype.kind == "c" and gpu.conj(centred).T or centred.T
    return matmul.product(weighted, adjoint) * (1 / math.max(freedom, 0))
end

local function covariance(rows, ddof)
    local centred = rows - gpu.mean(rows, { axis = 2, keepdims = true })
    return scaled_gram(centred, centred, rows.shape[2] - ddof)
end

local function weighted_covariance(rows, ddof, frequencies, reliabilities)
    frequencies = frequencies and checked_weights(frequencies, "fweights", rows) or 1
    reliabilities = reliabilities and checked_weights(reliabilities, "aweights", rows) or 1
    local weights = frequencies * reliabilities
    local total = gpu.sum(weights)
    local freedom = total - ddof * gpu.sum(weights * reliabilities) / total
    weights = values.cast(weights, rows.dtype)
    local centred = rows - gpu.sum(rows * weights, { axis = 2, keepdims = true }) / total
    return scaled_gram(centred * weights, centred, freedom)
end

-- The matrix that `compute` gives for the rows, and nil; or if a variance overflowed or fell below
-- `least`, the matrix for scaled rows, and their scales. A capture cannot wait to find out.
local function in_range(compute, rows, least)
    local matrix = compute(rows)
    local variances = gpu.copy(gpu.real(gpu.diagonal(matrix)))
    local is_doubtful = rows.size > 0 and not core.capturing() and core.is_out_of_range(variances, least)
    local scales = is_doubtful and overflow.scales(rows, 2) or nil
    if scales then
        scales = values.cast(scales, variances.dtype)
        return compute(overflow.apply(gpu.multiply, rows, scales)), scales
    end
    return matrix
end

local function squeezed(matrix)
    return #matrix == 1 and gpu.item(matrix) or matrix
end

---The covariance of each pair of variables, which are rows unless `rowvar` is false.
---@param ... any m [, y] [, {rowvar, bias, ddof, fweights, aweights, dtype}]
---@return any
function series.cov(...)
    local first, second, rowvar, bias, ddof, frequencies, reliabilities, dtype = core.options(1, 1,
        { "y", "rowvar", "bias", "ddof", "fweights", "aweights", "dtype" }, ...)
    local rows = observations(first, second, rowvar, dtype)
    ddof = ddof and core.integer(ddof, "ddof") or values.flag(bias, "bias", false) and 0 or 1
    local compute = (frequencies or reliabilities) and weighted_covariance or covariance
    local matrix, scales = in_range(function(data)
        return compute(data, ddof, frequencies, reliabilities)
    end, rows, 0)
    if scales then
        -- Of two scales, the greater is undone first, so that only a result too large can overflow.
        matrix = overflow.apply(gpu.divide, matrix, gpu.maximum(scales, scales.T))
        matrix = overflow.apply(gpu.divide, matrix, gpu.minimum(scales, scales.T))
    end
    return squeezed(matrix)
end

---Pearson's correlation of each pair of variables, which are rows unless `rowvar` is false.
---@param ... any x [, y] [, {rowvar, dtype}]
---@return any
function series.corrcoef(...)
    local rows = observations(core.options(1, 1, { "y", "rowvar", "dtype" }, ...))
    local matrix = in_range(function(data) return covariance(data, 1) end, rows, overflow.least_sum(rows.dtype, 1))
    local spreads = gpu.sqrt(gpu.real(gpu.diagonal(matrix)))
    matrix = matrix / gpu.reshape(spreads, { #matrix, 1 }) / spreads
    local real = gpu.clip(gpu.real(matrix), -1, 1)
    return squeezed(matrix.dtype.kind == "c"
        and gpu.make_complex(real, gpu.clip(gpu.imag(matrix), -1, 1)) or real)
end

return series
