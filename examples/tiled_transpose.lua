-- A transpose through tiles in shared memory, so that both the reads and the writes run along rows.
local gpu = require "gpuops"

local module = gpu.SourceModule [=[
constexpr int side = 32;

template <class T> __global__ void transpose(T *to, const T *from, int rows, int columns) {
    __shared__ T tile[side][side + 1];  // the odd length spreads a column over the banks
    int left = blockIdx.x * side, top = blockIdx.y * side, x = threadIdx.x;
    for (int y = threadIdx.y; y < side; y += blockDim.y)
        if (top + y < rows && left + x < columns)
            tile[y][x] = from[(top + y) * columns + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < side; y += blockDim.y)
        if (left + y < columns && top + x < rows)
            to[(left + y) * rows + top + x] = tile[x][y];
}]=]

local rows, columns = 1000, 1500
local matrix = gpu.arange(rows * columns, "float32"):reshape { rows, columns }
local turned = gpu.empty({ columns, rows }, matrix.dtype)
local transpose = module:get_function(gpu.template("transpose<${T}>", { T = matrix.dtype }))

transpose(turned, matrix, rows, columns,
    { grid = { math.ceil(columns / 32), math.ceil(rows / 32) }, block = { 32, 8 } })

assert(gpu.array_equal(turned, matrix.T))
print(("transposed %s to %s through %d bytes of shared memory a block"):format(
    matrix.shape, turned.shape, transpose.shared_size_bytes))
