local expect = require "spec.support.expect"
local gpu = require "gpuops"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"

-- The pool belongs to the process, so whatever counts its bytes runs in a fresh one.
local function output_of(code, ...)
    return process.output(process.lua("local gpu, MB = gpuops, 1 << 20 " .. code, { args = { ... } }))
end

describe("freeing", function()
    it("makes later use an error, and may be repeated", function()
        local a = gpu.ones(4)
        a:free()
        a:free()
        expect.error(function() return a[1] end, "free")
        expect.error(function() return a.shape end, "free")
        expect.error(function() return a + 1 end, "free")
        expect.error(function() a:fill(0) end, "free")
        expect.error(function() gpu.array { a } end, "free")
    end)

    it("leaves views and pending results what they read", function()
        local view, pending
        do
            local a <close> = gpu.array { 1, 2, 3 }
            view, pending = a[{ { 2 } }], a + 1
        end
        gpu.full(3, 9)
        assert.same({ 2, 3 }, view:totable())
        assert.same({ 2, 3, 4 }, pending:totable())
    end)

    it("returns the bytes at once, by free or <close>", function()
        assert.equal("3\t1\t0\t3\n", output_of [[
            collectgarbage "stop"
            local function in_use() return gpu.stats().bytes_in_use // MB end
            local a, both = gpu.empty(MB, "uint8"), nil
            do
                local b <close> = gpu.empty(2 * MB, "uint8")
                b[1] = b[{ 2 }]
                both = in_use()
            end
            local one = in_use()
            a:free()
            print(both, one, in_use(), gpu.stats().bytes_peak // MB)
        ]])
    end)
end)

describe("the collector", function()
    local churn = [[
        local ballast = {}
        while collectgarbage "count" < 1024 * tonumber(arg[1]) do
            ballast[#ballast + 1] = ("x"):rep(1000) .. #ballast
        end
        collectgarbage(arg[2])
        gpu.memory.set_limit(10 * MB)
        local total = 0
        for _ = 1, 1000 do
            total = total + gpu.ones(MB, "uint8")[-1]
        end
        print(total, gpu.stats().bytes_peak <= 10 * MB, collectgarbage(arg[2]))
    ]]
    for _, mode in ipairs { "incremental", "generational" } do
        for _, heap in ipairs { 0, 100 } do
            it(("frees 1000 arrays of a tenth of the limit (%s, %d MB more heap)"):format(mode, heap), function()
                assert.equal("1000\ttrue\t" .. mode .. "\n", output_of(churn, heap, mode))
            end)
        end
    end

    it("may run finalizers that free and make arrays in the middle of a call", function()
        assert.equal("true\n", output_of [[
            gpu.memory.set_limit(8 * MB)
            local finalized = 0
            for _ = 1, 200 do
                local a = gpu.zeros(MB, "uint8")
                setmetatable({}, { __gc = function()
                    a:free()
                    finalized = finalized + gpu.array { 1 }[1]
                end })
                local made, copy = pcall(gpu.array, a)
                assert(made and copy[1] == 0 or copy:find "free", copy)
            end
            print(finalized > 100)
        ]])
    end)
end)

describe("the memory limit", function()
    it("gives an error at the constructor, after which the script goes on", function()
        local output = output_of [[
            gpu.memory.set_limit(4 * MB)
            local kept = gpu.ones(3 * MB, "uint8")
            print(select(2, pcall(function() gpu.zeros(2 * MB, "uint8") end)))
            print(kept[-1], gpu.zeros(MB // 2, "uint8")[1])
            gpu.memory.set_limit()
            print(#gpu.zeros(8 * MB, "uint8") // MB)
        ]]
        expect.contains(output, "snippet.lua:3: zeros: ", "out of", "memory", "\n1\t0\n8\n")
    end)

    it("is the device's size when none is set", function()
        expect.error(function() gpu.empty(1 << 55, "uint8") end, "memory")
        expect.error(function() gpu.empty({ 1 << 60, 1 }, { dtype = "uint8", pitch = true }) end, "memory")
        expect.error(function() gpu.memory.set_limit(-1) end, "negative")
        assert.equal(0, gpu.zeros(1)[1])
    end)

    it("is not held by a small array after trim", function()
        assert.equal("true\ttrue\n", output_of [[
            gpu.empty(1024 * MB, "uint8"):free()
            local small = gpu.zeros(4)
            local pooled = gpu.stats().bytes_pooled
            gpu.empty(64 * MB, "uint8")
            gpu.memory.trim()
            local stats = gpu.stats()
            print(pooled >= 1024 * MB, stats.bytes_pooled + stats.bytes_in_use < 8 * MB and small[1] == 0)
        ]])
    end)
end)

describe("a state", function()
    for _, ending in ipairs { "", "os.exit(0)", "os.exit(0, true)" } do
        it(("ends quietly with live arrays (%q)"):format(ending), function()
            assert.same({ status = 0, stdout = "", stderr = "" },
                process.lua("A = gpuops.ones(1000) B = A + 1 C = A:flip() " .. ending))
        end)
    end

    it("gives an error to a finalizer that outlives the module", function()
        local code = [[
            EARLY = setmetatable({}, { __gc = function()
                A:free()
                print(select(2, pcall(gpuops.zeros, 1)))
                print((pcall(A.totable, A)))
            end })
            gpuops = package.loadlib(arg[1], "luaopen_gpuops")()
            A = gpuops.ones(10)
        ]]
        local module = process.command .. ".so"
        expect.contains(process.output(process.lua(code, { args = { module } })), "closing", "\nfalse\n")
    end)

    local host = [[
        local run = assert(package.loadlib(arg[1], "run_in_new_state"))
        local function use_states(count)
            for _ = 1, count do
                local sum = run("A = gpuops.ones(1000) B = A + 1", "return (A + B):sum()")
                assert(sum == "3000.0", sum)
            end
        end
    ]]

    it("may be used from a new thread, and gives its memory back when closed", function()
        assert.equal("0\n", output_of(host .. "use_states(20) print(gpu.stats().bytes_in_use)",
            native.library "states"))
    end)

    only.unsanitized("may be opened and closed 1000 times in flat memory", function()
        local growth = output_of(host .. [[
            local function resident_kilobytes()
                local status <close> = assert(io.open "/proc/self/status")
                return tonumber(status:read "a":match "VmRSS:%s*(%d+)")
            end
            use_states(100)
            local before = resident_kilobytes()
            use_states(1000)
            print(resident_kilobytes() - before)
        ]], native.library "states")
        assert.is_true(tonumber(growth) < 2048, growth)
    end)
end)
