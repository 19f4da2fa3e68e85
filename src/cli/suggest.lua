-- Suggests the right spelling for an uncaught error. It runs in the message handler, so the stack of
-- the call that failed is still there to look at.
local gpu = require "gpuops"
local spelling = require "gpuops.spelling"

-- What NumPy, CuPy and PyTorch call some things.
local synonyms = {
    tolist = "totable", get = "totable", asnumpy = "totable", flatten = "ravel", ["repeat"] = "repeat_",
    clone = "copy", permute = "transpose", unsqueeze = "expand_dims", cat = "concatenate", clamp = "clip",
    amax = "max", amin = "min", average = "mean", percentile = "quantile", identity = "eye", numel = "size",
    ascontiguousarray = "contiguous", tensor = "array", loadtxt = "read_csv", savetxt = "write_csv",
}

local function nearest(typed, names)
    return rawget(names, synonyms[typed] or "") ~= nil and synonyms[typed] or spelling.nearest(typed, names)
end

local function namespaces()
    local found = { [gpu] = "gpu" }
    for name, value in next, gpu do
        if type(value) == "table" then
            found[value] = "gpu." .. name
        end
    end
    return found
end

-- Lua's message names only the field, so the module notes in which table it was last sought.
local function for_missing_field(message)
    local typed = message:match "attempt to .- a nil value %(field '([%w_]+)'%)"
        or message:match "attempt to call a nil value %(method '([%w_]+)'%)"
    local misses, paths = getmetatable(gpu) or {}, namespaces()
    if not typed or typed ~= misses.last_name then
        return nil
    end
    for namespace, path in pairs(paths) do
        if rawget(namespace, typed) ~= nil and namespace ~= gpu.transformations then
            return ("%s.%s"):format(path, typed)
        end
    end
    local name = paths[misses.last_namespace] and nearest(typed, misses.last_namespace)
    return name and ("%s.%s"):format(paths[misses.last_namespace], name)
end

local function for_missing_method(message)
    local typed = message:match "an array has no attribute or method '([%w_]+)'"
    if not typed then
        return nil
    end
    local topics, members = require "cli.topics", {}
    for name in pairs(topics.members((topics.by_name "Array"))) do
        members[name] = "a.%s"
    end
    for name, value in next, gpu do
        members[name] = type(value) == "function" and "a:%s()" or members[name]
    end
    local name = nearest(typed, members)
    return name and members[name]:format(name)
end

local function is_script(frame)
    return frame.what ~= "C" and not frame.source:find "^=%[gpuops library%]" and not frame.source:find "^@cli/"
end

-- The call that the script made, and the first values of every frame from there to the error.
local function failed_call()
    local call, first_values = nil, {}
    for level = 1, math.huge do
        local frame = debug.getinfo(level, "Snf")
        if not frame or is_script(frame) then
            return call, first_values
        end
        call = frame
        for index = -1, 1, 2 do
            first_values[#first_values + 1] = select(2, debug.getlocal(level, index))
        end
    end
end

local function for_colon(call, first_values)
    local paths = namespaces()
    for _, value in ipairs(first_values) do
        if paths[value] and rawget(value, call.name) == call.func then
            return ("%s.%s(...), with a dot"):format(paths[value], call.name)
        end
    end
end

-- With a dot, a method lacks exactly one argument: the array.
local function for_dot(message, call)
    local wanted, given = message:match "expected (%d+) arguments?, got (%d+)"
    if not wanted or tonumber(wanted) ~= given + 1 or rawget(gpu, call.name) ~= call.func then
        return nil
    end
    local topic = require("cli.topics").by_value(call.func)
    local first = topic and topic.parameters and topic.parameters[1]
    if first and (first.name == "..." and first.text or first.name):find "^[amvx]%f[^%w_]" then
        return ("a:%s(%s), with a colon"):format(call.name, given == "0" and "" or "...")
    end
end

local function suggestion(message)
    local call, first_values = failed_call()
    return for_missing_field(message) or for_missing_method(message)
        or call and call.namewhat == "method" and for_colon(call, first_values)
        or call and call.namewhat == "field" and for_dot(message, call)
end

-- Returns the message, with a suggestion after it if there is one.
return function(message)
    local found = suggestion(message)
    return found and ("%s; did you mean %s?"):format(message, found) or message
end
