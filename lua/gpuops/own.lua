-- The library's own copy of the module, which a script cannot change.
local core = require "gpuops.core"

local own = {}
for name, value in pairs(core.gpu) do
    own[name] = value
end

-- The public `item` drops a gradient. This one leaves a dependent value on the device, as a weak array.
own.item = core.element

return own
