-- Factorizations of matrices, or of stacks of them.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local stacks = require "gpuops.linalg.stacks"
local values = require "gpuops.values"

local decompose = {}

-- Up to this many rows a whole U costs little, and a GPU can then do a batch at once.
local FEW_ROWS = 32

local NO_CONVERGENCE = "made the iteration fail to converge"

-- A stack of the Hermitian matrices' lower triangles, from the one triangle that is to be read.
local function pack_triangle(array, upper)
    return stacks.pack_finite(gpu.tril(upper and stacks.adjoint(array) or array))
end

---The lower triangular L with `a` = L L^H, from the lower triangle of `a`; or both upper.
---@param ... any a [, {upper}]
---@return gpuops.Array
function decompose.cholesky(...)
    local given, upper = core.options(1, 0, { "upper" }, ...)
    local array, batch = stacks.squares(given)
    upper = values.flag(upper, "upper", false)
    local stack = pack_triangle(array, upper)
    stacks.run("cholesky", "is not positive definite", stack)
    local lower = stacks.transposed(stacks.spread(stack, batch))
    return upper and gpu.triu(stacks.adjoint(lower)) or gpu.tril(lower)
end

---The rising eigenvalues of a Hermitian matrix, and its eigenvectors as columns.
---@param ... any a [, UPLO]
---@return gpuops.Array
---@return gpuops.Array
function decompose.eigh(...)
    local given, triangle = core.options(1, 1, { "UPLO" }, ...)
    local array, batch, order = stacks.squares(given)
    triangle = values.choice(type(triangle) == "string" and triangle:upper() or triangle, "UPLO",
        { "L", "U" })
    local stack = pack_triangle(array, triangle == "U")
    if stack.dtype.kind == "c" then
        local diagonal = gpu.diagonal(stack, { axis1 = 2, axis2 = 3 })
        gpu.assign(diagonal, gpu.real(diagonal))
    end
    local eigenvalues = stacks.beside(stack, values.real_dtype(stack.dtype), order)
    stacks.run("eigh", NO_CONVERGENCE, stack, eigenvalues)
    return stacks.spread(eigenvalues, batch), stacks.unpack(stack, batch)
end

-- The first `width` columns of Q, from the reflectors that the routine qr left.
local function form_q(stack, scales, width)
    local count = scales.shape[2]
    local q = shapes.slab(stack, 2, 1, count)
    if count == 0 then
        return width > 0 and stacks.identities(stack, width) or q
    end
    q = width > count and gpu.pad(q, { { 0, 0 }, { 0, width - count }, { 0, 0 } })
        or gpu.contiguous(q)
    stacks.run("form_q", nil, q, scales)
    return q
end

---Q with orthonormal columns and upper triangular R, with `a` = Q R; for mode "r", R alone.
---@param ... any a [, mode]
---@return gpuops.Array
---@return gpuops.Array?
function decompose.qr(...)
    local given, mode = core.options(1, 1, { "mode" }, ...)
    local array, batch, rows, columns = stacks.matrices(given)
    mode = values.choice(mode, "mode", { "reduced", "complete", "r" })
    local stack, count = stacks.pack_finite(array), math.min(rows, columns)
    local scales = stacks.beside(stack, stack.dtype, count)
    local width = mode == "complete" and rows or count
    stacks.run("qr", nil, stack, scales)
    local r = gpu.triu(stacks.transposed(stacks.spread(shapes.slab(stack, 3, 1, width), batch)))
    if mode == "r" then
        return r
    end
    values.stored(r)
    return stacks.unpack(form_q(stack, scales, width), batch), r
end

-- Stacks of U and V adjoint, and the singular values, for matrices that are not wide.
local function tall_svd(stack, full)
    local columns, rows = stack.shape[2], stack.shape[3]
    local singular = stacks.beside(stack, values.real_dtype(stack.dtype), columns)
    local u = full and columns == 0 and stacks.identities(stack, rows)
        or stacks.beside(stack, stack.dtype, (full or rows <= FEW_ROWS) and rows or columns, rows)
    local vh = stacks.beside(stack, stack.dtype, columns, columns)
    if stacks.run("svd", NO_CONVERGENCE, stack, singular, u, vh) then
        vh = stacks.adjoint(vh)
    end
    return full and u or shapes.slab(u, 2, 1, columns), singular, vh
end

---U, the falling singular values s, and V^H, with `a` = U diag(s) V^H; or s alone.
---@param ... any a [, full_matrices [, compute_uv]]
---@return gpuops.Array
---@return gpuops.Array?
---@return gpuops.Array?
function decompose.svd(...)
    local given, full, with_vectors = core.options(1, 2, { "full_matrices", "compute_uv" }, ...)
    local array, batch, rows, columns = stacks.matrices(given)
    full = values.flag(full, "full_matrices", true)
    local stack = stacks.pack_finite(rows < columns and stacks.transposed(array) or array)
    if not values.flag(with_vectors, "compute_uv", true) then
        local singular = stacks.beside(stack, values.real_dtype(stack.dtype), math.min(rows, columns))
        stacks.run("svd", NO_CONVERGENCE, stack, singular)
        return stacks.spread(singular, batch)
    end
    local u, singular, vh = tall_svd(stack, full)
    if rows < columns then
        u, vh = stacks.transposed(vh), stacks.transposed(u)
    end
    return stacks.unpack(u, batch), stacks.spread(singular, batch), stacks.unpack(vh, batch)
end

return decompose
