-- A hand-written kernel over pitched arrays, whose rows lie `ld` elements apart: each element
-- becomes the mean of itself and its neighbours in the row.
local gpu = require "gpuops"

local smooth = gpu.SourceModule [=[
__global__ void smooth(int rows, int columns, float *to, int to_ld, const float *from, int from_ld) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows || column >= columns) return;
    const float *line = from + row * from_ld;
    float sum = line[max(column - 1, 0)] + line[column] + line[min(column + 1, columns - 1)];
    to[row * to_ld + column] = sum / 3;
}]=]:get_function "smooth"
smooth:prepare "iiPiPi"

local rows, columns = 300, 1001
local image = gpu.sin(gpu.arange(rows * columns, "float32")):reshape({ rows, columns }, { pitch = true })
local smoothed = gpu.empty({ rows, columns }, { dtype = "float32", pitch = true })

local grid = { math.ceil(columns / 32), math.ceil(rows / 8) }
smooth:prepared_call(grid, { 32, 8 }, rows, columns, smoothed, smoothed.ld, image, image.ld)

local left, middle, right = image[{ {}, { 1, -3 } }], image[{ {}, { 2, -2 } }], image[{ {}, { 3, -1 } }]
assert(gpu.allclose(smoothed[{ {}, { 2, -2 } }], (left + middle + right) / 3, { atol = 1e-6 }))
print(("smoothed %d rows of %d, which lie %d elements apart"):format(rows, columns, image.ld))
