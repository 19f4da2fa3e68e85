-- Triangular systems, and the factorization into two triangles.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local solve = require "gpuops.linalg.solve"
local stacks = require "gpuops.linalg.stacks"
local values = require "gpuops.values"

local triangular = {}

local TRANSPOSITIONS = { [0] = "N", "T", "C" }

---Reads the arguments of `solve_triangular` as a system with no options. Only the triangle counts.
---@param ... any
---@return gpuops.Array matrices
---@return any sides
---@return boolean is_lower
function triangular.read_system(...)
    local first, sides, trans, is_lower, is_unit = core.options(2, 2, { "trans", "lower", "unit_diagonal" }, ...)
    local a = stacks.squares(values.array(first, values.device_among(sides)))
    trans = values.choice(TRANSPOSITIONS[trans] or trans, "trans", { "N", "T", "C" })
    if values.flag(is_unit, "unit_diagonal", false) then
        a = gpu.where(stacks.on_diagonal(a), 1, a)
    end
    return trans == "C" and stacks.adjoint(a) or trans == "T" and a.mT or a, sides,
        values.flag(is_lower, "lower", false) == (trans == "N")
end

local function solve_lower(a, sides)
    local stack = stacks.pack(a)
    if gpu.any(gpu.equal(gpu.diagonal(stack, { axis1 = 2, axis2 = 3 }), 0)) then
        core.raise("the matrix is singular: its diagonal holds a 0")
    end
    stacks.run_on_sides("lower_solve", stack, stacks.beside(stack, gpu.int32), sides)
    return sides
end

---The x with `a` x = `b`, from the upper triangle of `a`, or the lower.
---@param ... any a, b [, trans [, lower]] [, {unit_diagonal}]; `trans` is "N", "T" or "C"
---@return gpuops.Array
function triangular.solve_triangular(...)
    local a, b, is_lower = triangular.read_system(...)
    if is_lower then
        return solve.with(solve_lower, a, b)
    end
    -- Numbering the unknowns from the last makes an upper triangle a lower one.
    b = values.array(b, a.device)
    local down = b.ndim > 1 and -2 or nil
    return gpu.contiguous(gpu.flip(solve.with(solve_lower, gpu.flip(a, { -2, -1 }), gpu.flip(b, down)), down))
end

-- Where a row ends up, after row k has been swapped with row pivots[k] for each k in turn.
local follow_swaps = core.ElementwiseKernel("raw int32 pivots, int64 first, int64 count, int32 row", "int32 place", [[
    place = row;
    for (int k = 1; k <= count; ++k) {
        const int other = pivots[first + k - 1];
        place = place == k ? other : place == other ? k : place;
    }]], "lu_permutation")

---The row of L that stands for each row of `a`, then L and U.
---@param a gpuops.Array
---@return gpuops.Array
---@return gpuops.Array
---@return gpuops.Array
function triangular.factor(a)
    local array, batch, rows, columns = stacks.matrices(a)
    local stack, count = stacks.pack_finite(array), math.min(rows, columns)
    local pivots, beside = stacks.beside(stack, gpu.int32, count), { device = array.device }
    stacks.run("lu", nil, stack, pivots)
    local places = follow_swaps(pivots, gpu.expand_dims(gpu.arange(#stack, beside) * count, -1), count,
        gpu.arange(1, rows + 1, gpu.int32, beside))
    local both = stacks.spread(stack, batch).mT
    local lower = shapes.slab(both, both.ndim, 1, count)
    return stacks.spread(places, batch), gpu.where(stacks.on_diagonal(lower), 1, gpu.tril(lower)),
        gpu.triu(shapes.slab(both, both.ndim - 1, 1, count))
end

---What `lu` gives, with `factor` or a function that stands in for it.
---@param factor function
---@param ... any
---@return gpuops.Array ...
function triangular.lu_by(factor, ...)
    local a, permutes, as_indices = core.options(1, 1, { "permute_l", "p_indices" }, ...)
    local places, lower, upper = factor(a)
    if values.flag(permutes, "permute_l", false) then
        return core.gather(lower, gpu.expand_dims(places, -1), lower.ndim - 1, "clip", true), upper
    elseif values.flag(as_indices, "p_indices", false) then
        return places, lower, upper
    end
    local is_one = gpu.equal(gpu.expand_dims(places, -1),
        gpu.arange(1, places.shape[-1] + 1, { device = lower.device }))
    return gpu.astype(is_one, values.real_dtype(lower.dtype)), lower, upper
end

---A permutation matrix P, a lower triangle L with ones on its diagonal, and an upper one U, with `a` = P L U.
---@param ... any a [, permute_l] [, {p_indices}]; `permute_l` gives P L and U, and `p_indices` P as positions
---@return gpuops.Array ...
function triangular.lu(...)
    return triangular.lu_by(triangular.factor, ...)
end

return triangular
