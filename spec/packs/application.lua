-- application.lua ROWS COLUMNS [reordered]: prints the bytes of each result, and then the compiles.
local gpu = require "gpuops"

local rows, columns = tonumber(arg[1]), tonumber(arg[2])

local function show(result)
    local bytes = type(result) == "number" and ("n"):pack(result) or result:tobytes()
    print((bytes:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)))
end

local a = gpu.sin(gpu.arange(rows * columns, "float32") * 0.37):reshape(rows, columns)
show(a * 2 + 1)
show(a.T * a.T)
show(a:sum())
show(a:sum(1))
show(a:cumsum(2))
show(a:roll(1, 2))
show(gpu.sort(a))

-- A product with one row is another kernel than a product of matrices.
local narrow = a:astype "bfloat16"
show(gpu.nn.linear(narrow[{ { 2, -1 } }], narrow, narrow[{ {}, 1 }]))

show(gpu.ElementwiseKernel("T x, T y", "T d", "d = x * x - y")(a, 2))
show(gpu.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0")(a, { axis = 2 }))

local negate = gpu.SourceModule [[
    __global__ void negate(float *x, int count) {
        int k = blockIdx.x * blockDim.x + threadIdx.x;
        if (k < count) x[k] = -x[k];
    }
]]:get_function "negate"
negate(a, gpu.int32(a.size), { grid = (a.size + 63) // 64, block = 64 })
show(a)

local step = gpu.compile(function(u) u[{ { 2 } }] = u[{ { 1, -2 } }] * 0.5 + 1 end)
for _ = 1, 4 do
    step(a)
end
show(a)

if arg[3] then
    show(gpu.sin(2 + (1 * a) * a[1]))
    show(a:reshape(1, rows, 1, columns):flip(2):sum { axis = { 1, 4 } } * a:sum())
end
io.stderr:write(gpu.stats().compiles, " compiles\n")
