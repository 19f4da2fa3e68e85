-- The library's own copy of the module, which a script cannot change.
local core = require "gpuops.core"

local own = {}
for name, value in pairs(core.gpu) do
    own[name] = value
end

return own
