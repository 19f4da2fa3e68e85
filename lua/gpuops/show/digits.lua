-- Numbers as decimal digits, whatever the C locale.
local digits = {}

local FLOAT64_DIGITS = 17

---An element of an integer dtype in decimal; a uint64 that has wrapped shows its true value.
---@param value integer
---@param dtype gpuops.Dtype
---@return string
function digits.integer(value, dtype)
    if value >= 0 or dtype.kind ~= "u" then
        return ("%d"):format(value)
    end
    local tens = (value >> 1) // 5
    return ("%d%d"):format(tens, value - tens * 10)
end

---Whether a float has its sign bit set, as -0.0 does.
---@param value number
---@return boolean
function digits.is_negative(value)
    return value < 0 or 1 / value < 0
end

---The size of a finite float to `count` digits: those digits, and the power of ten of the first.
---@param value number
---@param count integer
---@return string
---@return integer
function digits.rounded(value, count)
    local text = ("%." .. count - 1 .. "e"):format(math.abs(value))
    local mantissa, exponent = text:match "^(.*)e(.*)$"
    return (mantissa:gsub("%D", "")), tonumber(exponent) --[[@as integer]]
end

---The same, with the fewest digits that read back as this value of a float dtype.
---@param value number
---@param dtype gpuops.Dtype
---@return string
---@return integer
function digits.shortest(value, dtype)
    for count = 1, FLOAT64_DIGITS - 1 do
        local figures, exponent = digits.rounded(value, count)
        if dtype(tonumber(figures .. "e" .. exponent - count + 1)):item() == math.abs(value) then
            return figures, exponent
        end
    end
    return digits.rounded(value, FLOAT64_DIGITS)
end

---Digits with the point in its place: those before it, and those after it.
---@param figures string
---@param exponent integer
---@return string
---@return string
function digits.positional(figures, exponent)
    if exponent < 0 then
        return "0", ("0"):rep(-exponent - 1) .. figures
    end
    local whole = figures:sub(1, exponent + 1) .. ("0"):rep(exponent + 1 - #figures)
    return whole, figures:sub(exponent + 2)
end

---A float in its shortest form, which always has a point or an exponent: 0.1, 2.0, 1e+20, nan.
---@param value number
---@param dtype gpuops.Dtype
---@return string
function digits.float(value, dtype)
    if value ~= value then
        return "nan"
    end
    local sign = digits.is_negative(value) and "-" or ""
    if math.abs(value) == math.huge then
        return sign .. "inf"
    end
    local figures, exponent = digits.shortest(value, dtype)
    if exponent < -4 or exponent >= 16 then
        local point = #figures > 1 and "." or ""
        return ("%s%s%s%se%+03d"):format(sign, figures:sub(1, 1), point, figures:sub(2), exponent)
    end
    local whole, fraction = digits.positional(figures, exponent)
    return sign .. whole .. "." .. (fraction == "" and "0" or fraction)
end

return digits
