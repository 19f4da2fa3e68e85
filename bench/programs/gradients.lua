-- Values with their gradients, each compiled. gradients.py has the same for JAX.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"

local noise, size = inputs.noise, inputs.size
local ROW, MID, LO, HI = { axis = 2, keepdims = true }, { 2, -2 }, { 1, -3 }, { 3, -1 }

local programs = {}

local function gradient_at(x, loss)
    local gradient = gpu.compile(gpu.grad(loss))
    return function() return gradient(x) end
end

local function long_vector()
    return noise({ size(1 << 27, 1 << 23, 1001) }, 1, "float32")
end

function programs.grad_formula()
    return gradient_at(long_vector(), function(x) return (gpu.tanh(x) * gpu.exp(-0.5 * x * x) + 0.25 * x):sum() end)
end

function programs.grad_kernel()
    local formula = gpu.ElementwiseKernel("T x", "T y", "y = tanh(x) * exp(T(-0.5) * x * x) + T(0.25) * x")
    return gradient_at(long_vector(), function(x) return formula(x):sum() end)
end

function programs.grad_softmax_loss()
    local rows, classes = size(32768, 2048, 13), size(4096, 1024, 17)
    local labels = gpu.eval((noise({ rows, 1 }, 2) * classes):astype "int64" + 1)
    return gradient_at(gpu.eval(8 * noise({ rows, classes }, 1, "float32")), function(logits)
        local shifted = logits - gpu.stop_gradient(logits:max(ROW))
        return (gpu.log(gpu.exp(shifted):sum(ROW)) - shifted:take_along_axis(labels, 2)):mean()
    end)
end

function programs.grad_stencil_loop()
    local n, steps = size(4096, 512, 19), size(20, 20, 4)
    local target = noise({ n, n }, 2, "float32")
    return gradient_at(noise({ n, n }, 1, "float32"), function(initial)
        local u = initial:copy()
        for _ = 1, steps do
            local middle = u[{ MID, MID }]
            u[{ MID, MID }] =
                middle + 0.1 * (u[{ LO, MID }] + u[{ HI, MID }] + u[{ MID, LO }] + u[{ MID, HI }] - 4 * middle)
                + 0.01 * middle * (1 - middle)
        end
        return ((u - target) ^ 2):sum()
    end)
end

return programs
