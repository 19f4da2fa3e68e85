-- Random programs give the same bits however they are fused, and agree with a model in plain Lua.
-- GPUOPS_TEST_STEPS=100000 is the long mode, and GPUOPS_TEST_SEED gives other programs.
local only = require "spec.support.only"
local process = require "spec.support.process"

local seed = os.getenv "GPUOPS_TEST_SEED" or 1
local long_steps = math.tointeger(os.getenv "GPUOPS_TEST_STEPS")

-- The emulator takes long over a compile.
local is_emulated = require("gpuops").device() == "emulator" and not long_steps
local unless_emulated = only.when(not is_emulated, "GPUOPS_TEST_STEPS, on the emulator")

-- A mode is a value of GPUOPS_FUSE, or "compiled".
local function trace(vocabulary, steps, mode)
    local script, args = "spec/random_programs/run.lua", { vocabulary, seed, steps }
    if vocabulary == "graphs" then
        script, args = "spec/random_programs/graphs.lua", { seed, steps }
    end
    args[#args + 1] = mode == "compiled" and mode or nil
    local result = process.script(script, { args = args, env = { GPUOPS_FUSE = mode == "compiled" and "1" or mode } })
    assert(result.status == 0, ("in mode %s, status %d after\n%s\n%s"):format(
        mode, result.status, result.stdout:sub(-200), result.stderr))
    return result.stdout
end

local function compare(vocabulary, steps, modes)
    local unfused = trace(vocabulary, steps, "0")
    assert.matches("step " .. steps, unfused)
    for _, mode in ipairs(modes) do
        local next_line, step = trace(vocabulary, steps, mode):gmatch "[^\n]+", nil
        for line in unfused:gmatch "[^\n]+" do
            step = line:match "^step.*" or step
            assert.equal(line, next_line(), ("in mode %s, at %s"):format(mode, step))
        end
    end
end

describe("a random program gives the same bits unfused, fused and compiled", function()
    unless_emulated("over many steps on vectors", function()
        compare("narrow", long_steps or 6000, { "1" })
    end)

    if long_steps then
        it("over many steps on matrices of several dtypes", function()
            compare("wide", long_steps, { "1" })
        end)
    end

    it("through views, rolls, pads, joins, gathers, reductions and writes", function()
        local steps = long_steps and long_steps // 3000 * 30 + 30 or is_emulated and 30 or 60
        compare("graphs", steps, { "always", "compiled" })
    end)

    -- Here nearly every read compiles a kernel.
    unless_emulated("with no compile budget", function()
        compare("wide", long_steps and long_steps // 50 or 120, { "1", "always", "compiled" })
    end)
end)
