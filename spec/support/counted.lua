-- counted(fn) runs fn, and returns how far it moved each figure of gpu.stats(). `built` is the
-- kernels that were compiled or found on disk.
local gpu = require "gpuops"

return function(fn)
    local before = gpu.stats()
    fn()
    local moved = gpu.stats()
    for name, value in pairs(before) do
        moved[name] = moved[name] - value
    end
    moved.built = moved.compiles + moved.disk_hits
    return moved
end
