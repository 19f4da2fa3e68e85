-- Chooses one format for all the elements shown of an array, so that they line up as NumPy's do.
local digits = require "gpuops.show.digits"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local columns = {}

local MAX_DECIMALS = 8

local function pad_left(text, width, filler)
    return (filler or " "):rep(width - #text) .. text
end

local function pad_right(text, width, filler)
    return text .. (filler or " "):rep(width - #text)
end

local function is_finite(value)
    return math.abs(value) < math.huge
end

local function needs_exponents(elements, dtype)
    local least, greatest = math.huge, 0
    for _, value in ipairs(elements) do
        if is_finite(value) and value ~= 0 then
            least, greatest = math.min(least, math.abs(value)), math.max(greatest, math.abs(value))
        end
    end
    local too_large = math.max(10.0 ^ math.min(gpu.finfo(dtype).precision, MAX_DECIMALS), 1000)
    return greatest >= too_large or least < dtype(1e-4):item()
        or dtype(greatest / least):item() > 1000
end

-- The digits before the point, those after it, and the exponent if there is to be one.
local function split(value, dtype, scientific)
    local figures, exponent = digits.shortest(value, dtype)
    local room = MAX_DECIMALS + 1 + (scientific and 0 or exponent)
    if #figures > room then
        figures, exponent = digits.rounded(value, room)
    end
    local whole, fraction = digits.positional(figures, scientific and 0 or exponent)
    fraction = fraction:match "^(.-)0*$"
    return { whole = whole, fraction = fraction, exponent = scientific and exponent }
end

local function float_parts(elements, dtype, plus)
    local scientific = needs_exponents(elements, dtype)
    local parts, widths = {}, { whole = 0, fraction = 0, exponent = 2 }
    for position, value in ipairs(elements) do
        local sign = digits.is_negative(value) and "-" or plus
        if is_finite(value) then
            local part = split(value, dtype, scientific)
            part.whole = sign .. part.whole
            widths.whole = math.max(widths.whole, #part.whole)
            widths.fraction = math.max(widths.fraction, #part.fraction)
            widths.exponent = math.max(widths.exponent, #tostring(math.abs(part.exponent or 0)))
            parts[position] = part
        else
            parts[position] = { special = sign .. (value ~= value and "nan" or "inf") }
        end
    end
    return parts, widths
end

local function float_texts(elements, dtype, plus)
    local parts, widths = float_parts(elements, dtype, plus or "")
    local texts = {}
    for position, part in ipairs(parts) do
        local tail = part.exponent
            and pad_right(part.fraction, widths.fraction, "0")
                .. ("e%+0" .. widths.exponent + 1 .. "d"):format(part.exponent)
            or pad_right(part.fraction or "", widths.fraction)
        texts[position] = part.special or pad_left(part.whole, widths.whole) .. "." .. tail
    end
    return texts
end

local function aligned(texts)
    local width = 0
    for _, text in ipairs(texts) do
        width = math.max(width, #text)
    end
    for position, text in ipairs(texts) do
        texts[position] = pad_left(text, width)
    end
    return texts
end

local function map(elements, convert, ...)
    local results = {}
    for position, value in ipairs(elements) do
        results[position] = convert(value, ...)
    end
    return results
end

local function component(value, name)
    return value[name]
end

local function complex_texts(elements, dtype)
    local part = values.real_dtype(dtype)
    local texts = aligned(float_texts(map(elements, component, "re"), part))
    for position, text in ipairs(aligned(float_texts(map(elements, component, "im"), part, "+"))) do
        texts[position] = texts[position] .. text:gsub(" *$", "i%0", 1)
    end
    return texts
end

---The text of each element, all of one width.
---@param elements any[]
---@param dtype gpuops.Dtype
---@return string[]
function columns.texts(elements, dtype)
    if dtype.kind == "c" then
        return complex_texts(elements, dtype)
    elseif dtype.kind == "f" then
        return aligned(float_texts(elements, dtype))
    end
    return aligned(map(elements, dtype.kind == "b" and tostring or digits.integer, dtype))
end

return columns
