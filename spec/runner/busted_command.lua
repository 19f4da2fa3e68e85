-- Busted's command line, for running under gpuops.
require "busted.runner" { standalone = false }
