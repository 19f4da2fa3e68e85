-- Heat spreads through a square plate whose edges are held at zero. Each step is written with
-- slices, and runs as one stencil kernel.
--
--   gpuops examples/heat.lua [side [steps]]
local gpu = require "gpuops"

local side, steps = tonumber(arg[1]) or 128, tonumber(arg[2]) or 500
local diffusion = 0.2 -- in cells squared a step; over 0.25 is unstable

local arch = gpu.sin(gpu.linspace(0, gpu.pi, side, "float32"))
local plate = arch:reshape { side, 1 } * arch
local heat_at_start = plate:sum()

local before, inner, after = { 1, -3 }, { 2, -2 }, { 3, -1 }
local step = gpu.compile(function()
    local centre = plate[{ inner, inner }]
    local neighbours = plate[{ before, inner }] + plate[{ after, inner }]
        + plate[{ inner, before }] + plate[{ inner, after }]
    centre:assign(centre + diffusion * (neighbours - 4 * centre))
end)
for _ = 1, steps do
    step()
end

-- A sine arch keeps its shape, and shrinks by a known factor at each step.
local left = plate:sum() / heat_at_start
local expected = (1 - 8 * diffusion * math.sin(math.pi / (2 * (side - 1))) ^ 2) ^ steps
print(("after %d steps %.5f of the heat is left; theory says %.5f"):format(steps, left, expected))
assert(math.abs(left - expected) < 1e-3, "the plate has not cooled as it should")
