-- The library's own copy of the module and of the arrays' methods, which a script cannot change.
local core = require "gpuops.core"

local own = {}

for _, functions in ipairs { core.methods, core.gpu } do
    for name, value in pairs(functions) do
        own[name] = value
    end
end

return own
