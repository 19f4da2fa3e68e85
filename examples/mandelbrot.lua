-- Draws the Mandelbrot set with whole-array operations, and measures its area.
--
--   gpuops examples/mandelbrot.lua [width [iterations]]
local gpu = require "gpuops"

local width, iterations = tonumber(arg[1]) or 400, tonumber(arg[2]) or 100
local span = 2.5

local across = gpu.linspace(-2, -2 + span, width, "float32")
local down = gpu.linspace(span / 2, -span / 2, width, "float32"):reshape { width, 1 }
local c = gpu.make_complex(across, down)

local z, lifetime = gpu.zeros_like(c), gpu.zeros(c.shape, "int32")
for _ = 1, iterations do
    local bounded = (z:real() ^ 2 + z:imag() ^ 2):le(4)
    z = gpu.where(bounded, z * z + c, z)
    lifetime = lifetime + bounded
end

local shades, stride = " .:-=+*#@", math.ceil(width / 78)
for _, row in ipairs(lifetime[{ { 1, -1, 2 * stride }, { 1, -1, stride } }]:totable()) do
    for column, steps in ipairs(row) do
        local shade = 1 + math.floor((#shades - 1) * math.sqrt(steps / iterations))
        row[column] = shades:sub(shade, shade)
    end
    print(table.concat(row))
end

local area = lifetime:eq(iterations):mean() * span ^ 2
print(("area after %d iterations: %.3f (it falls towards 1.507)"):format(iterations, area))
