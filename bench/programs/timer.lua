-- timer.lua SCALE BUDGET JOB: times one program, given as "file name batch form", and prints
--
--   result MICROSECONDS FIRST_RUN_SECONDS CHECKSUM LAUNCHES PEAK_BYTES
--
-- or "result" and an error. It takes only the first job, since the peak of memory and the budget for
-- compiles both last as long as the process.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"
local median = require "bench.median"

local FEWEST_BATCHES = 3

local scale, budget, job = ...
inputs.scale, budget = scale, tonumber(budget)

-- The weights make it depend on where each element is.
local function checksum(results)
    local total = 0
    for _, result in ipairs(results) do
        local flat = result:astype "float64":ravel()
        total = total + (flat:abs() * (1 + gpu.arange(flat.size) % 7)):mean()
    end
    return total
end

local function seconds_a_run(run, batch)
    local start = gpu.clock()
    for _ = 1, batch do
        gpu.eval(run())
    end
    gpu.synchronize()
    return (gpu.clock() - start) / batch
end

local function time_batches(run, batch, fewest, seconds)
    local times, deadline = {}, gpu.clock() + seconds
    repeat
        times[#times + 1] = seconds_a_run(run, batch)
    until #times >= fewest and gpu.clock() > deadline
    return times
end

local function time_job()
    local file, name, batch, form = job:match "(%S+) (%S+) (%d+) (%S+)"
    local plain, other_forms, changes_state = require("bench.programs." .. file)[name](form)
    local run = form == "plain" and plain or other_forms[form]
    batch = tonumber(batch)
    gpu.synchronize()
    local first = seconds_a_run(run, 1)
    local early = changes_state and checksum { gpu.eval(run()) }
    time_batches(run, batch, 1, budget / 5)
    local before = gpu.stats()
    local times = time_batches(run, batch, FEWEST_BATCHES, budget)
    local after = gpu.stats()
    return ("%.9g %.9g %.17g %.9g %d"):format(
        1e6 * median(#times, function(index) return times[index] end), first, early or checksum { gpu.eval(run()) },
        (after.launches - before.launches) / (#times * batch), after.bytes_peak)
end

print("result " .. tostring(select(2, pcall(time_job))):gsub("%s+", " "))
