-- Shapes as plain lists, and views along one axis. Axes and positions count from 1.
local core = require "gpuops.core"
local gpu = require "gpuops.own"

local shapes = {}

---A new plain list of `list[first]` to `list[last]`, by default all of it.
---@param list integer[]
---@param first? integer
---@param last? integer
---@return integer[]
function shapes.part(list, first, last)
    return table.move(list, first or 1, last or #list, 1, {})
end

---A new list in which `items` stand in place of the `count` entries from `position` on.
---@param list integer[]
---@param position integer
---@param count integer
---@param items integer[]
---@return integer[]
function shapes.splice(list, position, count, items)
    local result = shapes.part(list, 1, position - 1)
    table.move(items, 1, #items, position, result)
    return table.move(list, position + count, #list, position + #items, result)
end

local function raise_too_large()
    core.raise("the shape is too large: an array takes under 2^62 bytes")
end

---The sum of two extents; an error where it would wrap around.
---@param first integer
---@param second integer
---@return integer
function shapes.add(first, second)
    if second < 0 or first > math.maxinteger - second then
        raise_too_large()
    end
    return first + second
end

---Raises an error unless an integer can count the elements of the shape.
---@param shape integer[]
function shapes.check_size(shape)
    local size = 1
    for _, extent in ipairs(shape) do
        if extent > math.maxinteger // size then
            raise_too_large()
        end
        size = size * math.max(extent, 1)
    end
end

---The product of the extents from `first` to `last`, by default all of them.
---@param shape integer[]
---@param first? integer
---@param last? integer
---@return integer
function shapes.size(shape, first, last)
    local size = 1
    for axis = first or 1, last or #shape do
        size = size * shape[axis]
    end
    return size
end

---A shape of `ndim` ones.
---@param ndim integer
---@return integer[]
function shapes.ones(ndim)
    local shape = {}
    for axis = 1, ndim do
        shape[axis] = 1
    end
    return shape
end

---The shape with ones put in front until it has at least `ndim` axes.
---@param shape integer[]
---@param ndim integer
---@return integer[]
function shapes.widen(shape, ndim)
    return shapes.splice(shape, 1, 0, shapes.ones(ndim - #shape))
end

---The shape as messages show it.
---@param shape integer[]
---@return string
function shapes.text(shape)
    return "{" .. table.concat(shape, ", ") .. "}"
end

---Whether two shapes have the same extents.
---@param first integer[]
---@param second integer[]
---@return boolean
function shapes.equal(first, second)
    return shapes.text(first) == shapes.text(second)
end

---Raises an error unless the array has one axis.
---@param array gpuops.Array
---@param what string
function shapes.check_vector(array, what)
    if array.ndim ~= 1 then
        core.raise("%s must have one axis, not shape %s", what, shapes.text(array.shape))
    end
end

---Raises an error unless the array has the shape of `other`.
---@param array gpuops.Array
---@param other gpuops.Array
---@param what string
function shapes.check_same(array, other, what)
    if not shapes.equal(array.shape, other.shape) then
        core.raise("%s must have shape %s, not %s", what, shapes.text(other.shape),
            shapes.text(array.shape))
    end
end

---The shape that both broadcast to, or nil.
---@param first integer[]
---@param second integer[]
---@return integer[]?
function shapes.broadcast(first, second)
    local result = shapes.widen(first, #second)
    for axis, extent in ipairs(shapes.widen(second, #first)) do
        if result[axis] == 1 then
            result[axis] = extent
        elseif extent ~= 1 and extent ~= result[axis] then
            return nil
        end
    end
    return result
end

---A view of `count` positions along an axis, starting at `first`.
---@param array gpuops.Array
---@param axis integer
---@param first integer
---@param count integer
---@return gpuops.Array
function shapes.slab(array, axis, first, count)
    local shape, strides = shapes.splice(array.shape, axis, 1, { count }), array.strides
    local offset = shapes.size(shape) > 0 and (first - 1) * strides[axis] or 0
    return core.as_strided(array, shape, strides, offset)
end

---A view with `count` more axes of extent 1, the first of them at `position`.
---@param array gpuops.Array
---@param position integer
---@param count integer
---@return gpuops.Array
function shapes.insert_axes(array, position, count)
    if count == 0 then
        return array
    end
    return gpu.reshape(array, shapes.splice(array.shape, position, 0, shapes.ones(count)))
end

---A view of a vector that runs along one of `ndim` axes.
---@param vector gpuops.Array
---@param axis integer
---@param ndim integer
---@return gpuops.Array
function shapes.along(vector, axis, ndim)
    return gpu.reshape(vector, shapes.splice(shapes.ones(ndim), axis, 1, { #vector }))
end

---The array cut, or padded with zeros, to that length along an axis.
---@param array gpuops.Array
---@param axis integer
---@param length integer
---@return gpuops.Array
function shapes.resized(array, axis, length)
    local extent = array.shape[axis]
    if extent >= length then
        return extent == length and array or shapes.slab(array, axis, 1, length)
    elseif extent == 0 then
        return gpu.zeros(shapes.splice(array.shape, axis, 1, { length }),
            { dtype = array.dtype, device = array.device })
    end
    return core.shift(array, axis, 0, length, { 0, 0 })
end

---How many parts of `divisor` cover `dividend`.
---@param dividend integer
---@param divisor integer
---@return integer
function shapes.divide_up(dividend, divisor)
    return (dividend + divisor - 1) // divisor
end

return shapes
