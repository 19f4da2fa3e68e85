-- Takes measurements in child processes. Each is microseconds, or a string that says what failed.
local gpu = require "gpuops"
local median = require "bench.median"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local measure = {}

local function start(...)
    local parts = {}
    for index, words in ipairs { ... } do
        parts[index] = shell.join(words)
    end
    return assert(io.popen("exec " .. table.concat(parts, " ")))
end

local function describe_job(row)
    return ("%s %d %s"):format(row.work or row.name, row.batch, table.concat(row.inputs, " "))
end

-- Adds to `answers` what one process says of the jobs that have no answer yet.
local function answer_remaining_jobs(timer, jobs, answers)
    local done = #answers
    local child <close> = start(timer, { table.unpack(jobs, done + 1) })
    for line in child:lines() do
        answers[#answers + 1] = line:match "^result (.*)"
    end
    if #answers == done then
        answers[done + 1] = "the process died"
    end
end

-- Gives the jobs to the command `timer`, starting it afresh whenever it stops short. Returns the
-- text of each job's answer.
function measure.answers(timer, jobs)
    local answers = {}
    while #answers < #jobs do
        answer_remaining_jobs(timer, jobs, answers)
    end
    return answers
end

-- Times the rows of rows.lua or sweep.lua under the command `timer`.
function measure.calls(timer, rows)
    local jobs = {}
    for index, row in ipairs(rows) do
        jobs[index] = describe_job(row)
    end
    local results = measure.answers(timer, jobs)
    for index, answer in ipairs(results) do
        results[index] = tonumber(answer) or answer
    end
    return results
end

-- Says so if the peer is not installed. It does not import the peer, which can take seconds.
function measure.has_peer(python, peer)
    local probe = "import importlib.util, sys; print(bool(importlib.util.find_spec(sys.argv[1])))"
    local is_installed = shell.first_line { python, "-c", probe, peer:match "^%w+" } == "True"
    if not is_installed then
        print(("%s is left out: %s does not have it."):format(peer, python))
    end
    return is_installed
end

-- Calls `time(...)`, and tells the user how long the contender took.
function measure.announce(contender, time, ...)
    local begun = gpu.clock()
    time(...)
    io.stderr:write(("Timed %s in %.0f s.\n"):format(contender, gpu.clock() - begun))
end

local function with_empty_caches()
    local words = { "env" }
    for _, name in ipairs { "GPUOPS_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH" } do
        words[#words + 1] = name .. "=" .. temp.path "cache"
    end
    return words
end

-- Returns the microseconds from a process's start to its first line, and that line.
local function await_first_line(...)
    local begun = gpu.clock()
    local child <close> = start(...)
    local line = child:read() or error("the process printed nothing", 0)
    return 1e6 * (gpu.clock() - begun), line
end

local process_timers = {}

function process_timers.warm(command, samples)
    await_first_line(command)
    return median(samples, function() return await_first_line(command) end)
end

function process_timers.cold(command, samples)
    return median(samples, function() return await_first_line(with_empty_caches(), command) end)
end

function process_timers.compile(command)
    local _, line = await_first_line(with_empty_caches(), command, { "compile" })
    return tonumber(line) or line
end

-- Times `command`, which behaves as first_kernel.lua does, in the way that `kind` names.
function measure.process(kind, command, samples)
    return (select(2, pcall(process_timers[kind], command, samples)))
end

return measure
