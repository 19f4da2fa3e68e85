-- Prints gpuops beside its peers. From the project's root:
--
--   gpuops bench/main.lua [--peers=NAME,...|none] [sweep | programs | row ...]
--
-- This process opens no device, so that it cannot speed up the starts that it times.
local groups = require "bench.sweep"
local measure = require "bench.measure"
local report = require "bench.report"
local shell = require "spec.support.shell"
local suites = require "bench.rows"

local TARGET_CARD, TARGET_COPY_RATE = "NVIDIA H100 80GB HBM3", 3.0e12
local OWN_STARTS, PEER_STARTS = 5, 3

local function quit(message)
    io.stderr:write("bench: ", message, "\n")
    os.exit(false, true)
end

local command = arg[-1]
local bare_driver = command:gsub("[^/]*$", "bare-driver")
local device = shell.first_line { command, "-e", "print(gpuops.device())" } or quit "no device"
local gpu_number = device:match "^cuda:(%d+)"
local suite = gpu_number and suites.gpu or suites.cpu
local python = os.getenv "PYTHON" or not gpu_number and os.getenv "GPUOPS_TEST_PYTHON" or "python3"

local function choose(what, items, names)
    local by_name, known, chosen = {}, {}, {}
    for index, item in ipairs(items) do
        known[index] = type(item) == "table" and item.name or item
        by_name[known[index]] = item
    end
    for index, name in ipairs(names) do
        chosen[index] = by_name[name]
            or quit(("no %s '%s' on %s; there are %s"):format(
                what, name, device, table.concat(known, ", ")))
    end
    return chosen
end

local function read_arguments(words)
    local row_names, peers = {}, suite.peers
    for _, word in ipairs(words) do
        local list = word:match "^%-%-peers=(.*)"
        if list then
            local names = {}
            for name in list:gmatch "[^,]+" do
                names[#names + 1] = name ~= "none" and name or nil
            end
            peers = choose("peer", suite.peers, names)
        else
            row_names[#row_names + 1] = word
        end
    end
    local group = gpu_number and #row_names == 1 and groups[row_names[1]]
    if group then
        return group, peers == suite.peers and group[1].peers or peers
    end
    return #row_names > 0 and choose("row", suite.rows, row_names) or suite.rows, peers
end

local function keep_installed(peers)
    local probe = "import importlib.util, sys; print(bool(importlib.util.find_spec(sys.argv[1])))"
    local installed = {}
    for _, peer in ipairs(peers) do
        if shell.first_line { python, "-c", probe, peer:match "^%w+" } == "True" then
            installed[#installed + 1] = peer
        else
            print(("%s is left out: %s does not have it."):format(peer, python))
        end
    end
    return installed
end

local function takes_part(contender, row)
    for _, peer in ipairs(row.peers or suite.peers) do
        if peer == contender then
            return true
        end
    end
    return contender == "gpuops"
end

local function time_contender(name, results, timer, first_kernel, starts)
    local begun, rows, result_of = os.time(), {}, {}
    for _, result in ipairs(results) do
        local row = result.row
        if takes_part(name, row) and row.process then
            result.times[name] = measure.process(row.process, first_kernel, starts)
        elseif takes_part(name, row) then
            rows[#rows + 1], result_of[#rows + 1] = row, result
        end
    end
    for index, time in ipairs(measure.calls(timer, rows)) do
        local times = result_of[index].times
        times[name] = time
    end
    io.stderr:write(("Timed %s in %d s.\n"):format(name, os.time() - begun))
end

-- Returns the card's name.
local function set_gpu_floors_and_targets(results)
    local line = shell.first_line { bare_driver, "copy", gpu_number } or quit "no copy rate"
    local rate, card = line:match "^(%d+) (.*)"
    local scale = card == TARGET_CARD and 1 or TARGET_COPY_RATE / tonumber(rate)
    for _, result in ipairs(results) do
        local row = result.row
        if row.bytes then
            result.floor, result.target = 1e6 * row.bytes / tonumber(rate), scale * row.target
        elseif row.process == "warm" then
            result.floor = measure.process("warm", { bare_driver, "start", gpu_number }, OWN_STARTS)
        end
    end
    return ("%s, which copies %.2f TB/s"):format(card, tonumber(rate) / 1e12)
end

local rows, peers = read_arguments { ... }
peers = keep_installed(peers)
local results = {}
for index, row in ipairs(rows) do
    results[index] = { row = row, target = row.target, times = {} }
end
local hardware = gpu_number and set_gpu_floors_and_targets(results)
    or shell.first_line { "nproc" } .. " cores"

time_contender("gpuops", results, { command, "bench/time_gpuops.lua" },
    { command, "bench/first_kernel.lua" }, OWN_STARTS)
for _, peer in ipairs(peers) do
    time_contender(peer, results, { python, "-B", "bench/time_peer.py", peer },
        { python, "bench/first_kernel.py", peer }, PEER_STARTS)
end

print(("\nMicroseconds a call on %s (%s). Ratios under 1 favour gpuops.\n"):format(device, hardware))
print(report.format(results, peers))
for _, result in ipairs(results) do
    if type(result.times.gpuops) ~= "number" then
        os.exit(false, true)
    end
end
