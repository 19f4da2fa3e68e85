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

-- Adds to `results` what one process answers for the rows that have no result yet.
local function time_remaining_rows(timer, rows, results)
    local jobs, done = {}, #results
    for index = done + 1, #rows do
        jobs[#jobs + 1] = describe_job(rows[index])
    end
    local child <close> = start(timer, jobs)
    for line in child:lines() do
        local answer = line:match "^result (.*)"
        results[#results + 1] = answer and (tonumber(answer) or answer)
    end
    if #results == done then
        results[done + 1] = "the process died"
    end
end

-- Runs the rows under the command `timer`, starting it afresh whenever it stops short.
function measure.calls(timer, rows)
    local results = {}
    while #results < #rows do
        time_remaining_rows(timer, rows, results)
    end
    return results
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
