-- The global `help`: a topic as text for the terminal.
local examples = require "cli.examples"
local guides = require "cli.guides"
local topics = require "cli.topics"

local WIDTH, MOST_DESCRIBED = 80, 40

-- Adds `lead` and then the words of `text`, going on in lines indented to the same column.
local function add_wrapped(lines, lead, text)
    local line, indent = lead, (" "):rep(#lead)
    for word in text:gmatch "%S+" do
        if #line + #word > WIDTH and #line > #lead then
            lines[#lines + 1], line = line, indent
        end
        line = line .. word .. " "
    end
    lines[#lines + 1] = line
end

-- Each row is a name and a text.
local function add_rows(lines, title, rows)
    local width = 0
    for _, row in ipairs(rows) do
        width = math.max(width, #row[1])
    end
    if width > 0 then
        lines[#lines + 1] = title and "\n" .. title or ""
    end
    for _, row in ipairs(rows) do
        add_wrapped(lines, "  " .. row[1] .. (" "):rep(width - #row[1] + 2), row[2])
    end
end

local function describe(item)
    local text, type_name = item.text or "", not item.parameters and item.type
    if not type_name then
        return text
    end
    return text == "" and topics.short(type_name) or ("%s (%s)"):format(text, topics.short(type_name))
end

local function member_rows(topic)
    local rows, members, order = {}, topics.members(topic)
    for position, name in ipairs(order) do
        rows[position] = { name, describe(members[name]) }
    end
    return rows
end

local function group_rows(topic)
    local rows = {}
    for position, group in ipairs(topics.groups(topic)) do
        rows[position] = { group.title .. ":", table.concat(group, " ") }
    end
    return rows
end

local function add_arguments(lines, topic)
    local rows, parameters, remark = {}, topics.parameters(topic)
    if remark then
        add_wrapped(lines, "", (remark:gsub("^%l", string.upper)) .. ".")
    end
    for position, parameter in ipairs(parameters) do
        rows[position] = { parameter.name, describe(parameter) }
    end
    for _, overload in ipairs(topic.overloads) do
        rows[#rows + 1] = { "or as", topics.short(overload):match "^fun(.*)" }
    end
    for _, result in ipairs(topic.returns) do
        rows[#rows + 1] = (result.type ~= "any" or result.text ~= "") and { "returns", describe(result) } or nil
    end
    add_rows(lines, nil, rows)
    for _, class in ipairs(topics.option_classes(topic)) do
        add_rows(lines, topics.short(class) .. ":", member_rows(topics.classes[class]))
    end
end

local function add_members(lines, topic)
    local rows = member_rows(topic)
    if #rows <= MOST_DESCRIBED then
        add_rows(lines, nil, rows)
        return
    end
    if topic.class and topic ~= topics.module then
        add_rows(lines, nil, member_rows { members = topic.members, order = topic.order })
        add_rows(lines, "Methods:", group_rows { members = {}, order = {}, parents = topic.parents })
    else
        add_rows(lines, nil, group_rows(topic))
    end
    lines[#lines + 1] = '\nFor one of these: help(gpuops.sum), help(a.reshape) or help "ElementwiseKernel".'
end

local function add_example(lines, code)
    if code then
        lines[#lines + 1] = "\nExample:\n  " .. code:gsub("\n", "\n  ")
    end
end

local function add_subjects(lines)
    local names = {}
    for position, guide in ipairs(guides) do
        names[position] = guide.name
    end
    lines[#lines + 1] = ""
    add_wrapped(lines, "Subjects: ", table.concat(names, ", ") .. '. For one: help "indexing".')
end

local function guide_lines(name)
    for _, guide in ipairs(guides) do
        if guide.name == name then
            local lines = { name }
            for _, paragraph in ipairs(guide) do
                lines[#lines + 1] = ""
                add_wrapped(lines, "", paragraph)
            end
            add_example(lines, guide.example)
            lines[#lines + 1] = "\nThe manual has more, in docs/" .. guide.page
            return lines
        end
    end
end

local function explain(topic, name)
    local heading = topic.parameters and topics.signature(name, topic)
        or topic.type and name .. ": " .. topics.short((topics.aliases[topic.type] or topic).type) or name
    local lines = { heading }
    local text = topic.text or topic.type and topics.classes[topic.type] and topics.classes[topic.type].text
    if text then
        lines[#lines + 1] = ""
        add_wrapped(lines, "", text)
    end
    if topic.parameters then
        add_arguments(lines, topic)
    elseif topic.type ~= "gpuops.Array" then
        add_members(lines, topic)
    end
    add_example(lines, examples[name:gsub("^gpuops%.", ""):gsub("^Array:", "")])
    if topic == topics.module then
        add_subjects(lines)
    end
    return lines
end

local function search(text)
    local rows = {}
    for _, entry in ipairs(topics.all) do
        local name, summary = entry[1], entry[2].text or ""
        if #rows < MOST_DESCRIBED and (name .. " " .. summary):lower():find(text:lower(), 1, true) then
            rows[#rows + 1] = { name, summary }
        end
    end
    local lines = { ("No help for %q. help() lists what there is."):format(text) }
    add_rows(lines, "These mention it:", rows)
    return lines
end

local function lines_about(subject)
    local is_name = type(subject) == "string"
    local guide, topic, name = guide_lines(subject), (is_name and topics.by_name or topics.by_value)(subject)
    if guide or topic then
        return guide or explain(topic, name)
    end
    return is_name and search(subject)
        or { ("No help for this %s value. help() lists what there is."):format(type(subject)) }
end

return function(...)
    local lines = lines_about(select("#", ...) == 0 and "gpuops" or (...))
    print((table.concat(lines, "\n"):gsub(" +%f[\n\0]", "")))
end
