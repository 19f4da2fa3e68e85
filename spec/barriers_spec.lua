-- Shows that the emulator and the skeletons' specs together notice each missing barrier.
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

-- Some races need one block to overtake another, which the host's scheduler has a say in.
local TRIES = 10

local function run_specs_without(skeleton, line)
    return process.gpuops({ "spec/runner/busted_command.lua", "--no-keep-going", "--output=TAP",
        ("--filter=^the %s skeleton"):format(skeleton:gsub("s$", "")), "spec/skeletons_spec.lua" }, {
        env = {
            GPUOPS_DEVICE = "emulator",
            GPUOPS_THREADS = 4,
            CXX = ("spec/support/without_barrier.sh simt/%s.cuh %d %s"):format(
                skeleton, line, os.getenv "CXX" or "g++"),
        },
    })
end

local function check_noticed(skeleton, line)
    for _ = 1, TRIES do
        local result = run_specs_without(skeleton, line)
        local crashed = result.status > 128
        if crashed or result.stdout:find "not ok" then
            assert.is_nil(result.stdout:find "compil", result.stdout)
            return
        end
        assert.matches("ok 1", process.output(result))
    end
    error "the specs pass without it"
end

describe("the specs fail without the barrier at", function()
    for _, skeleton in ipairs { "map", "tiled", "reduce", "rows", "scan" } do
        local path = ("src/device/simt/%s.cuh"):format(skeleton)
        local line = 0
        for text in temp.read(path):gmatch "[^\n]*" do
            line = line + 1
            if text:find "__syncthreads%(%)" then
                local at = line
                only.unsanitized(("%s:%d"):format(path, at), function()
                    check_noticed(skeleton, at)
                end)
            end
        end
    end
end)

describe("the same specs", function()
    only.unsanitized("pass when a line without a barrier is chosen", function()
        assert.matches("ok 1", process.output(run_specs_without("tiled", 1)))
    end)
end)
