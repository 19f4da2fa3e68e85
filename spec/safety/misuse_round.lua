-- Calls every subject some number of times in this state, and then at random as the state closes.
-- Writes a line to faults.txt for each error that is no proper message. Returns the number of subjects,
-- of calls, and of calls that succeeded.
--
-- Arguments that succeed are kept and varied, which leads calls past the first checks.
local seed, calls_each, kernel_budget = ...
local random = math.random
math.randomseed(tonumber(seed))

local at_close
CLOSED_AFTER_GPUOPS = setmetatable({}, { __gc = function() at_close() end }) -- luacheck: ignore

local gpu = require "gpuops"
local host = require "host"
local recipes = require "spec.safety.recipes"
local scenes = require "spec.safety.scenes"
local subjects = require "spec.safety.subjects"

local SECONDS_FOR_A_CALL, MEMORY_LIMIT, MOST_ACCEPTED, CALLS_AT_CLOSE = 60, 16 << 20, 8, 300

local shelves = {
    recipes.arrays, recipes.arrays, recipes.small, recipes.small, recipes.odd_arrays, recipes.odd_arrays,
    recipes.extremes, recipes.extremes, recipes.words, recipes.objects, recipes.foreign,
}

local function pick(list)
    return list[random(#list)]
end

local function any_recipe(likely_valid)
    return pick(shelves[random(likely_valid and 4 or #shelves)])
end

-- A copy of a table of recipes, with one part at any depth replaced or added.
local function varied(original, new_key)
    local copy, keys = {}, { new_key or #original + 1 }
    for key, part in pairs(original) do
        copy[key], keys[#keys + 1] = part, key
    end
    table.sort(keys, function(left, right) return tostring(left) < tostring(right) end)
    local key = new_key or pick(keys)
    if recipes.is_table(copy[key]) and random(3) > 1 then
        copy[key] = varied(copy[key])
    else
        copy[key] = any_recipe(random(4) == 1)
    end
    return copy
end

local function with_option(arguments, name)
    local copy = table.move(arguments, 1, #arguments, 1, {})
    local last = copy[#copy]
    local has_options = recipes.is_table(last) and #last == 0
    copy[has_options and #copy or #copy + 1] = varied(has_options and last or {}, name)
    return copy
end

local function choose_arguments(subject)
    if #subject.accepted > 0 and random(8) > 1 then
        local model = pick(subject.accepted)
        if random(8) == 1 then
            return model
        end
        return random(3) == 1 and with_option(model, pick(subject.options or { "unknown" })) or varied(model)
    end
    local arguments, likely_valid = {}, random(3) > 1
    for position = 1, random(0, 3) do
        arguments[position] = any_recipe(likely_valid)
    end
    return arguments
end

local calls, successes, compile_errors = 0, 0, 0

-- Later kernels fail to load or compile at once, for lack of the folder.
local function keep_to_budget()
    local stats, folder = gpu.stats(), os.getenv "TMPDIR"
    if stats.compiles + stats.disk_hits + compile_errors > tonumber(kernel_budget) then
        os.rename(folder, folder .. ".away")
        gpu.use "cpu"
    end
end

local function learn(subject, arguments, succeeded, message)
    if succeeded then
        successes = successes + 1
        local accepted = subject.accepted
        accepted[#accepted < MOST_ACCEPTED and #accepted + 1 or random(MOST_ACCEPTED // 2, #accepted)] = arguments
    elseif type(message) ~= "string" then
        return
    elseif message:find "does not compile" then
        compile_errors = compile_errors + 1
    elseif not subject.options and message:find "the options are" then
        subject.options = {}
        for name in message:match "the options are (.*)":gmatch "[%w_]+" do
            table.insert(subject.options, name)
        end
    end
end

-- A title's own __tostring may be at fault, and Lua's message says so.
local function is_proper(message)
    return type(message) == "string"
        and (not message:find "%[gpuops library%]" or message:find "'__tostring' must return a string")
end

local function misuse(subject, scene)
    local arguments = choose_arguments(subject)
    local receiver = subject.receiver
    local all = table.move(arguments, 1, #arguments, receiver and 2 or 1, { receiver })
    if receiver and random(6) == 1 then
        all[1] = pick(random(2) == 1 and recipes.odd_arrays or pick(shelves))
    end
    local description = ("%s: %s"):format(subject.title, recipes.text(all))
    local function prepare()
        local made = {}
        local is_made, values = pcall(recipes.make, all, made)
        made.arguments = is_made and table.pack(table.unpack(values, 1, #all)) or { n = 0 }
        return made
    end
    scene(prepare, function(made)
        io.stderr:write(description, "\n") -- the last line places a crash
        host.alarm(SECONDS_FOR_A_CALL)
        local succeeded, result = pcall(subject.call, table.unpack(made.arguments, 1, made.arguments.n))
        calls = calls + 1
        if succeeded and random(4) == 1 then
            pcall(gpu.eval, result)
        end
        if not succeeded and not is_proper(result) then
            local faults <close> = assert(io.open("faults.txt", "a"))
            faults:write(tostring(result), " <- ", description:sub(1, 300), "\n")
        end
        learn(subject, arguments, succeeded, result)
    end)
end

-- Values made in one finalizer have none of their own, and are used by the next.
local made_at_close = {}

function at_close()
    for _ = 1, CALLS_AT_CLOSE do
        misuse(pick(subjects), function(prepare, call)
            local made = prepare()
            made_at_close[#made_at_close + 1] = made
            call(random(2) == 1 and made or pick(made_at_close))
        end)
    end
end

CLOSED_BEFORE_GPUOPS = setmetatable({}, { __gc = at_close }) -- luacheck: ignore

gpu.save("a.npy", { 1, 2 })
gpu.save("a.npz", { x = { 1, 2 } })
gpu.write_csv("a.csv", { { 1, 2 } }, { names = { "x", "y" } })
gpu.imwrite("a.png", gpu.zeros({ 2, 2 }, "uint8"))

local device, order = gpu.device(), {}
for position, subject in ipairs(subjects) do
    table.insert(order, random(position), subject)
end
for _, name in ipairs { "emulator", "cpu", device } do
    gpu.use(name)
    gpu.memory.set_limit(MEMORY_LIMIT)
end
for _, subject in ipairs(order) do
    scenes.choose_collector()
    for _ = 1, tonumber(calls_each) do
        gpu.use(device)
        keep_to_budget()
        gpu.memory.set_limit(MEMORY_LIMIT)
        misuse(subject, pick(scenes))
    end
end
return ("%d %d %d"):format(#subjects, calls, successes)
