-- The object that a script holds for a sparse matrix. It cannot be changed.
local core = require "gpuops.core"
local entries = require "gpuops.sparse.entries"
local gpu = require "gpuops.own"
local merge = require "gpuops.primitives.merge"
local products = require "gpuops.sparse.products"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local matrix = {}

---A sparse matrix in compressed rows. It has `+` and `-`, and `*` and `/` by a scalar.
---@class gpuops.Sparse
---@field shape integer[] Its rows and columns
---@field nnz integer How many entries it stores
---@field dtype gpuops.Dtype That of its values
---@field device string Where it is
---@field T gpuops.Sparse Its transpose
---@field values gpuops.Array The stored entries, row by row; read-only
---@field columns gpuops.Array The column of each; read-only
---@field row_starts gpuops.Array Where each row's entries start, and last `nnz + 1`; read-only
---@operator add(any): any
---@operator sub(any): any
---@operator mul(any): gpuops.Sparse
---@operator div(any): gpuops.Sparse
---@operator unm: gpuops.Sparse
local Sparse = {}

local metatable = { __name = "gpuops.Sparse", __metatable = "gpuops.Sparse" }
local parts, plans, transposes = {}, {}, {}
for _, by_object in ipairs { parts, plans, transposes } do
    setmetatable(by_object, { __mode = "k" })
end

---An object's parts, or nil for any other value.
---@param value any
---@return gpuops.Rows?
function matrix.parts_of(value)
    return value ~= nil and parts[value] or nil
end

---The same, or an error.
---@param value any
---@return gpuops.Rows
function matrix.checked(value)
    return matrix.parts_of(value) or core.raise("expected a sparse matrix, not %s", core.describe(value))
end

---The object for some parts, which nothing else may write.
---@param own gpuops.Rows
---@param model? gpuops.Sparse one with the same positions
---@return gpuops.Sparse
function matrix.new(own, model)
    local dtype = entries.position_dtype(#own.values, own.shape[1], own.shape[2])
    own.columns, own.row_starts = values.cast(own.columns, dtype), values.cast(own.row_starts, dtype)
    gpu.eval(own.values, own.columns, own.row_starts)
    local object = setmetatable({}, metatable)
    parts[object], plans[object] = own, model and plans[model] or products.choose_width(own.row_starts)
    return object
end

---A matrix with the same positions and other values.
---@param object gpuops.Sparse
---@param numbers gpuops.Array
---@return gpuops.Sparse
function matrix.with_values(object, numbers)
    local own = parts[object]
    return matrix.new({
        values = numbers, columns = own.columns, row_starts = own.row_starts, shape = own.shape,
        is_sorted = own.is_sorted,
    }, object)
end

-- At least the length of the longest row.
local function longest_row(object)
    return plans[object].width * plans[object].longest
end

local function misfit(own, shape)
    return core.raise("shapes %s and %s do not align", shapes.text(own.shape), shapes.text(shape))
end

---The product with a vector or a dense matrix, which is dense; or with a sparse matrix, which is sparse.
---@param ... any other
---@return any
function Sparse:matmul(...)
    local own, given = matrix.checked(self), core.options(1, 0, {}, ...)
    local other = parts[given] or values.array(given, own.values.device)
    if other.shape[1] ~= own.shape[2] or #other.shape > 2 then
        misfit(own, other.shape)
    end
    if not parts[given] then
        return products.by_dense(own, plans[self], other)
    end
    return matrix.new(merge.product(own, parts[given], longest_row(self), longest_row(given))
        or products.by_sparse(own, parts[given]))
end

local function zeros_beside(own, size)
    return gpu.zeros(size, { dtype = own.values.dtype, device = own.values.device })
end

---The matrix as a dense array.
---@param ... any
---@return gpuops.Array
function Sparse:todense(...)
    local own = matrix.checked(self)
    core.options(0, 0, {}, ...)
    local dense = zeros_beside(own, own.shape)
    gpu.scatter_add(gpu.ravel(dense), (entries.rows(own) - 1) * own.shape[2] + own.columns, own.values, "clip")
    return dense
end

---Diagonal `k` as a dense vector: 0 is the main one, and 1 the next above.
---@param ... any [k]
---@return gpuops.Array
function Sparse:diagonal(...)
    local own, k = matrix.checked(self), core.integer(core.options(0, 1, { "k" }, ...) or 0, "k")
    k = math.max(math.min(k, own.shape[2]), -own.shape[1])
    local terms = gpu.where(gpu.equal(own.columns - entries.rows(own), k), own.values, false)
    local sums = entries.sum_runs(terms, own.row_starts, longest_row(self))
    local skipped = math.max(-k, 0)
    return gpu.copy(shapes.slab(sums, 1, skipped + 1, math.min(own.shape[1] - skipped, own.shape[2] - math.max(k, 0))))
end

local function read_only(array)
    return core.as_strided(array, array.shape, array.strides, 0, true)
end

---@type table<string, fun(own: gpuops.Rows, object: gpuops.Sparse): any>
local attributes = {
    shape = function(own) return core.shape(own.shape) end,
    nnz = function(own) return #own.values end,
    dtype = function(own) return own.values.dtype end,
    device = function(own) return own.values.device end,
    values = function(own) return read_only(own.values) end,
    columns = function(own) return read_only(own.columns) end,
    row_starts = function(own) return read_only(own.row_starts) end,
}

-- A solver takes the transpose at every step, so it is kept.
function attributes.T(own, object)
    local turned = transposes[object]
        or matrix.new(entries.compress(own.values, own.columns, entries.rows(own), { own.shape[2], own.shape[1] }))
    transposes[object] = not core.is_dependent(own.values) and turned or nil
    return turned
end

local methods = {}
for name, method in pairs(Sparse) do
    methods[name] = core.export("Sparse:" .. name, method)
end

local function index(object, key)
    if not methods[key] and not attributes[key] then
        core.raise("a sparse matrix has no attribute or method %s", type(key) == "string" and "'" .. key .. "'"
            or "for subscripts: use :todense()")
    end
    return methods[key] or attributes[key](matrix.checked(object), object)
end

local function sum(first, second)
    local a, b = parts[first], parts[second]
    if not (a and b) then
        return (a and first:todense() or first) + (b and second:todense() or second)
    elseif not shapes.equal(a.shape, b.shape) then
        misfit(a, b.shape)
    end
    return matrix.new(merge.sum(a, b, longest_row(first), longest_row(second))
        or entries.compress(gpu.concatenate { a.values, b.values },
            gpu.concatenate { entries.rows(a), entries.rows(b) }, gpu.concatenate { a.columns, b.columns },
            a.shape, true))
end

local function is_scalar(value)
    return values.is_weak(value) or core.is_scalar(value) or core.is_array(value) and value.ndim == 0
end

local function add(first, second)
    if is_scalar(first) or is_scalar(second) then
        core.raise("adding a scalar would fill the matrix: use :todense()")
    end
    return sum(first, second)
end

local function scaled(object, operate, factor)
    if not is_scalar(factor) then
        core.raise("a sparse matrix is scaled only by a scalar; :matmul gives a matrix product")
    end
    return matrix.with_values(object, operate(matrix.checked(object).values, factor))
end

local function negated(value)
    return parts[value] and matrix.with_values(value, gpu.negative(parts[value].values)) or gpu.negative(value)
end

local function describe(object)
    local own = matrix.checked(object)
    return ("sparse matrix of shape %s, with %d entries of %s"):format(shapes.text(own.shape), #own.values,
        own.values.dtype)
end

for event, handler in pairs {
    __index = index, __add = add, __unm = negated, __tostring = describe,
    __newindex = function() core.raise("a sparse matrix cannot be changed: make another") end,
    __sub = function(first, second) return add(first, negated(second)) end,
    __mul = function(a, b) return scaled(parts[a] and a or b, gpu.multiply, parts[a] and b or a) end,
    __div = function(a, b) return scaled(a, gpu.divide, b) end,
} do
    metatable[event] = core.export("sparse matrix", handler)
end

return matrix
