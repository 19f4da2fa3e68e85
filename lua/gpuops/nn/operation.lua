-- Gives a layer's computation its own rule for gradients, in place of the rules of its parts.
local core = require "gpuops.core"

local is_dependent = core.is_dependent

---A function that runs the operation, and records it as one step if a gradient is being taken. A `pull`
---that is written with public functions can itself be differentiated.
---@param operation gpuops.Differentiable
---@return fun(...: any): ...
return function(operation)
    local run = operation.run
    return function(...)
        if is_dependent(...) then
            return require("gpuops.grad.tape").apply(operation, ...)
        end
        return run(...)
    end
end
