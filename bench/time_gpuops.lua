-- Times the jobs given as arguments, each "work batch input...", and prints "result" and the
-- microseconds a call for each. It stops at an error, which may have left the device unusable.
-- The work "captured_f" is one replay of a whole batch of f.
local gpu = require "gpuops"
local median = require "bench.median"
local sweep_work = require "bench.sweep_work"
local workloads = require "bench.workloads"

local WARM_UP_CALLS, BATCHES = 3, 7

local UNIFORM = [[
    __device__ float uniform(unsigned long long counter, unsigned long long seed) {
        unsigned long long bits = (counter + (seed << 40)) * 0x9e3779b97f4a7c15ull;
        bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93ull;
        bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93ull;
        return (bits >> 40) / 16777216.0f;
    }]]

local DRAWS = {
    float32 = "x = uniform(i, seed) + 0.5f",
    uint8 = "x = (unsigned char)(100 * uniform(i, seed))",
    int32 = "x = 1 + int(extent / 4096 * uniform(2ull * i, seed)) * 4096"
        .. " + int(4096 * uniform(2ull * i + 1, seed))",
    complex64 = "x = complex<float>(uniform(2ull * i, seed) + 0.5f, "
        .. "uniform(2ull * i + 1, seed) + 0.5f)",
}

local DRAWN_AS = { float16 = "float32", float64 = "float32", complex128 = "complex64" }

-- A table of six-digit fractions, in a file that lasts as long as the value returned.
local function make_csv(extents)
    local rows, columns = extents:match "(%d+)x(%d+)"
    local path = os.tmpname()
    local file <close> = assert(io.open(path, "w"))
    for cell = 1, rows * columns do
        file:write(("%.6f"):format(math.random()), cell % columns == 0 and "\n" or ",")
    end
    return setmetatable({ name = path }, { __gc = function() os.remove(path) end })
end

local function make_input(dtype, extents, seed, extent_indexed)
    if dtype == "csv" then
        return make_csv(extents)
    elseif dtype == "host" then
        return make_input("float32", extents, seed, 0):to "cpu"
    elseif dtype == "ordered" then
        return make_input("int32", extents, seed, extent_indexed):sort()
    elseif DRAWN_AS[dtype] then
        return gpu.eval(make_input(DRAWN_AS[dtype], extents, seed, 0):astype(dtype))
    end
    local shape, size = {}, 1
    for extent in extents:gmatch "%d+" do
        shape[#shape + 1] = tonumber(extent)
        size = size * tonumber(extent)
    end
    local draw = gpu.ElementwiseKernel {
        in_params = "uint64 seed, int32 extent", out_params = dtype .. " x",
        operation = DRAWS[dtype], preamble = UNIFORM,
    }
    return gpu.eval(draw(seed, extent_indexed, { size = size }):reshape(shape))
end

local function time_job(job)
    local name, numbers, batch = job:match "^([%w_]+)/?(%S*) (%d+)"
    local captured = name:match "^captured_(.*)"
    local work, inputs = workloads[captured or name] or sweep_work[captured or name], {}
    for dtype, extents in job:gmatch "(%w+):(%S+)" do
        inputs[#inputs + 1] = make_input(dtype, extents, #inputs + 1, inputs[1] and #inputs[1] or 0)
    end
    if numbers ~= "" then
        local list = {}
        for number in numbers:gmatch "%d+" do
            list[#list + 1] = tonumber(number)
        end
        inputs[#inputs + 1] = list
    end
    local function run(calls)
        for _ = 1, calls do
            work(table.unpack(inputs))
        end
    end
    local replay = captured and gpu.capture(function() run(tonumber(batch)) end)
    local function seconds_a_call(calls)
        local start = gpu.clock()
        if replay then
            replay()
        else
            run(calls)
        end
        gpu.synchronize()
        return (gpu.clock() - start) / calls
    end
    seconds_a_call(WARM_UP_CALLS)
    return 1e6 * median(BATCHES, function() return seconds_a_call(tonumber(batch)) end)
end

io.stdout:setvbuf "line"
for _, job in ipairs { ... } do
    local succeeded, answer = pcall(time_job, job)
    print("result " .. tostring(answer):gsub("\n", " "))
    if not succeeded then
        break
    end
    collectgarbage()
    gpu.memory.trim()
end
