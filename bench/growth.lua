-- Prints a table of the time and the memory that work takes at a usual size and at ten times that.
-- From the project's root:
--
--   build/gpuops --device cpu bench/growth.lua [pattern]
local gpu = require "gpuops"
local cases = require "bench.growth_work"
local invocation = require "spec.support.invocation"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local RUNS = 3

local function resident_megabytes(field)
    return tonumber(temp.read "/proc/self/status":match(field .. ":%s*(%d+)")) / 1024
end

-- Processor time, which other processes disturb less than the clock, and the rise in peak memory.
local function measure(make, size)
    make(size // 10 + 1)()
    local work = make(size)
    collectgarbage()
    gpu.memory.trim()
    temp.write("/proc/self/clear_refs", "5") -- forgets the peak so far
    local before, start = resident_megabytes "VmRSS", os.clock()
    work()
    print(1e3 * (os.clock() - start), resident_megabytes "VmHWM" - before)
end

local function least_in_fresh_processes(index, size)
    local milliseconds, megabytes = math.huge, math.huge
    for _ = 1, RUNS do
        local line = shell.first_line(invocation.words(nil, arg[0], index, size))
        local time, memory = assert(line):match "(%S+)\t(%S+)"
        milliseconds, megabytes = math.min(milliseconds, tonumber(time)), math.min(megabytes, tonumber(memory))
    end
    return milliseconds, megabytes
end

if arg[2] then
    return measure(cases[tonumber(arg[1])][3], math.tointeger(arg[2]))
end

print "| Work | Size | ms | ms at ten times | Ratio | MB | MB at ten times |\n|---|--:|--:|--:|--:|--:|--:|"
for index, case in ipairs(cases) do
    if case[1]:find(arg[1] or "") then
        local size = math.tointeger(case[2])
        local time, memory = least_in_fresh_processes(index, size)
        local more_time, more_memory = least_in_fresh_processes(index, 10 * size)
        print(("| %s | %d | %.1f | %.1f | %.1f | %.1f | %.1f |"):format(case[1], size, time, more_time,
            more_time / time, memory, more_memory))
        io.stdout:flush()
    end
end
