-- time_allreduce.lua COUNT REPEATS: prints the median seconds of allreduce on COUNT floats.
local comm = require "gpuops.comm"
local gpu = require "gpuops"
local median = require "bench.median"

local ones = gpu.eval(gpu.ones(tonumber(arg[1]), "float32"))
local seconds = median(tonumber(arg[2]), function()
    comm.barrier()
    local start = gpu.clock()
    local total = comm.allreduce(ones)
    local taken = gpu.clock() - start
    assert(total[-1] == comm.size)
    return taken
end)
if comm.rank == 0 then
    print(seconds)
end
