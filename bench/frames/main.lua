-- Prints what frames cost in an application that runs from a pack. From the project's root:
--
--   gpuops [--device NAME] bench/frames/main.lua FRAMES-HOST
local gpu = require "gpuops"
local invocation = require "spec.support.invocation"
local median = require "bench.median"
local report = require "bench.report"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local STARTS = 5

local host, pack = assert(arg[1], "expected the path of frames-host"), temp.path "frames.pack"
local device = assert(shell.first_line(invocation.words(nil, "-e", "print(gpuops.device())")), "no device")
assert(os.execute(shell.join { invocation.command, "--pack", pack, "--device", device, "bench/frames/warm_up.lua" }))

local function host_command(...)
    return shell.join { "env", "GPUOPS_CACHE_DIR=" .. temp.path "cache", host, pack, device, "bench/frames/measure.lua",
        ... }
end

local grid = { {
    "On " .. device, "Compiles", "Passes", "Memory / live", "Median, us", "99.9%, us", "Longest, us", "Collections",
    "Lent / owned",
} }
for _, script in ipairs(require "bench.frames.scripts") do
    local cells, pipe <close> = {}, assert(io.popen(host_command(script.name)))
    for cell in assert(pipe:read "l", script.name .. " failed"):gmatch "[^\t]+" do
        cells[#cells + 1] = cell
    end
    grid[#grid + 1] = cells
end
print(table.concat(report.align(grid), "\n"))

local start_seconds = median(STARTS, function()
    local command = host_command()
    local start, pipe <close> = gpu.clock(), assert(io.popen(command))
    assert(pipe:read "l", "the first frame failed")
    return gpu.clock() - start
end)
print(("\nFrom the start to the first frame: %.1f ms. To ship: a program of %.2f MB and a pack of %.2f MB."):format(
    1e3 * start_seconds, #temp.read(host) / 1e6, #temp.read(pack) / 1e6))
