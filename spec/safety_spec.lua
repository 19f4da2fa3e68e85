-- The three checks of docs/internals/testing.md, and the faults that they have found.
local gpu = require "gpuops"
local expect = require "spec.support.expect"
local lfs = require "lfs"
local native = require "spec.support.native"
local only = require "spec.support.only"
local temp = require "spec.support.temp"
local watchful = require "spec.support.watchful"

local seed = watchful.setting("SEED", 1)

-- For the log, where a long run's figures are read.
local function report(text)
    print((text:gsub("[^\n]+", "# %0")))
end

describe("a script ends in its answer or an error, leaks nothing, and can run again", function()
    local trials = watchful.setting "TRIALS"

    local function sweep(allocator, caches, few, env, ...)
        local output = watchful.run("sweep", { allocator, caches, trials or few, seed, ... }, env)
        report(("%s, %s: %s"):format(allocator, caches, output))
        assert.matches("^[1-9]%d* trials, 0 faults\n$", output)
    end

    it("when Lua's allocator fails", function()
        sweep("lua", "warm", 6)
        -- These make things at first use, which a failure must not leave half made.
        sweep("lua", "warm", "all", nil, "first uses")
    end)

    it("when the core's allocator fails", function()
        sweep("core", "warm", 6)
    end)

    it("when the device's allocator fails", function()
        sweep("device", "warm", 2)
        sweep("device", "warm", 3, { GPUOPS_POOL = "0" })
    end)

    -- Each trial starts the device anew, which on a GPU takes up to a second.
    it("when the core's allocator fails in a new process", function()
        sweep("core", "disk", 2, { GPUOPS_DEVICE = only.on_gpu and "cpu" or nil })
    end)

    it("when the core's allocator fails while compiling", function()
        local env = { GPUOPS_DEVICE = only.on_gpu and "cpu" or nil, GPUOPS_CACHE_DIR = temp.folder() }
        sweep("core", "cold", 1, env, "one kernel", trials and "raw modules" or nil)
    end)

    only.when(native.has_nvrtc, "NVRTC")("when a #stand_in for the driver runs out of memory", function()
        local function fake_gpu()
            return native.fake_gpu { FAKE_GPUS = "1", GPUOPS_POOL = "0" }
        end
        sweep("device", "warm", 6, fake_gpu(), "streams", "captures", "compiled functions")
        sweep("device", "disk", 1, fake_gpu(), "streams")
        sweep("core", "disk", 1, fake_gpu(), "streams")
    end)
end)

describe("misuse of every function", function()
    it("gives proper errors, and harms nothing", function()
        local output, folder = watchful.run("misuse",
            { seed, watchful.setting("CALLS", 12), watchful.setting("KERNELS", 40) })
        local faults = folder .. "/faults.txt"
        assert.equal("", lfs.attributes(faults) and temp.read(faults) or "")
        local summary, subjects, calls, successes = output:match "((%d+) subjects, (%d+) calls, (%d+) succeeded)\n$"
        report(summary)
        assert.is_true(tonumber(subjects) > 500 and successes / calls > 0.2, summary)
    end)
end)

describe("a long mixture of operations", function()
    local slack = only.on_gpu and 4 << 20 or 1 << 20 -- a driver takes memory in large steps
    -- How far the least of the last three tenths may pass the most of the first five: a factor, and an amount.
    local allowances = {
        lua_heap = { 2, 0 }, device_in_use = { 2, 0 }, device_with_pool = { 1, 4 << 20 }, blocks = { 1.25, 0 },
        resident = { 1, 2 * slack }, malloc = { 1, slack }, descriptors = { 1, 0 }, mappings = { 1, 24 },
    }

    local function soak(device, operations)
        local output = watchful.run("soak", { watchful.setting("OPERATIONS", operations) }, { GPUOPS_DEVICE = device })
        report(device .. "\n" .. output)
        for name, allowance in pairs(allowances) do
            local figures = {}
            for figure in output:match("%f[%w_]" .. name .. " ([^\n]*)"):gmatch "%d+" do
                figures[#figures + 1] = tonumber(figure)
            end
            local early, late = math.max(table.unpack(figures, 1, 5)), math.min(table.unpack(figures, 8, 10))
            assert.is_true(late <= allowance[1] * early + allowance[2], name .. " grows:\n" .. output)
        end
    end

    -- A sanitizer keeps freed memory for a while.
    only.unsanitized("holds memory flat", function()
        soak(gpu.device(), 200000)
    end)

    only.unsanitized("holds memory flat on the emulator", function()
        soak("emulator", 40000)
    end)
end)

describe("as a state closes, a finalizer", function()
    it("leaks nothing that it makes, and a later one cannot reach it", function()
        local closing = temp.file [[
            EARLY = setmetatable({}, { __gc = function() print(pcall(function() return MADE[1].shape end)) end })
            local gpu = require "gpuops"
            LATE = setmetatable({}, { __gc = function()
                local twice = gpu.ElementwiseKernel("T x", "T y", "y = x + x", "twice")
                MADE = { twice(gpu.array { 1, 2, 3 }), gpu.event(), gpu.stream(), gpu.devices(),
                    gpu.SourceModule "__global__ void idle(double *x) {}" }
            end })
        ]]
        local output = watchful.lua([[
            local host = require "host"
            host.in_new_state(...)
            local before = host.blocks()
            host.in_new_state(...)
            print(host.blocks() - before)
        ]], { closing })
        assert.matches("^false\t[^\n]*is closing[^\n]*\nfalse[^\n]*\n0\n$", output)
    end)

    it("cannot open the module", function()
        expect.contains(watchful.lua 'A = setmetatable({}, { __gc = function() print(pcall(require, "gpuops")) end })',
            "false", "cannot be opened from a finalizer")
    end)
end)

describe("in the middle of a call", function()
    it("an object that a finalizer has brought back may be finalized", function()
        assert.equal("2.0\ntrue\nthe object has been collected\n", watchful.lua [[
            local gpu = require "gpuops"
            local MB = 1 << 20
            -- Its own finalizer is still to run, and the next large array needs a collection.
            local function brought_back(make)
                collectgarbage()
                collectgarbage "stop"
                collectgarbage("incremental", 0, 4, 1)
                local saved
                local function abandon(object)
                    gpu.empty(7 * MB, "uint8")
                    for _ = 1, 1000 do
                        setmetatable({}, { __gc = function() end })
                    end
                    setmetatable({}, { __gc = function() saved = object end })
                end
                abandon(make())
                repeat collectgarbage "step" until saved
                return saved
            end
            local x = gpu.zeros(MB // 2)
            gpu.memory.set_limit(12 * MB)

            local kernel = brought_back(function() return gpu.ElementwiseKernel("T *x", "x[i] = 2") end)
            local pending = x + 1
            kernel(pending)
            print(pending[1])
            pending:free()

            local idle = brought_back(function()
                return gpu.SourceModule "__global__ void idle(double *x) {}":get_function "idle"
            end)
            print((pcall(idle, x + 1, { block = 1 })))

            local replay = brought_back(function() return gpu.capture(function() x:fill(3) end) end)
            pending = x + 1
            print((select(2, pcall(replay)):match "the object.*"))
        ]])
    end)

    -- A hook stands for the finalizer, since it can be made to run at each point in turn.
    local interrupting = [[
        local gpu = require "gpuops"
        local function at_each_point(make, spoil, call)
            local refusals = 0
            call(make())
            for point = 1, math.huge do
                local array, calls = make(), 0
                debug.sethook(function()
                    calls = calls + 1
                    refusals = refusals + (calls == point and not pcall(spoil, array) and 1 or 0)
                end, "c")
                pcall(call, array)
                debug.sethook()
                if calls < point then
                    return point > 5, refusals > 0
                end
            end
        end
    ]]

    it("indices that have been checked may be changed", function()
        assert.equal(("true\tfalse\n"):rep(3), watchful.lua(interrupting .. [[
            local x = gpu.zeros(4)
            for _, call in ipairs { function(at) x:take(at) end, function(at) x:put(at, 1) end, gpu.bincount } do
                print(at_each_point(function() return gpu.array { 1, 2 } end,
                    function(indices) indices:fill(1 << 40) end, call))
                gpu.synchronize()
            end
        ]]))
    end)

    it("an array that is being sorted may be written", function()
        assert.equal("true\tfalse\n", watchful.lua(interrupting .. [[
            print(at_each_point(function() return gpu.array { 3.0, 1, 2 } end,
                function(array) array:fill(0) end, gpu.sort))
        ]]))
    end)

    it("finalizers that call gpuops do not keep it from running out of memory", function()
        expect.contains(watchful.lua [[
            local gpu, small = require "gpuops", require "gpuops".zeros(1)
            require "host".alarm(60)
            gpu.memory.set_limit(10e6)
            local pending = gpu.zeros(750000) + 1
            local function recur()
                gpu.eval(small)
                setmetatable({}, { __gc = recur })
            end
            recur()
            print(select(2, pcall(gpu.zeros, 625000)), #pending)
        ]], "out of memory")
    end)

    it("no metamethod of a list or of options runs", function()
        local function refuse()
            error "a metamethod ran"
        end
        local function trapped(contents)
            return setmetatable(contents, { __index = refuse, __len = refuse, __pairs = refuse, __tostring = refuse })
        end
        local x = gpu.array { 1.0, 2, 3, 4 }
        assert.same({ 4, 1, 2, 3 }, gpu.roll(x, trapped { 1 }):totable())
        assert.equal(8, #gpu.concatenate(trapped { x, x }))
        assert.equal(gpu.float32, gpu.arange(2, trapped { dtype = "float32" }).dtype)
        expect.error(function() gpu.zeros(1, { dtype = "int8", [trapped {}] = 1 }) end, "unknown option 'a table'")
        expect.error(function() gpu.vec.float2 { x = 1, [trapped {}] = 1 } end, "no field 'a table'")
        expect.error(function() gpu.fft.fftn(x, nil, gpu.stream()) end, "must be an integer, not a stream")
    end)
end)

describe("a module with variables", function()
    it("starts from their first values, unless an array or a capture still has them", function()
        local function counter()
            local module = gpu.SourceModule "__device__ int n = 5; __global__ void count() { n++; }"
            local count = module:get_function "count"
            count { block = 1 }
            return module:get_global "n", function() count { block = 1 } end
        end
        local function collect()
            for _ = 1, 3 do
                collectgarbage()
            end
        end
        local kept, replay = counter(), gpu.capture(select(2, counter()))
        kept:fill(40)
        for _ = 1, 3 do
            collect()
            local fresh = counter()
            replay()
            assert.same({ 6, 40 }, { fresh:item(), kept:item() })
        end
    end)
end)
