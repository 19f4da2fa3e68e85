-- Filters that pick an element of each neighbourhood by its rank.
local arguments = require "gpuops.ndimage.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local network = require "gpuops.statistics.network"
local shapes = require "gpuops.shapes"
local sort = require "gpuops.primitives.sort"
local values = require "gpuops.values"
local windows = require "gpuops.ndimage.windows"

local order = {}

-- Which positions of a footprint count, in row-major order; or nil if all do.
local function read_footprint(footprint)
    local mask = gpu.astype(values.constant(footprint), gpu.bool)
    if not gpu.any(mask) then
        core.raise("the footprint selects nothing")
    end
    return not gpu.all(mask) and gpu.totable(gpu.ravel(mask)) or nil
end

local function filter_with(filter, ...)
    local given, size, footprint, output, mode, constant, origin, axes =
        core.options(1, 6, { "size", "footprint", "output", "mode", "cval", "origin", "axes" }, ...)
    local image = arguments.image(given)
    sort.check_ordered(image.dtype)
    axes = values.axes_in_order(axes, image.ndim)
    if (size == nil) == (footprint == nil) then
        core.raise("give either size or footprint")
    end
    footprint = footprint and values.array(footprint, image.device)
    local reaches = windows.reaches(axes, size or footprint.shape, origin, mode)
    local result = filter(image, reaches, constant, footprint and read_footprint(footprint))
    return arguments.deliver(result, arguments.result_dtype(output, image), output)
end

local function extreme(of_two, of_many)
    return function(image, reaches, constant, is_wanted)
        if is_wanted then
            return windows.folded(windows.of(image, reaches, constant), #reaches, of_two, of_many, is_wanted)
        end
        for _, reach in ipairs(reaches) do
            image = windows.folded(windows.of(image, { reach }, constant), 1, of_two, of_many)
        end
        return image
    end
end

---The least element of a box of that `size` around each element, or of those that a `footprint` marks.
---@param ... any input [, size [, footprint [, output [, mode [, cval [, origin]]]]]] [, {axes}]
---@return gpuops.Array
function order.minimum_filter(...)
    return filter_with(extreme(gpu.minimum, gpu.min), ...)
end

---The greatest element of a box of that `size` around each element, or of those that a `footprint` marks.
---@param ... any input [, size [, footprint [, output [, mode [, cval [, origin]]]]]] [, {axes}]
---@return gpuops.Array
function order.maximum_filter(...)
    return filter_with(extreme(gpu.maximum, gpu.max), ...)
end

-- Neighbourhoods that are too large for a network are copied and sorted, this many elements at a time.
local BAND_ELEMENTS = 1 << 25

local function median_by_sorting(neighbours, count, is_wanted)
    local size, shape = shapes.size(neighbours.shape, 1, count), shapes.part(neighbours.shape, count + 1)
    local last, bands = {}, {}
    for axis = 1, count do
        last[axis] = #shape + axis
    end
    neighbours = gpu.moveaxis(neighbours, core.axes(nil, count), last)
    local wanted = is_wanted and gpu.nonzero(gpu.asarray(is_wanted, { device = neighbours.device }))
    local rows = math.max(BAND_ELEMENTS // math.max(size * shapes.size(shape, 2), 1), 1)
    for first = 1, math.max(shape[1], 1), rows do
        local band = shapes.slab(neighbours, 1, first, math.min(rows, shape[1] - first + 1))
        local lines = gpu.reshape(band, shapes.splice(band.shape, #shape + 1, count, { size }))
        local sorted = gpu.sort(wanted and gpu.take(lines, wanted, -1) or lines)
        local middle, greatest = sorted[{ "...", sorted.shape[-1] // 2 + 1 }], sorted[{ "...", -1 }]
        bands[#bands + 1] = values.stored(gpu.where(gpu.not_equal(greatest, greatest), greatest, middle))
    end
    return gpu.concatenate(bands)
end

local function median(image, reaches, constant, is_wanted)
    local padded = windows.with_margins(image, reaches, constant)
    local neighbours = windows.over(padded, reaches)
    local size = shapes.size(neighbours.shape, 1, #reaches)
    for _, counts in ipairs(is_wanted or {}) do
        size = counts and size or size - 1
    end
    if size > network.LONGEST_INDEXED or image.size == 0 or core.is_dependent(padded) then
        return median_by_sorting(neighbours, #reaches, is_wanted)
    elseif size <= network.LONGEST then
        return network.ranked(windows.items(neighbours, #reaches, is_wanted), size // 2)
    end
    local starts, offsets = windows.positions(padded, reaches)
    offsets = is_wanted and gpu.ravel(offsets)[gpu.asarray(is_wanted, { device = image.device })] or offsets
    return network.ranked_at(gpu.contiguous(padded), starts, offsets, size // 2)
end

---The middle element of a box of that `size` around each element, or of those that a `footprint` marks. Of
---an even number it is the greater of the middle two.
---@param ... any input [, size [, footprint [, output [, mode [, cval [, origin]]]]]] [, {axes}]
---@return gpuops.Array
function order.median_filter(...)
    return filter_with(median, ...)
end

return order
