-- Prices European options with the Black-Scholes formula, written as on paper. Each pricing is one
-- kernel, with no temporary arrays.
--
--   gpuops examples/black_scholes.lua [options [volatilities]]
local gpu = require "gpuops"

local count, scenarios = tonumber(arg[1]) or 100000, tonumber(arg[2]) or 5

local function normal_cdf(x)
    return 0.5 * gpu.erfc(x * -math.sqrt(0.5))
end

local function call_and_put(spot, strike, years, rate, volatility)
    local spread = volatility * gpu.sqrt(years)
    local d1 = (gpu.log(spot / strike) + (rate + volatility ^ 2 / 2) * years) / spread
    local d2 = d1 - spread
    local discounted = strike * gpu.exp(-rate * years)
    return spot * normal_cdf(d1) - discounted * normal_cdf(d2),
        discounted * normal_cdf(-d2) - spot * normal_cdf(-d1)
end

local rate = 0.02
local spot, strike, years = gpu.eval(gpu.linspace(5, 30, count, "float32"),
    gpu.linspace(40, 10, count, "float32"), gpu.linspace(0.25, 10, count, "float32"))

print "volatility  mean call  mean put"
for scenario = 1, scenarios do
    local volatility = 0.5 * scenario / scenarios
    local call, put = gpu.eval(call_and_put(spot, strike, years, rate, volatility))
    -- Holding a call and owing a put is holding the stock and owing the strike.
    local parity_error = gpu.abs(call - put - spot + strike * gpu.exp(-rate * years)):max()
    assert(parity_error < 1e-4, "put-call parity fails")
    print(("%10.2f %10.4f %9.4f"):format(volatility, call:mean(), put:mean()))
end
