-- How the running script was started, for starting others alike. It opens no device.
--
--   invocation.command    the gpuops that runs it
--   invocation.device     what its --device named, or nil
--   invocation.words([command[, word ...]])
--                         the words that start that gpuops, or another, on the same device, and any more
local invocation = {}

local first = -1
while arg[first - 1] do
    first = first - 1
end
invocation.command = arg[first]

for index = first + 1, -1 do
    invocation.device = arg[index] == "--device" and arg[index + 1]
        or arg[index]:match "^%-%-device=(.*)" or invocation.device
end

function invocation.words(command, ...)
    if invocation.device then
        return { command or invocation.command, "--device=" .. invocation.device, ... }
    end
    return { command or invocation.command, ... }
end

return invocation
