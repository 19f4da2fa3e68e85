-- The two ways for elements to travel: NCCL between GPUs, and MPI between host memories. Both take
-- contiguous arrays on their `device`, and write only into new ones.
local core = require "gpuops.core"
local job = require "gpuops.ranks.job"

local mpi, nccl, locate = job.mpi, job.nccl, core.locate

-- MPI counts in ints.
local PIECE_BYTES = 1 << 30

local function each_piece(bytes, action)
    for offset = 0, bytes - 1, PIECE_BYTES do
        action(offset, math.min(PIECE_BYTES, bytes - offset))
    end
end

local function broadcast_pieces(from, to, bytes, root)
    each_piece(bytes, function(offset, length) mpi.broadcast(from + offset, to + offset, length, root) end)
end

-- A move is {address, bytes, peer, is_sent}.
local function scatter_moves(source, result, root)
    local bytes = result.nbytes
    local moves = { { locate(result), bytes, root, false } }
    for peer = 0, source and job.size - 1 or -1 do
        moves[#moves + 1] = { locate(source) + peer * bytes, bytes, peer, true }
    end
    return moves
end

local host = { device = "cpu" }

---Starts a move, and adds its requests to a list.
function host.post(requests, move, is_scattered)
    local address, bytes, peer, is_sent = table.unpack(move)
    each_piece(bytes, function(offset, length)
        requests[#requests + 1] = mpi.post(address + offset, length, peer, is_sent, is_scattered)
    end)
end

---Waits for each of a list of requests.
function host.await(requests)
    for _, request in ipairs(requests) do
        mpi.await(request)
    end
end

---Combines all ranks' elements, read as `dtype`.
function host.allreduce(source, result, dtype, operation)
    local from, to = locate(source), locate(result)
    each_piece(result.nbytes, function(offset, length)
        mpi.allreduce(from + offset, to + offset, length // dtype.itemsize, dtype.name, operation)
    end)
end

---Only the root has a source.
function host.broadcast(source, result, root)
    broadcast_pieces(locate(source or result), locate(result), result.nbytes, root)
end

---Fills the result with each rank's source in turn.
function host.allgather(source, result)
    local from, to, bytes = locate(source), locate(result), source.nbytes
    if result.nbytes <= PIECE_BYTES then
        return mpi.allgather(from, to, bytes)
    end
    for root = 0, job.size - 1 do
        broadcast_pieces(from, to + root * bytes, bytes, root)
    end
end

---Only the root has a source.
function host.scatter(source, result, root)
    local requests = {}
    for _, move in ipairs(scatter_moves(source, result, root)) do
        host.post(requests, move, true)
    end
    host.await(requests)
end

local direct = { device = job.linked_device }

---Queues a list of moves, on the stream of an array that is among them.
function direct.exchange(moves, array)
    nccl.exchange(job.link, moves, (select(2, locate(array))))
end

---As host.allreduce.
function direct.allreduce(source, result, dtype, operation)
    local to, stream = locate(result)
    nccl.allreduce(job.link, locate(source), to, result.nbytes // dtype.itemsize, dtype.name, operation, stream)
end

---As host.broadcast.
function direct.broadcast(source, result, root)
    local to, stream = locate(result)
    nccl.broadcast(job.link, locate(source or result), to, result.nbytes, root, stream)
end

---As host.allgather.
function direct.allgather(source, result)
    local to, stream = locate(result)
    nccl.allgather(job.link, locate(source), to, source.nbytes, stream)
end

---As host.scatter.
function direct.scatter(source, result, root)
    direct.exchange(scatter_moves(source, result, root), result)
end

return { host = host, direct = direct }
