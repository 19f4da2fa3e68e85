-- What fusion must not cost the examples' loops. bench/examples.lua shows their speed.
local process = require "spec.support.process"

local function measure(mode, name, size, rounds)
    local result = process.script("bench/time_example.lua",
        { args = { 0, name, size, rounds }, env = { GPUOPS_FUSE = mode } })
    local kernels, peak = process.output(result):match "\t(%d+)\t(%d+)"
    return tonumber(kernels), tonumber(peak)
end

for name, case in pairs {
    black_scholes = { size = 200000, rounds = 10 },
    heat = { size = 400, rounds = 50 },
    conjugate_gradients = { size = 400, rounds = 25 },
    mandelbrot = { size = 400, rounds = 60 },
} do
    describe("the loop of " .. name, function()
        it("builds a bounded set of kernels, even with no compile budget", function()
            local kernels = measure("always", name, case.size, 8 * case.rounds)
            assert.is_true(kernels <= 20, kernels .. " kernels")
        end)

        it("peaks at no more than 3 times its unfused memory", function()
            local _, fused = measure("1", name, case.size, case.rounds)
            local _, unfused = measure("0", name, case.size, case.rounds)
            assert.is_true(fused <= 3 * unfused, ("%d bytes against %d"):format(fused, unfused))
        end)
    end)
end
