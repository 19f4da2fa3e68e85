-- The rule of the Fourier transform, whose adjoint is the transform the other way. Scaling, padding and
-- the order of axes are left to the operations that fft/transforms.lua does them with.
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local tape = require "gpuops.grad.tape"

-- Each term of a half spectrum stands for two, but for the first and, at an even length, the last.
local function multiplicities(half, length, like)
    local terms = gpu.arange(half, { device = like.device })
    return gpu.where(gpu.equal(terms, 0) | gpu.equal(terms * 2, length), 1, like.dtype(2))
end

local function pull(cotangent, call)
    local kind, input, batched_shape = call[2], call[3], call[6]
    local axes = {}
    for axis = 2, #batched_shape do
        axes[axis - 1] = axis
    end
    cotangent = gpu.reshape(cotangent, batched_shape)
    local pulled
    if kind == "to_real" then
        local weights = multiplicities(input.shape[-1], batched_shape[#batched_shape], cotangent)
        pulled = gpu.fft.rfftn(cotangent, { axes = axes }) * weights
    elseif kind == "backward" then
        pulled = gpu.fft.fftn(cotangent, { axes = axes })
    else
        pulled = gpu.fft.ifftn(cotangent, shapes.part(input.shape, 2), axes, "forward")
    end
    return { [3] = pulled }
end

-- A transform to real numbers overwrites its input.
local transformed = {
    run = function(fn, kind, input, ...) return fn(kind, kind == "to_real" and gpu.copy(input) or input, ...) end,
    pull = pull,
}

return { transform_batch = function(...) return tape.apply(transformed, ...) end }
