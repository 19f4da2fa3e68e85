-- Finds what the annotations say about a name or a value.
local gpu = require "gpuops"
local index = require "cli.annotations".read(require "cli.sources")

local topics = { module = index.module, classes = index.classes, aliases = index.aliases }

---A table's keys in order.
function topics.sorted_keys(map)
    local keys = {}
    for key in pairs(map) do
        keys[#keys + 1] = key
    end
    table.sort(keys)
    return keys
end

---A type as the reader sees it, without the module's prefix.
function topics.short(type_name)
    return (type_name:gsub("gpuops%.", ""))
end

local function takes_array_first(topic)
    local first = topic.parameters and topic.parameters[1]
    local type_name = first and first.type:gsub("Like", "") or ""
    return type_name == "any" or type_name:find "Array%f[^%w%[]"
end

-- An array inherits from the module only the functions that take it first.
local function gather(topic, members, order, only_methods)
    for _, name in ipairs(topic.order) do
        local member = topic.members[name]
        if not members[name] and name:sub(1, 2) ~= "__" and (not only_methods or takes_array_first(member)) then
            members[name], order[#order + 1] = member, name
        end
    end
    for _, parent in ipairs(topic.parents or { topic.type }) do
        if index.classes[parent] then
            gather(index.classes[parent], members, order, parent == "gpuops")
        end
    end
    return members, order
end

---A topic's members with those that it inherits, by name; and their names in order.
function topics.members(topic)
    return gather(topic, {}, {})
end

local function follow(topic, path)
    for name in path:gmatch "[^.:]+" do
        topic = topic and topics.members(topic)[name]
    end
    return topic
end

---Whether a topic is a table of functions, such as `linalg`.
function topics.is_namespace(topic)
    local class = topic.type and index.classes[topic.type] or topic
    for _, member in pairs(class.members) do
        if member.parameters and not member.is_method then
            return class ~= index.classes["gpuops.Dtype"] and class ~= index.classes["gpuops.Array"]
        end
    end
    return false
end

local function add_members(all, seen, prefix, owner)
    seen[owner] = true
    for _, name in ipairs(owner.order) do
        local member = owner.members[name]
        all[#all + 1] = { prefix .. (member.is_method and ":" or ".") .. name, member }
    end
    for _, name in ipairs(owner.order) do
        local member = owner.members[name]
        local inner = topics.is_namespace(member) and (index.classes[member.type] or member)
        if inner and not seen[inner] then
            add_members(all, seen, prefix .. "." .. name, inner)
        end
    end
end

local function types_mentioned(topic)
    local types = { topic.type }
    for _, list in ipairs { topic.parameters or {}, topic.returns or {}, topic.overloads or {} } do
        for _, item in ipairs(list) do
            types[#types + 1] = item.type or item
        end
    end
    return table.concat(types, " ") .. " " .. table.concat(topic.parents or {}, " ")
end

local function list_topics()
    local all, seen = {}, {}
    add_members(all, seen, "gpuops", index.module)
    for _, entry in ipairs(all) do -- which grows as types are met
        for name in types_mentioned(entry[2]):gmatch "[%w_.]+" do
            local topic = index.classes[name] or index.aliases[name]
            if topic and not seen[topic] then
                all[#all + 1] = { topics.short(name), topic }
                add_members(all, seen, topics.short(name), topic)
            end
        end
    end
    return all
end

---Every public topic, as { name, topic }: the module's, those of its tables, then the types'.
topics.all = list_topics()

local function live_value(name)
    ---@type any
    local found = name:find "^gpuops%." and gpu or nil
    for key in name:gmatch "[.:]([%w_]+)" do
        found = type(found) == "table" and found[key] or found == gpu and package.loaded["gpuops." .. key] or nil
    end
    return found
end

-- A table that is described as a whole, such as `vec`, speaks for what it holds.
local function follow_in_module(path)
    local owner = live_value("gpuops." .. path) and path:match "^(.*)%."
    owner = owner and follow(index.module, owner)
    return follow(index.module, path) or owner and not next((topics.members(owner))) and owner
end

---The topic and full name for "sum", "gpu.linalg.solve", "solve", "Array" or "rng:normal".
function topics.by_name(name)
    local path = name:gsub("^gpuops%f[.\0]%.?", ""):gsub("^gpu%.", "")
    local topic = follow_in_module(path)
    if topic then
        return topic, path == "" and "gpuops" or "gpuops." .. path
    end
    for _, ending in ipairs { path, path:match "[.:]([^.:]+)$" } do
        topic = index.classes["gpuops.Array"].members[ending] -- "size" is an array's before it is a job's
        if topic then
            return topic, (topic.is_method and "Array:" or "Array.") .. ending
        end
        for _, entry in ipairs(topics.all) do
            if ("." .. entry[1]):gsub(":", "."):sub(-#ending - 1) == "." .. ending:gsub(":", ".") then
                return entry[2], entry[1]
            end
        end
    end
end

local function name_in_module(value)
    for _, entry in ipairs(topics.all) do
        local found = live_value(entry[1])
        if rawequal(found, value) or found ~= found and value ~= value then
            return entry[1]
        end
        for key, held in next, type(found) == "table" and found or {} do
            if rawequal(held, value) then
                return entry[1] .. "." .. key
            end
        end
    end
end

---The topic and the name of an object's class.
function topics.by_class(value)
    local metatable = debug.getmetatable(value)
    local name = metatable and rawget(metatable, "__name")
    local wanted = type(name) == "string" and name:gsub("^gpuops[. ]", ""):gsub("[_ ]", ""):lower()
    for class_name, class in pairs(index.classes) do
        if topics.short(class_name):lower() == (wanted == "scalar" and "array" or wanted) then
            return class, topics.short(class_name)
        end
    end
end

---The topic and full name for a value of the module, a method, or an object's class.
function topics.by_value(value)
    if rawequal(value, gpu) then
        return index.module, "gpuops"
    end
    local name = value ~= nil and name_in_module(value)
    if not name and type(value) == "function" and debug.getinfo(value, "S").what == "C" then
        -- The closures of gpuops carry the name that their errors give.
        name = select(2, debug.getupvalue(value, 2))
    end
    if type(name) == "string" then
        return topics.by_name(name)
    end
    return topics.by_class(value)
end

-- A function of `...` alone spells out its arguments in that parameter's text, up to a semicolon.
local function usage_of(topic)
    local first = topic.parameters[1]
    if #topic.parameters == 1 and first.name == "..." and first.text ~= "" then
        return first.text:match "^([^;]*);?%s*(.*)"
    end
end

-- The keys of a table of options, given its type.
local function keys_of(type_name)
    local keys, class = {}, index.classes[type_name]
    if class then
        return (select(2, topics.members(class)))
    end
    for key in (index.aliases[type_name] and index.aliases[type_name].type or type_name):gmatch "([%w_]+)%??:" do
        keys[#keys + 1] = key
    end
    return keys
end

-- A last table of options is shown by its keys, less those that have a position too.
local function shown_name(parameter, earlier)
    if parameter.name ~= "options" then
        return parameter.name
    end
    local keys = {}
    for _, key in ipairs(keys_of(parameter.type)) do
        keys[#keys + 1] = not earlier[key] and key or nil
    end
    return "{" .. table.concat(keys, ", ") .. "}"
end

---How a function is called, as "name(a [, axis])".
function topics.signature(name, topic)
    local words, earlier = {}, {}
    for position, parameter in ipairs(topic.parameters) do
        local word = (position > 1 and ", " or "") .. shown_name(parameter, earlier)
        earlier[parameter.name] = true
        words[position] = parameter.optional and (position > 1 and " [" or "[") .. word .. "]" or word
    end
    return ("%s(%s)"):format(name, usage_of(topic) or table.concat(words))
end

---The set of keys that a function's table of options may have.
function topics.option_keys(topic)
    local keys, usage = {}, usage_of(topic)
    for key in (usage and usage:match "[%[{].*" or ""):gmatch "[%a_][%w_]*" do
        keys[key] = true
    end
    for _, parameter in ipairs(usage and {} or topic.parameters) do
        for _, key in ipairs(parameter.name == "options" and keys_of(parameter.type) or {}) do
            keys[key] = true
        end
    end
    for _, class in ipairs(topics.option_classes(topic)) do
        for _, key in ipairs(keys_of(class)) do
            keys[key] = true
        end
    end
    return keys
end

---A function's parameters that its signature does not explain, and any remark on the others.
function topics.parameters(topic)
    local usage, remark = usage_of(topic)
    return usage and {} or topic.parameters, remark ~= "" and remark or nil
end

local function has_optional_field(class)
    for _, member in pairs((topics.members(class))) do
        if member.optional then
            return not topics.is_namespace(class) and class.parents[1] ~= "gpuops"
        end
    end
end

---The names of the classes that describe a function's tables of options.
function topics.option_classes(topic)
    local names = {}
    for _, parameter in ipairs(topic.parameters) do
        for name in parameter.type:gmatch "[%w_.]+" do
            names[name] = index.classes[name] and has_optional_field(index.classes[name]) or nil
        end
    end
    return topics.sorted_keys(names)
end

-- Each section's title, then the files whose functions it holds.
local sections = {
    { "Dtypes", "dtypes", "limits", "constant" },
    { "Arrays", "arrays", "ranges", "grids", "assemble", "rearrange", "pad" },
    { "Elementwise", "elementwise" },
    { "Reductions", "reductions", "moments", "summaries", "running" },
    { "Indices", "gather", "compact", "search" },
    { "Order", "sort", "ranking", "order", "quantiles", "histograms" },
    { "Products", "products", "matmul", "contraction", "series" },
    { "Sampled functions", "calculus" },
    { "Gradients", "derivatives", "custom", "checking" },
    { "Kernels", "kernels" },
    { "Records", "records" },
    { "Transformations", "transformations" },
    { "Files", "files", "colours" },
    { "Terminal", "plot", "imshow", "progress" },
    { "Devices", "gpuops", "compile", "streams", "timing" },
    { "Constants", "library" },
    { "Tables", "tables" },
}

---The names of a topic's members, as lists that each have a `title`.
function topics.groups(topic)
    local by_file, groups = {}, {}
    local members, order = topics.members(topic)
    for _, name in ipairs(order) do
        local member = members[name]
        local file = topics.is_namespace(member) and "tables" or member.group
        by_file[file] = by_file[file] or {}
        table.insert(by_file[file], name)
    end
    for _, section in ipairs(sections) do
        local group = { title = section[1] }
        for position = 2, #section do
            local names = by_file[section[position]] or {}
            table.move(names, 1, #names, #group + 1, group)
        end
        groups[#groups + 1] = group[1] and group
    end
    return groups
end

return topics
