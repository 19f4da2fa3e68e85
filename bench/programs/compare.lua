-- Times the chosen programs under gpuops, a baseline and the peers.
local holds = require "bench.holds"
local invocation = require "spec.support.invocation"
local measure = require "bench.measure"
local tables = require "bench.programs.tables"

local compare = {}

local DEFAULT_TOLERANCE = 1e-5

-- The peers that the options name and that can run the table, or else the table's own.
local function peers_of(description, options)
    local peers = {}
    for _, peer in ipairs(options.peers or description[options.on_gpu and "gpu" or "cpu"]) do
        peers[#peers + 1] = holds(description.able, peer) and peer or nil
    end
    return peers
end

local function make_sheet(description, form, options)
    local sheet = { name = description.name, form = form, peers = peers_of(description, options), rows = {} }
    for _, name in ipairs(form == "plain" and description.rows or description.forms[form] or {}) do
        if holds(options.names, description.name) or holds(options.names, name) then
            table.insert(sheet.rows, {
                name = name,
                job = ("%s %s %d"):format(description.name, name, options.on_gpu and description.gpu_batch or 1),
                tolerance = description.tolerances[name] or DEFAULT_TOLERANCE,
                results = {},
            })
        end
    end
    return sheet
end

-- Whether the name is that of a table of programs, or of a row in one.
function compare.knows(name)
    for _, description in ipairs(tables) do
        if description.name == name or holds(description.rows, name) then
            return true
        end
    end
    return false
end

-- The tables of programs that a table of calls brings with it.
function compare.brought_by(name)
    local names = {}
    for _, description in ipairs(tables) do
        names[#names + 1] = description.group == name and description.name or nil
    end
    return names
end

-- A sheet for each table and form that has a row among `options.names`.
function compare.choose(options)
    local sheets = {}
    for _, description in ipairs(tables) do
        for _, form in ipairs(options.forms) do
            local sheet = make_sheet(description, form, options)
            sheets[#sheets + 1] = #sheet.rows > 0 and sheet or nil
        end
    end
    return sheets
end

-- The figures that a timer printed, or its error as it stands.
local function parse(answer)
    local time, first, checksum, rest = answer:match "^(%S+) (%S+) (%S+)(.*)"
    if not tonumber(time or "") then
        return answer
    end
    local launches, peak = rest:match "(%S+) (%S+)"
    return {
        time = tonumber(time), first = tonumber(first), checksum = tonumber(checksum) or 0 / 0,
        launches = launches and tonumber(launches), peak = peak and tonumber(peak),
    }
end

-- `command` is nil for the gpuops that runs this.
function compare.time_gpuops(sheets, contender, command, options)
    local timer = invocation.words(command, "bench/programs/timer.lua", options.scale, options.budget)
    for _, sheet in ipairs(sheets) do
        for _, row in ipairs(sheet.rows) do
            row.results[contender] = parse(measure.answers(timer, { row.job .. " " .. sheet.form })[1])
        end
    end
end

-- One process does all of the peer's programs, each once however many forms gpuops has of it.
function compare.time_peer(sheets, peer, options)
    local jobs, rows_of = {}, {}
    for _, sheet in ipairs(sheets) do
        for _, row in ipairs(holds(sheet.peers, peer) and sheet.rows or {}) do
            if not rows_of[row.job] then
                jobs[#jobs + 1], rows_of[row.job] = row.job, {}
            end
            table.insert(rows_of[row.job], row)
        end
    end
    local timer = {
        options.python, "-B", "bench/programs/timer.py", peer, options.on_gpu and options.device or "cpu",
        options.scale, options.budget,
    }
    for index, answer in ipairs(measure.answers(timer, jobs)) do
        for _, row in ipairs(rows_of[jobs[index]]) do
            row.results[peer] = parse(answer)
        end
    end
end

return compare
