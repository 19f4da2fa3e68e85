-- What the programs build their inputs with, as in inputs.py.
--
-- A file of programs returns them by name. A program builds its inputs, and returns the function to
-- time and, if it has any, a table of that function's other forms by name. These functions leave
-- the inputs unchanged, and return their results. If they cannot, as in training, the program returns
-- true as well, and the results of the second run are the ones compared.
local gpu = require "gpuops"

local inputs = { scale = "full" }

function inputs.size(full, medium, small)
    return ({ full = full, medium = medium, small = small })[inputs.scale]
end

-- Reproducible values in [0, 1), bit for bit those of inputs.py.
function inputs.noise(shape, seed, dtype)
    local count = 1
    for _, extent in ipairs(shape) do
        count = count * extent
    end
    local hash = (gpu.arange(count) * 48271 + seed * 7919 + 12345) % 2147483647
    return gpu.eval((hash * hash % 2147483647 / 2147483647):astype(dtype or "float64")):reshape(shape)
end

return inputs
