-- Prints the values of an entry: as `print` does, but with the start of a plain table's contents.
local MOST_ITEMS, DEEPEST = 24, 2

local show

-- The module and its namespaces have a metatable only to note missing names.
local function is_plain(contents)
    return getmetatable(contents) == nil or getmetatable(contents) == getmetatable(require "gpuops")
end

local function named_keys(contents)
    local keys = {}
    for key in next, contents do
        local in_list = math.type(key) == "integer" and key >= 1 and key <= #contents
        keys[#keys + 1] = not in_list and { key = key, text = show(key, DEEPEST) } or nil
    end
    table.sort(keys, function(left, right) return left.text < right.text end)
    return keys
end

local function show_table(contents, depth)
    local items, keys = {}, #contents < MOST_ITEMS and named_keys(contents) or {}
    for position = 1, math.min(#contents + #keys, MOST_ITEMS) do
        local named = keys[position - #contents]
        if named then
            local name = named.text:match '^"([%a_][%w_]*)"$' or ("[%s]"):format(named.text)
            items[position] = name .. " = " .. show(contents[named.key], depth + 1)
        else
            items[position] = show(contents[position], depth + 1)
        end
    end
    items[#items + 1] = #contents + #keys > MOST_ITEMS and "..." or nil
    return "{" .. table.concat(items, ", ") .. "}"
end

function show(value, depth)
    if depth == 0 and type(value) == "function" and value == rawget(_G, "help") then
        return 'help() lists every name; help(gpu.sum) describes one, and help "indexing" a subject.'
    elseif type(value) == "table" and is_plain(value) and depth < DEEPEST then
        return show_table(value, depth)
    end
    return type(value) == "string" and depth > 0 and ("%q"):format(value) or tostring(value)
end

return function(...)
    local texts = {}
    for position = 1, select("#", ...) do
        texts[position] = show((select(position, ...)), 0)
    end
    print(table.concat(texts, "\t"))
end
