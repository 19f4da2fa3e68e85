-- gpuops_interrupt, from another thread. A script that it failed to stop would never end.
local hosts = require "spec.support.hosts"
local process = require "spec.support.process"

local INTERRUPTED, AFTERWARDS = "interrupted by the host", "return (gpuops.arange(5) * 2):sum()"

local endless = {
    { "a loop", "while true do end" },
    { "a loop under pcall", "while true do pcall(function() while true do end end) end" },
    { "a loop under xpcall", "while true do xpcall(function() while true do end end, tostring) end" },
    { "tail calls", "local function again() return again() end again()" },
    { "a coroutine", "while true do coroutine.resume(coroutine.create(function() while true do end end)) end" },
    { "nested coroutines", [[
        while true do pcall(coroutine.wrap(function()
            while true do pcall(coroutine.wrap(function() while true do end end)) end
        end)) end]] },
    { "a coroutine that is being closed", [[
        local co = coroutine.create(function()
            local _ <close> = setmetatable({}, { __close = function() while true do end end })
            coroutine.yield()
        end)
        coroutine.resume(co); coroutine.close(co)
        while true do end]] },
    { "a loop of array work", "local x = gpuops.zeros(100) while true do x:assign(x + 1); x:sum() end" },
    { "a compiled function", "gpuops.compile(function(x) while true do x:assign(x + 1) end end)(gpuops.zeros(100))" },
}

describe("an interrupt", function()
    local program
    setup(function() program = hosts.program "spec/native/interrupting_host.c" end)

    local function run(way, ...)
        local lines = {}
        local result = process.run({ "timeout", "300", program, way, ... }, { env = { GPUOPS_DEVICE = "cpu" } })
        for line in process.output(result):gmatch "[^\n]+" do
            lines[#lines + 1] = line:match(INTERRUPTED) or line
        end
        return lines
    end

    for _, way in ipairs { "pcall", "gpuops_call" } do
        for _, case in ipairs(endless) do
            it(("stops %s, in a call by %s"):format(case[1], way), function()
                assert.same({ INTERRUPTED, "20" }, run(way, "interrupt_soon() " .. case[2], AFTERWARDS))
            end)
        end

        it("stops a reduction that would take many minutes, in a call by " .. way, function()
            assert.same({ "0.0", INTERRUPTED, "3.0", "20" }, run(way, [[
                kept = gpuops.ones(3)
                function work(n) return gpuops.sin(gpuops.zeros { 1, 64 }:broadcast_to { n, 64 }):sum() end
                return work(1 << 12)
            ]], "interrupt_soon() return work(1 << 35)", "return kept:sum()", AFTERWARDS))
        end)

        it("does nothing to a later call by " .. way .. ", if no script was running", function()
            assert.same({ "nil", "20" }, run(way, "interrupt_afterwards()", AFTERWARDS))
        end)
    end

    it("stops a product of matrices, whose result is then an error and not a wrong value", function()
        local lines = run("pcall", "a = gpuops.eval(gpuops.ones { 9000, 9000 }); product = gpuops.zeros { 9000, 9000 }",
            "interrupt_soon() gpuops.matmul(a, a, { out = product }); return product[{ -1, -1 }]",
            "return a[{ 1, 1 }]", "return product[{ -1, -1 }]")
        assert.same({ "nil", INTERRUPTED, "1.0" }, { table.unpack(lines, 1, 3) })
        assert.is_true(lines[4] == "0.0" or lines[4] == "9000.0" or lines[4]:find "interrupt" ~= nil)
    end)

    it("stops work that is run to free memory", function()
        assert.same({ INTERRUPTED, "20" }, run("pcall", [[
            local x = gpuops.ones(4000000)
            interrupt_soon()
            return gpuops.convolve(x, x[{ { 1, 100000 } }])[1]
        ]], AFTERWARDS))
    end)

    it("leaves coroutines as they were", function()
        assert.same({ "1 2 false true" }, run("pcall", [[
            local next_value = coroutine.wrap(function(a) coroutine.yield(coroutine.yield(a)) end)
            local failing, suspended = coroutine.create(error), coroutine.create(coroutine.yield)
            coroutine.resume(suspended)
            return ("%s %s %s %s"):format(next_value(1), next_value(2), coroutine.resume(failing),
                coroutine.close(suspended))
        ]]))
    end)

    it("gives back the script's own hook", function()
        assert.same({ "nil", INTERRUPTED, "true" }, run("gpuops_call",
            "function hook() end debug.sethook(hook, '', 1000)", "interrupt_soon() while true do end",
            "return debug.gethook() == hook"))
    end)
end)
