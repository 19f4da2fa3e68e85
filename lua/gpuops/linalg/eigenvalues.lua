-- Eigenvalues of matrices that need not be Hermitian.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local stacks = require "gpuops.linalg.stacks"
local values = require "gpuops.values"

local eigenvalues = {}

-- A conjugate pair's vectors come as two real ones: the first's real part, and then its imaginary part.
local function complex_vectors(packed, imaginary)
    local sign = gpu.expand_dims(gpu.sign(imaginary), -1)
    local real = gpu.where(gpu.less(sign, 0), gpu.roll(packed, 1, 2), packed)
    return gpu.make_complex(real, sign * gpu.where(gpu.greater(sign, 0), gpu.roll(packed, -1, 2), packed))
end

local function spectrum(with_vectors, ...)
    local array, batch, order = stacks.squares(core.options(1, 0, {}, ...))
    local stack, is_real = stacks.pack_finite(array), array.dtype.kind ~= "c"
    local found = stacks.beside(stack, stack.dtype, is_real and 2 * order or order)
    local vectors = with_vectors and stacks.beside(stack, stack.dtype, order, order) or nil
    stacks.run("eig", "made the iteration fail to converge", stack, table.unpack { found, vectors })
    if is_real then
        local real, imaginary = table.unpack(gpu.split(found, 2, 2))
        local has_pairs = gpu.any(imaginary)
        found = has_pairs and gpu.make_complex(real, imaginary) or gpu.copy(real)
        vectors = has_pairs and vectors and complex_vectors(vectors, imaginary) or vectors
    end
    return stacks.spread(found, batch), vectors and stacks.unpack(vectors, batch)
end

---The eigenvalues of a square matrix, in no set order, and its right eigenvectors as columns of length 1.
---For a real matrix both are real, unless an eigenvalue is not.
---@param ... any a
---@return gpuops.Array
---@return gpuops.Array
function eigenvalues.eig(...)
    return spectrum(true, ...)
end

---The eigenvalues alone.
---@param ... any a
---@return gpuops.Array
function eigenvalues.eigvals(...)
    return (spectrum(false, ...))
end

---The rising eigenvalues of a Hermitian matrix.
---@param ... any a [, UPLO]
---@return gpuops.Array
function eigenvalues.eigvalsh(...)
    return (gpu.linalg.eigh(...))
end

---The falling singular values.
---@param ... any a
---@return gpuops.Array
function eigenvalues.svdvals(...)
    return (gpu.linalg.svd(core.options(1, 0, {}, ...), { compute_uv = false }))
end

---How many singular values are over `tol`, or over `rtol` times the greatest: by default, over rounding.
---@param ... any a [, tol] [, {rtol}]
---@return any
function eigenvalues.matrix_rank(...)
    local given, absolute, relative = core.options(1, 1, { "tol", "rtol" }, ...)
    local array = values.constant(gpu.atleast_2d(given))
    local singular = eigenvalues.svdvals(array)
    local limit = values.either(absolute, relative, "tol and rtol")
        or math.max(array.shape[-1], array.shape[-2]) * gpu.finfo(singular.dtype).eps
    limit = gpu.expand_dims(values.array(limit, array.device), -1)
    return gpu.sum(gpu.greater(singular, absolute and limit or limit * singular[{ "...", { 1, 1 } }]), -1)
end

---The condition number: the norm `p` (2) of a matrix times that of its inverse.
---@param ... any a [, p]
---@return any
function eigenvalues.cond(...)
    local given, order = core.options(1, 1, { "p" }, ...)
    local array = stacks.matrices(given)
    if array.shape[-1] * array.shape[-2] == 0 then
        core.raise("an empty matrix has no condition number")
    elseif order == nil or order == 2 or order == -2 then
        local singular = eigenvalues.svdvals(array)
        local greatest, least = singular[{ "...", { 1, 1 } }], singular[{ "...", { -1, -1 } }]
        local ratio = order == -2 and least / greatest or greatest / least
        return values.unwrap(gpu.squeeze(gpu.where(gpu.equal(greatest, 0), math.huge, ratio), -1))
    end
    local options = { ord = order, keepdims = true }
    local signs = gpu.linalg.slogdet(values.constant(gpu.expand_dims(array, -3)))
    local is_singular = gpu.expand_dims(gpu.equal(signs, 0), -1)
    local identity = gpu.eye(array.shape[-1], { dtype = array.dtype, device = array.device })
    local inverse = gpu.linalg.inv(gpu.where(is_singular, identity, array))
    local product = gpu.linalg.matrix_norm(array, options) * gpu.linalg.matrix_norm(inverse, options)
    return values.deliver_reduced(gpu.where(is_singular, math.huge, product), { -2, -1 })
end

return eigenvalues
