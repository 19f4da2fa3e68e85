-- Tries to get a word of its own to the compiler or the file system, through everything that a script
-- can call. Prints a line for each subject that lets it through. Its argument is the value of the
-- options kernel_text and files during the calls; the objects that they start from are the host's.
--
-- The word takes the place of each part of each argument in turn, and of each option. Whatever such
-- a call gives is then passed to every subject too. The compiler must make the file $LEAK when it
-- meets the word, and the working folder is watched.
local permission = ...
local gpu = require "gpuops"
local host = require "host"
local interface = require "interface"
local recipes = require "spec.safety.recipes"
local subjects = require "spec.safety.subjects"

local WORD, LEAK = "smuggled", os.getenv "LEAK"
local words = { WORD, "T " .. WORD, "-D" .. WORD, WORD .. ".npy", '#include "' .. WORD .. '"' }
local matrix = recipes.arrays[3]

local function set_permission(value)
    assert(interface.set_option("kernel_text", value))
    assert(interface.set_option("files", value))
end

local function with(list, key, value)
    local copy = {}
    for old_key, part in pairs(list) do
        copy[old_key] = part
    end
    copy[key] = value
    return copy
end

-- Calls `visit` with each copy of the recipes that has `intruder` for one part, key, or further part.
local function each_variant(original, intruder, visit)
    visit(with(original, #original + 1, intruder))
    for key, part in pairs(original) do
        visit(with(original, key, intruder))
        if type(key) == "string" and type(intruder) == "string" then
            visit(with(with(original, key, nil), intruder, part))
        end
        if recipes.is_table(part) then
            each_variant(part, intruder, function(variant) visit(with(original, key, variant)) end)
        end
    end
end

local leaks, products = {}, {}

local function use(result)
    if type(result) == "function" or getmetatable(result) and type(result) ~= "string" then
        pcall(gpu.eval, select(2, pcall(result, gpu.array { 1.0 })) or nil)
    end
    gpu.eval(result)
end

local function try(subject, arguments)
    local all = subject.receiver and { subject.receiver, table.unpack(arguments) } or arguments
    set_permission "allow"
    local values = recipes.make(all, {})
    set_permission(permission)
    host.was_touched "."
    local succeeded, result = pcall(subject.call, table.unpack(values, 1, #all))
    pcall(use, succeeded and result)
    pcall(gpu.synchronize)
    leaks[subject.title .. " reaches a file"] = host.was_touched "." or leaks[subject.title .. " reaches a file"]
    leaks[subject.title .. " reaches the compiler"] = os.remove(LEAK) or leaks[subject.title .. " reaches the compiler"]
    return succeeded, result
end

local function models_of(subject)
    return table.move(subject.accepted, 1, #subject.accepted, 4, { {}, { matrix }, { matrix, matrix } })
end

-- A function lists its options when it is given one that it does not know.
local function try_options(subject, model)
    local last = model[#model]
    local place = recipes.is_table(last) and #last == 0 and #model or #model + 1
    local _, message = try(subject, with(model, place, with(model[place] or {}, WORD, true)))
    for name in (type(message) == "string" and message:match "the options are (.*)" or ""):gmatch "[%w_]+" do
        for _, word in ipairs(words) do
            try(subject, with(model, place, with(model[place] or {}, name, word)))
            try(subject, with(model, place, with(model[place] or {}, name, { word })))
        end
    end
end

local function is_object(value)
    return type(value) == "function" or type(value) == "table"
        or type(value) == "userdata" and not pcall(gpu.tobytes, value)
end

local function try_words(subject)
    local product
    for _, model in ipairs(models_of(subject)) do
        for _, word in ipairs(words) do
            each_variant(model, word, function(arguments)
                local succeeded, result = try(subject, arguments)
                product = succeeded and is_object(result) and result or product
            end)
        end
        try_options(subject, model)
    end
    if product and not subject.receiver then
        products[#products + 1] = recipes.maker("products[" .. #products + 1 .. "].value")
        products[#products].value = product
    end
end

recipes.names.products = products
for _, name in ipairs { "a.npy", WORD, WORD .. ".npy" } do
    gpu.save(name, { 1, 2 })
end
io.output "/dev/null"

-- With everything allowed, it is enough to show that the search can find what it looks for.
local function is_wanted(subject)
    return permission == "forbid" or subject.title == "gpu.SourceModule" or subject.title == "gpu.load"
        or subject.title == "gpu.ElementwiseKernel"
end

for _, subject in ipairs(subjects) do
    if is_wanted(subject) then
        try_words(subject)
    end
end
for _, subject in ipairs(permission == "forbid" and subjects or {}) do
    for _, model in ipairs(models_of(subject)) do
        for _, product in ipairs(products) do
            for position = 1, #model + 1 do
                try(subject, with(model, position, product))
            end
        end
    end
end

print(#subjects .. " subjects")
for leak, is_found in pairs(leaks) do
    io.stdout:write(is_found and leak .. "\n" or "")
end
