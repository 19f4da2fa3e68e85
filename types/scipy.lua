---@meta
-- Images and sparse matrices, which are described where they are defined.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---Filters and geometric transformations of images, as SciPy's.
gpu.ndimage = {}

local linear = require "gpuops.ndimage.linear"
gpu.ndimage.correlate = linear.correlate
gpu.ndimage.convolve = linear.convolve
gpu.ndimage.gaussian_filter = linear.gaussian_filter
gpu.ndimage.uniform_filter = linear.uniform_filter
gpu.ndimage.sobel = linear.sobel
gpu.ndimage.laplace = linear.laplace

local order = require "gpuops.ndimage.order"
gpu.ndimage.median_filter = order.median_filter
gpu.ndimage.minimum_filter = order.minimum_filter
gpu.ndimage.maximum_filter = order.maximum_filter

local geometry = require "gpuops.ndimage.geometry"
gpu.ndimage.map_coordinates = geometry.map_coordinates
gpu.ndimage.affine_transform = geometry.affine_transform
gpu.ndimage.rotate = geometry.rotate
gpu.ndimage.zoom = geometry.zoom

---Sparse matrices.
gpu.sparse = {}

local make = require "gpuops.sparse.make"
gpu.sparse.coo = make.coo
gpu.sparse.csr = make.csr
gpu.sparse.diags = make.diags
gpu.sparse.eye = make.eye
gpu.sparse.kron = make.kron
gpu.sparse.from_dense = make.from_dense

local solvers = require "gpuops.sparse.solvers"
gpu.sparse.cg = solvers.cg
gpu.sparse.bicgstab = solvers.bicgstab

local files = require "gpuops.sparse.files"
gpu.sparse.load = files.load
gpu.sparse.save = files.save
