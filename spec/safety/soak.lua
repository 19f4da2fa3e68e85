-- Runs a mixture of operations on the current device, and prints what the process holds at the end
-- of each tenth of them, as "name first ... last" lines. It works in the current folder.
--
--   soak.lua OPERATIONS
--
-- It never collects garbage itself, so the figures are what a long script would see: for Lua's heap
-- and the device, the most during that tenth.
local gpu = require "gpuops"
local host = require "host"

local PERIODS, SAMPLES_IN_PERIOD = 10, 200

local x, total = gpu.array { 1.0, 2, 3, 4 }, gpu.zeros(4)
local drifting, generator, kept_stream = x, gpu.random.default_rng(1), gpu.stream()
local kept_step = gpu.capture(function() total:assign(total + x) end)

local function doubled_sum()
    return (x * 2):sum()
end

-- Each: its weight, how many operations it is, and a function that checks its own answer.
local mixture = {
    { 200, 2, function() assert(doubled_sum() == 20) end },
    { 200, 2, function() drifting = gpu.eval(drifting + x) end },
    { 200, 2, function() return gpu.sin(x) * x end },
    { 200, 4, function() assert(x:reshape(2, 2).T[2][1] == 2) end },
    { 100, 2, function() gpu.zeros(math.random(300)):free() end },
    { 100, 1, function() return gpu.empty(math.random(3000)) end },
    { 100, 2, function() assert(gpu.array { 1, 2, 3 }:totable()[3] == 3) end },
    { 100, 3, function() total[{ { 1, 2 } }] = x[{ { 3, 4 } }] end },
    { 100, 1, function() assert(not pcall(gpu.add, x, { 1, 2 })) end },
    { 20, 1, function() assert(not pcall(kept_stream.run, kept_stream, error)) end },
    { 20, 1, function() assert(not pcall(gpu.capture, doubled_sum)) end },
    { 50, 1, kept_step },
    { 20, 3, function() assert(kept_stream:run(doubled_sum) == 20) end },
    { 10, 4, function() assert(gpu.stream():run(doubled_sum) == 20) end },
    { 20, 2, function() kept_stream:wait(gpu.event()) end },
    { 4, 4, function() gpu.capture(function() total:assign(total + x) end)() end },
    { 20, 3, function() assert(gpu.ElementwiseKernel("T p", "T q", "q = p * p")(x)[3] == 9) end },
    { 10, 2, function() assert(gpu.ReductionKernel("T p", "T q", "p", "a * b", "q = a", "1")(x) == 24) end },
    { 20, 2, function() assert(generator:random(4)[1] < 1) end },
    { 10, 2, function() assert(x:take { 4 }[1] == 4) end },
    { 10, 1, function() assert(tostring(x):find "4") end },
    { 2, 5, function()
        local module = gpu.SourceModule "__device__ int n = 5; __global__ void count() { n++; }"
        module:get_function "count" { block = 1 }
        assert(module:get_global "n":item() == 6)
    end },
    { 1, 3, function()
        gpu.save("a.npy", x)
        assert(gpu.load "a.npy"[2] == 2)
    end },
    { 1, 3, function()
        gpu.write_csv("a.csv", x)
        assert(gpu.read_csv "a.csv"[{ 2, 1 }] == 2)
    end },
}

local deck = {}
for _, entry in ipairs(mixture) do
    for _ = 1, entry[1] do
        deck[#deck + 1] = entry
    end
end

local function resident_bytes()
    local status <close> = assert(io.open "/proc/self/status")
    return 1024 * status:read "a":match "VmRSS:%s*(%d+)"
end

local function count_mappings()
    local count = 0
    for _ in io.lines "/proc/self/maps" do
        count = count + 1
    end
    return count
end

local figures = {}

local function note(name, period, value)
    if not figures[name] then
        figures[#figures + 1], figures[name] = name, {}
    end
    figures[name][period] = math.max(figures[name][period] or 0, math.floor(value))
end

local function run(operations)
    while operations > 0 do
        local entry = deck[math.random(#deck)]
        entry[3]()
        operations = operations - entry[2]
    end
end

math.randomseed(1)
for _, entry in ipairs(mixture) do
    entry[3]()
end
for period = 1, PERIODS do
    for _ = 1, SAMPLES_IN_PERIOD do
        run(tonumber((...)) / PERIODS / SAMPLES_IN_PERIOD)
        local stats = gpu.stats()
        note("lua_heap", period, 1024 * collectgarbage "count")
        note("device_in_use", period, stats.bytes_in_use)
        note("device_with_pool", period, stats.bytes_in_use + stats.bytes_pooled)
        note("blocks", period, host.blocks())
    end
    note("resident", period, resident_bytes())
    note("malloc", period, host.malloc_bytes())
    note("descriptors", period, #host.list "/proc/self/fd")
    note("mappings", period, count_mappings())
end
for _, name in ipairs(figures) do
    print(name .. " " .. table.concat(figures[name], " "))
end
