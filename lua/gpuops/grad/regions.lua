-- Carries cotangents between a view and the buffer that it looks at.
--
-- A trace follows buffers, not arrays, since a write through one view changes what all the others see.
-- So no view function needs a rule: the strides say where each element lies.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"

local regions = {}

---Where a view lies in its buffer, counted in elements.
---@class gpuops.Region
---@field shape integer[]
---@field strides integer[]
---@field offset integer
---@field total integer how many elements the buffer has

---The region of an array whose buffer has that many bytes.
---@param array gpuops.Array
---@param bytes integer
---@return gpuops.Region
function regions.of(array, bytes)
    local itemsize, strides = array.itemsize, array.strides
    for axis = 1, #strides do
        strides[axis] = strides[axis] // itemsize
    end
    return { shape = array.shape, strides = strides, offset = core.offset(array) // itemsize,
        total = bytes // itemsize }
end

---All of an array's buffer, as a vector.
---@param array gpuops.Array
---@return gpuops.Array
function regions.whole(array)
    local _, _, bytes = core.inspect_buffer(array)
    return core.as_strided(array, { bytes // array.itemsize }, { array.itemsize }, -core.offset(array))
end

---The region's view of a contiguous array that has as many elements as its buffer.
---@param whole gpuops.Array
---@param region gpuops.Region
---@return gpuops.Array
function regions.view(whole, region)
    local itemsize, strides = whole.itemsize, {}
    for axis, stride in ipairs(region.strides) do
        strides[axis] = stride * itemsize
    end
    return core.as_strided(whole, region.shape, strides, region.offset * itemsize)
end

local constant = core.ElementwiseKernel("T x", "T y", "y = x", "constant")

---An array of one value that takes no memory and no launch, on the current device at least.
---@param value number|boolean
---@param shape integer[]
---@param dtype gpuops.Dtype
---@param device string
---@return gpuops.Array
function regions.filled(value, shape, dtype, device)
    local one = device == gpu.device() and constant(dtype(value), { size = 1 })
        or gpu.full(1, value, { dtype = dtype, device = device })
    return gpu.broadcast_to(gpu.reshape(one, {}), shape)
end

local function zeros(region, like)
    return gpu.zeros(region.total, { dtype = like.dtype, device = like.device })
end

-- The same elements by only those axes that move, with their strides made positive and falling; and
-- which axes those were.
local function in_order(region)
    local axes, ordered = {}, { shape = {}, strides = {}, offset = region.offset, total = region.total }
    for axis, extent in ipairs(region.shape) do
        axes[#axes + 1] = extent > 1 and region.strides[axis] ~= 0 and axis or nil
    end
    table.sort(axes, function(a, b) return math.abs(region.strides[a]) > math.abs(region.strides[b]) end)
    for position, axis in ipairs(axes) do
        local extent, stride = region.shape[axis], region.strides[axis]
        ordered.shape[position], ordered.strides[position] = extent, math.abs(stride)
        ordered.offset = ordered.offset + (extent - 1) * math.min(stride, 0)
    end
    return ordered, axes
end

local function is_in_order(region)
    local shape, strides = region.shape, region.strides
    for axis = 1, #shape do
        if shape[axis] < 2 or strides[axis] <= (strides[axis + 1] or 0) then
            return false
        end
    end
    return true
end

-- The values of a region, for the one that `in_order` gives. What a broadcast axis repeats is summed.
local function reordered(values, region, axes)
    local repeated, reversed = {}, {}
    for axis, extent in ipairs(region.shape) do
        repeated[#repeated + 1] = extent > 1 and region.strides[axis] == 0 and axis or nil
        reversed[#reversed + 1] = extent > 1 and region.strides[axis] < 0 and axis or nil
    end
    values = reversed[1] and gpu.flip(values, reversed) or values
    values = repeated[1] and gpu.sum(values, { axis = repeated, keepdims = true }) or values
    local shape, strides, all_strides = {}, {}, values.strides
    for position, axis in ipairs(axes) do
        shape[position], strides[position] = region.shape[axis], all_strides[axis]
    end
    return core.as_strided(values, shape, strides, 0)
end

local function overlaps(region)
    local span = 1
    for axis = #region.shape, 1, -1 do
        if region.strides[axis] < span then
            return true
        end
        span = span + (region.shape[axis] - 1) * region.strides[axis]
    end
    return false
end

-- If the buffer can be seen as a grid in which the region is a box: for each axis, and one more for
-- the gaps of the last, the box's first position and the grid's extent.
local function box_of(region)
    local box, rest, room = {}, region.offset, nil
    for axis = 1, #region.shape + 1 do
        local stride = region.strides[axis] or 1
        room = room or shapes.divide_up(region.total, stride) * stride
        box[axis] = { before = rest // stride, length = room // stride }
        if room % stride ~= 0 or box[axis].before + (region.shape[axis] or 1) > box[axis].length then
            return nil
        end
        rest, room = rest % stride, stride
    end
    return box
end

local NOTHING = { 0, 0 }

-- Padding fuses with whatever reads it, as a write does not.
local function padded(values, box, total)
    if box[#box].length > 1 then
        values = shapes.insert_axes(values, #box, 1)
    end
    local shape = values.shape
    for axis = 1, #shape do
        if shape[axis] < box[axis].length then
            values = core.shift(values, axis, box[axis].before, box[axis].length, NOTHING)
        end
    end
    return values.size > total and shapes.slab(gpu.ravel(values), 1, 1, total) or values
end

local MOST_SLICES = 32

-- Sliding windows are taken one position of the window at a time.
local function spread_overlapping(values, region)
    local axis = 1
    for each, extent in ipairs(region.shape) do
        axis = extent < region.shape[axis] and each or axis
    end
    if region.shape[axis] > MOST_SLICES then
        local positions = regions.view(gpu.arange(1, region.total + 1, { device = values.device }), region)
        return gpu.scatter_add(zeros(region, values), positions, values, "clip")
    end
    local sum
    for position = 1, region.shape[axis] do
        local part = regions.spread(shapes.slab(values, axis, position, 1), {
            shape = shapes.splice(region.shape, axis, 1, { 1 }), strides = region.strides,
            offset = region.offset + (position - 1) * region.strides[axis], total = region.total,
        })
        sum = sum and sum + gpu.reshape(part, sum.shape) or part
    end
    return sum
end

---The buffer's elements, in some shape: the values where the region lies, and zeros elsewhere. Values
---that fall on one element add up.
---@param values gpuops.Array of the region's shape
---@param region gpuops.Region
---@return gpuops.Array
function regions.spread(values, region)
    if not is_in_order(region) then
        local ordered, axes = in_order(region)
        values, region = reordered(values, region, axes), ordered
    end
    if overlaps(region) then
        return spread_overlapping(values, region)
    end
    local box = box_of(region)
    if box then
        return padded(values, box, region.total)
    end
    local whole = zeros(region, values)
    gpu.assign(regions.view(whole, region), values)
    return whole
end

---Whether the region is so small a part of its buffer that a write is better than a pass over it all.
---@param region gpuops.Region
---@return boolean
function regions.is_small(region)
    return shapes.size(region.shape) < region.total // 8
end

---Whether no two of the region's elements lie in one place.
---@param region gpuops.Region
---@return boolean
function regions.is_writable(region)
    local ordered = in_order(region)
    return shapes.size(ordered.shape) == shapes.size(region.shape) and not overlaps(ordered)
end

---A buffer's elements, with zeros where the region lies.
---@param whole gpuops.Array
---@param region gpuops.Region
---@return gpuops.Array
function regions.cleared(whole, region)
    if regions.is_small(region) then
        local copy = gpu.copy(whole)
        gpu.fill(regions.view(copy, region), 0)
        return copy
    end
    local is_inside = regions.spread(regions.filled(true, region.shape, gpu.bool, whole.device), region)
    return gpu.where(is_inside, 0, gpu.reshape(whole, is_inside.shape))
end

return regions
