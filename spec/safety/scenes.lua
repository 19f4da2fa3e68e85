-- The circumstances in which the misuse test makes a call. A scene takes `prepare`, which makes the
-- arguments and gives a list of the values among them, and `call`, which takes that list.
local gpu = require "gpuops"
local recipes = require "spec.safety.recipes"

local scenes = {}
local random = math.random

-- What code that runs in the middle of a call may do to its arguments.
local victims, meddlings = {}, 0
local MOST_MEDDLINGS = 50

local mischief = {
    function(value) gpu.free(value) end,
    function(value) gpu.fill(value, 1 << 40) end,
    function(value) gpu.eval(value + 1) end,
    function(value) value[next(value)] = nil end,
    function(value) value[#value + 1] = 1 << 40 end,
    function(value) gpu.capture(function() gpu.fill(value, 0) end) end,
    function(value) gpu.stream():run(gpu.copy, value) end,
    function(value) require "interface".revoke(value) end,
    function() gpu.memory.trim() end,
}

local function meddle()
    meddlings = meddlings + 1
    if meddlings < MOST_MEDDLINGS and #victims > 0 then
        local victim = victims[random(#victims)]
        -- Records, Types and the like are the library's to change.
        if type(victim) == "userdata" or not getmetatable(victim) then
            pcall(mischief[random(#mischief)], victim)
        end
    end
end

local function callback()
    meddle()
    if coroutine.isyieldable() and random(2) == 1 then
        coroutine.yield()
    end
    assert(meddlings < MOST_MEDDLINGS and random(8) > 1, "a callback fails")
    local answers = { 1, 2, -1, 1 << 62, 0.5, "x", false, {}, victims[1] }
    return answers[random(#answers + 1)]
end

local Hostile = {}
for event in ("index newindex len call eq lt le concat add sub mul div unm tostring pairs"):gmatch "%a+" do
    Hostile["__" .. event] = callback
end

recipes.names.callback = callback
function recipes.names.hostile(contents)
    return setmetatable(contents, Hostile)
end

local function when_collected(action)
    setmetatable({}, { __gc = action })
end

local function plainly(prepare, call)
    victims, meddlings = prepare(), 0
    call(victims)
    victims = {}
end

local function in_coroutine(prepare, call)
    local thread, fate = coroutine.create(plainly), random(3)
    assert(coroutine.resume(thread, prepare, call))
    while fate == 1 and coroutine.status(thread) == "suspended" do
        assert(coroutine.resume(thread))
    end
    if fate == 2 then
        coroutine.close(thread)
    end
end

local function in_finalizer(prepare, call)
    when_collected(function() plainly(prepare, call) end)
end

local function with_eager_collector(action, ...)
    collectgarbage("incremental", 4, 4, 1)
    action(...)
    scenes.choose_collector()
end

-- Each cycle of the collector runs another, and the call is repeated so that cycles end inside it.
local function among_finalizers(prepare, call)
    local over = false
    local function recur()
        if not over then
            meddle()
            when_collected(recur)
        end
    end
    for _ = 1, 200 do
        when_collected(recur)
    end
    local begun = false
    when_collected(function() begun = true end)
    repeat collectgarbage "step" until begun
    plainly(prepare, call)
    over = true
end

-- A finalizer saves the arguments, whose own finalizers run before the call or during it.
local function resurrected(prepare, call)
    local saved
    local function abandon(values)
        for _ = 1, random(60) do
            when_collected(function() end)
        end
        when_collected(function() saved = values end)
    end
    abandon(prepare())
    repeat collectgarbage "step" until saved
    plainly(function() return saved end, call)
end

function scenes.choose_collector()
    local settings = {
        { "incremental", 200, 100, 13 }, { "incremental", 104, 400, 8 }, { "generational", 20, 100 },
        { "generational", 1, 10 },
    }
    collectgarbage(table.unpack(settings[random(#settings)]))
end

local weighted = {
    { 40, plainly },
    { 6, in_coroutine },
    { 4, in_finalizer },
    { 4, function(prepare, call)
        -- A deferred write may fail as the stream is entered or left.
        local stream = gpu.stream()
        local values = prepare()
        pcall(stream.run, stream, plainly, function() return values end, call)
    end },
    { 4, function(prepare, call)
        local values = prepare()
        local recorded, replay = pcall(gpu.capture, function() plainly(function() return values end, call) end)
        return recorded and pcall(replay)
    end },
    { 6, function(prepare, call)
        -- A bad index, or a lack of memory, may be raised at the return or by the wait.
        local values = prepare()
        pcall(gpu.compile(plainly), function() return values end, call)
        pcall(gpu.synchronize)
    end },
    { 1, function(...) with_eager_collector(among_finalizers, ...) end },
    { 1, function(...) with_eager_collector(resurrected, ...) end },
}

for _, entry in ipairs(weighted) do
    for _ = 1, entry[1] do
        scenes[#scenes + 1] = entry[2]
    end
end

return scenes
