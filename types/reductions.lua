---@meta
-- Reductions. Each gives an array, or a Lua value when no axis is left.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---The options of a reduction.
---@class gpuops.ReductionOptions
---@field axis? gpuops.Axes The axes to reduce; all by default
---@field keepdims? boolean Whether reduced axes stay, with extent 1
---@field dtype? gpuops.DtypeLike The dtype of a sum, product, mean or extreme
---@field out? gpuops.Array Where to write the result

---The sum of the elements.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.sum(a, axis, options) end

---The product of the elements.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.prod(a, axis, options) end

---The arithmetic mean.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.mean(a, axis, options) end

---The least element; NaN wins.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.min(a, axis, options) end

---The greatest element; NaN wins.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.max(a, axis, options) end

---The first position of the least element, from 1.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.argmin(a, axis, options) end

---The first position of the greatest element, from 1.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.argmax(a, axis, options) end

---Whether any element is not zero.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.any(a, axis, options) end

---Whether no element is zero.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|gpuops.ReductionOptions
---@param options? gpuops.ReductionOptions
---@return any
function gpu.all(a, axis, options) end

---The options of `cumsum` and `cumprod`.
---@class gpuops.ScanOptions
---@field axis? integer With none, the array is flattened
---@field dtype? gpuops.DtypeLike The dtype of the totals
---@field out? gpuops.Array Where to write them

---The running sum along an axis, or of the flattened array.
---@param a gpuops.ArrayLike
---@param axis? integer|gpuops.ScanOptions
---@param options? gpuops.ScanOptions
---@return gpuops.Array
function gpu.cumsum(a, axis, options) end

---The running product along an axis, or of the flattened array.
---@param a gpuops.ArrayLike
---@param axis? integer|gpuops.ScanOptions
---@param options? gpuops.ScanOptions
---@return gpuops.Array
function gpu.cumprod(a, axis, options) end
