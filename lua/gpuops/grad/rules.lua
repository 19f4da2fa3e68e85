-- Gives the core its rules: for each function that meets a dependent value, what to do in its place.
--
-- A rule is given the function that was called, and its arguments. A function of the Lua library needs
-- none, if those that it calls have theirs. Views need none either: see regions.lua. Any other function
-- without one is an error. spec/grad/coverage_spec.lua holds each public name to this.
local core = require "gpuops.core"

for family in ("elementwise reductions copies indexing linalg factorizations fourier kernels"):gmatch "%S+" do
    for name, rule in pairs(require("gpuops.grad.rules." .. family)) do
        core.rules[name] = rule
    end
end

-- These read a value without its gradient on purpose, or give only booleans and positions.
for name in ([[
    item tostring save write_csv imwrite plot imshow is_out_of_range argmin argmax any all argsort searchsorted
]]):gmatch "%S+" do
    core.rules[name] = core.untraced
end
