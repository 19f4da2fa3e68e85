-- Reads a script's arguments: some words, and any of its options as --name=value.

local function refuse(usage, defaults, complaint)
    local options = {}
    for name, default in pairs(defaults) do
        options[#options + 1] = ("[--%s=%s]"):format(name:gsub("_", "-"), default)
    end
    table.sort(options)
    io.stderr:write(("%s\nusage: gpuops %s %s %s\n"):format(complaint, arg[0], usage, table.concat(options, " ")))
    os.exit(2)
end

---Gives the options, and then the words. A mistake ends the script, with its usage.
---@param usage string The names of the words
---@param defaults table<string, string|number> An option that is a number by default must be one, and not negative
---@return table
---@return string ...
return function(usage, defaults)
    local options, words = setmetatable({}, { __index = defaults }), {}
    for _, word in ipairs(arg) do
        local name, text = word:match "^%-%-([%w-]+)=?(.*)"
        local key = name and name:gsub("-", "_")
        if not key then
            words[#words + 1] = word
        elseif type(defaults[key]) == "string" then
            options[key] = text
        elseif not defaults[key] then
            refuse(usage, defaults, "there is no option --" .. name)
        else
            local number = math.type(defaults[key]) == "integer" and math.tointeger(text) or tonumber(text)
            if not number or number < 0 or math.type(defaults[key]) == "integer" and number % 1 ~= 0 then
                refuse(usage, defaults, ("--%s takes a number like %s, not '%s'"):format(name, defaults[key], text))
            end
            options[key] = number
        end
    end
    if #words ~= select(2, usage:gsub("%S+", "")) then
        refuse(usage, defaults, "expected " .. usage)
    end
    return options, table.unpack(words)
end
