-- Runs each script as the host will, to make the pack.
local gpu = require "gpuops"

local x, out = gpu.empty({ 512, 512 }, "float32"), gpu.empty({ 512, 512 }, "float32")
gpu.eval(x:fill(0.5))
for _, script in ipairs(require "bench.frames.scripts") do
    local step = gpu.compile(script.make())
    for time = 1, 4 do
        step(x, out, time / 60)
    end
end
