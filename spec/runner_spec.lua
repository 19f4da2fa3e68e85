local expect = require "spec.support.expect"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

describe("the spec runner", function()
    local function run(texts, wrapper)
        local files = {}
        for index, text in ipairs(texts) do
            files[index] = temp.file(text, "sample_spec.lua")
        end
        local env = { LOGS = temp.folder(), FILTER = false, WRAPPER = wrapper or false }
        local result = process.script("spec/runner/main.lua", { args = files, env = env })
        return result.stdout:match "([^\n]*)\n$", result.status, result.stdout
    end

    local PASSING = "it('passes', function() end)\n"

    it("adds up passes and skips", function()
        local tally, status = run { PASSING .. "pending('waits')", PASSING }
        assert.same({ "2 passed, 0 failed, 1 skipped", 0 }, { tally, status })
    end)

    it("counts failures, errors and files that do not load", function()
        local tally, status, output = run {
            PASSING .. "it('differs', function() assert.equal(1, 2) end)",
            "it('raises', function() error('on purpose') end)",
            "error('while loading')",
        }
        assert.same({ "1 passed, 3 failed, 0 skipped", 1 }, { tally, status })
        expect.contains(output, "FAILED: differs", "on purpose", "while loading")
    end)

    it("counts a process that stops early as a failure, whatever its status", function()
        local tally, _, output = run { PASSING .. "it('leaves', function() os.exit(0, true) end)" }
        assert.equal("1 passed, 1 failed, 0 skipped", tally)
        expect.contains(output, "ended with status 0", "leaves")
    end)

    it("counts a wrapper's complaint as a failure", function()
        local wrapper = "sh " .. temp.file '"$@"; echo "found a fault"; exit 3'
        local tally, _, output = run({ PASSING }, wrapper)
        assert.equal("1 passed, 1 failed, 0 skipped", tally)
        expect.contains(output, "status 3", "found a fault")
    end)
end)

describe("expect.close", function()
    it("accepts small differences, NaN for NaN and equal infinities", function()
        expect.close({ 1, { 0 / 0, math.huge } }, { 1 + 1e-9, { 0 / 0, math.huge } })
    end)

    it("names the place of any other difference", function()
        for _, actual in ipairs { { 1.1, math.huge }, { 0 / 0, math.huge }, { 1, 1e300 }, { 1 } } do
            expect.error(function() expect.close({ 1, math.huge }, actual) end, "value[")
        end
        expect.error(function() expect.close({ 1 }, { 1, 2 }) end, "value[2] is 2")
    end)
end)
