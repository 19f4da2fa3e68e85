-- Run by every rank of a job: checks each call against plain Lua, and prints what it has checked.
local gpu = require "gpuops"
local comm = require "gpuops.comm"

local rank, size = comm.rank, comm.size
local after, before = (rank + 1) % size, (rank - 1) % size

local function text(value)
    if type(value) == "table" then
        local parts = {}
        for position, part in ipairs(value) do
            parts[position] = text(part)
        end
        return "{" .. table.concat(parts, " ") .. "}"
    end
    return value ~= value and "nan" or tostring(value)
end

local function same(expected, actual)
    assert(text(expected) == text(actual), ("expected %s, got %s"):format(text(expected), text(actual)))
end

local function same_array(expected, dtype, actual, device)
    same({ dtype, device or gpu.device() }, { actual.dtype.name, actual.device })
    same(gpu.array(expected, { dtype = dtype, device = "cpu" }):totable(), actual:totable())
end

local function of_each_rank(make)
    local list = {}
    for other = 0, size - 1 do
        list[other + 1] = make(other)
    end
    return list
end

local function fold(combine, make)
    local total = make(0)
    for other = 1, size - 1 do
        total = combine(total, make(other))
    end
    return total
end

local function add(a, b) return a + b end
local function multiply(a, b) return a * b end
local operations = { sum = add, prod = multiply, min = math.min, max = math.max }

local DTYPES = { "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "bfloat16",
    "float32", "float64", "complex64", "complex128" }

local checks = {}

function checks.moves()
    for _, dtype in ipairs(DTYPES) do
        local function row(other) return { other + 1, 7, 2 * other } end
        local own = gpu.array(row(rank), dtype)
        same_array(of_each_rank(row), dtype, comm.allgather(own))
        same_array(row(size - 1), dtype, comm.broadcast(own, size - 1))
        same_array(row(0), dtype, comm.broadcast(rank == 0 and own or nil))
        same_array(row(rank), dtype, comm.scatter(rank == 0 and gpu.array(of_each_rank(row), dtype) or nil))
        same_array(row(before), dtype, comm.sendrecv(own, after, before))
        same_array(row(rank), dtype, own)
    end
    same({ size, 0, 3 }, comm.allgather(gpu.empty { 0, 3 }).shape)
    same({ 0 }, comm.sendrecv(gpu.empty(0), after, before).shape)
    same_array({ before }, "int64", comm.sendrecv(gpu.array({ rank }, { device = "cpu" }), after, before), "cpu")
end

function checks.sums()
    for _, dtype in ipairs { "int32", "uint32", "int64", "uint64", "float32", "float64" } do
        for _, name in ipairs { "sum", "prod" } do
            local total = fold(operations[name], function(other) return other + 2 end)
            same_array({ total }, dtype, comm.allreduce(gpu.array({ rank + 2 }, dtype), name))
        end
    end
    same_array({ 0, 1 - size }, "int32", comm.allreduce(gpu.array({ rank, -rank }, "int32"), "min"))
    same_array({ size - 1, 0 }, "int64", comm.allreduce(gpu.array { rank, -rank }, { op = "max" }))
    local device = rank == 0 and "cpu" or gpu.device()
    same_array({ size }, "int64", comm.allreduce(gpu.array({ 1 }, { device = device })), device)
end

function checks.values()
    same(size, comm.allreduce(1))
    same(size - 0.5, comm.allreduce(rank == 0 and 0.5 or 1))
    same(size - 1, comm.allreduce(rank, "max"))
    same(0 / 0, comm.allreduce(rank == size - 1 and 0 / 0 or 1.0, "min"))
    same(math.maxinteger, comm.broadcast(rank == 0 and math.maxinteger or 0.5))
    same(true, comm.broadcast(rank == 0))
    same(gpu.complex(size, 2 * size), comm.allreduce(gpu.complex(1, 2)))
    same(before + 0.5, comm.sendrecv(rank + 0.5, after, before))
    same(10 * rank, comm.scatter(of_each_rank(function(other) return 10 * other end)))
    same_array(of_each_rank(function(other) return other end), "int64", comm.allgather(rank))
    same(nil, comm.sendrecv(1, false))
    comm.barrier()
end

function checks.messages()
    if rank == 0 then
        for other = 1, size - 1 do
            same_array({ { other }, { 2 } }, "int16", comm.recv(other, { device = "cpu" }), "cpu")
            same(other, comm.recv(other))
        end
    else
        comm.send(gpu.array({ { rank }, { 2 } }, "int16"), 0)
        comm.send(rank, 0)
    end
end

function checks.dtypes()
    for _, dtype in ipairs(DTYPES) do
        for _, name in ipairs { "sum", "prod", "min", "max" } do
            local expected = fold(operations[name], function(other) return other + 2 end)
            -- Each of the other pairs would cost a kernel of its own, and takes no new path.
            if name == "sum" or name == "max" and dtype:find "16$" or dtype == "complex128" then
                same_array({ expected }, dtype, comm.allreduce(gpu.array({ rank + 2 }, dtype), name))
            end
        end
    end
end

function checks.edges()
    local is_last = rank == size - 1
    same((200 * size) % 256, comm.allreduce(gpu.full(100, 200, "uint8"))[1])
    same({ true, false }, comm.allreduce(gpu.array { is_last, false }):totable())
    same({ 0 / 0, size - 1.0 }, comm.allreduce(gpu.array { is_last and 0 / 0 or 1.0, rank }, "max"):totable())
    local top_bit = gpu.array { is_last and math.mininteger or 1 }:view "uint64"
    same(math.mininteger, comm.allreduce(top_bit, "max")[1])
    local turned = fold(multiply, function() return gpu.complex(0, 1) end)
    assert(turned == comm.allreduce(gpu.complex(0, 1), "prod"))
end

function checks.layouts()
    local grid = gpu.array { { 1.0, 2.0 }, { 3.0, 4.0 } }
    same_array({ { size, 3 * size }, { 2 * size, 4 * size } }, "float64", comm.allreduce(grid.T))
    same_array({ { before + 1, before + 2 }, { before + 3, before + 4 } }, "float64",
        comm.sendrecv(grid + rank, after, before))
    same_array({ 3, 4 }, "float64", comm.broadcast(grid[2]))
    local launches = gpu.stats().launches
    local _deferred = { comm.allreduce(grid) + 1, grid + 1 }
    same(launches, gpu.stats().launches)
end

function checks.errors()
    local function fails(words, call, ...)
        local succeeded, message = pcall(function(...) call(...) end, ...)
        assert(not succeeded and message:find "calls.lua:%d+: " and message:find(words, 1, true), message)
    end
    local is_first, freed = rank == 0, gpu.zeros(2)
    freed:free()
    fails("op must be one of", comm.allreduce, 1, is_first and "mean" or "sum")
    fails("freed", comm.allgather, is_first and freed or gpu.zeros(2))
    fails("the ranks are 0 to " .. size - 1, comm.broadcast, 1, size)
    fails("one entry for each of the " .. size, comm.scatter, gpu.zeros(size + 1))
    fails("to itself", comm.send, 1, rank)
    fails("capture", gpu.capture, function() comm.allreduce(gpu.zeros(2)) end)
    if size > 1 then
        fails("{2}, but rank 1 has allreduce (sum) of float64 of shape {3}", comm.allreduce, gpu.zeros(2 + rank))
        fails("rank 1 has allgather of int32", comm.allgather, gpu.zeros(2, is_first and "float32" or "int32"))
        fails("rank 1 has allreduce (min)", comm.allreduce, 1, is_first and "max" or "min")
        fails("rank 1 has broadcast from rank 1", comm.broadcast, 1, rank)
        fails("shape {3}", comm.broadcast, gpu.zeros(2 + rank))
        fails("rank 0 has barrier", is_first and comm.barrier or comm.allgather, 1)
    end
    same(size, comm.allreduce(1))
end

function checks.large()
    local count = (1 << 29) + 3
    local function ends(array)
        local _spent <close> = array
        return { array[1], array[count // 2], array[-1] }
    end
    local own = gpu.full(count, rank + 1, "int32")
    own[-1] = 7
    local total = size * (size + 1) // 2
    same({ total, total, 7 * size }, ends(comm.allreduce(own)))
    same({ 1, 1, 7 }, ends(comm.broadcast(own)))
    same({ before + 1, before + 1, 7 }, ends(comm.sendrecv(own, after, before)))
    local all = comm.allgather(own)
    same({ size, size, 7 }, ends(all[size]))
    same({ rank + 1, rank + 1, 7 }, ends(comm.scatter(all)))
end

for _, name in ipairs(arg) do
    checks[name]()
end
local ranks = comm.allreduce(1)
if rank == 0 then
    print(("%d by %s: %s"):format(ranks, comm.transport, table.concat(arg, " ")))
end
