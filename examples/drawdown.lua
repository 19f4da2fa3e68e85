-- The worst fall from a peak in a series of prices, by two scans and a mask.
local gpu = require "gpuops"

local day = gpu.arange(2520, "float64")
local returns = 0.0003 + 0.004 * gpu.sin(day / 40) + 0.01 * gpu.sin(day * day)
local price = 100 * (1 + returns):cumprod()

local running_peak = gpu.ScanKernel { dtype = "T", scan_expr = "max(a, b)", neutral = "0" }
local drawdown = 1 - price / running_peak(price)

local record_days = drawdown:eq(0):nonzero()
print(("%d record highs, the last on day %d"):format(#record_days, record_days[-1]))
print(("worst drawdown %.1f%%, on day %d"):format(100 * drawdown:max(), drawdown:argmax()))
print(("mean price while over 10%% down: %.2f"):format(price[drawdown:gt(0.1)]:mean()))
