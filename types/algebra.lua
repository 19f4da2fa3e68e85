---@meta
-- Products, linear algebra and Fourier transforms, which are described where they are defined.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---Solvers and factorizations.
gpu.linalg = {}

---Discrete Fourier transforms.
gpu.fft = {}

local matmul = require "gpuops.linalg.matmul"
gpu.matmul = matmul.matmul
gpu.outer = matmul.outer

local series = require "gpuops.arrays.series"
gpu.convolve = series.convolve
gpu.cov = series.cov
gpu.corrcoef = series.corrcoef

local decompose = require "gpuops.linalg.decompose"
gpu.linalg.cholesky = decompose.cholesky
gpu.linalg.qr = decompose.qr
gpu.linalg.svd = decompose.svd
gpu.linalg.eigh = decompose.eigh

local norm = require "gpuops.linalg.norm"
gpu.linalg.norm = norm.norm

local solve = require "gpuops.linalg.solve"
gpu.linalg.solve = solve.solve
gpu.linalg.inv = solve.inv
gpu.linalg.det = solve.det
gpu.linalg.pinv = solve.pinv
gpu.linalg.lstsq = solve.lstsq

local fft = require "gpuops.fft.transforms"
gpu.fft.fft = fft.fft
gpu.fft.ifft = fft.ifft
gpu.fft.rfft = fft.rfft
gpu.fft.irfft = fft.irfft
gpu.fft.fftn = fft.fftn
gpu.fft.ifftn = fft.ifftn
gpu.fft.rfftn = fft.rfftn
gpu.fft.irfftn = fft.irfftn

local frequencies = require "gpuops.fft.frequencies"
gpu.fft.fftfreq = frequencies.fftfreq
gpu.fft.rfftfreq = frequencies.rfftfreq
gpu.fft.fftshift = frequencies.fftshift
gpu.fft.ifftshift = frequencies.ifftshift
