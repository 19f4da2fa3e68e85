-- Describes a computation to cuDNN as a graph of tensors and operations, and runs it. The description is
-- a string of bytes, whose layout src/backend/cuda/cudnn.c gives.
local constants = require "gpuops.nn.cudnn.constants"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"

local graphs = {}

local ALIGNMENT, MOST_SCALARS = 16, 6
local FORMATS = { INT64 = "i8", DOUBLE = "d", FLOAT = "f", BOOLEAN = "B" }

local DATA_NAMES = {
    [gpu.float16] = "HALF", [gpu.bfloat16] = "BFLOAT16", [gpu.float32] = "FLOAT", [gpu.float64] = "DOUBLE",
    [gpu.int32] = "INT32", [gpu.bool] = "BOOLEAN",
}

---@class gpuops.CudnnTensor
---@field position integer Among the descriptors
---@field shape integer[]
---@field strides integer[] In elements

---@class gpuops.CudnnGraph
---@field arrays gpuops.CudnnTensor[]
---@field descriptors string[]
---@field operations integer[]
---@field scalars string[]
---@field tensor_count integer
local Graph = {}
Graph.__index = Graph

-- An attribute is {name, type, a value or a list of them}.
local function attribute_bytes(name, kind, given)
    local list = type(given) == "table" and given or { given }
    local payload = ("=" .. (FORMATS[kind] or "i4"):rep(#list)):pack(table.unpack(list))
    payload = payload .. ("\0"):rep(-#payload % 8)
    return ("=I4I4I4I4"):pack(constants.ATTR[name], constants.TYPE[kind], #list, #payload) .. payload
end

---Adds a descriptor, and gives its position.
---@param kind string
---@param attributes table[]
---@return integer
function Graph:describe(kind, attributes)
    local parts = { ("=I4I4"):pack(constants.BACKEND[kind .. "_DESCRIPTOR"], #attributes) }
    for k, attribute in ipairs(attributes) do
        parts[k + 1] = attribute_bytes(table.unpack(attribute))
    end
    table.insert(self.descriptors, table.concat(parts))
    return #self.descriptors - 1
end

---Adds an operation, with the descriptors or tensors that it refers to by attribute, and any other attributes.
---@param kind string
---@param references table[] Each is {name, descriptor or tensor}
---@param ... table
function Graph:operate(kind, references, ...)
    local attributes = { ... }
    for _, reference in ipairs(references) do
        local target = reference[2]
        attributes[#attributes + 1] = target
            and { "OPERATION_" .. reference[1], "BACKEND_DESCRIPTOR",
                type(target) == "table" and target.position or target }
    end
    table.insert(self.operations, self:describe("OPERATION_" .. kind, attributes))
end

---An attribute that names a dtype.
---@param name string
---@param dtype gpuops.Dtype
---@return table
function graphs.dtype_attribute(name, dtype)
    return { name, "DATA_TYPE", constants.DATA[DATA_NAMES[dtype]] }
end

local function packed_strides(shape)
    local strides = {}
    for axis = 1, #shape do
        strides[axis] = shapes.size(shape, axis + 1)
    end
    return strides
end

local function add_tensor(graph, number, shape, strides, dtype, flag)
    local position = graph:describe("TENSOR", {
        graphs.dtype_attribute("TENSOR_DATA_TYPE", dtype), { "TENSOR_DIMENSIONS", "INT64", shape },
        { "TENSOR_STRIDES", "INT64", strides }, { "TENSOR_UNIQUE_ID", "INT64", number },
        { "TENSOR_BYTE_ALIGNMENT", "INT64", ALIGNMENT }, flag and { flag, "BOOLEAN", 1 },
    })
    return { position = position, shape = shape, strides = strides }
end

---A tensor that only passes from one operation to the next, by default as packed float32.
---@param shape integer[]
---@param dtype? gpuops.Dtype
---@param strides? integer[]
---@return gpuops.CudnnTensor
function Graph:virtual(shape, dtype, strides)
    self.tensor_count = self.tensor_count + 1
    return add_tensor(self, self.tensor_count, shape, strides or packed_strides(shape), dtype or gpu.float32,
        "TENSOR_IS_VIRTUAL")
end

---A number, as a tensor of four axes.
---@param value number
---@param dtype? gpuops.Dtype int32, or by default float32
---@return gpuops.CudnnTensor
function Graph:scalar(value, dtype)
    table.insert(self.scalars, (dtype and "=i4" or "=f"):pack(value))
    return add_tensor(self, #self.arrays + #self.scalars, shapes.ones(4), shapes.ones(4), dtype or gpu.float32,
        "TENSOR_IS_BY_VALUE")
end

---An elementwise operation on up to three tensors.
---@param mode string
---@param operands gpuops.CudnnTensor[]
---@param options? {result?: gpuops.CudnnTensor, dtype?: gpuops.Dtype, precision?: gpuops.Dtype, axis?: integer}
---@return gpuops.CudnnTensor
function Graph:pointwise(mode, operands, options)
    options = options or {}
    local result = options.result or self:virtual(operands[1].shape, options.dtype)
    local settings = self:describe("POINTWISE", {
        { "POINTWISE_MODE", "POINTWISE_MODE", constants.POINTWISE[mode] },
        graphs.dtype_attribute("POINTWISE_MATH_PREC", options.precision or gpu.float32),
        options.axis and { "POINTWISE_AXIS", "INT64", options.axis - 1 },
    })
    self:operate("POINTWISE", {
        { "POINTWISE_PW_DESCRIPTOR", settings }, { "POINTWISE_XDESC", operands[1] }, { "POINTWISE_BDESC", operands[2] },
        { "POINTWISE_TDESC", operands[3] }, { "POINTWISE_YDESC", result },
    })
    return result
end

---@param left gpuops.CudnnTensor
---@param right gpuops.CudnnTensor
---@param result? gpuops.CudnnTensor
---@return gpuops.CudnnTensor
function Graph:matmul(left, right, result)
    result = result or self:virtual(shapes.splice(left.shape, 4, 1, { right.shape[4] }))
    local settings = self:describe("MATMUL", { graphs.dtype_attribute("MATMUL_COMP_TYPE", gpu.float32) })
    self:operate("MATMUL", {
        { "MATMUL_DESC", settings }, { "MATMUL_ADESC", left }, { "MATMUL_BDESC", right }, { "MATMUL_CDESC", result },
    })
    return result
end

---The sum or the maximum of each row.
---@param operator "ADD"|"MAX"
---@param tensor gpuops.CudnnTensor
---@return gpuops.CudnnTensor
function Graph:reduce_rows(operator, tensor)
    local result = self:virtual(shapes.splice(tensor.shape, 4, 1, { 1 }))
    local settings = self:describe("REDUCTION", {
        { "REDUCTION_OPERATOR", "REDUCTION_OPERATOR_TYPE", constants.REDUCE_TENSOR[operator] },
        graphs.dtype_attribute("REDUCTION_COMP_TYPE", gpu.float32),
    })
    self:operate("REDUCTION", { { "REDUCTION_DESC", settings }, { "REDUCTION_XDESC", tensor },
        { "REDUCTION_YDESC", result } })
    return result
end

---The tensor with its last two axes swapped.
---@param tensor gpuops.CudnnTensor
---@param dtype? gpuops.Dtype
---@return gpuops.CudnnTensor
function Graph:transpose(tensor, dtype)
    local function swapped(list)
        return { list[1], list[2], list[4], list[3] }
    end
    local result = self:virtual(swapped(tensor.shape), dtype, swapped(tensor.strides))
    self:operate("RESHAPE", { { "RESHAPE_XDESC", tensor }, { "RESHAPE_YDESC", result } })
    return result
end

local function description(arrays, refused_notes, build)
    local graph = setmetatable({
        arrays = {}, descriptors = {}, operations = {}, scalars = {}, tensor_count = #arrays + MOST_SCALARS,
    }, Graph)
    for number, array in ipairs(arrays) do
        local strides = array.strides
        for axis = 1, #strides do
            strides[axis] = strides[axis] // array.itemsize
        end
        graph.arrays[number] = add_tensor(graph, number, array.shape, strides, array.dtype)
    end
    build(graph, table.unpack(graph.arrays))
    graph:describe("OPERATIONGRAPH", {
        { "OPERATIONGRAPH_HANDLE", "HANDLE", 0 }, { "OPERATIONGRAPH_OPS", "BACKEND_DESCRIPTOR", graph.operations },
    })
    local mask = 0
    for _, note in ipairs(refused_notes) do
        mask = mask | 1 << constants.NUMERICAL_NOTE[note]
    end
    return ("=i4i4i4i4c" .. 4 * MOST_SCALARS):pack(mask, #arrays, #graph.scalars, #graph.descriptors,
        table.concat(graph.scalars)) .. table.concat(graph.descriptors)
end

---What a call of cuDNN is.
---@class gpuops.CudnnCall
---@field primitive "attention"|"convolution"
---@field key string With the arrays' dtypes and layouts, this must tell different graphs apart
---@field arrays gpuops.Array[] Aligned. Those that are written come last
---@field read_count integer
---@field refused_notes string[] What rules one of cuDNN's engines out
---@field build fun(graph: gpuops.CudnnGraph, ...: gpuops.CudnnTensor) Is given a tensor for each array

local plans = {}

---Runs a call. Gives false, and does nothing, if there is no cuDNN or it has no way to.
---@param call gpuops.CudnnCall
---@return boolean
function graphs.run(call)
    local words = { call.key, call.arrays[1].device }
    for k, array in ipairs(call.arrays) do
        words[k + 2] = array.dtype.name .. shapes.text(array.shape) .. shapes.text(array.strides)
    end
    local key = table.concat(words, " ")
    if plans[key] == nil then
        plans[key] = core.plan_network(call.arrays[1], description(call.arrays, call.refused_notes, call.build))
    end
    if plans[key] then
        core.run_network(call.primitive, plans[key], call.read_count, table.unpack(call.arrays))
    end
    return plans[key] ~= false
end

---The array, packed and aligned: itself if it is so already.
---@param array gpuops.Array
---@return gpuops.Array
function graphs.packed(array)
    array = core.is_contiguous(array) and core.is_aligned(array) and array or gpu.copy(array)
    -- The stride of an axis of one element can be anything, but cuDNN reads a layout from it.
    local strides = packed_strides(array.shape)
    for axis, stride in ipairs(strides) do
        strides[axis] = stride * array.itemsize
    end
    return core.as_strided(array, array.shape, strides, 0)
end

---Whether the array's rows are packed, aligned and apart.
---@param array gpuops.Array
---@return boolean
function graphs.has_aligned_rows(array)
    local strides = array.strides
    for axis = 1, #strides - 1 do
        if strides[axis] <= 0 or strides[axis] % ALIGNMENT ~= 0 then
            return false
        end
    end
    return strides[#strides] == array.itemsize and core.is_aligned(array)
end

return graphs
