-- The rules of products, linear systems and factorizations. All work on stacks of matrices.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local shapes = require "gpuops.shapes"
local solve = require "gpuops.linalg.solve"
local stacks = require "gpuops.linalg.stacks"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local adjoint, linalg = stacks.adjoint, gpu.linalg

local rules = {}

-- Over a depth of one, a product is elementwise, and so fuses.
local function product(a, b, ...)
    return a.shape[-1] == 1 and a * b or matmul.product(a, b, ...)
end

-- Takes the arguments of matmul.product, and then how many axes each operand has.
local multiplied = {
    run = matmul.product,
    pull = function(cotangent, call, wanted)
        local a, b, is_tf32, dtype, pulled = call[1], call[2], call[3], call[4], {}
        local a_is_vector, b_is_vector = call[5] == 1, call[6] == 1
        cotangent = b_is_vector and gpu.expand_dims(cotangent, -1) or cotangent
        cotangent = a_is_vector and gpu.expand_dims(cotangent, -2) or cotangent
        if wanted[1] then
            pulled[1] = product(cotangent, adjoint(b_is_vector and gpu.expand_dims(b, -1) or b), is_tf32, dtype)
        end
        if wanted[2] then
            a = a_is_vector and gpu.expand_dims(a, 1) or a
            -- One matrix that a whole stack shares takes one tall product, with no stack to sum.
            if call[6] <= 2 then
                a, cotangent = matmul.as_tall(a), matmul.as_tall(cotangent)
            end
            pulled[2] = product(adjoint(a), cotangent, is_tf32, dtype)
            pulled[2] = b_is_vector and gpu.squeeze(pulled[2], -1) or pulled[2]
        end
        return pulled
    end,
    reads = { "2", "1" },
}

function rules.matmul(_, ...)
    local a, b, is_tf32, dtype, out = matmul.read_arguments(...)
    local result = tape.apply(multiplied, a, b, is_tf32, dtype, a.ndim, b.ndim)
    return values.deliver_or_unwrap(result, out)
end

function rules.multiply_matrices(_, a, b, is_tf32, widens)
    return tape.apply(multiplied, a, b, is_tf32, widens and gpu.float32 or a.dtype, a.ndim, b.ndim)
end

local solved = {
    run = function(a, b) return linalg.solve(a, b) end,
    pull = function(cotangent, call, wanted)
        local x, is_vector = call.y, call[3]
        if is_vector then
            cotangent, x = gpu.expand_dims(cotangent, -1), gpu.expand_dims(x, -1)
        end
        local by_side = linalg.solve(adjoint(call[1]), cotangent)
        return { wanted[1] and -product(by_side, adjoint(x)), is_vector and gpu.squeeze(by_side, -1) or by_side }
    end,
    reads = "1y",
}

function rules.solve(_, ...)
    local a, b = table.unpack(values.arrays({ core.options(2, 0, {}, ...) }, 2))
    return tape.apply(solved, a, b, b.ndim == 1)
end

local inverted = {
    run = linalg.inv,
    pull = function(cotangent, call) return { -product(product(adjoint(call.y), cotangent), adjoint(call.y)) } end,
    reads = "y",
}

function rules.inv(_, ...)
    return tape.apply(inverted, (stacks.squares(core.options(1, 0, {}, ...))))
end

-- As an array with the matrices' two axes kept.
local function determinant(a)
    return gpu.reshape(linalg.det(gpu.expand_dims(a, 1)), shapes.splice(a.shape, a.ndim - 1, 2, { 1, 1 }))
end

-- The conjugated cofactors of matrices that may be singular.
local function cofactors(a)
    local u, singular, vh = linalg.svd(a)
    local is_own = gpu.eye(a.shape[-1], { dtype = gpu.bool, device = a.device })
    local others = gpu.prod(gpu.where(is_own, 1, gpu.expand_dims(singular, -1)), { axis = -2, keepdims = true })
    return gpu.conj(determinant(u) * determinant(vh)) * product(u * others, vh)
end

local determined = {
    run = determinant,
    pull = function(cotangent, call)
        local a, y = call[1], call.y
        return { cotangent * (gpu.all(gpu.not_equal(y, 0)) and gpu.conj(y) * adjoint(linalg.inv(a)) or cofactors(a)) }
    end,
    reads = "1y",
}

function rules.det(_, ...)
    local a, batch = stacks.squares(core.options(1, 0, {}, ...))
    return values.unwrap(gpu.reshape(tape.apply(determined, a), batch))
end

-- The logarithm of a determinant, whose imaginary part is the angle of its sign.
local logarithm = {
    run = function(a)
        local sign, size = linalg.slogdet(gpu.expand_dims(a, -3))
        return gpu.expand_dims(a.dtype.kind == "c" and gpu.make_complex(size, gpu.angle(sign)) or size, -1)
    end,
    pull = function(cotangent, call) return { cotangent * adjoint(linalg.inv(call[1])) } end,
    reads = "1",
}

function rules.slogdet(fn, ...)
    local a, batch = stacks.squares(core.options(1, 0, {}, ...))
    local both = gpu.reshape(tape.apply(logarithm, a), batch)
    if a.dtype.kind == "c" then
        return values.unwrap(gpu.polar(1, gpu.imag(both))), values.unwrap(gpu.copy(gpu.real(both)))
    end
    return core.untraced(fn, a), values.unwrap(both)
end

function rules.solve_triangular(_, ...)
    local a, b, is_lower = require("gpuops.linalg.triangular").read_system(...)
    return linalg.solve(is_lower and gpu.tril(a) or gpu.triu(a), b)
end

-- The formula of Golub and Pereyra, which holds while the rank stays as it is. Unlike the rule of the
-- SVD, it is finite where singular values are equal.
local pseudo_inverted = {
    run = linalg.pinv,
    pull = function(cotangent, call)
        local a, p, turned = call[1], call.y, adjoint(cotangent)
        local left, right = product(product(turned, p), adjoint(p)), product(adjoint(p), product(p, turned))
        return { left - product(a, product(p, left)) + right - product(product(right, p), a)
            - product(product(adjoint(p), cotangent), adjoint(p)) }
    end,
    reads = "1y",
}

-- A cut-off of the script's own may drop singular values that are not zero, and then the SVD must serve.
function rules.pinv(_, ...)
    local a, rcond, rtol = core.options(1, 1, { "rcond", "rtol" }, ...)
    return (rcond or rtol) and solve.pinv(...) or tape.apply(pseudo_inverted, (stacks.matrices(a)))
end

function rules.lstsq(fn, ...)
    local first, second, rcond = core.options(2, 1, { "rcond" }, ...)
    if rcond then
        return solve.lstsq(...)
    end
    local a, b = table.unpack(values.arrays({ first, second }, 2))
    local x, residuals, rank, singular = core.untraced(fn, a, b)
    local wide = gpu.result_type(x.dtype, gpu.float64)
    a, b = values.cast(a, wide), values.cast(b, wide)
    local solution =
        matmul.product(tape.apply(pseudo_inverted, a, gpu.finfo(wide).eps * math.max(table.unpack(a.shape))), b)
    if residuals.size > 0 then
        local misses = b - matmul.product(a, solution)
        residuals = tape.with_value(gpu.sum(gpu.real(misses * gpu.conj(misses)), { axis = 1, keepdims = true }),
            residuals)
    end
    return tape.with_value(solution, x), residuals, rank, tape.with_value(linalg.svd(a, { compute_uv = false }),
        singular)
end

return rules
