-- The script of particles.c: particles fall, and bounce inside the unit square.
local gpu = require "gpuops"

local advance = gpu.ElementwiseKernel("T gravity, T dt", "T position, T velocity", [[
    velocity += gravity * dt;
    position += velocity * dt;
    if (position < 0 || position > 1) {
        position = position < 0 ? -position : 2 - position;
        velocity *= T(-0.8);
    }]], "advance")

local gravity = gpu.array({ { 0 }, { -9.8 } }, "float32")

---Moves the particles on by `dt` seconds. Each array has a row for x and a row for y.
---@param position gpuops.Array
---@param velocity gpuops.Array
---@param dt number
local function step(position, velocity, dt)
    advance(gravity, dt, position, velocity)
end

return step
