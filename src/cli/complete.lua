-- Tab completion. It reads tables raw and takes the rest from the annotations, so it runs no
-- metamethod, and never touches a device.
local cursor = require "cli.cursor"
local gpu = require "gpuops"
local guides = require "cli.guides"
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

-- What `a.b[1].c` holds, as live fields and as annotated members; and its own topic.
local function look_up(path)
    local fields, members, topic = fields_of(_G), {}, nil
    for name in path:gmatch "[%w_]+" do
        local value = fields[math.tointeger(tonumber(name)) or name]
        topic = topics.by_value(value) or members[name]
        fields, members = fields_of(value), topic and topics.members(topic) or {}
    end
    return fields, members, topic
end

local function names_after(before)
    local names = {}
    local path, separator = before:gsub(".*%.%.", ""):match "([%w_.%[%]]*)([.:])$"
    if path and not path:find "^[%a_]" then
        return names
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
    -- A character is not cut in two.
    while length > 0 and (first:byte(length + 1) or 0) >> 6 == 2 do
        length = length - 1
    end
    return first:sub(1, length)
end

local function starting_with(start, names, pattern)
    local matches = {}
    for name in pairs(names) do
        if type(name) == "string" and name:find(pattern or "") and name:sub(1, #start) == start then
            matches[#matches + 1] = name
        end
    end
    table.sort(matches)
    return matches
end

local function dtype_names()
    local names = {}
    for name, value in next, gpu do
        names[name] = select(2, topics.by_class(value)) == "Dtype" or nil
    end
    return names
end

local function help_subjects()
    local names = {}
    for _, entry in ipairs(topics.all) do
        names[entry[1]:match "^gpuops%.(.*)" or "Array"] = true
    end
    for _, guide in ipairs(guides) do
        names[guide.name] = true
    end
    return names
end

local TAKE_PATHS = " load save read_csv write_csv imread imwrite use_pack dofile loadfile open lines "

-- A string is a subject of help, a dtype or a path. Gives what has been typed of its last part, and the matches.
local function complete_string(place, list_folder)
    local callee = (place.callee or ""):match "[%w_]*$"
    if callee == "help" then
        return place.text, starting_with(place.text, help_subjects())
    end
    local dtypes = not TAKE_PATHS:find(" " .. callee .. " ", 1, true) and starting_with(place.text, dtype_names())
    if dtypes and dtypes[1] then
        return place.text, dtypes
    end
    local folder, start = place.text:match "^(.-)([^/]*)$"
    -- Hidden names are offered only if asked for, and those that a string would have to escape never.
    return start, starting_with(start, list_folder(folder == "" and "." or folder),
        (start == "" and "^[^.]" or "^") .. "[^%c\\\"']*$")
end

local function option_keys(callee)
    local topic = select(3, look_up(callee)) or callee:find "[.:]" and topics.by_name(callee:match "[%w_]*$")
    return topic and topic.parameters and topics.option_keys(topic) or {}
end

-- Gives what has been typed of a word, its matches, and what follows the word once it is whole.
local function complete_word(line, place)
    local before, start = line:match "^(.-)([%w_]*)$"
    local keys = place.is_key and place.callee and starting_with(start, option_keys(place.callee))
    if keys and keys[1] then
        return start, keys, " = "
    end
    return start, starting_with(start, names_after(before), "^[%a_][%w_]*$")
end

---Returns the text to insert, or else the choices to show.
---@param line string Up to the cursor
---@param list_folder fun(path: string): table<string, boolean> The set of its names, with a slash after folders
---@return string
---@return string?
return function(line, list_folder)
    if not line:find "%S" then
        return "    "
    end
    local place = cursor(line)
    local start, matches, ending
    if place.text then
        start, matches = complete_string(place, list_folder)
    else
        start, matches, ending = complete_word(line, place)
    end
    local insertion = common_start(matches[1] or "", matches[#matches] or ""):sub(#start + 1)
    insertion = #matches == 1 and insertion .. (ending or "") or insertion
    return insertion, insertion == "" and #matches > 1 and in_columns(matches) or nil
end
