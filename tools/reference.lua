-- gpuops tools/reference.lua PAGE FILE...: writes the reference page from the files' annotations.
local page_path = ...

local sources = {}
for _, path in ipairs { select(2, ...) } do
    local file <close> = assert(io.open(path))
    sources[path:gsub("^lua/", "")] = file:read "a"
end
package.path, package.loaded["cli.sources"] = "src/?.lua", sources
local topics = require "cli.topics"

local lines = {
    "# Reference",
    "",
    "Every public name, as `help` describes it. `make reference` writes this page from the annotations",
    "in `types/` and `lua/`. Square brackets mark what may be left out; most of it may be given by name",
    "too, in a last table. What stands in braces is given only by name. The C functions are in",
    "[Embedding](../embedding/embedding.md), the environment variables in [Devices](devices.md), and the flags in",
    "[The command](command.md).",
}

-- The keys of a smaller table of options are told well enough by the signature.
local MOST_UNLINKED_KEYS = 4

local function sentence(text)
    return (text:gsub("^%l", string.upper):gsub("[^.]$", "%0."))
end

local function code(text)
    return "`" .. topics.short(text) .. "`"
end

local function describe(topic)
    local parts = { sentence(topic.text or "") }
    if not topic.parameters then
        return (topic.type and code(topic.type) .. ". " or "") .. parts[1]
    end
    local parameters, remark = topics.parameters(topic)
    parts[#parts + 1] = remark and sentence(remark)
    for _, parameter in ipairs(parameters) do
        parts[#parts + 1] = parameter.text ~= "" and code(parameter.name) .. ": " .. sentence(parameter.text) or nil
    end
    for _, class in ipairs(topics.option_classes(topic)) do
        local name, _, keys = topics.short(class), topics.members(topics.classes[class])
        parts[#parts + 1] = #keys > MOST_UNLINKED_KEYS and ("See [%s](#%s)."):format(name, name:lower()) or nil
    end
    return table.concat(parts, " ")
end

local function add_table(heading, text, members, names)
    lines[#lines + 1] = ("\n%s\n\n%s| Name | Meaning |\n|---|---|"):format(heading, text and text .. "\n\n" or "")
    for _, name in ipairs(names) do
        local topic = members[name]
        local shown = (topic.is_method and ":" or "") .. name
        local title = code(topic.parameters and topics.signature(shown, topic) or shown)
        lines[#lines + 1] = ("| %s | %s |"):format(title:gsub("|", "\\|"), (describe(topic):gsub("|", "\\|")))
    end
end

lines[#lines + 1] = "\n## The module"
for _, group in ipairs(topics.groups(topics.module)) do
    add_table("### " .. group.title, nil, topics.module.members, group)
end

lines[#lines + 1] = "\n## Tables and types"
for _, entry in ipairs(topics.all) do
    local name, topic = entry[1], entry[2]
    if name:find "^gpuops%." and topics.is_namespace(topic) or topics.classes["gpuops." .. name] and topic.order[1] then
        local inherits_module = topic.parents and topic.parents[1] == "gpuops"
        local members, names = topics.members(topic)
        names = inherits_module and topic.order or names
        add_table("### " .. name, topic.text and sentence(topic.text), members, names)
    end
end

local page <close> = assert(io.open(page_path, "w"))
assert(page:write(table.concat(lines, "\n"), "\n"))
