-- allreduce.lua BUILD RANKS: times allreduce of 64 MB on the CPU, and the same MPI call made from C.
local median = require "bench.median"
local shell = require "spec.support.shell"

local build, ranks = ...
local COUNT, REPEATS, ROUNDS = 16 << 20, 15, 3

local function seconds(...)
    local words = { "mpirun", "-n", ranks, ... }
    table.move({ COUNT, REPEATS }, 1, 2, #words + 1, words)
    return assert(tonumber(shell.first_line(words) or ""), "the job printed no time")
end

local from_c, from_lua = {}, {}
for round = 1, ROUNDS do
    from_c[round] = seconds(build .. "/bare-allreduce")
    from_lua[round] = seconds(build .. "/gpuops", "--device", "cpu", "bench/time_allreduce.lua")
end
local c = median(ROUNDS, function(round) return from_c[round] end)
local lua = median(ROUNDS, function(round) return from_lua[round] end)
print(("allreduce of 64 MB on %d ranks: C %.1f ms, gpuops %.1f ms, ratio %.2f"):format(
    ranks, 1e3 * c, 1e3 * lua, lua / c))
