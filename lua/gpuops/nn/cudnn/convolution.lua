-- The three functions of ../convolution.lua, by cuDNN.
local arguments = require "gpuops.nn.arguments"
local constants = require "gpuops.nn.cudnn.constants"
local gpu = require "gpuops.own"
local graphs = require "gpuops.nn.cudnn.graph"
local shapes = require "gpuops.shapes"

-- For each part: cuDNN's operation, the prefix of its attributes, and the names of the two operands and the result.
local OPERATIONS = {
    output = { "FORWARD", "FORWARD", "X", "W", "Y" },
    input = { "BACKWARD_DATA", "BWD_DATA", "DY", "W", "DX" },
    weight = { "BACKWARD_FILTER", "BWD_FILTER", "X", "DY", "DW" },
}

-- cuDNN wants two axes of positions at least.
local function at_least_two(list, filler)
    return list[2] and list or { filler, list[1] }
end

local function describe(graph, part, geometry, working, first, second, result)
    local settings = graph:describe("CONVOLUTION", {
        graphs.dtype_attribute("CONVOLUTION_COMP_TYPE", working),
        { "CONVOLUTION_CONV_MODE", "CONVOLUTION_MODE", constants.CROSS.CORRELATION },
        { "CONVOLUTION_SPATIAL_DIMS", "INT64", #first.shape - 2 },
        { "CONVOLUTION_PRE_PADDINGS", "INT64", at_least_two(geometry.before, 0) },
        { "CONVOLUTION_POST_PADDINGS", "INT64", at_least_two(geometry.after, 0) },
        { "CONVOLUTION_DILATIONS", "INT64", at_least_two(geometry.dilation, 1) },
        { "CONVOLUTION_FILTER_STRIDES", "INT64", at_least_two(geometry.stride, 1) },
    })
    local kind, prefix, first_name, second_name, result_name = table.unpack(OPERATIONS[part])
    local factor_type = working == gpu.float64 and "DOUBLE" or "FLOAT"
    prefix = "CONVOLUTION_" .. prefix .. "_"
    graph:operate("CONVOLUTION_" .. kind, {
        { prefix .. "CONV_DESC", settings }, { prefix .. first_name, first }, { prefix .. second_name, second },
        { prefix .. result_name, result },
    }, { "OPERATION_" .. prefix .. "ALPHA", factor_type, 1 }, { "OPERATION_" .. prefix .. "BETA", factor_type, 0 })
end

local function laid_out(array, channels_last)
    array = shapes.insert_axes(array, 3, array.ndim == 3 and 1 or 0)
    return channels_last and gpu.moveaxis(graphs.packed(gpu.moveaxis(array, 2, -1)), -1, 2) or graphs.packed(array)
end

local function empty_result(shape, like, channels_last)
    local options = { dtype = like.dtype, device = like.device }
    if channels_last then
        local order = shapes.splice(shapes.splice(shape, 2, 1, {}), #shape, 0, { shape[2] })
        return laid_out(gpu.moveaxis(gpu.empty(order, options), -1, 2), true)
    end
    return laid_out(gpu.empty(shape, options), false)
end

---The result, or nil if cuDNN cannot give it. Tensor cores want the channels last in memory, and a result
---of theirs is left so, ready for the next convolution.
---@param part "output"|"input"|"weight"
---@param first gpuops.Array
---@param second gpuops.Array
---@param bias gpuops.Array?
---@param geometry gpuops.Convolution
---@param shape integer[] The result's
---@return gpuops.Array?
return function(part, first, second, bias, geometry, shape)
    local dtype, working = first.dtype, arguments.working[first.dtype]
    local is_exact_float = dtype == gpu.float32 and not geometry.is_tf32
    local channels_last, adds_bias = dtype ~= gpu.float64 and not is_exact_float, bias and dtype ~= working
    local result = empty_result(shape, first, channels_last)
    local arrays = { laid_out(first, channels_last), laid_out(second, channels_last), result }
    if bias and adds_bias then -- before the result is rounded
        table.insert(arrays, 3, laid_out(shapes.along(bias, 2, #shape), true))
    end
    local has_run = graphs.run {
        primitive = "convolution", arrays = arrays, read_count = #arrays - 1,
        key = table.concat({ part, tostring(is_exact_float), shapes.text(geometry.before), shapes.text(geometry.after),
            shapes.text(geometry.stride), shapes.text(geometry.dilation) }),
        refused_notes = {
            "DOWN_CONVERT_INPUTS", "REDUCED_PRECISION_REDUCTION", "NONDETERMINISTIC", is_exact_float and "TENSOR_CORE"
                or nil,
        },
        build = function(graph, x, y, third, last)
            local sums = last and graph:virtual(last.shape, working, last.strides) or third
            describe(graph, part, geometry, working, x, y, sums)
            if last then
                graph:pointwise("ADD", { sums, third }, { result = last })
            end
        end,
    }
    result = #shape == 3 and gpu.squeeze(result, 3) or result
    if has_run and bias and not adds_bias then
        return gpu.astype(result + shapes.along(bias, 2, #shape), dtype)
    end
    return has_run and result or nil
end
