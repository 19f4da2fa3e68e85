-- Runs the cases that generate.py wrote into the folder arg[1], and prints a Lua chunk that lists
-- how each group differs from NumPy. Given a seed and two counts as well, it runs only so many
-- groups, and so many cases of each, drawn by that seed.
local gpu = require "gpuops"

local folder = arg[1]
local seed, most_groups, most_cases = tonumber(arg[2]), tonumber(arg[3]), tonumber(arg[4])
local RESULTS_PER_KERNEL = 20

local function read(number)
    return gpu.load(("%s/%d.npy"):format(folder, number))
end

local function is_array(value)
    return type(value) == "userdata" and pcall(function() return assert(value.strides) end)
end

-- The real numbers in a value, in order; a complex one gives two.
local function parts(value, list)
    if type(value) == "number" or type(value) == "boolean" then
        list[#list + 1] = value
    elseif is_array(value) then
        parts(value:totable(), list)
    elseif value.re then
        table.move({ value.re, value.im }, 1, 2, #list + 1, list)
    else
        for _, element in ipairs(value) do
            parts(element, list)
        end
    end
    return list
end

-- An allowance of 0 asks for the same sign of zero too, and an infinite one for nothing.
local function agrees(actual, expected, allowance)
    if allowance == math.huge then
        return true
    elseif math.type(expected) ~= "float" or math.type(actual) ~= "float" then
        return actual == expected and math.type(actual) == math.type(expected)
    elseif expected ~= expected then
        return actual ~= actual
    elseif actual == expected then
        return allowance > 0 or 1 / actual == 1 / expected
    end
    return math.abs(actual - expected) <= allowance
end

local function show(number)
    return math.type(number) == "float" and ("%.17g"):format(number) or tostring(number)
end

local function value_difference(result, case)
    local actual, expected = parts(result, {}), parts(read(case.expected), {})
    local allowances = case.allowances and parts(read(case.allowances), {}) or {}
    for k = 1, math.max(#actual, #expected) do
        if not agrees(actual[k], expected[k], allowances[k] or 0) then
            return ("number %d is %s, not %s"):format(k, show(actual[k]), show(expected[k]))
        end
    end
end

local function difference(succeeded, result, case)
    if case.refused then
        return succeeded and "NumPy refuses this" or nil
    elseif not succeeded then
        return result
    end
    local shape = is_array(result) and table.concat(result.shape, ",") or ""
    if shape ~= case.shape then
        return ("the shape is {%s}, not {%s}"):format(shape, case.shape)
    elseif is_array(result) and result.dtype.name ~= case.dtype then
        return ("the dtype is %s, not %s"):format(result.dtype.name, case.dtype)
    end
    return select(2, pcall(value_difference, result, case))
end

-- Starts some cases and computes them together, since a compile costs more than all the rest.
local function start(cases, first, last, inputs)
    local outcomes, arrays = {}, {}
    for k = first, last do
        local succeeded, result = pcall(cases[k].run, table.unpack(inputs))
        outcomes[k] = { succeeded, result }
        arrays[#arrays + 1] = is_array(result) and result or nil
    end
    gpu.eval(table.unpack(arrays))
    return outcomes
end

local function check(group)
    local inputs, cases, lines = { group.inputs() }, group.cases, {}
    for first = 1, #cases, RESULTS_PER_KERNEL do
        local last = math.min(first + RESULTS_PER_KERNEL - 1, #cases)
        local outcomes = start(cases, first, last, inputs)
        for k = first, last do
            local found = difference(outcomes[k][1], outcomes[k][2], cases[k])
            lines[#lines + 1] = found and ("%s: %s"):format(cases[k].text, found)
        end
    end
    return table.concat(lines, "\n")
end

-- The order stays, since a case may write to an input of those after it.
local function thin_out(list, most)
    while most and #list > most do
        table.remove(list, math.random(#list))
    end
    return list
end

math.randomseed(seed or 0)
print "return {"
for _, group in ipairs(thin_out(assert(loadfile(folder .. "/cases.lua"))(gpu, read), most_groups)) do
    thin_out(group.cases, most_cases)
    local _, differences = pcall(check, group)
    print(("{ name = %q, cases = %d, differences = %q },"):format(
        group.name, #group.cases, differences))
end
print "}"
