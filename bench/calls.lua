-- Prints the table of rows.lua or of sweep.lua.
local groups = require "bench.sweep"
local holds = require "bench.holds"
local invocation = require "spec.support.invocation"
local measure = require "bench.measure"
local quit = require "bench.options".quit
local report = require "bench.report"
local shell = require "spec.support.shell"
local suites = require "bench.rows"

local OWN_STARTS, PEER_STARTS = 5, 3

local bare_driver = invocation.command:gsub("[^/]*$", "bare-driver", 1)

local function choose_rows(suite, names, options)
    local group = options.on_gpu and #names == 1 and groups[names[1]]
    if group or #names == 0 then
        return group or suite.rows, group and group[1].peers or suite.peers
    end
    local by_name, known, chosen = {}, {}, {}
    for index, row in ipairs(suite.rows) do
        known[index], by_name[row.name] = row.name, row
    end
    for index, name in ipairs(names) do
        chosen[index] = by_name[name]
            or quit(("no row '%s' on %s; there are %s, and the tables of bench/programs/tables.lua"):format(
                name, options.device, table.concat(known, ", ")))
    end
    return chosen, suite.peers
end

local function time_contender(name, results, timer, first_kernel, starts)
    local rows, result_of = {}, {}
    for _, result in ipairs(results) do
        local row = result.row
        local takes_part = name == "gpuops" or name == "baseline" or not row.peers or holds(row.peers, name)
        if takes_part and row.process then
            result.times[name] = measure.process(row.process, first_kernel, starts)
        elseif takes_part then
            rows[#rows + 1], result_of[#rows + 1] = row, result
        end
    end
    for index, time in ipairs(measure.calls(timer, rows)) do
        local times = result_of[index].times
        times[name] = time
    end
end

local function time_gpuops(name, results, command)
    measure.announce(name, time_contender, name, results, invocation.words(command, "bench/time_gpuops.lua"),
        invocation.words(command, "bench/first_kernel.lua"), OWN_STARTS)
end

-- Returns the card's name.
local function set_gpu_floors(results, gpu_number)
    local line = shell.first_line { bare_driver, "copy", gpu_number } or quit "no copy rate"
    local rate, card = line:match "^(%d+) (.*)"
    for _, result in ipairs(results) do
        local row = result.row
        if row.bytes then
            result.floor = 1e6 * row.bytes / tonumber(rate)
        elseif row.process == "warm" then
            result.floor = measure.process("warm", { bare_driver, "start", gpu_number }, OWN_STARTS)
        end
    end
    return ("%s, which copies %.2f TB/s"):format(card, tonumber(rate) / 1e12)
end

-- Returns whether gpuops ran every row.
return function(names, options)
    local suite = options.on_gpu and suites.gpu or suites.cpu
    local rows, default_peers = choose_rows(suite, names, options)
    local results, peers = {}, {}
    for index, row in ipairs(rows) do
        results[index] = { row = row, times = {} }
    end
    local hardware = options.on_gpu and set_gpu_floors(results, options.device:match "%d+")
        or shell.first_line { "nproc" } .. " cores"

    time_gpuops("gpuops", results)
    if options.baseline then
        time_gpuops("baseline", results, options.baseline)
    end
    for _, peer in ipairs(options.peers or default_peers) do
        if holds(suite.peers, peer) and measure.has_peer(options.python, peer) then
            peers[#peers + 1] = peer
            measure.announce(peer, time_contender, peer, results, { options.python, "-B", "bench/time_peer.py", peer },
                { options.python, "bench/first_kernel.py", peer }, PEER_STARTS)
        end
    end

    print(("\nMicroseconds a call on %s (%s). Ratios under 1 favour gpuops.\n"):format(options.device, hardware))
    print(report.format(results, peers, options.baseline ~= nil))
    for _, result in ipairs(results) do
        if type(result.times.gpuops) ~= "number" then
            return false
        end
    end
    return true
end
