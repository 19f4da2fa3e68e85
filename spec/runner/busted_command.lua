-- Busted's command line, for running under gpuops.
local _ = _VERSION == "Lua 5.4" or require "spec.runner.lua55"
require "busted.runner" { standalone = false }
