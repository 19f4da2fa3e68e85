-- Tab completion. It reads tables raw and takes the rest from the annotations, so it runs no
-- metamethod, and never touches a device.
local topics = require "cli.topics"

local MOST_INHERITED, WIDTH = 20, 80

local KEYWORDS = [[and break do else elseif end false for function goto if in local nil not or repeat
    return then true until while]]

-- The fields of a value, and of the tables that it inherits from.
local function fields_of(value)
    local fields = {}
    for _ = 1, MOST_INHERITED do
        for key, field in next, type(value) == "table" and value or {} do
            if fields[key] == nil then
                fields[key] = field
            end
        end
        local metatable = debug.getmetatable(value)
        value = metatable and rawget(metatable, "__index")
    end
    return fields
end

-- What `a.b[1].c` holds, as live fields and as annotated members.
local function look_up(path)
    local fields, members = fields_of(_G), {}
    for name in path:gmatch "[%w_]+" do
        local value = fields[math.tointeger(tonumber(name)) or name]
        local topic = topics.by_value(value) or members[name]
        fields, members = fields_of(value), topic and topics.members(topic) or {}
    end
    return fields, members
end

local function names_after(before)
    local names = {}
    local path, separator = before:gsub(".*%.%.", ""):match "([%w_.%[%]]*)([.:])$"
    if path and not path:find "^[%a_]" then
        return names
    end
    if before:find "help%s*%(?[\"']$" then
        return topics.module.members
    end
    local fields, members = look_up(path and path:gsub(".*%[%f[%a_]", "") or "")
    for name, value in pairs(fields) do
        names[name] = separator ~= ":" or type(value) == "function" or nil
    end
    for name, member in pairs(members) do
        names[name] = names[name] or separator ~= ":" or member.parameters
    end
    for keyword in (path and "" or KEYWORDS):gmatch "%l+" do
        names[keyword] = true
    end
    return names
end

local function in_columns(names)
    local width, cells = 0, {}
    for _, name in ipairs(names) do
        width = math.max(width, #name + 2)
    end
    for position, name in ipairs(names) do
        local ends_line = position % math.max(WIDTH // width, 1) == 0 or position == #names
        cells[position] = name .. (ends_line and "\n" or (" "):rep(width - #name))
    end
    return table.concat(cells)
end

local function common_start(first, last)
    local length = 0
    while length < #first and first:byte(length + 1) == last:byte(length + 1) do
        length = length + 1
    end
    return first:sub(1, length)
end

-- Given the line up to the cursor, returns the text to insert, or else the choices to show.
return function(line)
    if not line:find "%S" then
        return "    "
    end
    local before, start = line:match "^(.-)([%w_]*)$"
    local matches = {}
    for name in pairs(names_after(before)) do
        if type(name) == "string" and name:find "^[%a_][%w_]*$" and name:sub(1, #start) == start then
            matches[#matches + 1] = name
        end
    end
    table.sort(matches)
    local insertion = common_start(matches[1] or "", matches[#matches] or ""):sub(#start + 1)
    return insertion, insertion == "" and #matches > 1 and in_columns(matches) or nil
end
