-- Times examples/gpt2.lua beside gpt2.py, on a folder of published weights. From the project's root:
--
--   gpuops bench/gpt2.lua FOLDER PYTHON
local invocation = require "spec.support.invocation"
local measure = require "bench.measure"
local median = require "bench.median"
local report = require "bench.report"
local shell = require "spec.support.shell"

local PROMPT, TOKENS, RUNS = "The history of the telescope begins", 100, 3

local folder, python = ...
assert(python, "usage: gpt2.lua FOLDER PYTHON")

local function ours(tokens)
    return invocation.words(nil, "examples/gpt2.lua", folder, PROMPT, "--tokens=" .. tokens)
end

local function pytorch(tokens)
    return { python, "-B", "bench/gpt2.py", folder, PROMPT, "--tokens=" .. tokens }
end

local function tokens_a_second(command)
    local child <close> = assert(io.popen(shell.join(command) .. " 2>&1"))
    local printed = child:read "a"
    return tonumber(printed:match "([%d.]+) tokens a second") or error(printed, 0)
end

local function row(name, command_for)
    tokens_a_second(command_for(TOKENS)) -- which fills the caches of kernels and of files
    local rate = median(RUNS, function() return tokens_a_second(command_for(TOKENS)) end)
    return { name, ("%.0f"):format(rate), ("%.2f"):format(measure.process("warm", command_for(1), RUNS) / 1e6) }
end

print(table.concat(report.align {
    { "", "Tokens a second", "First token, s" }, row("gpuops", ours), row("PyTorch", pytorch),
}, "\n"))
