-- Reads LuaCATS annotations into a tree of topics, following top-level assignments and `require`
-- as an editor does. A topic has `members` by name, their `order`, and whichever of these apply:
-- text, group, type, optional, class, parents, parameters, returns, overloads, is_method.
local annotations = {}

local function new_topic(fields)
    fields.members, fields.order = {}, {}
    return fields
end

local function add_member(owner, name, topic)
    if not owner.members[name] then
        owner.order[#owner.order + 1] = name
    end
    owner.members[name] = topic
end

-- A type ends at a space that is outside brackets and joins nothing.
local function split_type(text)
    local masked = text
    for _, brackets in ipairs { "%b()", "%b{}", "%b<>", "%b[]", '%b""', "%s*|%s*", "[:,]%s+" } do
        masked = masked:gsub(brackets, function(part) return ("_"):rep(#part) end)
    end
    local length = #masked:match "^%S*"
    return text:sub(1, length), text:sub(length + 1):match "^%s*#?%s*(.*)"
end

local function read_typed_name(line)
    local name, mark, rest = line:match "^([%w_.]+)(%??)%s+(.*)"
    if name then
        local type_name, text = split_type(rest)
        return { name = name, optional = mark == "?", type = type_name, text = text }
    end
end

local tags = {}

function tags.class(block, line, reader)
    local name, parents = line:gsub("^%b()%s*", ""):match "^([%w_.]+)%s*:?(.*)"
    local class = reader.classes[name] or new_topic { class = name, parents = {} }
    reader.classes[name], block.declares = class, class
    class.text, class.overloads = class.text or block.text, class.overloads or block.overloads
    for parent in parents:gmatch "[%w_.]+" do
        table.insert(class.parents, parent)
    end
end

function tags.field(block, line, _, group)
    local field = read_typed_name(line)
    if field and block.declares and field.name ~= "private" and field.name ~= "package" then
        field.group = group
        add_member(block.declares, field.name, new_topic(field))
    end
end

function tags.alias(block, line, reader)
    local name, meaning = line:match "^(%S+)%s*(.*)"
    reader.aliases[name] = new_topic { type = split_type(meaning), text = block.text }
    block.text = nil
end

function tags.param(block, line)
    block.parameters[#block.parameters + 1] = read_typed_name(line)
end

tags["return"] = function(block, line)
    local type_name, text = split_type(line)
    table.insert(block.returns, { type = type_name, text = text })
end

function tags.overload(block, line)
    table.insert(block.overloads, line)
end

function tags.type(block, line)
    block.type = split_type(line)
end

local function read_comment(reader, file, block, comment)
    local tag, line = comment:match "^%s*@(%l+)%s*(.*)"
    if not tag then
        block.text = (block.text and block.text .. " " or "") .. comment:match "^%s*(.*)"
    elseif tags[tag] then
        tags[tag](block, line, reader, file.group)
    end
end

local read_file

local function evaluate(reader, file, expression)
    local module, rest = expression:match "^require%s*%(?[\"']([%w_.]+)[\"']%)?(.*)"
    local topic
    if module then
        topic = read_file(reader, module:gsub("%.", "/") .. ".lua")
    else
        local variable
        variable, rest = expression:match "^([%a_][%w_]*)([%w_.]*)%s*$"
        topic = file.variables[variable]
    end
    for name in (rest or ""):gmatch "[%w_]+" do
        topic = topic and topic.members[name]
    end
    return topic
end

local function assign(reader, file, target, topic)
    local path, name = target:match "^(.*)[.:]([%w_]+)$"
    local owner = path and evaluate(reader, file, path)
    if owner then
        topic.text = topic.text or owner.members[name] and owner.members[name].text
        add_member(owner, name, topic)
    elseif not path then
        file.variables[target] = topic
    end
end

local function define(file, block, is_function)
    local topic = new_topic { text = block.text, type = block.type, group = file.group }
    if is_function or block.parameters[1] or block.returns[1] then
        topic.parameters, topic.returns, topic.overloads = block.parameters, block.returns, block.overloads
    end
    return topic
end

-- A comment on an assignment describes the new name, and leaves the old one as it was.
local function assigned_topic(reader, file, block, expression)
    local topic = block.declares or evaluate(reader, file, expression)
    if not topic then
        return define(file, block, expression:find "^function")
    end
    topic.group = topic.group or file.group
    if block.text and not block.declares then
        return setmetatable({ text = block.text }, { __index = topic })
    end
    return topic
end

local function read_statement(reader, file, block, line)
    local statement = line:gsub("^local ", "")
    local name = statement:match "^function ([%w_.:]+)"
    local target, expression = statement:match "^([%w_.]+) = (.*)"
    if name then
        local topic = define(file, block, true)
        topic.is_method = name:find ":" ~= nil
        assign(reader, file, name, topic)
    elseif target then
        assign(reader, file, target, assigned_topic(reader, file, block, expression))
    elseif line:find "^return " then
        file.result = evaluate(reader, file, line:match "^return (.*)")
    end
end

-- Returns the topic of what the file returns.
function read_file(reader, path)
    if not reader.files[path] and reader.sources[path] then
        local file = { variables = {}, group = path:match "([^/]*)%.lua$" }
        reader.files[path] = file
        local block
        for line in reader.sources[path]:gmatch "[^\n]*" do
            block = block or { parameters = {}, returns = {}, overloads = {} }
            if line:find "^%-%-%-" then
                read_comment(reader, file, block, line:sub(4))
            elseif not line:find "^%-%-" then
                read_statement(reader, file, block, line)
                block = nil
            end
        end
    end
    return reader.files[path] and reader.files[path].result
end

---Reads "types/*.lua" and the library's "gpuops/*.lua". A module such as `gpuops.comm` becomes a
---member of the main one.
---@param sources table<string, string> the text of each file, by its path
---@return table index with `module`, and `classes` and `aliases` by name
function annotations.read(sources)
    local reader = { sources = sources, files = {}, classes = {}, aliases = {} }
    local paths = {}
    for path in pairs(sources) do
        paths[#paths + 1] = (path:find "^types/" or path:find "^gpuops/") and path or nil
    end
    table.sort(paths)
    for _, path in ipairs(paths) do
        read_file(reader, path)
    end
    for _, path in ipairs(paths) do
        local submodule = sources[path]:match "^%-%-%-@meta gpuops%.([%w_]+)"
        if submodule then
            add_member(reader.classes.gpuops, submodule, reader.files[path].result)
        end
    end
    return { module = reader.classes.gpuops, classes = reader.classes, aliases = reader.aliases }
end

return annotations
