-- States in which the host has opened only some of Lua's libraries.
local expect = require "spec.support.expect"
local hosts = require "spec.support.hosts"

local run_with_libraries
setup(function() run_with_libraries = hosts.module "caller".run_with_libraries end)

local function result_of(code)
    return run_with_libraries("_G string", "local gpu = open_gpuops() " .. code)
end

describe("a state with only the base and string libraries", function()
    it("makes generators with seeds of their own", function()
        assert.equal("true", result_of "return gpu.random.default_rng():random() ~= gpu.random.default_rng():random()")
    end)

    it("computes and prints", function()
        expect.contains(result_of "return tostring(gpu.concatenate { gpu.arange(2), gpu.arange(1) })", "[0, 1, 0]")
    end)

    it("gains no globals", function()
        assert.equal("nil", result_of "gpu.arange(3) return math or table or utf8 or coroutine or io or os")
    end)

    it("is told that it cannot draw", function()
        expect.contains(result_of "gpu.plot { 1, 2 }", "no io library")
    end)
end)

describe("a state without one of those", function()
    it("is told what to open", function()
        expect.contains(run_with_libraries("_G", "open_gpuops()"), "base and string libraries")
        expect.contains(run_with_libraries("string", "open_gpuops()"), "base and string libraries")
    end)
end)
