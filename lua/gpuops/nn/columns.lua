-- Convolution as products of matrices, on any device. Each window becomes a column of a matrix, a block
-- of windows at a time, so that memory stays bounded. convolution.lua says what the three functions are.
local arguments = require "gpuops.nn.arguments"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"
local windows = require "gpuops.nn.windows"

local columns = {}

local BLOCK_ELEMENTS = 1 << 23

-- Goes through blocks: a range of the batch, and of the windows along the first axis. Each is {first, count}.
local function each_block(batch, channels, geometry, action)
    local rows = geometry.output[1]
    local row_elements = channels * shapes.size(geometry.size) * shapes.size(geometry.output, 2)
    local most_rows = math.max(BLOCK_ELEMENTS // row_elements, 1)
    local most_images = math.max(most_rows // rows, 1)
    for image = 1, batch, most_images do
        for row = 1, rows, most_rows do
            action({ image, math.min(most_images, batch - image + 1) }, { row, math.min(most_rows, rows - row + 1) })
        end
    end
end

local function block_of(array, images, rows, row_axis)
    return shapes.slab(shapes.slab(array, 1, images[1], images[2]), row_axis, rows[1], rows[2])
end

-- From {batch, axes..., windows...} to {groups, the rest of the axes, all the batch's windows}.
local function as_matrices(block, geometry)
    local first_window_axis = block.ndim - #geometry.size + 1
    local count = #block * shapes.size(block.shape, first_window_axis)
    return gpu.reshape(gpu.moveaxis(block, 1, first_window_axis - 1), { geometry.groups, -1, count })
end

-- The way back, for matrices whose groups and rows make up the axes `leading`.
local function from_matrices(matrices, leading, images, rows, geometry)
    local counts = shapes.splice(geometry.output, 1, 1, { images[2], rows[2] })
    return gpu.moveaxis(gpu.reshape(matrices, shapes.splice(counts, 1, 0, leading)), #leading + 1, 1)
end

local function filters_of(weight, geometry)
    return gpu.reshape(weight, { geometry.groups, #weight // geometry.groups, -1 })
end

local function product(left, right, geometry)
    return matmul.product(left, right, geometry.is_tf32, arguments.working[left.dtype])
end

local function finished(sums, bias, dtype)
    return values.cast(bias and sums + shapes.along(bias, 2, sums.ndim) or sums, dtype)
end

---@param x gpuops.Array
---@param weight gpuops.Array
---@param bias gpuops.Array?
---@param geometry gpuops.Convolution
---@return gpuops.Array
function columns.output(x, weight, bias, geometry)
    local elements, filters, y = windows.unfold(x, geometry, 0), filters_of(weight, geometry), nil
    local shape = shapes.splice(geometry.output, 1, 0, { #x, #weight })
    each_block(#x, x.shape[2], geometry, function(images, rows)
        local matrices <close> = as_matrices(block_of(elements, images, rows, x.ndim + 1), geometry)
        local sums = from_matrices(product(filters, matrices, geometry), { #weight }, images, rows, geometry)
        if shapes.equal(sums.shape, shape) then
            y = finished(sums, bias, x.dtype)
        else
            y = y or gpu.empty(shape, { dtype = x.dtype, device = x.device })
            gpu.assign(block_of(y, images, rows, 3), finished(sums, bias, x.dtype))
        end
    end)
    return assert(y)
end

---@param y gpuops.Array
---@param weight gpuops.Array
---@param bias gpuops.Array?
---@param geometry gpuops.Convolution
---@return gpuops.Array
function columns.input(y, weight, bias, geometry)
    local channels, filters = weight.shape[2] * geometry.groups, filters_of(weight, geometry).mT
    local shape = { #y, channels }
    for axis, count in ipairs(geometry.output) do
        shape[2 + axis] = windows.span(geometry, axis, count)
    end
    local sums = gpu.zeros(shape, { dtype = arguments.working[y.dtype], device = y.device })
    each_block(#y, channels, geometry, function(images, rows)
        local matrices <close> = product(filters, as_matrices(block_of(y, images, rows, 3), geometry), geometry)
        local parts <close> =
            from_matrices(matrices, shapes.splice(geometry.size, 1, 0, { channels }), images, rows, geometry)
        local reached = { (rows[1] - 1) * geometry.stride[1] + 1, windows.span(geometry, 1, rows[2]) }
        local target = block_of(sums, images, reached, 3)
        gpu.assign(target, target + windows.fold(parts, geometry))
    end)
    return gpu.copy(finished(windows.cropped(sums, geometry), bias, y.dtype))
end

---@param x gpuops.Array
---@param y gpuops.Array
---@param geometry gpuops.Convolution
---@return gpuops.Array
function columns.weight(x, y, _, geometry)
    local elements, sums = windows.unfold(x, geometry, 0), nil
    each_block(#x, x.shape[2], geometry, function(images, rows)
        local matrices <close> = as_matrices(block_of(elements, images, rows, x.ndim + 1), geometry)
        local part = product(as_matrices(block_of(y, images, rows, 3), geometry), matrices.mT, geometry)
        sums = sums and values.stored(sums + part) or part
    end)
    return gpu.reshape(values.cast(assert(sums), x.dtype), shapes.splice(geometry.size, 1, 0, { y.shape[2], -1 }))
end

return columns
