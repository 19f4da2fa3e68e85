-- Prints a first kernel's result. Given "compile", it prints instead the median microseconds from
-- the text of a further kernel to its result.
local gpu = require "gpuops"

local x = gpu.array({ 1, 2, 3, 4 }, "float32")

local function run_new_kernel(number)
    return gpu.ElementwiseKernel("T x", "T y", "y = x * x + " .. number)(x)[4]
end

local result = run_new_kernel(0)
assert(result == 16)
if ... == "compile" then
    result = require "bench.median"(7, function(number)
        local start = gpu.clock()
        run_new_kernel(number)
        return 1e6 * (gpu.clock() - start)
    end)
end
print(result)
io.stdout:flush()
