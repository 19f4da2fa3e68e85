-- Tells where in a line of Lua the cursor stands, for completion.

local OPENERS = { ["("] = true, ["{"] = true, ["["] = true }
local CLOSERS = { [")"] = true, ["}"] = true, ["]"] = true }

-- The name or the path of fields that ends a text, such as `gpu.fft.rfft`, or `:sum` in `(a + b):sum`.
local function name_ending(text)
    return text:match "([%w_.:%[%]]*[%w_])%s*$"
end

-- The function that is given the table or the string which starts at `start`.
local function callee_of(line, start, open, depth)
    local name = name_ending(line:sub(1, start - 1))
    if name then
        return name
    end
    local outer = open[depth]
    return outer and line:sub(outer, outer) == "(" and name_ending(line:sub(1, outer - 1)) or nil
end

---Given the line up to the cursor, describes the cursor's place.
---@param line string
---@return {text?: string, is_key?: boolean, callee?: string} place `text` is what has been typed of a string
---that is still open, and `is_key` says that a table's key may come here. `callee` is the function that either is for.
return function(line)
    local open, quote, is_escaped = {}, nil, false
    for position, character in line:gmatch "()(.)" do
        if quote then
            quote = (is_escaped or character ~= line:sub(quote, quote)) and quote or nil
            is_escaped = character == "\\" and not is_escaped
        elseif character == '"' or character == "'" then
            quote = position
        elseif OPENERS[character] then
            open[#open + 1] = position
        elseif CLOSERS[character] then
            open[#open] = nil
        end
    end
    local last = open[#open]
    if quote then
        return { text = line:sub(quote + 1), callee = callee_of(line, quote, open, #open) }
    elseif last and line:sub(last, last) == "{" and line:find "[{,;]%s*[%w_]*$" then
        return { is_key = true, callee = callee_of(line, last, open, #open - 1) }
    end
    return {}
end
