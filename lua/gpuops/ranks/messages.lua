-- Messages from one rank to another: a header through MPI, then the elements by the route it names.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local job = require "gpuops.ranks.job"
local parcels = require "gpuops.ranks.parcels"
local routes = require "gpuops.ranks.routes"

local messages = {}

-- Sends that MPI may still be reading, each with what it reads. An error leaves them for later.
local in_flight = {}
-- By rank, a header for whose elements there was no room; the next receive takes it up.
local unread = {}

-- What is left to do for NCCL, which needs both directions at once, goes in `moves`.
local function start_sending(value, to, moves)
    local parcel = parcels.of(value)
    local route = parcel.array.device == routes.direct.device and parcel.array.size > 0 and "direct" or "host"
    local array = parcels.stage(parcel.array, routes[route].device)
    local header = route .. " " .. parcels.header(parcel)
    local requests = { job.mpi.post_header(header, to), header = header, array = array }
    local move = { core.locate(array), array.nbytes, to, true }
    in_flight[#in_flight + 1] = requests
    if route == "direct" then
        moves[#moves + 1], moves.array = move, array
    else
        routes.host.post(requests, move)
    end
end

local function start_receiving(from, moves, requests)
    unread[from] = unread[from] or job.mpi.receive_header(from)
        or core.raise("rank %d has ended, and sends nothing more", from)
    local route, header = unread[from]:match "^(%a+) (.*)"
    local parcel = parcels.from_header(header)
    local array = parcels.room(parcel, routes[route].device)
    local move = { core.locate(array), array.nbytes, from, false }
    unread[from] = nil
    if route == "direct" then
        moves[#moves + 1], moves.array = move, array
    else
        routes.host.post(requests, move)
    end
    return array, parcel.is_value
end

local function exchange(value, to, from, device)
    local moves, requests, received, is_value = {}, {}, nil, false
    if to then
        start_sending(value, to, moves)
    end
    if from then
        received, is_value = start_receiving(from, moves, requests)
    end
    if moves[1] then
        routes.direct.exchange(moves, moves.array)
    end
    routes.host.await(requests)
    while in_flight[1] do
        routes.host.await(in_flight[1])
        table.remove(in_flight, 1)
    end
    return received and parcels.deliver(received, is_value, device or gpu.device())
end

-- A peer of false is nobody.
local function check_peers(to, from)
    to, from = to ~= false and job.check_rank(to, "to"), from ~= false and job.check_rank(from, "from")
    if (to == job.rank) ~= (from == job.rank) then
        core.raise("rank %d can send to itself only in a sendrecv that also receives from itself", job.rank)
    end
    return to, from
end

---comm.send
function messages.send(...)
    local value, to = core.options(2, 0, {}, ...)
    exchange(value, check_peers(to, false))
end

---comm.recv
function messages.recv(...)
    local from, device = core.options(1, 0, { "device" }, ...)
    local to
    to, from = check_peers(false, from)
    -- A device that cannot work must be found before the message is taken.
    return exchange(nil, to, from, device and gpu.empty(0, { device = device }).device)
end

---comm.sendrecv
function messages.sendrecv(...)
    local value, to, from = core.options(2, 1, { "from" }, ...)
    to, from = check_peers(to, from == nil and to or from or false)
    return exchange(value, to, from, core.is_array(value) and value.device or nil)
end

return messages
