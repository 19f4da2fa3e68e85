-- Heat spreads through a square plate whose rows are split between the ranks of an MPI job. Any
-- number of ranks gives the same plate, bit for bit.
--
--   mpirun -n 3 gpuops examples/heat_ranks.lua [side [steps [plate.npy]]]
local gpu = require "gpuops"
local comm = require "gpuops.comm"

local side, steps, path = tonumber(arg[1]) or 64, tonumber(arg[2]) or 200, arg[3]
local diffusion = 0.2 -- in cells squared a step; over 0.25 is unstable
assert(side - 2 >= comm.size, "every rank needs a row")

-- A rank's strip is its share of the inner rows, and one more on each side: a copy of its
-- neighbour's nearest row, or the plate's edge.
local first = 1 + (side - 2) * comm.rank // comm.size
local last = 2 + (side - 2) * (comm.rank + 1) // comm.size
local arch = gpu.sin(gpu.linspace(0, gpu.pi, side, "float32"))
local strip = arch[{ { first, last } }]:reshape { -1, 1 } * arch
local above, below = comm.rank > 0 and comm.rank - 1, comm.rank < comm.size - 1 and comm.rank + 1

local function exchange_halos()
    local from_below = comm.sendrecv(strip[2], above, below)
    local from_above = comm.sendrecv(strip[-2], below, above)
    if below then strip[-1] = from_below end
    if above then strip[1] = from_above end
end

local before, inner, after = { 1, -3 }, { 2, -2 }, { 3, -1 }
local diffuse = gpu.compile(function(wants_change)
    local centre = strip[{ inner, inner }]
    local neighbours = strip[{ before, inner }] + strip[{ after, inner }]
        + strip[{ inner, before }] + strip[{ inner, after }]
    local change = diffusion * (neighbours - 4 * centre)
    centre:assign(centre + change)
    return wants_change and gpu.abs(change):max()
end)

local residual
for step = 1, steps do
    local largest_change = diffuse(step % 50 == 0 or step == steps)
    residual = largest_change and comm.allreduce(largest_change, "max") or residual
    exchange_halos()
end

local own_rows = strip[{ { above and 2 or 1, below and -2 or -1 } }]
if comm.rank > 0 then
    comm.send(own_rows, 0)
    return
end
local strips = { own_rows }
for rank = 1, comm.size - 1 do
    strips[rank + 1] = comm.recv(rank)
end
local plate = gpu.concatenate(strips)
if path then gpu.save(path, plate) end

-- A sine arch keeps its shape, and shrinks by a known factor at each step.
local left = plate:sum() / arch:sum() ^ 2
local expected = (1 - 8 * diffusion * math.sin(math.pi / (2 * (side - 1))) ^ 2) ^ steps
print(("after %d steps %.5f of the heat is left; theory says %.5f; the residual is %.9g"):format(
    steps, left, expected, residual))
assert(math.abs(left - expected) < 1e-3, "the plate has not cooled as it should")
