-- Runs under host.c. Given a script's name, prints its row of the table, with tabs between the cells.
-- Given none, runs one frame, and prints a line.
local name, lend, frame = ...
local gpu = require "gpuops"
local scripts = require "bench.frames.scripts"

local SIZE, FRAMES, FRAMES_A_TURN, HEAP_KILOBYTES = 512, 10000, 500, 100e3

local function inputs(make)
    local x, out = make(SIZE), make(SIZE)
    gpu.eval(x:fill(0.5))
    return { x, out }
end

local lent = inputs(lend)
if not name then
    frame(scripts[1].make(), table.unpack(lent))
    print "first frame"
    return io.flush()
end

local script
for _, candidate in ipairs(scripts) do
    script = candidate.name == name and candidate or script
end

local heap = {}
while collectgarbage "count" < HEAP_KILOBYTES do
    heap[#heap + 1] = { id = #heap, position = { 0, 0, 0 } }
end
collectgarbage()

-- Each collection finalizes one of these, which leaves another.
local collections, counter = 0, {}
function counter.__gc()
    collections = collections + 1
    setmetatable({}, counter)
end
setmetatable({}, counter)

local function run(run_of, count)
    for _ = 1, count do
        local number = #run_of.seconds + 1
        run_of.seconds[number] = frame(run_of.step, run_of[1], run_of[2], number / 60)
    end
end

local function start(arrays)
    arrays.step, arrays.seconds = script.make(), {}
    return arrays
end

local function microseconds(run_of, share)
    table.sort(run_of.seconds)
    return 1e6 * run_of.seconds[math.ceil(share * #run_of.seconds)]
end

local before = gpu.stats()
run(start(lent), FRAMES)
local after, frame_bytes = gpu.stats(), lent[1].nbytes
local cells = {
    name, after.compiles, ("%.2f"):format((after.launches - before.launches) / FRAMES),
    ("%.2f"):format((2 * frame_bytes + after.bytes_peak) / ((2 + script.kept) * frame_bytes)),
    ("%.1f"):format(microseconds(lent, 0.5)), ("%.1f"):format(microseconds(lent, 0.999)),
    ("%.0f"):format(microseconds(lent, 1)), collections,
}

-- The two take turns, so that a change in the machine's speed falls on both.
local owned = start(inputs(function(size) return gpu.empty({ size, size }, "float32") end))
start(lent)
for _ = 1, FRAMES // FRAMES_A_TURN do
    run(owned, FRAMES_A_TURN)
    run(lent, FRAMES_A_TURN)
end
cells[#cells + 1] = ("%.2f"):format(microseconds(lent, 0.5) / microseconds(owned, 0.5))
print(table.concat(cells, "\t"))
return heap
