-- Prints what fusion does for each example, at a small and a large size. From the project's root:
--
--   gpuops bench/examples.lua
local invocation = require "spec.support.invocation"
local report = require "bench.report"
local shell = require "spec.support.shell"

local RUNS = 3

-- Each example's arguments: small, then large on a CPU, then large on a GPU.
local EXAMPLES = {
    { "black_scholes", { 1000, 50 }, { 2000000, 3 }, { 50000000, 5 } },
    { "heat", { 32, 500 }, { 1500, 20 }, { 8192, 50 } },
    { "conjugate_gradients", { 32, 50 }, { 1000, 15 }, { 4096, 50 } },
    { "mandelbrot", { 32, 500 }, { 700, 50 }, { 4096, 100 } },
}

local device = assert(shell.first_line(invocation.words(nil, "-e", "print(gpuops.device())")), "no device")

local function measure(mode, name, arguments)
    local line = shell.first_line {
        "env", "GPUOPS_FUSE=" .. mode, invocation.command, "--device", device,
        "bench/time_example.lua", RUNS, name, table.unpack(arguments),
    }
    local seconds, kernels, peak = assert(line, name .. " failed"):match "(%S+)\t(%d+)\t(%d+)"
    return { ("%.2f"):format(seconds * 1e3), kernels, ("%.2f"):format(peak / 1e6) }
end

local grid = {
    { "On " .. device, "ms fused", "ms unfused", "Kernels fused", "Kernels unfused",
        "Peak MB fused", "Peak MB unfused" },
}
for _, example in ipairs(EXAMPLES) do
    for _, arguments in ipairs { example[2], example[device:find "^cuda" and 4 or 3] } do
        local fused, unfused = measure(1, example[1], arguments), measure(0, example[1], arguments)
        table.insert(grid, { example[1] .. " " .. table.concat(arguments, " "),
            fused[1], unfused[1], fused[2], unfused[2], fused[3], unfused[3] })
    end
end
print(table.concat(report.align(grid), "\n"))
