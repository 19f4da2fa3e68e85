local expect = require "spec.support.expect"
local only = require "spec.support.only"
local process = require "spec.support.process"
local python = require "spec.support.python"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

describe("the example", function()
    for _, path in ipairs(shell.lines { "find", "examples", "-maxdepth", 1, "-name", "*.lua" }) do
        only.able_to_run(temp.read(path))(path .. " runs and reports", function()
            local result = process.script(process.root .. "/" .. path, { cwd = temp.folder() })
            assert.matches("%S", process.output(result))
        end)
    end
end)

describe("the demo", function()
    it("saves a result that NumPy confirms", function()
        local result = process.run { "examples/demo/run.sh", process.command, python.command }
        expect.contains(process.output(result), "gpuops limited 512 signals", "NumPy confirms")
    end)

    it("has a check that refuses a wrong result", function()
        local signals = temp.path "signals.npy"
        python.script("examples/demo/write_signals.py", signals)
        expect.error(function() python.script("examples/demo/confirm.py", signals, signals) end,
            "Mismatched elements")
    end)
end)
