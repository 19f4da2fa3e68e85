-- Single formulas that a compiler can make one or two kernels of. formulas.py has the same.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"

local noise, size = inputs.noise, inputs.size
local ALL, NEW = {}, gpu.newaxis

local programs = {}

function programs.periodic_laplacian()
    local n = size(9001, 2001, 33)
    local u = noise({ n, n }, 1, "float32")
    return function()
        return u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u
    end
end

function programs.nearest_point()
    local queries = noise({ size(50000, 2500, 51), 3 }, 1, "float32")
    local points = noise({ size(20000, 1000, 23), 3 }, 2, "float32")
    return function()
        return ((queries[{ ALL, NEW }] - points) ^ 2):sum(3):argmin(2)
    end
end

function programs.rotary_embedding()
    local length = size(1024, 256, 5)
    local x = noise({ size(64, 4, 2), size(32, 32, 3), length, 128 }, 1, "bfloat16")
    local c = noise({ length, 128 }, 2, "bfloat16")
    return function()
        local first_half, second_half = x[{ ALL, ALL, ALL, { 1, 64 } }], x[{ ALL, ALL, ALL, { 65, 128 } }]
        return x * c + gpu.concatenate({ -second_half, first_half }, 4) * c
    end
end

function programs.mean_std_max()
    local a, on_device = noise({ size(100000000, 10000000, 1001) }, 1, "float32"), { keepdims = true }
    return function()
        return a:mean(on_device), a:std(on_device), a:max(on_device)
    end
end

function programs.embedding_sum()
    local count = size(1000000, 100000, 101)
    local rows = noise({ count, 96 }, 1, "float32")
    local indices = gpu.eval((noise({ size(40000, 4000, 13), 26 }, 2) * count):astype "int64" + 1)
    return function()
        return rows[indices]:sum(2)
    end
end

function programs.wide_softmax()
    local logits = gpu.eval(8 * noise({ size(4096, 128, 3), size(50257, 50257, 257) }, 1, "bfloat16"))
    local along_rows = { axis = 2, keepdims = true }
    return function()
        local x = logits:astype "float32"
        local powers = gpu.exp(x - x:max(along_rows))
        return powers / powers:sum(along_rows)
    end
end

return programs
