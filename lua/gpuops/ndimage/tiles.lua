-- Correlation with a large window. Each thread works out several results that lie one above another,
-- so that an element is loaded once for all of them.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"
local windows = require "gpuops.ndimage.windows"

local tiles = {}

-- A thread keeps one column of its windows in registers.
local TILE, TALLEST = 8, 48

local OPERATION = [[
    T sums[TILE] = {};
    for (long long column = 0; column < columns; ++column) {
        const T *top = image.data() + start + offsets[column];
        T elements[HEIGHT + TILE - 1];
        #pragma unroll
        for (int row = 0; row < HEIGHT + TILE - 1; ++row)
            elements[row] = top[row * step];
        #pragma unroll
        for (int row = 0; row < HEIGHT; ++row) {
            const T weight = weights[row * columns + column];
            if (weight != T(0)) {
                #pragma unroll
                for (int k = 0; k < TILE; ++k)
                    sums[k] += weight * elements[row + k];
            }
        }
    }]]

local function make_kernel(height)
    local outputs, operation = {}, OPERATION:gsub("%u%u+", { TILE = TILE, HEIGHT = height })
    for k = 1, TILE do
        outputs[k], operation = "T y" .. k, ("%s y%d = sums[%d];"):format(operation, k, k - 1)
    end
    return core.ElementwiseKernel("raw T image, raw T weights, raw int64 offsets, int64 start, int64 step, "
        .. "int64 columns", table.concat(outputs, ", "), operation, "correlate")
end

local kernels = {}

---Whether `correlate` can take these. It has no derivative.
---@param padded gpuops.Array
---@param weights gpuops.Array
---@return boolean
function tiles.suit(padded, weights)
    return weights.ndim > 1 and #weights <= TALLEST and not core.is_dependent(padded, weights)
end

---The weighted sum of each window of an image that has its margins.
---@param padded gpuops.Array
---@param weights gpuops.Array
---@param reaches gpuops.Reach[]
---@return gpuops.Array
function tiles.correlate(padded, weights, reaches)
    local axis, height = reaches[1].axis, #weights
    local rows = padded.shape[axis] - height + 1
    padded = values.stored(gpu.contiguous(windows.padded(padded, axis, { 0, -rows % TILE }, "constant", 0)))
    local starts, offsets = windows.positions(padded, reaches)
    local shape, strides = shapes.part(starts.shape), shapes.part(starts.strides)
    shape[axis], strides[axis] = shape[axis] // TILE, strides[axis] * TILE
    kernels[height] = kernels[height] or make_kernel(height)
    local sums = { kernels[height](padded, gpu.contiguous(weights), offsets, core.as_strided(starts, shape, strides, 0),
        shapes.size(padded.shape, axis + 1), weights.size // height) }
    return shapes.slab(gpu.reshape(gpu.stack(sums, axis + 1), starts.shape), axis, 1, rows)
end

return tiles
