-- While a pack is being made, runs the other roads that a function may take for other sizes, layouts
-- and values, so that the pack has their kernels too.
local core = require "gpuops.core"
local gpu = require "gpuops.own"

-- Each is given a function that makes an array of ones, with the dtype and device of the real call.
local samples = {}

function samples.matmul(ones)
    local matrix = ones { 2, 2 }
    gpu.eval(gpu.matmul(gpu.flip(matrix), matrix), gpu.matmul(matrix, ones(2)))
    if matrix.dtype == gpu.float16 or matrix.dtype == gpu.bfloat16 then
        gpu.eval(gpu.matmul(matrix, matrix, { dtype = gpu.float32 }),
            core.multiply_matrices(matrix, ones(2), false, true))
    end
end

function samples.nonzero(ones)
    gpu.eval(gpu.nonzero(ones(2)))
    gpu.eval(gpu.nonzero(ones { 2, 2 }))
end

function samples.pad(ones, mode)
    gpu.eval(gpu.pad(ones(2), 1, mode), gpu.pad(ones(2), 3, mode))
end

-- A compiled call checks its indices on the device.
function samples.indices(ones)
    require("gpuops.compile").call(function() return gpu.take(ones(2), ones(2)) end)
    gpu.eval(gpu.take(ones(2), ones(2)))
end

local has_run = {}

---Runs a function's sample, once for each dtype, device and variant.
---@param name string
---@param like gpuops.Array
---@param variant? string|integer
---@param sample? function in place of the one of that name
return function(name, like, variant, sample)
    local key = core.pack_role() == "making" and ("%s %s %s %s"):format(name, like.device, like.dtype, variant)
    if key and not has_run[key] then
        has_run[key] = true
        core.untraced(sample or samples[name], function(shape)
            return gpu.ones(shape, { dtype = like.dtype, device = like.device })
        end, variant)
    end
end
