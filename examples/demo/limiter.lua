-- Levels a bank of signals: each row is scaled by its own RMS, and its peaks are rounded off.
--
--   gpuops limiter.lua signals.npy limited.npy
local gpu = require "gpuops"

local input_path, output_path = ...
assert(output_path, "usage: gpuops limiter.lua INPUT.npy OUTPUT.npy")

local rms = gpu.ReductionKernel {
    name = "rms",
    in_params = "T x",
    out_params = "T level",
    map_expr = "x * x",
    reduce_expr = "a + b",
    post_map_expr = "level = sqrt(a / n)",
    neutral = "0",
    reduce_type = "double",
}

local soft_limit = gpu.ElementwiseKernel {
    name = "soft_limit",
    in_params = "T x, T level, T ceiling",
    out_params = "T y",
    operation = "y = ceiling * tanh(x / (level * ceiling))",
}

local signals = gpu.load(input_path)
local levels = rms(signals, { axis = 2, keepdims = true })
gpu.save(output_path, soft_limit(signals, levels, 2))

print(("gpuops limited %d signals of %d samples on %s"):format(
    signals.shape[1], signals.shape[2], signals.device))
