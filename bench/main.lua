-- Prints gpuops beside its peers. Run it from the project's root; options.lua has its usage.
--
-- This process opens no device, so that it cannot speed up the starts that it times.
local calls = require "bench.calls"
local compare = require "bench.programs.compare"
local format_sheet = require "bench.programs.report"
local measure = require "bench.measure"
local options = require "bench.options"

local function print_programs(chosen)
    local sheets, installed = compare.choose(chosen), {}
    if #sheets == 0 then
        options.quit "none of those rows has that form"
    end
    measure.announce("gpuops", compare.time_gpuops, sheets, "gpuops", nil, chosen)
    if chosen.baseline then
        measure.announce("baseline", compare.time_gpuops, sheets, "baseline", chosen.baseline, chosen)
    end
    for _, sheet in ipairs(sheets) do
        for _, peer in ipairs(sheet.peers) do
            if installed[peer] == nil then
                installed[peer] = measure.has_peer(chosen.python, peer)
                if installed[peer] then
                    measure.announce(peer, compare.time_peer, sheets, peer, chosen)
                end
            end
        end
    end
    print(("\nMilliseconds a run on %s, with %s inputs. Ratios under 1 favour gpuops."):format(
        chosen.device, chosen.scale))
    local all_sound = true
    for _, sheet in ipairs(sheets) do
        local text, is_sound = format_sheet(sheet, chosen.baseline ~= nil)
        print("\n" .. text)
        all_sound = all_sound and is_sound
    end
    return all_sound
end

local chosen, call_names, program_names = options.read { ... }, {}, {}
for _, name in ipairs(chosen.names) do
    table.insert(compare.knows(name) and program_names or call_names, name)
    for _, brought in ipairs(compare.brought_by(name)) do
        table.insert(program_names, brought)
    end
end
chosen.names = program_names

local succeeded = true
if #call_names > 0 or #program_names == 0 then
    succeeded = calls(call_names, chosen)
end
if #program_names > 0 then
    succeeded = print_programs(chosen) and succeeded
end
os.exit(succeeded, true)
