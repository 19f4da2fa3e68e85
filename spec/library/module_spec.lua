local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"

describe("the Lua library", function()
    it("works after a script overwrites the functions that it calls", function()
        local result = process.lua [[
            local gpu = require "gpuops"
            local var = gpu.var
            gpu.sum, gpu.asarray, gpu.reshape, table.move, math.max = nil, nil, nil, nil, nil
            print(var { 1.0, 3.0 })
        ]]
        assert.equal("1.0\n", process.output(result))
    end)

    it("lists the known options beside an unknown one", function()
        expect.error(function() gpu.std({ 1 }, { dof = 1 }) end, "module_spec.lua", "std", "ddof")
    end)
end)

describe("timeit", function()
    it("computes what the function returns, once to warm up and once a run", function()
        local x, before = gpu.array { 1.0, 2.0 }, gpu.stats().launches
        local seconds = gpu.timeit(function() return "label", { x + x } end, { runs = 3 })
        assert.equal(4, gpu.stats().launches - before)
        assert.equal("float", math.type(seconds))
    end)

    it("passes on the function's errors, and refuses other values", function()
        expect.error(function() gpu.timeit(function() error "inner" end) end, "inner")
        expect.error(function() gpu.timeit(1) end, "timeit", "expected a function")
    end)
end)
