-- Measures how long a function's device work takes.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local timing = {}

local MIN_RUNS, MAX_RUNS, BUDGET_SECONDS = 5, 1000, 0.2

local function collect_arrays(results, arrays)
    for _, result in next, results do
        arrays[#arrays + 1] = core.is_array(result) and result or nil
    end
end

-- Evaluates the arrays among the values, and those directly inside tables among them.
local function finish(...)
    local results, arrays = { ... }, {}
    collect_arrays(results, arrays)
    for _, result in pairs(results) do
        if type(result) == "table" then
            collect_arrays(result, arrays)
        end
    end
    gpu.eval(table.unpack(arrays))
    gpu.synchronize()
end

local function median(samples)
    table.sort(samples)
    return (samples[(#samples + 1) // 2] + samples[#samples // 2 + 1]) / 2
end

---The median seconds that `fn` takes, up to when what it returns has been computed.
---@param ... any fn [, runs]
---@return number
function timing.timeit(...)
    local fn, runs = core.options(1, 1, { "runs" }, ...)
    if type(fn) ~= "function" then
        core.raise("expected a function, not %s", core.describe(fn))
    elseif runs ~= nil and values.count(runs, "runs") == 0 then
        core.raise("runs must be at least 1")
    end
    finish(fn()) -- compiles its kernels
    local samples, spent = {}, 0
    while #samples < (runs or (spent < BUDGET_SECONDS and MAX_RUNS or MIN_RUNS)) do
        local start = gpu.clock()
        finish(fn())
        samples[#samples + 1] = gpu.clock() - start
        spent = spent + samples[#samples]
    end
    return median(samples)
end

return timing
