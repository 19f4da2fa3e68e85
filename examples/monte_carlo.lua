-- Prices a European call by simulation. Drawing, the payoff and its sum are one kernel, so no path
-- is ever stored. Usage: gpuops monte_carlo.lua [paths]
local gpu = require "gpuops"

local spot, strike, rate, volatility, years = 100, 105, 0.03, 0.2, 1
local paths = tonumber(arg[1]) or (gpu.device():find "^cuda" and 2 ^ 32 or 2 ^ 24)
local spread, discount = volatility * math.sqrt(years), math.exp(-rate * years)

local function simulated_price(rng)
    local growth = rng:normal(rate * years - spread * spread / 2, spread, paths, "float32")
    return discount * gpu.maximum(spot * gpu.exp(growth) - strike, 0):mean { dtype = "float64" }
end

local function exact_price()
    local function share_below(z)
        return gpu.erfc(-z / math.sqrt(2)) / 2
    end
    local d = math.log(spot / (strike * discount)) / spread + spread / 2
    return spot * share_below(d) - strike * discount * share_below(d - spread)
end

local before = gpu.stats().launches
local price = simulated_price(gpu.random.default_rng(2024))
local stats = gpu.stats()
print(("simulated %.4f over %d paths: %d launch, %d bytes at the peak"):format(
    price, paths, stats.launches - before, stats.bytes_peak))
print(("exact     %.4f"):format(exact_price()))
