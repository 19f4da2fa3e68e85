-- Runs while audio_effect is built. The kernels that it uses are put into the program.
local gpu = gpuops

-- As the host calls it.
local effect = gpu.compile(dofile "echo.lua")
local block = gpu.zeros(1024, "float32")
for _ = 1, 3 do
    effect(block)
end

-- What other effects are likely to use. Each operation is then there in any order, at any size.
block:assign(gpu.clip(gpu.abs(block) - gpu.sin(block) / 2, -1, 1))
