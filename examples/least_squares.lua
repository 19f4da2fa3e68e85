-- Recovers a trend and a yearly cycle from noisy readings, by least squares, and plots the fit.
local gpu = require "gpuops"

local years = gpu.linspace(0, 6, 100000)
local angle = 2 * gpu.pi * years
local terms = { "level", "trend", "sine", "cosine" }
local truth = gpu.array { 12, 0.8, 3, -1.5 }

local design = gpu.stack({ gpu.ones_like(years), years, gpu.sin(angle), gpu.cos(angle) }, 2)
local readings = design:matmul(truth) + gpu.random.default_rng(1):normal(0, 2, years.shape)

local fit, residuals = gpu.linalg.lstsq(design, readings)
local variance = residuals[1] / (#years - #terms)
local errors = gpu.sqrt(variance * gpu.linalg.inv(design.T:matmul(design)):diagonal())

for k, term in ipairs(terms) do
    print(("%-7s %7.3f ± %.3f   (truly %g)"):format(term, fit[k], errors[k], truth[k]))
end
assert(gpu.abs(fit - truth):lt(5 * errors):all(), "the fit is more than 5 standard errors off")

gpu.plot(years, design:matmul(fit))
