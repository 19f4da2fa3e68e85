-- Powers and the exponential of square matrices.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local shapes = require "gpuops.shapes"
local stacks = require "gpuops.linalg.stacks"
local values = require "gpuops.values"

local powers = {}

local product = matmul.product

local function identity_like(a)
    return gpu.astype(gpu.broadcast_to(stacks.on_diagonal(a), a.shape), a.dtype)
end

---A square matrix to an integer power; a negative one is a power of the inverse.
---@param ... any a, n
---@return gpuops.Array
function powers.matrix_power(...)
    local given, exponent = core.options(2, 0, {}, ...)
    local square, result = values.array(given), nil
    stacks.squares(square)
    exponent = core.integer(exponent, "n")
    square = exponent < 0 and gpu.linalg.inv(square) or square
    local bits = math.abs(exponent)
    while bits ~= 0 do
        result = bits & 1 == 1 and (result and product(result, square) or gpu.copy(square)) or result
        bits = bits >> 1
        square = bits ~= 0 and product(square, square) or square
    end
    return result or identity_like(square)
end

-- The numerator of the Pade approximant of degree 13, from the constant term up. It is exact to double
-- precision for a 1-norm up to REACH: see Higham, "The scaling and squaring method for the matrix
-- exponential revisited" (2005).
local DEGREE, REACH = 13, 5.371920351148152
local terms = { [0] = 1 }
for k = 1, DEGREE do
    terms[k] = terms[k - 1] * (DEGREE - k + 1) / (k * (2 * DEGREE - k + 1))
end

local function approximant(a)
    local second = product(a, a)
    local fourth = product(second, second)
    local sixth = product(fourth, second)
    local function every_other(first)
        local high = terms[first + 12] * sixth + terms[first + 10] * fourth + terms[first + 8] * second
        return product(sixth, high) + terms[first + 6] * sixth + terms[first + 4] * fourth + terms[first + 2] * second
            + terms[first] * identity_like(a)
    end
    local odd, even = product(a, every_other(1)), every_other(0)
    return gpu.linalg.solve(even - odd, even + odd)
end

---The exponential of a square matrix.
---@param ... any a
---@return gpuops.Array
function powers.expm(...)
    local a = stacks.squares(core.options(1, 0, {}, ...))
    if a.size == 0 then
        return gpu.copy(a)
    end
    -- Each matrix is halved until it is within reach, and its result is squared as often.
    local sizes = gpu.linalg.matrix_norm(values.constant(a), { ord = 1, keepdims = true })
    local halvings = gpu.maximum(gpu.ceil(gpu.log2(sizes / REACH)), 0)
    local most = gpu.max(halvings)
    if not gpu.isfinite(most) then
        core.raise("the matrix is not finite: it holds NaN or an infinity")
    end
    local result = approximant(a * gpu.exp2(-halvings))
    for done = 0, most - 1 do
        local squared = product(result, result)
        result = shapes.size(halvings.shape) > 1 and gpu.where(gpu.greater(halvings, done), squared, result) or squared
    end
    return result
end

return powers
