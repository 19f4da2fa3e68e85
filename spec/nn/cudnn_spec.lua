-- What can be checked of the use of cuDNN with no GPU. large_spec.lua runs it on one.
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"

local header <close> = io.open((os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/include/cudnn_graph.h")
local declarations = header and header:read "a"

describe("cuDNN", function()
    only.when(declarations, "cuDNN's headers")("gives its constants the numbers that the library uses", function()
        for prefix, numbers in pairs(dofile "lua/gpuops/nn/cudnn/constants.lua") do
            for name, number in pairs(numbers) do
                local pattern = ("%%f[%%w_]CUDNN_%s_%s%%f[^%%w_][%%u_ ]*= *(%%d+)"):format(prefix, name)
                assert.equal(number, tonumber(declarations:match(pattern)), prefix .. "_" .. name)
            end
        end
    end)

    it("is reported by --info, which says why if it is not used #stand_in", function()
        local printed = process.output(process.gpuops({ "--info" }, { env = native.fake_gpu { GPUOPS_CUDNN = 0 } }))
        expect.contains(printed, "attention and convolution: without cuDNN (GPUOPS_CUDNN is 0)")
    end)
end)
