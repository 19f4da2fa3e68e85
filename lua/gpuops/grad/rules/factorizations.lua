-- The rules of the Cholesky, LU, QR, eigenvalue and singular value decompositions.
--
-- Vectors are defined only up to a sign or a phase, and the surplus columns of a full basis only up to a
-- rotation. The rules hold those fixed, so they are right for any function that does not depend on them.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local regions = require "gpuops.grad.regions"
local shapes = require "gpuops.shapes"
local stacks = require "gpuops.linalg.stacks"
local tape = require "gpuops.grad.tape"
local triangular = require "gpuops.linalg.triangular"
local values = require "gpuops.values"

local adjoint, linalg, product, times = stacks.adjoint, gpu.linalg, matmul.product, core.multiply_or_zero

local rules = {}

local function with_diagonal(matrix, diagonal)
    return gpu.where(stacks.on_diagonal(matrix), diagonal, matrix)
end

local function as_row(vector)
    return gpu.expand_dims(vector, -2)
end

local function columns(matrix, first, count)
    return shapes.slab(matrix, matrix.ndim, first, count or matrix.shape[-1] - first + 1)
end

local function or_zeros(cotangent, result)
    return cotangent or regions.filled(0, result.shape, result.dtype, result.device)
end

-- `matrix` times the inverse of the adjoint of `triangle`.
local function over_adjoint(matrix, triangle)
    return adjoint(linalg.solve(triangle, adjoint(matrix)))
end

-- The Hermitian matrix that a routine sees in one triangle. The other triangle so gets no gradient.
local function hermitian(given, is_upper)
    local a = stacks.squares(given)
    local below = gpu.tril(is_upper and adjoint(a) or a, -1)
    return with_diagonal(below + adjoint(below), gpu.real(a))
end

local cholesky = {
    run = linalg.cholesky,
    pull = function(cotangent, call)
        local upper = adjoint(call.y)
        local inner = gpu.tril(product(upper, cotangent))
        return { over_adjoint(linalg.solve(upper, with_diagonal(inner, inner / 2)), upper) }
    end,
    reads = "y",
}

function rules.cholesky(_, ...)
    local a, is_upper = core.options(1, 0, { "upper" }, ...)
    is_upper = values.flag(is_upper, "upper", false)
    local lower = tape.apply(cholesky, hermitian(a, is_upper))
    return is_upper and gpu.copy(adjoint(lower)) or lower
end

-- One over the difference of each two values, and zero on the diagonal.
local function inverse_gaps(vector)
    return with_diagonal(1 / (as_row(vector) - gpu.expand_dims(vector, -1)), 0)
end

local function skew_part(basis, cotangent)
    local projected = product(adjoint(basis), cotangent)
    return projected - adjoint(projected)
end

local eigh = {
    run = linalg.eigh,
    pull = function(cotangents, call)
        local eigenvalues, vectors = call.y[1], call.y[2]
        local by_values = as_row(or_zeros(cotangents[1], eigenvalues))
        if not cotangents[2] then
            return { product(vectors * by_values, adjoint(vectors)) }
        end
        local inner = with_diagonal(times(skew_part(vectors, cotangents[2]) / 2, inverse_gaps(eigenvalues)), by_values)
        return { product(product(vectors, inner), adjoint(vectors)) }
    end,
    reads = "y",
}

function rules.eigh(_, ...)
    local a, triangle = core.options(1, 1, { "UPLO" }, ...)
    triangle = values.choice(type(triangle) == "string" and triangle:upper() or triangle, "UPLO", { "L", "U" })
    return tape.apply(eigh, hermitian(a, triangle == "U"))
end

-- The first `count` columns of a basis, and their cotangent. The others move only to stay orthogonal to them.
local function reduced(basis, cotangent, count)
    local first, by_first = columns(basis, 1, count), columns(or_zeros(cotangent, basis), 1, count)
    if cotangent and basis.shape[-1] > count then
        by_first = by_first - product(columns(basis, count + 1), product(adjoint(columns(cotangent, count + 1)), first))
    end
    return first, by_first
end

local function pull_qr(q, r, by_q, by_r)
    local inner = product(by_r, adjoint(r)) - product(adjoint(q), by_q)
    if r.shape[-2] == r.shape[-1] then
        inner = gpu.triu(inner)
        return over_adjoint(by_q + product(q, with_diagonal(inner + adjoint(inner), gpu.real(inner))), r)
    end
    local count, lower = r.shape[-2], gpu.tril(adjoint(inner) - inner)
    local square = over_adjoint(product(q, with_diagonal(lower, lower / 2)), columns(r, 1, count))
    return core.shift(square, square.ndim, 0, r.shape[-1], { 0, 0 }) + product(q, by_r)
end

local qr = {
    run = linalg.qr,
    pull = function(cotangents, call)
        local r = call.y[2]
        local count = math.min(r.shape[-2], r.shape[-1])
        local q, by_q = reduced(call.y[1], cotangents[1], count)
        local function top(matrix)
            return shapes.slab(matrix, matrix.ndim - 1, 1, count)
        end
        return { pull_qr(q, top(r), by_q, top(or_zeros(cotangents[2], r))) }
    end,
    reads = "y",
}

function rules.qr(_, ...)
    local a, mode = core.options(1, 1, { "mode" }, ...)
    local q, r = tape.apply(qr, (stacks.matrices(a)), mode == "r" and "reduced" or mode)
    if mode == "r" then
        return r
    end
    return q, r
end

-- What of a cotangent lies outside the basis, over the singular values.
local function outside(basis, cotangent, singular)
    return times(cotangent - product(basis, product(adjoint(basis), cotangent)), 1 / as_row(singular))
end

local function pull_svd(cotangents, call)
    local singular = call.y[2]
    local count, by_values = singular.shape[-1], as_row(or_zeros(cotangents[2], singular))
    local u, by_u = reduced(call.y[1], cotangents[1], count)
    local v, by_v = reduced(adjoint(call.y[3]), cotangents[3] and adjoint(cotangents[3]), count)
    if not cotangents[1] and not cotangents[3] then
        return { product(u * by_values, adjoint(v)) }
    end
    local skew_u, row = skew_part(u, by_u), as_row(singular)
    local inner = times(skew_u * row + gpu.expand_dims(singular, -1) * skew_part(v, by_v),
        inverse_gaps(singular * singular))
    local left = product(u, with_diagonal(inner, by_values + times(skew_u, 0.5 / row)))
    left = u.shape[-2] > count and left + outside(u, by_u, singular) or left
    local pulled = product(left, adjoint(v))
    return { v.shape[-2] > count and pulled + product(u, adjoint(outside(v, by_v, singular))) or pulled }
end

local svd = { run = linalg.svd, pull = pull_svd, reads = "y" }

local singular_values = {
    run = function(a) return linalg.svd(a, { compute_uv = false }) end,
    pull = function(cotangent, call)
        local u, _, vh = linalg.svd(call[1], false)
        return { product(u * as_row(cotangent), vh) }
    end,
    reads = "1",
}

function rules.svd(_, ...)
    local a, is_full, with_vectors = core.options(1, 2, { "full_matrices", "compute_uv" }, ...)
    a = stacks.matrices(a)
    if values.flag(with_vectors, "compute_uv", true) then
        return tape.apply(svd, a, values.flag(is_full, "full_matrices", true))
    end
    return tape.apply(singular_values, a)
end

local eig = {
    run = linalg.eig,
    pull = function(cotangents, call)
        local spectrum, basis = call.y[1], call.y[2]
        local inner = with_diagonal(or_zeros(nil, basis), as_row(or_zeros(cotangents[1], spectrum)))
        if cotangents[2] then
            -- Less the part that would change a vector's length.
            local along = product(adjoint(basis), cotangents[2])
            local stretch = as_row(gpu.real(gpu.diagonal(along, { axis1 = -2, axis2 = -1 })))
            inner = inner + times(along - product(adjoint(basis), basis) * stretch, inverse_gaps(gpu.conj(spectrum)))
        end
        return { linalg.solve(adjoint(basis), product(inner, adjoint(basis))) }
    end,
    reads = "y",
}

function rules.eig(_, ...)
    return tape.apply(eig, (stacks.squares(core.options(1, 0, {}, ...))))
end

function rules.eigvals(...)
    return (rules.eig(...))
end

-- A square matrix whose rows need no exchanging, with its factors, which are known.
local unpivoted = {
    run = function(_, lower, upper) return gpu.copy(lower), gpu.copy(upper) end,
    pull = function(cotangents, call)
        local lower, upper = call.y[1], call.y[2]
        local inner = gpu.tril(product(adjoint(lower), or_zeros(cotangents[1], lower)), -1)
            + gpu.triu(product(or_zeros(cotangents[2], upper), adjoint(upper)))
        return { over_adjoint(linalg.solve(adjoint(lower), inner), upper) }
    end,
    reads = "y",
}

-- What lies beside or below the leading square follows from that square's factors.
local function factor_lu(given)
    local a = stacks.matrices(given)
    local places, lower, upper = core.untraced(triangular.factor, a)
    local count, down = lower.shape[-1], a.ndim - 1
    local ordered = core.gather(a, gpu.expand_dims(gpu.argsort(places), -1), down, "clip", true)
    local top = shapes.slab(ordered, down, 1, count)
    local l, u =
        tape.apply(unpivoted, columns(top, 1, count), shapes.slab(lower, down, 1, count), columns(upper, 1, count))
    if a.shape[-1] > count then
        return places, l, gpu.concatenate({ u, linalg.solve(l, columns(top, count + 1)) }, -1)
    end
    local below = shapes.slab(ordered, down, count + 1, a.shape[-2] - count)
    return places, below.size > 0 and gpu.concatenate({ l, over_adjoint(below, adjoint(u)) }, -2) or l, u
end

function rules.lu(_, ...)
    return triangular.lu_by(factor_lu, ...)
end

return rules
