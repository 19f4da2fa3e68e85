-- Long loops in a default C host, which never calls the collector itself.
local hosts = require "spec.support.hosts"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local host
setup(function() host = hosts.program "spec/native/plain_host.c" end)

local function output_of(code)
    return process.output(process.run { host, temp.file(code, "loop.lua") })
end

local SET_PAUSE = ("local function set_pause(pause) return collectgarbage(%s, pause) end ")
    :format(_VERSION == "Lua 5.4" and '"setpause"' or '"param", "pause"')

-- Runs a quarter of the steps, and then the rest. Prints the largest Lua heap of each part and the
-- resident size after it, in KiB.
local LOOP = "%s" .. [[
    local gpu, path = gpuops, %q
    local x = gpu.ones(256)
    gpu.save(path, x)
    %s
    local function run(steps)
        local heap = 0
        for i = 1, steps do
            do %s end
            heap = math.max(heap, collectgarbage "count" // 1)
        end
        local status <close> = assert(io.open "/proc/self/status")
        print(math.tointeger(heap), status:read "a":match "VmRSS:%%s*(%%d+)")
    end
    local steps = %d
    run(steps // 4)
    run(steps - steps // 4)
]]

local function check_flat(setting, step, steps)
    local output = output_of(LOOP:format(SET_PAUSE, temp.path "x.npy", setting, step, steps))
    local heap, resident, later_heap, later_resident = output:match "(%d+)\t(%d+)\n(%d+)\t(%d+)"
    assert.is_true(tonumber(later_heap) < 1.25 * heap + 512, output)
    assert.is_true(later_resident - resident < (only.on_gpu and 8192 or 2048), output) -- a driver grows in steps
end

for _, mode in ipairs { "incremental", "generational" } do
    describe("memory is flat under the " .. mode .. " collector #resident", function()
        for _, case in ipairs {
            { "local t = x * i + 1", 1000000 },
            { "local t = (x * i):sum()", 200000 },
            { "x[i % 256 + 1] = i", 200000 },
            { "lend()", 200000 },
            { "gpu.event()", 200000 },
            { "gpu.load(path)", 8000 },
        } do
            only.unsanitized("for " .. case[1], function()
                check_flat(("collectgarbage %q"):format(mode), case[1], case[2])
            end)
        end
    end)
end

describe("the host's collector", function()
    only.unsanitized("keeps up even with the longest pause", function()
        check_flat('collectgarbage "incremental"; set_pause(1000)', "local t = x * i + 1", 400000)
    end)

    it("keeps its mode and its pause", function()
        assert.equal("incremental\t300\n", output_of(SET_PAUSE .. [[
            collectgarbage "incremental"
            set_pause(300)
            local x = gpuops.ones(4)
            for i = 1, 10000 do local t = x * i end
            print(collectgarbage "incremental", set_pause(200))
        ]]))
    end)

    it("is not stepped while it is stopped", function()
        assert.equal("false\tfalse\n", output_of [[
            local x, finalized = gpuops.ones(4), false
            collectgarbage "stop"
            setmetatable({}, { __gc = function() finalized = true end })
            for _ = 1, 10000 do x:reshape(2, 2) end
            print(finalized, collectgarbage "isrunning")
        ]])
    end)
end)
