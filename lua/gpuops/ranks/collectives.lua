-- The calls that all ranks make together. Whatever can fail on one rank alone is done inside
-- job.agree, so that it fails on all.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local job = require "gpuops.ranks.job"
local parcels = require "gpuops.ranks.parcels"
local routes = require "gpuops.ranks.routes"
local values = require "gpuops.values"

local collectives = {}

-- How much of all ranks' elements is held at a time, where they are gathered to be reduced.
local GATHERED_BYTES = 64 << 20

-- A call has a `text` that describes it, an `array` if this rank gives one, the parcel that is
-- `wanted`, and the `device` for that.
local function stage(call, route)
    call.source = call.array and parcels.stage(call.array, route.device)
    call.result = parcels.room(call.wanted, route.device)
    return call.text, call, route == routes.direct
end

-- `plan` gives the call. The route's function `name` gets the further arguments.
local function run(name, plan, ...)
    local call, all_direct = job.agree(function()
        local planned = plan()
        return stage(planned, planned.device == routes.direct.device and routes.direct or routes.host)
    end)
    if job.link and not all_direct then
        local is_staged = call.result.device == routes.host.device
        job.agree(function() return is_staged and call.text or stage(call, routes.host) end)
    end
    if call.result.size > 0 then
        routes[all_direct and "direct" or "host"][name](call.source, call.result, ...)
    end
    return parcels.deliver(call.result, call.wanted.is_value, call.device)
end

local function gather(array)
    return run("allgather", function()
        local stacked = { dtype = array.dtype, shape = { job.size, table.unpack(array.shape) } }
        return { text = "allgather", array = array, wanted = stacked, device = array.device }
    end)
end

-- Some ranks may hold integers where others hold floats.
local function gather_numbers(number)
    local format = math.type(number) == "integer" and "j" or "n"
    local numbers = job.mpi.gather_texts(format .. string.pack(format, number))
    for position, text in ipairs(numbers) do
        numbers[position] = string.unpack(text:sub(1, 1), text, 2)
    end
    return numbers
end

local combine_numbers = {
    sum = function(a, b) return a + b end,
    prod = function(a, b) return a * b end,
    max = function(a, b) return (a ~= a or a >= b) and a or b end,
    min = function(a, b) return (a ~= a or a <= b) and a or b end,
}

local function reduce_numbers(number, operation)
    local numbers = gather_numbers(number)
    local total, has_float = numbers[1], math.type(numbers[1]) == "float"
    for position = 2, #numbers do
        total = combine_numbers[operation](total, numbers[position])
        has_float = has_float or math.type(numbers[position]) == "float"
    end
    return has_float and total * 1.0 or total
end

-- The dtype to send, and the one to reduce it as; nil where MPI or NCCL would differ from NumPy.
-- Their min and max drop NaN, and Open MPI saturates narrow integers and misorders uint64.
local function native_dtypes(dtype, operation)
    if dtype.kind == "c" then
        return operation == "sum" and dtype or nil, values.real_dtype(dtype)
    elseif (operation == "min" or operation == "max") and (dtype.kind == "f" or dtype == gpu.uint64) then
        return nil
    end
    local wide = dtype.itemsize >= 4 and dtype or dtype.kind == "f" and gpu.float32 or gpu.int32
    return wide, wide
end

local function reduce_by_gathering(array, operation)
    local flat = job.agree(function() return "allreduce", gpu.ravel(array) end)
    local result = job.agree(function() return "allreduce", parcels.room(array, array.device) end)
    local flat_result = gpu.ravel(result)
    local step = math.max(1, GATHERED_BYTES // (job.size * array.dtype.itemsize))
    for first = 1, array.size, step do
        local range = { { first, first + step - 1 } }
        local gathered <close> = gather(flat[range])
        flat_result[range] = gpu[operation](gathered, 1)
    end
    return result
end

local function reduce_array(array, operation)
    local sent, reduced = native_dtypes(array.dtype, operation)
    if not sent then
        return reduce_by_gathering(array, operation)
    end
    local result = run("allreduce", function()
        return { text = "allreduce", array = values.cast(array, sent), wanted = { dtype = sent, shape = array.shape },
            device = array.device }
    end, reduced, operation)
    return values.cast(result, array.dtype)
end

local function check_allreduce(...)
    local value, operation = core.options(1, 1, { "op" }, ...)
    local parcel = parcels.of(value)
    parcel.operation = values.choice(operation, "op", { "sum", "prod", "min", "max" })
    if parcel.dtype.kind == "V" then
        core.raise("%s has no %s: reduce one field at a time", parcel.dtype.name, parcel.operation)
    end
    return ("allreduce (%s) of %s"):format(parcel.operation, parcels.describe(parcel)), parcel
end

---comm.allreduce
function collectives.allreduce(...)
    local parcel = job.agree(check_allreduce, ...)
    if parcel.is_number then
        return reduce_numbers(..., parcel.operation)
    end
    return parcels.deliver(reduce_array(parcel.array, parcel.operation), parcel.is_value, parcel.array.device)
end

local function check_allgather(...)
    local parcel = parcels.of(core.options(1, 0, {}, ...))
    return "allgather of " .. parcels.describe(parcel), parcel
end

---comm.allgather
function collectives.allgather(...)
    local parcel = job.agree(check_allgather, ...)
    return parcel.is_number and gpu.array(gather_numbers(...)) or gather(parcel.array)
end

local function check_rooted(name, value, ...)
    local root = job.check_rank(core.options(0, 1, { "root" }, ...) or 0, "root")
    local own = (value ~= nil or job.rank == root) and parcels.of(value)
    return ("%s from rank %d"):format(name, root), { root = root, own = own }
end

-- `share_of` gives the parcel that each rank gets of the root's.
local function from_root(name, share_of, ...)
    local given = job.agree(check_rooted, name, ...)
    local own, is_root = given.own, job.rank == given.root
    local header = job.share(is_root and parcels.header(own) or nil, given.root)
    return run(name, function()
        local whole = parcels.from_header(header)
        return {
            text = ("%s of %s"):format(name, parcels.describe(own or whole)),
            array = is_root and own.array,
            wanted = share_of(whole),
            device = whole.is_number and "cpu" or own and own.array.device or gpu.device(),
        }
    end, given.root)
end

---comm.broadcast
function collectives.broadcast(...)
    return from_root("broadcast", function(whole) return whole end, ...)
end

local function row_of(whole)
    if whole.shape[1] ~= job.size then
        core.raise("the first axis must have one entry for each of the %d ranks, but the root has %s", job.size,
            parcels.describe(whole))
    end
    return { dtype = whole.dtype, shape = { table.unpack(whole.shape, 2) }, is_value = #whole.shape == 1 }
end

---comm.scatter
function collectives.scatter(...)
    return from_root("scatter", row_of, ...)
end

---comm.barrier
function collectives.barrier()
    job.agree(function()
        gpu.synchronize()
        return "barrier"
    end)
end

return collectives
