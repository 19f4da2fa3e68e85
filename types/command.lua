---@meta
-- The globals that the gpuops command presets.
-- luacheck: no unused, globals gpuops help

gpuops = require "gpuops"

---Prints what is known of a function, table, object or name; with no argument, lists the names.
---@param subject? any
function help(subject) end
