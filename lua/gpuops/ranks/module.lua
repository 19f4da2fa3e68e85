-- The table that `require "gpuops.comm"` gives. types/comm.lua describes it.
local collectives = require "gpuops.ranks.collectives"
local core = require "gpuops.core"
local job = require "gpuops.ranks.job"
local messages = require "gpuops.ranks.messages"

local comm = { rank = job.rank, size = job.size, local_rank = job.local_rank, transport = job.link and "nccl" or "mpi" }

for _, functions in ipairs { collectives, messages } do
    for name, implementation in pairs(functions) do
        comm[name] = core.export(name, implementation)
    end
end

return comm
