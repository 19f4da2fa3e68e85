-- Runs Python with NumPy 2 and ml_dtypes. A failure is a Lua error that holds the traceback.
--
--   python.run(code, ...)      runs a snippet with `np` and `sys` imported and the further
--                              arguments in sys.argv[1:]; returns what it printed
--   python.script(path, ...)   the same for a file, with nothing imported for it
--   python.command             the interpreter
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local python = {}

python.command = os.getenv "GPUOPS_TEST_PYTHON" or "python3"

function python.script(path, ...)
    return process.output(process.run { python.command, "-B", path, ... })
end

function python.run(code, ...)
    -- Lets a snippet be indented along with the Lua around it.
    local margin = code:match "^\n*( *)"
    local flush_left = ("\n" .. code):gsub("\n" .. margin, "\n")
    return python.script(temp.file("import sys, numpy as np" .. flush_left, "snippet.py"), ...)
end

return python
