-- Attention by cuDNN. It knows these graphs by their shape, and runs each as one fused kernel, so the
-- operations must stay as they are and in this order.
local gpu = require "gpuops.own"
local graphs = require "gpuops.nn.cudnn.graph"
local shapes = require "gpuops.shapes"

local attention = {}

local REFUSED_NOTES = {}

-- As {batch, heads, length, features}, in a layout that cuDNN reads.
local function readable(array)
    array = array.ndim == 4 and array or gpu.reshape(array, shapes.splice(array.shape, 1, array.ndim - 3, { -1 }))
    return graphs.has_aligned_rows(array) and array or graphs.packed(array)
end

-- Where the heads of `model` lie side by side, so do the result's, and joining them again takes no copy.
local function empty_like(model, shape)
    local options = { dtype = model.dtype, device = model.device }
    if model.strides[2] < model.strides[3] then
        return gpu.swapaxes(gpu.empty({ shape[1], shape[3], shape[2], shape[4] }, options), 2, 3)
    end
    return gpu.empty(shape, options)
end

local function floats_for(q, width)
    return gpu.empty(shapes.splice(q.shape, 4, 1, { width }), { dtype = gpu.float32, device = q.device })
end

local function hide_later_keys(graph, scores, settings)
    local integers = { dtype = gpu.int32, precision = gpu.int32 }
    local row = graph:pointwise("GEN_INDEX", { scores }, { dtype = gpu.int32, axis = 3 })
    local column = graph:pointwise("GEN_INDEX", { scores }, { dtype = gpu.int32, axis = 4 })
    if settings.queries ~= settings.keys then
        row = graph:pointwise("ADD", { row, graph:scalar(settings.keys, gpu.int32) }, integers)
        row = graph:pointwise("SUB", { row, graph:scalar(settings.queries, gpu.int32) }, integers)
    end
    local is_seen = graph:pointwise("CMP_GE", { row, column }, { dtype = gpu.bool, precision = gpu.bool })
    return graph:pointwise("BINARY_SELECT", { scores, graph:scalar(-math.huge), is_seen })
end

local function run(direction, settings, arrays, read_count, build)
    return graphs.run {
        primitive = "attention", key = ("%s %a %s"):format(direction, settings.scale, settings.is_causal),
        arrays = arrays, read_count = read_count, refused_notes = REFUSED_NOTES,
        build = function(graph, ...) build(graph, settings, arrays[1].dtype, ...) end,
    }
end

local function build_forward(graph, settings, dtype, q, keys_transposed, v, y, log_totals)
    local scores = graph:pointwise("MUL", { graph:matmul(q, keys_transposed), graph:scalar(settings.scale) })
    scores = settings.is_causal and hide_later_keys(graph, scores, settings) or scores
    local top = graph:reduce_rows("MAX", scores)
    local weights = graph:pointwise("EXP", { graph:pointwise("SUB", { scores, top }) })
    local total = graph:reduce_rows("ADD", weights)
    graph:pointwise("ADD", { top, graph:pointwise("LOG", { total }) }, { result = log_totals })
    graph:matmul(graph:pointwise("DIV", { weights, total }, { dtype = dtype }), v, y)
end

---The result, and for a gradient the logarithm of each query's sum of exponentials; or nil if cuDNN cannot.
---@param q gpuops.Array
---@param k gpuops.Array
---@param v gpuops.Array
---@param settings gpuops.Attention
---@return gpuops.Array?
---@return gpuops.Array?
function attention.attend(q, k, v, settings)
    local shape = shapes.splice(q.shape, q.ndim, 1, { v.shape[-1] })
    q = readable(q)
    local y = empty_like(q, shapes.splice(q.shape, 4, 1, { v.shape[-1] }))
    local log_totals = settings.is_differentiated and floats_for(q, 1) or nil
    if run("forward", settings, { q, readable(k).mT, readable(v), y, log_totals }, 3, build_forward) then
        return #shape == 4 and y or gpu.reshape(y, shape), log_totals
    end
end

local function build_backward(graph, settings, dtype, q, keys_transposed, values_transposed, y, by_y, log_totals, ...)
    local by_q, by_k, by_v, row_sums, sums_for_q = ...
    local scale = graph:scalar(settings.scale)
    graph:pointwise("MUL", { graph:reduce_rows("ADD", graph:pointwise("MUL", { by_y, y })), graph:scalar(1) },
        { result = row_sums })
    local scores = graph:pointwise("MUL", { graph:matmul(q, keys_transposed), scale })
    scores = graph:pointwise("SUB", { scores, log_totals })
    local shares = graph:pointwise("EXP", { settings.is_causal and hide_later_keys(graph, scores, settings) or scores })
    graph:matmul(graph:transpose(shares, dtype), by_y, by_v)
    local by_share = graph:pointwise("SUB", { graph:matmul(by_y, values_transposed), row_sums })
    local by_score = graph:pointwise("MUL", { graph:pointwise("MUL", { by_share, shares }), scale })
    graph:matmul(graph:transpose(by_score, dtype), q, by_k)
    graph:matmul(by_score, graph:transpose(keys_transposed), sums_for_q)
    graph:pointwise("IDENTITY", { sums_for_q }, { result = by_q })
end

-- The way back takes keys and values with a head for each of the queries'.
local function repeated(array, settings)
    local times = settings.heads // settings.key_heads
    return readable(times > 1 and gpu.repeat_(array, times, -3) or array)
end

local function for_argument(cotangent, argument, settings)
    if cotangent.size > argument.size then
        local by_group = gpu.reshape(cotangent, shapes.splice(cotangent.shape, 2, 1, { settings.key_heads, -1 }))
        cotangent = gpu.sum(by_group, 3)
    end
    return argument.ndim == 4 and cotangent or gpu.reshape(cotangent, argument.shape)
end

---The cotangents of q, k and v, or nil if cuDNN cannot.
---@param cotangent gpuops.Array
---@param call gpuops.SavedCall
---@return gpuops.Array[]?
function attention.pull(cotangent, call)
    local settings = call[5]
    local q, k, v = readable(call[1]), repeated(call[2], settings), repeated(call[3], settings)
    local pulled = { empty_like(q, q.shape), empty_like(k, k.shape), empty_like(v, v.shape) }
    local arrays = {
        q, k.mT, v.mT, readable(call.y[1]), readable(cotangent), call.y[2],
        pulled[1], pulled[2], pulled[3], floats_for(q, 1), floats_for(q, q.shape[4]),
    }
    if run("backward", settings, arrays, 6, build_backward) then
        for position = 1, 3 do
            pulled[position] = for_argument(pulled[position], call[position], settings)
        end
        return pulled
    end
end

return attention
