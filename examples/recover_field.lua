-- Recovers the angles from which a row of coupled pendulums was let go, given only their angles and speeds
-- 1,000 steps later. The motion is not linear, so its gradient needs the state at every step. With
-- checkpoints only one state in 32 is kept, and the rest are computed again.
local gpu = require "gpuops"

local PENDULUMS, STEPS, STRETCH, DT, SPRING = 4096, 1000, 32, 0.1, 0.2

local function advance(angle, speed, steps)
    for _ = 1, steps do
        local pull = angle:roll(1) - 2 * angle + angle:roll(-1)
        speed = speed + DT * (SPRING * pull - gpu.sin(angle))
        angle = angle + DT * speed
    end
    return angle, speed
end

local function simulate(angle, each_stretch)
    local speed = gpu.zeros(PENDULUMS)
    for done = 0, STEPS - 1, STRETCH do
        angle, speed = gpu.eval(each_stretch(angle, speed, math.min(STRETCH, STEPS - done)))
    end
    return angle, speed
end

local x = gpu.linspace(0, 1, PENDULUMS)
local truth = 0.1 * gpu.exp(-((x - 0.3) / 0.05) ^ 2) - 0.05 * gpu.exp(-((x - 0.7) / 0.001) ^ 2)
local last_angle, last_speed = simulate(truth, advance)

local gradient = gpu.grad(function(guess)
    local angle, speed = simulate(guess, gpu.checkpoint(advance))
    return ((angle - last_angle) ^ 2 + (speed - last_speed) ^ 2):sum() / 2
end)

-- Keeping every step's angles would take 1,000 arrays.
gpu.memory.set_limit(160 * truth.nbytes)

local guess = gpu.zeros(PENDULUMS)
for turn = 1, 6 do
    local slope, loss = gradient(guess)
    guess = gpu.eval(guess - 0.8 * slope)
    print(("turn %d: misfit %.3g"):format(turn, loss:item()))
end

local worst = gpu.abs(guess - truth):max()
print(("greatest error %.1e, with at most %d arrays in memory"):format(worst, gpu.stats().bytes_peak // truth.nbytes))
assert(worst < 1e-4)
