---@meta
-- The functions written in Lua, which are described where they are defined.
-- luacheck: no unused

---@class gpuops
---@field pi number The ratio of a circle's circumference to its diameter
---@field e number The base of natural logarithms
---@field inf number Positive infinity
---@field nan number A quiet NaN
local gpu = {}

local assemble = require "gpuops.arrays.assemble"
gpu.concatenate = assemble.concatenate
---`concatenate`, by the array API's name.
gpu.concat = assemble.concatenate
gpu.stack = assemble.stack
gpu.tile = assemble.tile
gpu.repeat_ = assemble.repeat_
gpu.roll = assemble.roll
gpu.pad = require("gpuops.arrays.pad").pad
gpu.diag = assemble.diag
gpu.tril = assemble.tril
gpu.triu = assemble.triu

gpu.imshow = require("gpuops.show.imshow").imshow
gpu.imwrite = require("gpuops.show.colours").imwrite
gpu.plot = require("gpuops.show.plot").plot
gpu.progress = require("gpuops.show.progress").progress

local compile = require "gpuops.compile"
gpu.compile = compile.compile
gpu.capture = compile.capture

local constant = require "gpuops.kernels.constant"
gpu.c_constant = constant.c_constant

local elementwise = require "gpuops.arrays.elementwise"
gpu.round = elementwise.round
gpu.isclose = elementwise.isclose
gpu.allclose = elementwise.allclose
gpu.array_equal = elementwise.array_equal
gpu.divmod = elementwise.divmod
gpu.modf = elementwise.modf
gpu.frexp = elementwise.frexp
gpu.float_power = elementwise.float_power
gpu.nan_to_num = elementwise.nan_to_num
gpu.bitwise_count = elementwise.bitwise_count
gpu.sinc = elementwise.sinc
gpu.isposinf = elementwise.isposinf
gpu.isneginf = elementwise.isneginf
gpu.rsqrt = elementwise.rsqrt
gpu.erfinv = elementwise.erfinv

local gather = require "gpuops.arrays.gather"
gpu.take = gather.take
gpu.multi_take = gather.multi_take
gpu.take_along_axis = gather.take_along_axis
gpu.put = gather.put
gpu.scatter_add = gather.scatter_add
gpu.scatter_min = gather.scatter_min
gpu.scatter_max = gather.scatter_max
gpu.put_along_axis = gather.put_along_axis
gpu.unravel_index = gather.unravel_index

local derivatives = require "gpuops.grad.derivatives"
gpu.grad = derivatives.grad
gpu.vjp = derivatives.vjp
gpu.jvp = derivatives.jvp
gpu.check_grad = require("gpuops.grad.checking").check_grad

local custom = require "gpuops.grad.custom"
gpu.stop_gradient = custom.stop_gradient
gpu.checkpoint = custom.checkpoint
gpu.custom_grad = custom.custom_grad

local limits = require "gpuops.arrays.limits"
gpu.finfo = limits.finfo
gpu.iinfo = limits.iinfo
gpu.isdtype = limits.isdtype

local masks = require "gpuops.primitives.compact"
gpu.nonzero = masks.nonzero

local products = require "gpuops.linalg.products"
gpu.dot = products.dot
gpu.vdot = products.vdot
gpu.trace = products.trace
gpu.vecdot = products.vecdot
gpu.cross = products.cross
gpu.kron = products.kron

local ranges = require "gpuops.arrays.ranges"
gpu.arange = ranges.arange
gpu.linspace = ranges.linspace
gpu.eye = ranges.eye
gpu.meshgrid = ranges.meshgrid

local statistics = require "gpuops.statistics.moments"
gpu.var = statistics.var
gpu.std = statistics.std
gpu.count_nonzero = statistics.count_nonzero
gpu.nansum = statistics.nansum
gpu.nanprod = statistics.nanprod
gpu.nanmean = statistics.nanmean
gpu.nanvar = statistics.nanvar
gpu.nanstd = statistics.nanstd
gpu.nanmin = statistics.nanmin
gpu.nanmax = statistics.nanmax

local timing = require "gpuops.timing"
gpu.timeit = timing.timeit

local histograms = require "gpuops.statistics.histograms"
gpu.bincount = histograms.bincount
gpu.histogram = histograms.histogram
gpu.histogram2d = histograms.histogram2d

local order = require "gpuops.arrays.order"
gpu.diff = order.diff
gpu.searchsorted = order.searchsorted
gpu.unique = order.unique
gpu.interp = order.interp

local quantiles = require "gpuops.statistics.quantiles"
gpu.median = quantiles.median
gpu.quantile = quantiles.quantile
gpu.percentile = quantiles.percentile
gpu.nanmedian = quantiles.nanmedian

local sort = require "gpuops.primitives.sort"
gpu.sort = sort.sort
gpu.argsort = sort.argsort

local rearrange = require "gpuops.arrays.rearrange"
gpu.hstack = rearrange.hstack
gpu.vstack = rearrange.vstack
gpu.column_stack = rearrange.column_stack
gpu.unstack = rearrange.unstack
gpu.split = rearrange.split
gpu.array_split = rearrange.array_split
gpu.append = rearrange.append
gpu.delete = rearrange.delete
gpu.flatten = rearrange.flatten
gpu.atleast_1d = rearrange.atleast_1d
gpu.atleast_2d = rearrange.atleast_2d
gpu.broadcast_arrays = rearrange.broadcast_arrays
gpu.permute_dims = rearrange.permute_dims
gpu.matrix_transpose = rearrange.matrix_transpose
gpu.rot90 = rearrange.rot90
gpu.sliding_window_view = rearrange.sliding_window_view

local grids = require "gpuops.arrays.grids"
gpu.identity = grids.identity
gpu.indices = grids.indices
gpu.logspace = grids.logspace
gpu.geomspace = grids.geomspace
gpu.hanning = grids.hanning
gpu.hamming = grids.hamming
gpu.blackman = grids.blackman

local search = require "gpuops.arrays.search"
gpu.flatnonzero = search.flatnonzero
gpu.argwhere = search.argwhere
gpu.select = search.select
gpu.digitize = search.digitize
gpu.unique_values = search.unique_values
gpu.unique_counts = search.unique_counts
gpu.unique_inverse = search.unique_inverse
gpu.unique_all = search.unique_all

local ranking = require "gpuops.arrays.ranking"
gpu.topk = ranking.topk
gpu.partition = ranking.partition
gpu.argpartition = ranking.argpartition
gpu.lexsort = ranking.lexsort

local running = require "gpuops.arrays.running"
gpu.cumulative_sum = running.cumulative_sum
gpu.cumulative_prod = running.cumulative_prod
gpu.cummax = running.cummax
gpu.cummin = running.cummin

local calculus = require "gpuops.arrays.calculus"
gpu.gradient = calculus.gradient
gpu.trapezoid = calculus.trapezoid
gpu.unwrap = calculus.unwrap
gpu.polyval = calculus.polyval
gpu.polyfit = calculus.polyfit

local summaries = require "gpuops.statistics.summaries"
gpu.ptp = summaries.ptp
gpu.average = summaries.average
gpu.logsumexp = summaries.logsumexp
gpu.nanargmax = summaries.nanargmax
gpu.nanargmin = summaries.nanargmin

local contraction = require "gpuops.linalg.contraction"
gpu.einsum = contraction.einsum
gpu.tensordot = contraction.tensordot

---Generators of random numbers.
gpu.random = require "gpuops.random.generator"
