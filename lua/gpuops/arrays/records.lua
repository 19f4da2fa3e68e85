-- Records as text: printed, as C constants, and as formats for string.pack.
local values = require "gpuops.values"

local records = {}

local function field_text(value, field, write)
    if not field.count or type(value) ~= "table" then
        return write(value, field.dtype)
    end
    local items = {}
    for position = 1, field.count do
        items[position] = write(value[position], field.dtype)
    end
    return "{" .. table.concat(items, ", ") .. "}"
end

---A record's fields between braces, each number or nested record as `write` gives it.
---@param value table
---@param dtype gpuops.Dtype
---@param write fun(value: any, dtype: gpuops.Dtype): string
---@param labelled? boolean whether each is preceded by `name = `
---@return string
function records.braced(value, dtype, write, labelled)
    local parts = {}
    for position, field in ipairs(dtype.fields) do
        parts[position] = (labelled and field.name .. " = " or "")
            .. field_text(value[field.name], field, write)
    end
    return "{" .. table.concat(parts, ", ") .. "}"
end

local function element_codes(dtype)
    if dtype.kind == "V" then
        local codes, reached = {}, 0
        for position, field in ipairs(dtype.fields) do
            local count = field.count or 1
            codes[position] = ("x"):rep(field.offset - reached)
                .. element_codes(field.dtype):rep(count)
            reached = field.offset + count * field.dtype.itemsize
        end
        return table.concat(codes) .. ("x"):rep(dtype.itemsize - reached)
    elseif dtype.kind == "c" then
        return element_codes(values.real_dtype(dtype)):rep(2)
    elseif dtype.kind == "f" and dtype.itemsize > 2 then
        return dtype.char
    end
    return (dtype.kind == "i" and "i" or "I") .. dtype.itemsize
end

---The string.pack format of one element. A bool or a 16-bit float is packed as its bits.
---@param dtype gpuops.Dtype
---@return string
function records.pack_format(dtype)
    return "=" .. element_codes(dtype)
end

return records
