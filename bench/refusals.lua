-- Times the refusal of input over each limit, and prints its message. From the project's root:
--
--   (ulimit -v 4194304; build/gpuops --device cpu bench/refusals.lua [pattern])
local gpu = require "gpuops"

for _, case in ipairs(require "spec.support.over_limits") do
    if case[1]:find(... or "") then
        local call = table.pack(case[3]())
        collectgarbage()
        local start = gpu.clock()
        local accepted, message = pcall(table.unpack(call, 1, call.n))
        print(("%-32s %7.3f s  %s"):format(case[1], gpu.clock() - start, accepted and "ACCEPTED" or message))
    end
end
