-- Turns one module of spec/differential/cases into tests. Python writes its inputs and NumPy's
-- answers, check.lua runs them in a process of its own, and each group of cases is one test.
--
--   GPUOPS_TEST_SEED=n    other inputs and layouts
--   GPUOPS_TEST_LONG=n    n rounds of them
local busted = require "busted"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local first_seed = tonumber(os.getenv "GPUOPS_TEST_SEED") or 1
local rounds = tonumber(os.getenv "GPUOPS_TEST_LONG") or 1

local function run_round(topic, seed, sample)
    local folder = temp.folder()
    python.script("spec/differential/cases/generate.py", topic, tostring(seed), folder)
    local report = process.output(process.script("spec/differential/check.lua", {
        args = sample and { folder, seed, sample.groups, sample.cases } or { folder },
        env = { GPUOPS_FUSE = "always", GPUOPS_DEVICE = sample and sample.device },
    }))
    return assert(load(report, "=report"))()
end

-- A `sample` is { device =, groups =, cases = }: so many groups, and cases of each, on that device.
return function(topic, sample)
    for seed = first_seed, first_seed + rounds - 1 do
        busted.describe(("agreement with NumPy, %s, seed %d:"):format(topic, seed), function()
            for _, group in ipairs(run_round(topic, seed, sample)) do
                busted.it(group.name, function()
                    busted.assert.is_true(group.cases > 0)
                    busted.assert.equal("", group.differences)
                end)
            end
        end)
    end
end
