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
gpu.correlate = series.correlate
gpu.cov = series.cov
gpu.corrcoef = series.corrcoef

local decompose = require "gpuops.linalg.decompose"
gpu.linalg.cholesky = decompose.cholesky
gpu.linalg.qr = decompose.qr
gpu.linalg.svd = decompose.svd
gpu.linalg.eigh = decompose.eigh

local norm = require "gpuops.linalg.norm"
gpu.linalg.norm = norm.norm
gpu.linalg.vector_norm = norm.vector_norm
gpu.linalg.matrix_norm = norm.matrix_norm

local solve = require "gpuops.linalg.solve"
gpu.linalg.solve = solve.solve
gpu.linalg.inv = solve.inv
gpu.linalg.det = solve.det
gpu.linalg.slogdet = solve.slogdet
gpu.linalg.pinv = solve.pinv
gpu.linalg.lstsq = solve.lstsq

local eigenvalues = require "gpuops.linalg.eigenvalues"
gpu.linalg.eig = eigenvalues.eig
gpu.linalg.eigvals = eigenvalues.eigvals
gpu.linalg.eigvalsh = eigenvalues.eigvalsh
gpu.linalg.svdvals = eigenvalues.svdvals
gpu.linalg.matrix_rank = eigenvalues.matrix_rank
gpu.linalg.cond = eigenvalues.cond

local triangular = require "gpuops.linalg.triangular"
gpu.linalg.solve_triangular = triangular.solve_triangular
gpu.linalg.lu = triangular.lu

local powers = require "gpuops.linalg.powers"
gpu.linalg.matrix_power = powers.matrix_power
gpu.linalg.expm = powers.expm

local products = require "gpuops.linalg.products"
gpu.linalg.vecdot = products.vecdot
gpu.linalg.cross = products.cross
gpu.linalg.trace = products.trace_of_matrices
gpu.linalg.diagonal = products.diagonal_of_matrices
gpu.linalg.matmul = matmul.matmul
gpu.linalg.outer = matmul.outer
gpu.linalg.tensordot = require("gpuops.linalg.contraction").tensordot
gpu.linalg.matrix_transpose = require("gpuops.arrays.rearrange").matrix_transpose

local fft = require "gpuops.fft.transforms"
gpu.fft.fft = fft.fft
gpu.fft.ifft = fft.ifft
gpu.fft.rfft = fft.rfft
gpu.fft.irfft = fft.irfft
gpu.fft.fftn = fft.fftn
gpu.fft.ifftn = fft.ifftn
gpu.fft.rfftn = fft.rfftn
gpu.fft.irfftn = fft.irfftn
gpu.fft.fft2 = fft.fft2
gpu.fft.ifft2 = fft.ifft2
gpu.fft.rfft2 = fft.rfft2
gpu.fft.irfft2 = fft.irfft2
gpu.fft.hfft = fft.hfft
gpu.fft.ihfft = fft.ihfft

local cosine = require "gpuops.fft.cosine"
gpu.fft.dct = cosine.dct
gpu.fft.idct = cosine.idct

local frequencies = require "gpuops.fft.frequencies"
gpu.fft.fftfreq = frequencies.fftfreq
gpu.fft.rfftfreq = frequencies.rfftfreq
gpu.fft.fftshift = frequencies.fftshift
gpu.fft.ifftshift = frequencies.ifftshift
