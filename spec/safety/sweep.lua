-- Runs trials of the sections, with one allocator's nth request failing, or that and the next, or
-- that and all later ones. Prints a line for each fault, then "N trials, N faults".
--
--   sweep.lua ALLOCATOR CACHES TRIALS SEED [SECTION ...]
--
-- CACHES is "warm", for trials in this process; "disk", for each in a process that has loaded
-- nothing; or "cold", for that with an empty kernel cache. TRIALS is "all", or how many to pick at
-- random for each section.
local host = require "host"
local sections = require "spec.safety.sections"

local allocator, caches, trials, seed = ...
local chosen = select(5, ...) and { select(5, ...) } or sections
local trial_file = package.searchpath("spec.safety.trial", package.path)

local SPANS, NEVER, REPEATS = { 1, 2, 1 << 40 }, 1 << 60, 3
local SECONDS_FOR_A_TRIAL = 120

local function litter()
    local names = host.list(os.getenv "TMPDIR")
    for _, name in ipairs(host.list ".") do
        names[#names + 1] = not name:find "^a%.%l%l%l$" and name or nil
    end
    return table.concat(names, ", ")
end

local function run_trial(name, first, last)
    host.alarm(SECONDS_FOR_A_TRIAL)
    local succeeded, result = host.in_new_state(trial_file, name, allocator, first, last)
    assert(succeeded, result)
    assert(litter() == "", "files are left: " .. litter())
    return tonumber(result)
end

local function held()
    require "gpuops".memory.trim()
    return host.blocks() + #host.list "/proc/self/fd"
end

-- A cache grows once, and a leak every time.
local function run_warm(name, first, last)
    for _ = 1, REPEATS do
        local before = held()
        local requests = run_trial(name, first, last)
        if held() <= before then
            return requests
        end
    end
    error("blocks or descriptors leak", 0)
end

local function empty_kernel_cache()
    local folder = os.getenv "GPUOPS_CACHE_DIR"
    for _, name in ipairs(host.list(folder)) do
        assert(os.remove(folder .. "/" .. name))
    end
end

-- Leaks are for LeakSanitizer to find here, as the child exits.
local function run_apart(name, first, last)
    if caches == "cold" then
        empty_kernel_cache()
    end
    local report <close> = io.tmpfile()
    local status = host.in_child(function()
        local succeeded, result = pcall(run_trial, name, first, last)
        report:write(result):flush()
        return succeeded and 0 or 1
    end)
    report:seek "set"
    local result = report:read "a"
    return status == 0 and tonumber(result) or error(("status %d: %s"):format(status, result), 0)
end

local run = caches == "warm" and run_warm or run_apart
local trial_count, fault_count = 0, 0

local function try(name, first, span)
    local label = ("%s, %s requests %d to %d"):format(name, allocator, first, first + span - 1)
    io.stderr:write(label, "\n") -- the last line places a crash
    local succeeded, fault = pcall(run, name, first, first + span - 1)
    trial_count = trial_count + 1
    if not succeeded then
        fault_count = fault_count + 1
        print(("%s: %s"):format(label, fault))
    end
end

local function sweep(name)
    if caches == "disk" then
        run(name, NEVER, NEVER)
    end
    local requests = run(name, NEVER, NEVER)
    if trials == "all" then
        for first = 1, requests do
            for _, span in ipairs(SPANS) do
                try(name, first, span)
            end
        end
    elseif requests > 0 then
        for turn = 1, tonumber(trials) do
            try(name, math.random(requests), SPANS[#SPANS - (turn - 1) % #SPANS])
        end
    end
end

io.stdout:setvbuf "line"
math.randomseed(tonumber(seed))
for _, name in ipairs(chosen) do
    sweep(name)
end
print(("%d trials, %d faults"):format(trial_count, fault_count))
