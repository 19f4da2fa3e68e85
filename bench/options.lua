-- The command line of main.lua.
local holds = require "bench.holds"
local invocation = require "spec.support.invocation"
local shell = require "spec.support.shell"

local options = {}

local USAGE = [[
usage: gpuops bench/main.lua [option ...] [table | row ...]
  --peers=NAME,...   the peers to time, or none
  --baseline=PATH    another gpuops to time, such as an earlier release
The tables are sweep, programs, science, formulas, gradients, routines and families, which is part of
the sweep. For the last five:
  --budget=SECONDS   how long each contender is timed on each row (0.5)
  --scale=NAME       full, medium or small inputs (full on a GPU, else medium)
  --forms=NAME,...   plain (the default), compile or capture]]

function options.quit(message)
    io.stderr:write("bench: ", message, "\n")
    os.exit(false, true)
end

local function list_of(known)
    return function(text)
        local names = {}
        for name in text:gmatch "[^,]+" do
            if not holds(known, name) then
                return nil
            end
            names[#names + 1] = name ~= "none" and name or nil
        end
        return names
    end
end

-- Each gives nil for a value that it does not take.
local readers = {
    peers = list_of { "none", "cupy", "torch", "torch.compile", "jax.jit", "numpy", "numexpr" },
    forms = list_of { "plain", "compile", "capture" },
    baseline = function(path) return io.open(path) and path end,
    budget = function(text) return (tonumber(text) or -1) >= 0 and text or nil end,
    scale = function(name) return holds({ "full", "medium", "small" }, name) and name or nil end,
}

-- Besides the options, the result has `names`, `device`, `on_gpu` and `python`.
function options.read(words)
    local chosen = { names = {}, forms = { "plain" }, budget = "0.5" }
    for _, word in ipairs(words) do
        local name, value = word:match "^%-%-(%a+)=(.*)"
        if word:find "^%-" then
            local read = readers[name] and readers[name](value)
            chosen[name or word] = read or options.quit(("cannot use '%s'\n%s"):format(word, USAGE))
        else
            table.insert(chosen.names, word)
        end
    end
    chosen.device = shell.first_line(invocation.words(nil, "-e", "print(gpuops.device())")) or options.quit "no device"
    chosen.on_gpu = chosen.device:find "^cuda" ~= nil
    chosen.scale = chosen.scale or chosen.on_gpu and "full" or "medium"
    chosen.python = os.getenv "PYTHON" or not chosen.on_gpu and os.getenv "GPUOPS_TEST_PYTHON" or "python3"
    return chosen
end

return options
