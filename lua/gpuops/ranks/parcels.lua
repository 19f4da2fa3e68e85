-- A parcel is what travels: a `dtype`, a `shape`, whether it `is_value` (a Lua value, and not an
-- array), and on the rank that has it, the `array`.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local parcels = {}

---The parcel of an array, a list or one element.
---@param value any
---@return table
function parcels.of(value)
    local is_value = values.is_weak(value) or core.is_scalar(value)
    local array = values.array(value, type(value) == "number" and "cpu" or nil)
    return { array = array, dtype = array.dtype, shape = array.shape, is_value = is_value,
        is_number = type(value) == "number" }
end

---Words that are the same for parcels that may meet in one call.
---@param parcel table
---@return string
function parcels.describe(parcel)
    return parcel.is_number and "a Lua number"
        or ("%s of shape {%s}"):format(parcel.dtype.name, table.concat(parcel.shape, ", "))
end

---All but the elements, as a string.
---@param parcel table
---@return string
function parcels.header(parcel)
    local form = parcel.is_number and "number" or parcel.is_value and "value" or "array"
    return ("%s %s %d:%s"):format(form, table.concat(parcel.shape, ","), parcel.dtype.itemsize, parcel.dtype.name)
end

---The parcel that a header stands for.
---@param header string
---@return table
function parcels.from_header(header)
    local form, extents, itemsize, name = header:match "^(%a+) (%S*) (%d+):(.*)"
    local dtype, shape = gpu.dtype(name), {}
    if dtype.itemsize ~= tonumber(itemsize) then
        core.raise("%s has %d bytes here, but %s on the rank that sent it", name, dtype.itemsize, itemsize)
    end
    for extent in extents:gmatch "%d+" do
        shape[#shape + 1] = tonumber(extent)
    end
    return { dtype = dtype, shape = shape, is_value = form ~= "array", is_number = form == "number" }
end

---The array computed and contiguous on a device, with no copy if it is so already.
---@param array gpuops.Array
---@param device string
---@return gpuops.Array
function parcels.stage(array, device)
    local staged = array.device == device and gpu.contiguous(array) or gpu.to(array, device)
    core.locate(staged)
    return staged
end

---An array to receive into.
---@param parcel table
---@param device string
---@return gpuops.Array
function parcels.room(parcel, device)
    local room = gpu.empty(parcel.shape, { dtype = parcel.dtype, device = device })
    core.locate(room)
    return room
end

---What the script is given for a received array, which this uses up.
---@param received gpuops.Array
---@param is_value boolean
---@param device string
---@return any
function parcels.deliver(received, is_value, device)
    if received.device == device and not is_value then
        return received
    end
    local _spent <close> = received
    if is_value then
        return gpu.item(received)
    end
    return gpu.to(received, device)
end

return parcels
