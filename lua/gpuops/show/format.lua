-- What tostring gives for arrays and typed scalars.
local columns = require "gpuops.show.columns"
local core = require "gpuops.core"
local digits = require "gpuops.show.digits"
local gpu = require "gpuops.own"
local records = require "gpuops.arrays.records"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local format = {}

local OPENING = "array("
local LINE_WIDTH = 75
-- A larger array shows only a few positions at both ends of each axis.
local MAX_SHOWN, EDGE = 1000, 3
local GAP = "..."

-- Nested lists of what is shown of a large array, with GAP where positions are left out.
local function fetch_edges(array)
    local extent = array.shape[1]
    local runs = extent > 2 * EDGE and { { 1, EDGE }, { extent - EDGE + 1, extent } }
        or { { 1, extent } }
    local shown = {}
    for number, run in ipairs(runs) do
        shown[#shown + 1] = number > 1 and GAP or nil
        if array.ndim == 1 then
            table.move(gpu.totable(array[{ run }]), 1, run[2] - run[1] + 1, #shown + 1, shown)
        else
            for position = run[1], run[2] do
                shown[#shown + 1] = fetch_edges(array[position])
            end
        end
    end
    return shown
end

-- Replaces each element in the nested lists by what `visit` returns for it.
local function replace_elements(nested, depth, visit)
    if depth == 0 then
        return visit(nested)
    end
    for position, item in ipairs(nested) do
        if item ~= GAP then
            nested[position] = replace_elements(item, depth - 1, visit)
        end
    end
    return nested
end

local function scalar_text(value, dtype)
    if dtype.kind == "V" then
        return records.braced(value, dtype, scalar_text, true)
    elseif dtype.kind == "c" then
        local part = values.real_dtype(dtype)
        local imaginary = digits.float(value.im, part):gsub("^[^-]", "+%0")
        return digits.float(value.re, part) .. imaginary .. "i"
    elseif dtype.kind == "b" then
        return tostring(value)
    end
    return (dtype.kind == "f" and digits.float or digits.integer)(value, dtype)
end

local function record_texts(elements, dtype)
    for position, element in ipairs(elements) do
        elements[position] = scalar_text(element, dtype)
    end
    return elements
end

local function as_texts(nested, ndim, dtype)
    local elements = {}
    nested = replace_elements(nested, ndim, function(element)
        elements[#elements + 1] = element
        return #elements
    end)
    local texts = (dtype.kind == "V" and record_texts or columns.texts)(elements, dtype)
    return replace_elements(nested, ndim, function(position)
        return texts[position]
    end)
end

local function wrap_row(words, indent, width)
    local lines, line = {}, words[1]
    for position = 2, #words do
        if #indent + #line + #", " + #words[position] > width then
            lines[#lines + 1], line = line, words[position]
        else
            line = line .. ", " .. words[position]
        end
    end
    lines[#lines + 1] = line
    return table.concat(lines, ",\n" .. indent)
end

local function lay_out(nested, depth, indent, width)
    if type(nested) == "string" then
        return nested
    elseif depth == 1 then
        return "[" .. wrap_row(nested, indent, width - #"]") .. "]"
    end
    local blocks = {}
    for position, item in ipairs(nested) do
        blocks[position] = lay_out(item, depth - 1, indent .. " ", width - #"]")
    end
    return "[" .. table.concat(blocks, "," .. ("\n"):rep(depth - 1) .. indent) .. "]"
end

local function array_text(array)
    local margin, body = (" "):rep(#OPENING), "[]"
    if array.size > 0 then
        local shown = array.size > MAX_SHOWN and fetch_edges(array) or gpu.totable(array)
        local texts = as_texts(shown, array.ndim, array.dtype)
        body = lay_out(texts, array.ndim, margin .. " ", LINE_WIDTH - #")")
    end
    local text = OPENING .. body .. ","
    local details = ("shape=%s, dtype=%s)"):format(shapes.text(array.shape), array.dtype.name)
    local last_line = #text - (text:match ".*\n()" or 1) + 1
    return text .. (last_line + #" " + #details > LINE_WIDTH and "\n" .. margin or " ") .. details
end

---The text of an array or a typed scalar.
---@param value gpuops.Array
---@return string
function format.value(value)
    if core.is_array(value) then
        return array_text(value)
    end
    return ("%s(%s)"):format(value.dtype.name, scalar_text(gpu.item(value), value.dtype))
end

---The text of a record's table.
---@param value table
---@return string
function format.record(value)
    local dtype = gpu.detect_type(value)
    return scalar_text(gpu.item(dtype(value)), dtype)
end

return format
