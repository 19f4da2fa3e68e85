-- Finds the middle of many short lines by a sorting network: a fixed list of exchanges, which one
-- thread makes in its registers. That is an elementwise kernel, so it fuses with what makes the lines.
local core = require "gpuops.core"
local shapes = require "gpuops.shapes"

local network = {}

-- Each element is a parameter of the kernel, and each length takes a compile.
network.LONGEST = 60

---A kernel that loads its elements by hand is limited only by its registers.
network.LONGEST_INDEXED = 125

local LONGEST_LINE, LEAST_LINES = 30, 1024

---Whether the lines along an axis are short enough, and there are enough of them.
---@param array gpuops.Array
---@param axis integer
---@return boolean
function network.suits(array, axis)
    local length = array.shape[axis]
    return length > 1 and length <= LONGEST_LINE and array.size >= LEAST_LINES * length and not core.pack_role()
        and ("biuf"):find(array.dtype.kind, 1, true) ~= nil and not core.is_dependent(array)
end

-- The pairs of positions, from 0, that Batcher's odd-even merge sort puts in order.
local function exchanges(length)
    local list, run = {}, 1
    while run < length do
        local gap = run
        while gap >= 1 do
            for first = gap % run, length - 1 - gap, 2 * gap do
                for low = first, math.min(first + gap, length - gap) - 1 do
                    if low // (2 * run) == (low + gap) // (2 * run) then
                        list[#list + 1] = { low, low + gap }
                    end
                end
            end
            gap = gap // 2
        end
        run = 2 * run
    end
    return list
end

-- NaN is tested for apart, so each device may use whichever comparison is its quickest.
local preamble = [[
    template <class V> __device__ void exchange(V &low, V &high) {
    #ifdef __CUDACC_RTC__
        const V least = min(low, high), greatest = max(low, high);
    #else
        const V least = low < high ? low : high, greatest = high < low ? low : high;
    #endif
        low = least, high = greatest;
    }]]

-- The compiler drops the exchanges that the ranks do not depend on.
local function kernel_for(length, rank, next_rank, is_indexed)
    local inputs, statements = {}, { "bool has_nan = false;" }
    for k = 0, length - 1 do
        inputs[k + 1] = ("T x%d"):format(k)
        statements[k + 2] = ("gpuops::traits::widened<T> v%d = %s; has_nan |= v%d != v%d;")
            :format(k, (is_indexed and "source[start + offsets[%d]]" or "x%d"):format(k), k, k)
    end
    for _, pair in ipairs(exchanges(length)) do
        statements[#statements + 1] = ("exchange(v%d, v%d);"):format(pair[1], pair[2])
    end
    statements[#statements + 1] = ("low = has_nan ? numeric_limits<T>::quiet_NaN() : T(v%d);"):format(rank)
    statements[#statements + 1] = next_rank and ("high = v%d;"):format(next_rank)
    return core.ElementwiseKernel {
        in_params = is_indexed and "raw T source, int64 start, raw int64 offsets" or table.concat(inputs, ", "),
        out_params = next_rank and "T low, T high" or "T low",
        operation = table.concat(statements, "\n"),
        preamble = preamble,
        name = "median",
    }
end

local kernels = {}

---At each position, the element of that rank from 0 among some arrays, and perhaps of another. The first is
---NaN if any element is.
---@param items gpuops.Array[]
---@param rank integer
---@param next_rank? integer
---@return gpuops.Array
---@return gpuops.Array?
function network.ranked(items, rank, next_rank)
    local key = ("%d %d %s"):format(#items, rank, next_rank)
    kernels[key] = kernels[key] or kernel_for(#items, rank, next_rank)
    return kernels[key](table.unpack(items))
end

---For each start, the element of that rank among those of `source` at these offsets from it.
---@param source gpuops.Array
---@param starts gpuops.Array
---@param offsets gpuops.Array
---@param rank integer
---@return gpuops.Array
function network.ranked_at(source, starts, offsets, rank)
    local key = ("%d %d indexed"):format(offsets.size, rank)
    kernels[key] = kernels[key] or kernel_for(offsets.size, rank, nil, true)
    return kernels[key](source, starts, offsets)
end

---The middle element of each line of floats, or the middle two, with the axis kept. The first is NaN
---if any element is.
---@param array gpuops.Array
---@param axis integer
---@return gpuops.Array low
---@return gpuops.Array? high
function network.middle(array, axis)
    local length, slices = array.shape[axis], {}
    for position = 1, length do
        slices[position] = shapes.slab(array, axis, position, 1)
    end
    return network.ranked(slices, (length - 1) // 2, length % 2 == 0 and length // 2 or nil)
end

return network
