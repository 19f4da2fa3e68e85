-- Linear systems, exact and in the least-squares sense, with inverses and determinants.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local shapes = require "gpuops.shapes"
local stacks = require "gpuops.linalg.stacks"
local values = require "gpuops.values"

local solve = {}

local function factor_lu(array, fault)
    local stack = stacks.pack_finite(array)
    local pivots = stacks.beside(stack, gpu.int32, stack.shape[2])
    stacks.run("lu", fault, stack, pivots)
    return stack, pivots
end

local function solve_stack(array, sides)
    local stack, pivots = factor_lu(array, "is singular")
    sides = sides or stacks.identities(stack, stack.shape[2])
    stacks.run_on_sides("lu_solve", stack, pivots, sides)
    return sides
end

local function misfit(a, b)
    return core.raise("a matrix of shape %s does not fit a right-hand side of shape %s",
        shapes.text(a.shape), shapes.text(b.shape))
end

-- The right-hand side as columns, which must be as long as those of `a`.
local function as_columns(a, b)
    local sides = b.ndim == 1 and gpu.reshape(b, { #b, 1 }) or b
    if b.ndim == 0 or sides.shape[sides.ndim - 1] ~= a.shape[a.ndim - 1] then
        misfit(a, b)
    end
    return sides
end

local function system(first, second)
    local a, b = table.unpack(values.arrays({ first, second }, 2))
    return a, b, gpu.result_type(stacks.dtype(a.dtype), stacks.dtype(b.dtype))
end

---Solves a system by a method that takes the matrices and a stack of columns, and overwrites those.
---@param method fun(matrices: gpuops.Array, sides: gpuops.Array): gpuops.Array
---@param first any
---@param second any
---@return gpuops.Array
function solve.with(method, first, second)
    local given, b, dtype = system(first, second)
    local a, batch = stacks.squares(values.cast(given, dtype))
    local sides = values.cast(as_columns(a, b), dtype)
    local common = shapes.broadcast(batch, shapes.part(sides.shape, 1, sides.ndim - 2))
    if not common then
        return misfit(a, b)
    end
    a = shapes.size(batch) == 1 and a or matmul.broadcast_stack(a, common)
    local x = stacks.unpack(method(a, stacks.pack(matmul.broadcast_stack(sides, common))), common)
    return b.ndim == 1 and gpu.squeeze(x, -1) or x
end

---The x with `a` x = `b`, where `b` is one vector, or matrices that broadcast with those of `a`.
---@param ... any a, b
---@return gpuops.Array
function solve.solve(...)
    return solve.with(solve_stack, core.options(2, 0, {}, ...))
end

---The inverse of a square matrix.
---@param ... any a
---@return gpuops.Array
function solve.inv(...)
    local array, batch = stacks.squares(core.options(1, 0, {}, ...))
    return stacks.unpack(solve_stack(array), batch)
end

local function in_double(array)
    return values.cast(array, gpu.result_type(array.dtype, gpu.float64))
end

-- Each determinant's sign, and the logarithm of its size, which no partial product can make overflow.
local function signed_logarithms(array, batch)
    local stack, pivots = factor_lu(array)
    local diagonal = in_double(gpu.diagonal(stack, { axis1 = 2, axis2 = 3 }))
    local stayed = gpu.equal(pivots, gpu.arange(1, stack.shape[2] + 1, { device = stack.device }))
    -- Adding 0 turns -0 into 0.
    return stacks.spread(gpu.prod(gpu.sign(gpu.where(stayed, diagonal, -diagonal)), 2) + 0, batch),
        stacks.spread(gpu.sum(gpu.log(gpu.abs(diagonal)), 2), batch)
end

---The determinant of a square matrix.
---@param ... any a
---@return any
function solve.det(...)
    local array, batch = stacks.squares(core.options(1, 0, {}, ...))
    local sign, logarithm = signed_logarithms(array, batch)
    return values.unwrap(values.cast(sign * gpu.exp(logarithm) + 0, array.dtype))
end

---The determinant's sign, and the logarithm of its absolute value.
---@param ... any a
---@return any sign
---@return any logabsdet
function solve.slogdet(...)
    local array, batch = stacks.squares(core.options(1, 0, {}, ...))
    local sign, logarithm = signed_logarithms(array, batch)
    return values.unwrap(values.cast(sign, array.dtype)),
        values.unwrap(values.cast(logarithm, values.real_dtype(array.dtype)))
end

-- The pseudo-inverse as two factors, the singular values, and which of those count. It works in
-- double precision, as NumPy does: in single, rounding alone would pass the usual cut-offs.
local function truncated_svd(array, cutoff)
    local u, singular, vh = gpu.linalg.svd(in_double(array), false)
    ---@cast singular -nil
    local largest = singular.size > 0 and shapes.slab(singular, singular.ndim, 1, 1) or 0
    local kept = gpu.greater(singular, cutoff * largest)
    local inverses = gpu.expand_dims(gpu.where(kept, 1 / singular, 0), -1)
    return stacks.adjoint(vh * inverses), stacks.adjoint(u), singular, kept
end

---The pseudo-inverse. Singular values up to `rcond` (1e-15) times the largest count as zero.
---@param ... any a [, rcond] [, {rtol}]
---@return gpuops.Array
function solve.pinv(...)
    local given, rcond, rtol = core.options(1, 1, { "rcond", "rtol" }, ...)
    local array = stacks.matrices(given)
    rcond = values.either(rcond, rtol, "rcond and rtol") or 1e-15
    local left, right = truncated_svd(array, values.number(rcond, "rcond"))
    return values.cast(matmul.product(left, right), array.dtype)
end

local function residual_squares(a, x, sides)
    return gpu.sum(gpu.square(gpu.abs(sides - matmul.product(a, x))), 1)
end

---The shortest x that minimises the norm of `b` - `a` x; the sums of the squared residuals, if `a`
---is tall and of full rank; that rank; and the singular values.
---@param ... any a, b [, rcond]
---@return gpuops.Array
---@return gpuops.Array
---@return integer
---@return gpuops.Array
function solve.lstsq(...)
    local first, second, rcond = core.options(2, 1, { "rcond" }, ...)
    local a, b, dtype = system(first, second)
    if a.ndim ~= 2 or b.ndim > 2 then
        misfit(a, b)
    end
    local rows, columns = table.unpack(a.shape)
    local wide, real = gpu.result_type(dtype, gpu.float64), values.real_dtype(dtype)
    local sides, epsilon = values.cast(as_columns(a, b), wide), gpu.finfo(wide).eps
    rcond = values.number(rcond or epsilon * math.max(rows, columns), "rcond")
    a = values.cast(a, wide)
    local left, right, singular, kept = truncated_svd(a, rcond < 0 and epsilon / 2 or rcond)
    local x, rank = matmul.product(left, matmul.product(right, sides)), gpu.sum(kept)
    local residuals = rank == columns and rows > columns and residual_squares(a, x, sides)
        or gpu.zeros(0, { device = a.device })
    return values.cast(b.ndim == 1 and gpu.squeeze(x, -1) or x, dtype),
        values.cast(residuals, real), rank, values.cast(singular, real)
end

return solve
