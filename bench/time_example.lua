-- Runs an example silently, once to build its kernels and then again, and prints the median seconds
-- of the later runs, the kernels built, and the peak bytes of the first run.
--
--   gpuops bench/time_example.lua RUNS NAME [argument ...]
local gpu = require "gpuops"

local runs, name = math.tointeger(arg[1]), arg[2]
local globals = setmetatable({ arg = { table.unpack(arg, 3) }, print = function() end }, { __index = _G })
local example = assert(loadfile("examples/" .. name .. ".lua", "t", globals))

example()
local first = gpu.stats()
print(runs > 0 and gpu.timeit(example, runs) or 0, first.compiles + first.disk_hits, first.bytes_peak)
