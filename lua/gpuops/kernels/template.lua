-- Kernel text with ${names} in it.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local template = {}

-- A table's metatable may have a function `c_text` that spells it.
local function text_of(value, name)
    local metatable = getmetatable(value)
    if type(value) == "string" then
        return value
    elseif core.is_dtype(value) then
        return gpu.dtype_to_ctype(value)
    elseif type(metatable) == "table" and type(rawget(metatable, "c_text")) == "function" then
        return metatable.c_text(value)
    elseif math.type(value) == "integer" and value > -(1 << 31) and value < 1 << 31 then
        return gpu.c_constant(value, gpu.int32)
    elseif values.is_weak(value) or core.is_scalar(value) or core.is_record(value) then
        return gpu.c_constant(value)
    end
    return core.raise("${%s} is %s; it must be a dtype, a string or a scalar", name,
        core.describe(value))
end

local function look_up(names, path)
    local value = names
    for key in (path .. "."):gmatch "(.-)%." do
        if type(value) ~= "table" and not core.is_dtype(value) then
            return nil
        end
        value = value[key]
    end
    return value
end

local function check_length(bytes)
    if bytes > core.max_text_bytes then
        core.raise("the text is too long: the limit on kernel text is %d bytes", core.max_text_bytes)
    end
end

---The text with each `${name}` or `${name.key}` replaced by its value in C.
---@param text string
---@param names table<string, any>
---@return string
function template.render(text, names)
    local replaced_bytes = 0
    check_length(#text)
    local rendered = text:gsub("%${([^{}\n]*)(}?)", function(inside, closer)
        local name = (inside:match "^.*%S" or ""):match "%S.*" or ""
        if closer == "" then
            core.raise("${%s has no closing brace", name)
        end
        local value = look_up(names, name)
        if value == nil then
            core.raise("no value is given for ${%s}", name)
        end
        local replacement = text_of(value, name)
        replaced_bytes = replaced_bytes + #replacement
        check_length(replaced_bytes)
        return replacement
    end)
    check_length(#rendered)
    return rendered
end

---The text with dtypes, strings and numbers in the places of its `${names}`.
---@param text string
---@param names? table<string, any>
---@return string
function template.template(text, names)
    if type(text) ~= "string" then
        core.raise("the text must be a string, not %s", core.describe(text))
    elseif names ~= nil and type(names) ~= "table" then
        core.raise("expected a table of names, not %s", core.describe(names))
    end
    return template.render(text, names or {})
end

return template
