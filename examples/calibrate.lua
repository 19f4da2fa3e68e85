-- Fits a model that is written as a kernel, with a branch and a loop, to noisy measurements. Its
-- gradient comes from the kernel's own text.
local gpu = require "gpuops"

-- The level of a drug in the blood, after a dose every 6 hours. Each is absorbed, and then cleared.
local level = gpu.ElementwiseKernel {
    in_params = "T hours, T dose, T absorption, T clearance",
    out_params = "T total",
    operation = [[
        total = 0;
        for (int taken = 0; taken < 4; taken++) {
            T since = hours - 6 * taken;
            if (since > 0)
                total += dose * (exp(-clearance * since) - exp(-absorption * since));
        }]],
    pure = true,
}

local truth = { dose = 2, absorption = 1.5, clearance = 0.25 }
local hours = gpu.linspace(0, 36, 2000)
local measured = gpu.eval(level(hours, truth.dose, truth.absorption, truth.clearance)
    + gpu.random.default_rng(1):normal(0, 0.02, hours.shape))

local function misfit(p)
    return ((level(hours, p.dose, p.absorption, p.clearance) - measured) ^ 2):mean()
end

local fitted = { dose = 1, absorption = 1, clearance = 0.5 }
assert(gpu.check_grad(misfit, fitted) < 1e-6)

-- Gradient descent with momentum. The numbers stay on the device, so a step waits for nothing.
local speed = { dose = 0, absorption = 0, clearance = 0 }
local step = gpu.compile(function()
    local gradient, loss = gpu.grad(misfit)(fitted)
    for name, slope in pairs(gradient) do
        speed[name] = 0.97 * speed[name] - 0.01 * slope
        fitted[name] = fitted[name] + speed[name]
    end
    return loss
end)

for turn = 1, 1000 do
    local loss = step()
    if turn % 250 == 0 then
        print(("step %d: mean squared error %.6f"):format(turn, loss:item()))
    end
end

for _, name in ipairs { "dose", "absorption", "clearance" } do
    local value = fitted[name]:item()
    print(("%-10s %.3f (true %.3f)"):format(name, value, truth[name]))
    assert(math.abs(value / truth[name] - 1) < 0.02)
end
