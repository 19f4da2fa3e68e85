-- Runs spec files side by side, each in a process of its own, from the project's root:
--
--   gpuops spec/runner/main.lua [file[@device] ...]
--
-- With no arguments it runs every file, and those of spec/runner/emulated.lua on the emulator too.
-- It reads JOBS, FILTER, EXCLUDE_TAGS, WRAPPER, TIME_LIMIT and LOGS from the environment.
local _ = _VERSION == "Lua 5.4" or require "spec.runner.lua55"
local invocation = require "spec.support.invocation"
local lfs = require "lfs"
local shell = require "spec.support.shell"
local tap = require "spec.runner.tap"
local temp = require "spec.support.temp"

local FAILURES_SHOWN, LINES_SHOWN, COLUMNS_SHOWN = 8, 16, 240

local function setting(name)
    local value = os.getenv(name)
    return value ~= "" and value or nil
end

local command = shell.first_line { "realpath", invocation.command }
local logs = setting "LOGS" or command:gsub("[^/]*$", "spec-logs")
local durations_path = logs .. "/durations"

local function read_durations()
    local durations = {}
    if lfs.attributes(durations_path) then
        for seconds, file in temp.read(durations_path):gmatch "(%d+) ([^\n]+)" do
            durations[file] = tonumber(seconds)
        end
    end
    return durations
end

local function write_durations(durations)
    local lines = {}
    for file, seconds in pairs(durations) do
        lines[#lines + 1] = ("%d %s\n"):format(seconds, file)
    end
    temp.write(durations_path, table.concat(lines))
end

-- By the last run's times. Files that it did not time go first, the largest leading.
local function sort_longest_first(files, durations)
    local cost = {}
    for _, file in ipairs(files) do
        cost[file] = durations[file] or 1e6 + (lfs.attributes(file, "size") or 0)
    end
    table.sort(files, function(left, right) return cost[left] > cost[right] end)
end

local function log_path(file)
    return ("%s/%s.log"):format(logs, file:gsub("/", "-"))
end

-- A shell command that runs one file, and then prints "status seconds file".
local function job(name)
    local file, device = name:match "^([^@]*)@?(.*)$"
    device = device ~= "" and device or invocation.device
    local busted = { command, "spec/runner/busted_command.lua", "--output=TAP", "--verbose", file }
    busted[#busted + 1] = setting "FILTER" and "--filter=" .. setting "FILTER"
    busted[#busted + 1] = setting "EXCLUDE_TAGS" and "--exclude-tags=" .. setting "EXCLUDE_TAGS"
    return ("start=$(date +%%s); %s GPUOPS_TEST_COMMAND=%s timeout --foreground %s %s %s >%s 2>&1; "
        .. "echo $? $(($(date +%%s) - start)) %s"):format(
        device and "GPUOPS_DEVICE=" .. shell.quote(device) or "",
        shell.quote(command), shell.quote(setting "TIME_LIMIT" or 900), setting "WRAPPER" or "",
        shell.join(busted), shell.quote(log_path(name)), shell.quote(name))
end

local function start_jobs(files)
    local jobs = {}
    for index, file in ipairs(files) do
        jobs[index] = job(file)
    end
    local at_once = setting "JOBS" or shell.first_line { "nproc" }
    local list = temp.file(table.concat(jobs, "\0"))
    return assert(io.popen(shell.join { "xargs", "-0rn1", "-a", list, "-P", at_once, "sh", "-c" }))
end

local function print_failures(file, failures)
    for index = 1, math.min(#failures, FAILURES_SHOWN) do
        local failure = failures[index]
        print("  FAILED: " .. failure.title)
        for line = 1, math.min(#failure, LINES_SHOWN) do
            print("      " .. failure[line]:sub(1, COLUMNS_SHOWN))
        end
    end
    if #failures > 0 then
        print("  In full: " .. log_path(file))
    end
end

local function run(files, durations)
    local passed, failed, skipped, unreported = 0, 0, 0, #files
    local finished_jobs <close> = start_jobs(files)
    for line in finished_jobs:lines() do
        local status, seconds, file = line:match "^(%d+) (%d+) (.*)$"
        local result = tap.read(temp.read(log_path(file)), tonumber(status))
        print(("%-4s %-44s %4d pass %3d fail %3d skip %4d s"):format(
            #result.failures == 0 and "ok" or "FAIL", file,
            result.passed, #result.failures, result.skipped, seconds))
        print_failures(file, result.failures)
        passed, skipped = passed + result.passed, skipped + result.skipped
        failed, unreported = failed + #result.failures, unreported - 1
        durations[file] = tonumber(seconds)
    end
    return passed, failed + unreported, skipped
end

local function whole_suite()
    local files = shell.lines { "find", "spec", "-name", "*_spec.lua" }
    for _, file in ipairs(require "spec.runner.emulated") do
        files[#files + 1] = file .. "@emulator"
    end
    return files
end

io.stdout:setvbuf "line"
assert(os.execute(shell.join { "mkdir", "-p", logs }))
local files = ... and { ... } or whole_suite()
local durations = read_durations()
sort_longest_first(files, durations)
local passed, failed, skipped = run(files, durations)
write_durations(durations)
print(("%d passed, %d failed, %d skipped"):format(passed, failed, skipped))
os.exit(failed == 0 and passed + skipped > 0, true)
