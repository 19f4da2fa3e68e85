-- What an application might run at each frame. Each entry makes a function of the input, the output
-- and the time, and says how many arrays of a frame's size that keeps.
local gpu = require "gpuops"

local inner, before, after = { 2, -2 }, { 1, -3 }, { 3, -1 }

return {
    { name = "polynomial", kept = 0, make = function()
        return function(x, out) out:assign((((0.5 * x + 1) * x - 2) * x + 3) * x - 4) end
    end },
    { name = "fade", kept = 0, make = function()
        return function(x, out, time) out:assign(gpu.clip(x * math.sin(time) + 0.5, 0, 1)) end
    end },
    { name = "blur", kept = 0, make = function()
        return function(x, out)
            out[{ inner, inner }] = 0.25 * (x[{ before, inner }] + x[{ after, inner }]
                + x[{ inner, before }] + x[{ inner, after }])
        end
    end },
    { name = "motion", kept = 1, make = function()
        local state = { average = 0 }
        return function(x, out)
            state.average = state.average * 0.9 + x * 0.1
            out:assign(gpu.abs(x - state.average))
        end
    end },
    -- Lua counts whatever is put in a long-lived upvalue as old, so only a full collection frees it.
    { name = "motion_upvalue", kept = 1, make = function()
        local average = 0
        return function(x, out)
            average = average * 0.9 + x * 0.1
            out:assign(gpu.abs(x - average))
        end
    end },
}
