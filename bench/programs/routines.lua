-- Single calls of the library, beside the peers' own routines. routines.py has the same.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"

local noise, size = inputs.noise, inputs.size

local function length()
    return size(1 << 26, 1 << 22, 100003)
end

local function matrix(dtype)
    return noise({ size(8192, 2048, 37), size(8192, 2048, 53) }, 1, dtype)
end

-- Rising unevenly from 0 to 1.
local function knots()
    local count = size(100000, 100000, 101)
    return gpu.eval((gpu.arange(count) + noise({ count }, 2)) / count)
end

local programs = {}

function programs.normal_float64()
    local rng = gpu.random.default_rng(1)
    return function() return rng:normal(0, 1, length()) end
end

function programs.random_float64()
    local rng = gpu.random.default_rng(1)
    return function() return rng:random(length()) end
end

function programs.nanmean()
    local values = noise({ length() }, 1, "float32")
    values = gpu.eval(gpu.where(values:lt(0.125), gpu.nan, values))
    return function() return values:nanmean { keepdims = true } end
end

function programs.interp()
    local x, at = noise({ length() // 4 }, 1), knots()
    local heights = noise(at.shape, 3)
    return function() return gpu.interp(x, at, heights) end
end

function programs.searchsorted()
    local x, at = noise({ length() // 4 }, 1), knots()
    return function() return gpu.searchsorted(at, x) end
end

function programs.argmax_whole()
    local a = matrix "float32"
    return function() return a:argmax { keepdims = true } end
end

function programs.argmax_rows()
    local a = matrix "float32"
    return function() return a:argmax(2) end
end

function programs.divide_integers()
    local a = gpu.eval((2e9 * matrix() - 1e9):astype "int32")
    return function() return a // 7 end
end

for name, dtype in pairs { transpose_float32 = "float32", transpose_float64 = "float64" } do
    programs[name] = function()
        local a = matrix(dtype)
        return function() return a.T:contiguous() end
    end
end

return programs
