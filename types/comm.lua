---@meta gpuops.comm
-- Ranks under MPI: the module `gpuops.comm`.
-- luacheck: no unused

---The processes of an MPI job, from `require "gpuops.comm"`.
---@class gpuops.Comm
---@field rank integer This process's number, from 0
---@field size integer How many ranks there are; 1 with no launcher
---@field local_rank integer Its number among the ranks on this machine
---@field transport "nccl"|"mpi" What carries arrays that are on the ranks' GPUs
local comm = {}

---Combines the ranks' arrays element by element, and gives every rank the result.
---@param a gpuops.ArrayLike
---@param op? "sum"|"prod"|"min"|"max"|{ op?: string } By default "sum"
---@return any
function comm.allreduce(a, op) end

---Gives every rank a copy of the root's array; the others may pass nil.
---@param a gpuops.ArrayLike?
---@param root? integer|{ root?: integer } By default 0
---@return any
function comm.broadcast(a, root) end

---Gives every rank all the ranks' arrays, stacked along a new first axis.
---@param a gpuops.ArrayLike
---@return gpuops.Array
function comm.allgather(a) end

---Gives each rank `a[rank + 1]` of the root's array; the others may pass nil.
---@param a gpuops.ArrayLike?
---@param root? integer|{ root?: integer } By default 0
---@return any
function comm.scatter(a, root) end

---Sends an array or a number to another rank, which it may wait for.
---@param a gpuops.ArrayLike
---@param to integer|false
function comm.send(a, to) end

---Waits for what a rank sends next, which brings its own shape and dtype.
---@param from integer|false
---@param options? { device?: string }
---@return any
function comm.recv(from, options) end

---Sends and receives at once; a rank of false is nobody.
---@param a gpuops.ArrayLike
---@param to integer|false
---@param from? integer|false By default `to`
---@return any
function comm.sendrecv(a, to, from) end

---Waits until every rank has come here, and has finished its launched work.
function comm.barrier() end

return comm
