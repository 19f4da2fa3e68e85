-- Assertions that Busted lacks.
--
--   expect.error(fn, "text", ...)       fn raises, and the message holds each plain text;
--                                       returns the message
--   expect.contains(string, "text", ...)
--   expect.close(expected, actual[, rtol[, atol]])
--       Numbers or nested tables agree within atol + rtol * |expected| (1e-6 and 0 by default).
--       NaN matches NaN, and other values must be equal. An array stands for its :totable(),
--       and a complex value for { re =, im = }.
local expect = {}

local function missing_text(whole, ...)
    for _, text in ipairs { ... } do
        if not whole:find(text, 1, true) then
            return ("expected to find %q in:\n%s"):format(text, whole)
        end
    end
end

local function fail_if(complaint)
    if complaint then
        error(complaint, 3)
    end
end

function expect.contains(whole, ...)
    fail_if(missing_text(whole, ...))
end

function expect.error(fn, ...)
    local succeeded, message = pcall(fn)
    fail_if(succeeded and "expected an error, but the call succeeded")
    fail_if(missing_text(tostring(message), ...))
    return message
end

local function member(object, name)
    local found, value = pcall(function() return object[name] end)
    return found and value or nil
end

local function plain(value)
    if type(value) == "string" or not getmetatable(value) then
        return value
    elseif member(value, "totable") then
        return plain(value:totable())
    elseif member(value, "re") then
        return { re = value.re, im = value.im }
    end
    return value
end

local function scalars_agree(expected, actual, rtol, atol)
    if expected == actual or (expected ~= expected and actual ~= actual) then
        return true
    elseif type(expected) ~= "number" or type(actual) ~= "number" then
        return false
    end
    local size = math.abs(expected + 0.0)
    return size < math.huge and math.abs(expected + 0.0 - actual) <= atol + rtol * size
end

local function difference(expected, actual, rtol, atol, path)
    expected, actual = plain(expected), plain(actual)
    if type(expected) ~= "table" or type(actual) ~= "table" then
        return not scalars_agree(expected, actual, rtol, atol)
            and ("%s is %s, expected %s"):format(path, actual, expected)
    end
    for _, side in ipairs { expected, actual } do
        for key in pairs(side) do
            local found = (side == expected or expected[key] == nil)
                and difference(expected[key], actual[key], rtol, atol, ("%s[%s]"):format(path, key))
            if found then
                return found
            end
        end
    end
end

function expect.close(expected, actual, rtol, atol)
    fail_if(difference(expected, actual, rtol or 1e-6, atol or 0, "value"))
end

return expect
