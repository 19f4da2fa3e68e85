-- Stacks of matrices as the factoring routines take them: one batch axis, then each matrix
-- transposed, in memory that may be overwritten.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local stacks = {}

---The dtype to factor in: float64 for integers, and float32 for the 16-bit floats.
---@param dtype gpuops.Dtype
---@return gpuops.Dtype
function stacks.dtype(dtype)
    return values.working_dtype(gpu.result_type(dtype, 1.0))
end

---An argument as an array of matrices in that dtype, with its batch's shape, rows and columns.
---@param value any
---@return gpuops.Array
---@return integer[]
---@return integer
---@return integer
function stacks.matrices(value)
    local array = values.array(value)
    local shape = array.shape
    if #shape < 2 then
        core.raise("expected a matrix or a stack of them, not shape %s", shapes.text(shape))
    end
    return values.cast(array, stacks.dtype(array.dtype)), shapes.part(shape, 1, #shape - 2),
        shape[#shape - 1], shape[#shape]
end

---As `matrices`, for square ones.
---@param value any
---@return gpuops.Array
---@return integer[]
---@return integer
function stacks.squares(value)
    local array, batch, rows, columns = stacks.matrices(value)
    if rows ~= columns then
        core.raise("the matrix must be square, not of shape %s", shapes.text(array.shape))
    end
    return array, batch, rows
end

---A view of each matrix's transpose.
---@param array gpuops.Array
---@return gpuops.Array
function stacks.transposed(array)
    return gpu.swapaxes(array, -1, -2)
end

---Each matrix's conjugate transpose.
---@param array gpuops.Array
---@return gpuops.Array
function stacks.adjoint(array)
    return stacks.transposed(values.conjugated(array))
end

---A mask of the diagonal of one of the matrices.
---@param array gpuops.Array
---@return gpuops.Array
function stacks.on_diagonal(array)
    local beside = { device = array.device }
    return gpu.equal(gpu.expand_dims(gpu.arange(array.shape[-2], beside), -1), gpu.arange(array.shape[-1], beside))
end

---A new stack of the matrices.
---@param array gpuops.Array
---@return gpuops.Array
function stacks.pack(array)
    local shape, last = array.shape, array.ndim
    return gpu.reshape(gpu.copy(stacks.transposed(array)),
        { shapes.size(shape, 1, last - 2), shape[last], shape[last - 1] })
end

---As `pack`, but an error unless every element is finite.
---@param array gpuops.Array
---@return gpuops.Array
function stacks.pack_finite(array)
    local stack = stacks.pack(array)
    if not gpu.all(gpu.isfinite(stack)) then
        core.raise("the matrix is not finite: it holds NaN or an infinity")
    end
    return stack
end

---The array with `batch` in place of its first axis.
---@param array gpuops.Array
---@param batch integer[]
---@return gpuops.Array
function stacks.spread(array, batch)
    return gpu.reshape(array, shapes.splice(array.shape, 1, 1, batch))
end

---The stack's matrices as a contiguous array.
---@param stack gpuops.Array
---@param batch integer[]
---@return gpuops.Array
function stacks.unpack(stack, batch)
    return gpu.contiguous(stacks.transposed(stacks.spread(stack, batch)))
end

---An item of zeros, of that dtype and shape for each of the stack's matrices.
---@param stack gpuops.Array
---@param dtype gpuops.Dtype
---@param ... integer
---@return gpuops.Array
function stacks.beside(stack, dtype, ...)
    return gpu.zeros({ #stack, ... }, { dtype = dtype, device = stack.device })
end

---An identity matrix of that order for each of the stack's matrices.
---@param stack gpuops.Array
---@param order integer
---@return gpuops.Array
function stacks.identities(stack, order)
    local identity = gpu.eye(order, { dtype = stack.dtype, device = stack.device })
    return gpu.copy(gpu.broadcast_to(identity, { #stack, order, order }))
end

---Runs a routine, unless there is nothing to do. If it fails on a matrix, and `fault` is given,
---raises an error that says so of that matrix. Returns whether an SVD gave V for its adjoint.
---@param routine string
---@param fault string?
---@param stack gpuops.Array
---@param ... gpuops.Array the routine's operands after `info`
---@return boolean
function stacks.run(routine, fault, stack, ...)
    if stack.size == 0 then
        return false
    end
    local info = stacks.beside(stack, gpu.int32)
    local gave_plain_v = core.factor(routine, stack, info, ...)
    local byte = fault and gpu.tobytes(info):find "[^\0]"
    if byte then
        core.raise("%s %s", #stack == 1 and "the matrix"
            or ("matrix %d of %d"):format((byte + 3) // 4, #stack), fault)
    end
    return gave_plain_v
end

---Runs a routine that solves for a stack of columns in place. One matrix may serve the whole stack.
---@param routine string
---@param stack gpuops.Array
---@param pivots gpuops.Array
---@param sides gpuops.Array
function stacks.run_on_sides(routine, stack, pivots, sides)
    if sides.size > 0 then
        stacks.run(routine, nil, stack, pivots,
            #stack == #sides and sides or gpu.reshape(sides, { 1, -1, stack.shape[2] }))
    end
end

return stacks
