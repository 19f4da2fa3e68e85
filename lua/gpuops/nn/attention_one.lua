-- Attention for one query a head, as in decoding. It reads the keys and the values once, where they lie.
-- The arrays are as in attention_blocks.lua.
local arguments = require "gpuops.nn.arguments"
local blocks = require "gpuops.nn.attention_blocks"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local instances = require "gpuops.primitives.instances"
local shapes = require "gpuops.shapes"

-- By two reductions, on any device --------------------------------------------------------------------------------

local ROW, DOWN = { axis = -1, keepdims = true }, { axis = -2, keepdims = true }

-- layers.cuh says how a vector holds a blend.
local function kernels_in(dtype, vector)
    local function blend_of(score, value)
        return ("gpuops::layers::blend_of<_type_reduce, F>(%s, %s)"):format(score, value)
    end
    return {
        score = core.ReductionKernel {
            in_params = ("T query, T key, %s scale"):format(dtype.name), out_params = dtype.name .. " score",
            map_expr = "sum_t<T>(query) * scale * sum_t<T>(key)", reduce_expr = "a + b", post_map_expr = "score = a",
            neutral = "0", name = "attention_scores",
        },
        blend = core.ReductionKernel {
            in_params = "F score, T value", out_params = "T mean", reduce_type = vector,
            map_expr = blend_of("score", "value"), neutral = blend_of("-INFINITY", "0"),
            reduce_expr = "gpuops::layers::blended<T>(a, b)", post_map_expr = "mean = T(a.y == 0 ? 0 : a.z / a.y)",
            preamble = "#include <gpuops/layers.cuh>", pure = true, name = "attention",
        },
    }
end

local by_working = {
    [gpu.float32] = kernels_in(gpu.float32, "float4"), [gpu.float64] = kernels_in(gpu.float64, "double4"),
}

local function split_heads(array, groups)
    local shape = array.shape
    return gpu.reshape(array, shapes.splice(shape, #shape - 2, 1, { groups, shape[#shape - 2] // groups }))
end

local function by_reductions(q, k, v, mask, settings)
    local kernels, groups = by_working[arguments.working[q.dtype]], settings.key_heads
    local is_grouped = groups ~= settings.heads
    if is_grouped then
        q, k, v = split_heads(q, groups), split_heads(k, groups), split_heads(v, groups)
        mask = mask and split_heads(mask, groups)
    end
    local y = kernels.blend(blocks.masked(kernels.score(q, k, settings.scale, ROW), mask and mask.mT), v, DOWN)
    return is_grouped and gpu.reshape(y, shapes.splice(y.shape, y.ndim - 3, 2, { settings.heads })) or y
end

-- By one kernel, on a GPU -----------------------------------------------------------------------------------------

-- As in simt/attention.cuh, where 1 to 32 threads read a row.
local THREADS, ROW_BYTES = 512, { [16] = true, [32] = true, [64] = true, [128] = true, [256] = true, [512] = true }

-- With few heads, and so few blocks, the reductions are quicker beyond so many keys.
local MOST_KEYS_FOR_FEW_HEADS, MOST_BATCH, NO_STRIDES = 2048, 65535, { 0, 0, 0, 0 }

local kernels = {}

local function kernel_for(dtype, width, has_mask)
    local key = dtype.name .. (has_mask and -width or width)
    if not kernels[key] then
        local ctype = gpu.dtype_to_ctype(dtype)
        local types = ("%s, %d, %s, %s"):format(ctype, width, has_mask, has_mask and "bool" or ctype)
        kernels[key] = instances('#include "gpuops/simt/attention.cuh" // ' .. types, "gpuops::early::",
            types).attend_one
    end
    return kernels[key]
end

local function has_aligned_rows(array, strides, itemsize)
    return (strides[1] | strides[2] | strides[3]) % 16 == 0 and strides[4] == itemsize and core.is_aligned(array)
end

-- Gives nil if the arrays do not suit the kernel.
local function by_kernel(q, k, v, mask, settings, processors)
    local shape, dtype, itemsize = q.shape, q.dtype, q.itemsize
    local batch, heads, width = shape[1], shape[2], shape[4]
    if #shape ~= 4 or itemsize > 4 or not ROW_BYTES[width * itemsize] or settings.width ~= width or batch > MOST_BATCH
        or settings.keys > (2 * batch * heads < processors and MOST_KEYS_FOR_FEW_HEADS or 1 << 30)
        or mask and mask.dtype ~= gpu.bool then
        return nil
    end
    local by_q, by_k, by_v, by_mask = q.strides, k.strides, v.strides, mask and mask.strides or NO_STRIDES
    if has_aligned_rows(q, by_q, itemsize) and has_aligned_rows(k, by_k, itemsize)
        and has_aligned_rows(v, by_v, itemsize) then
        local y = gpu.empty_like(q)
        kernel_for(dtype, width, mask ~= nil)(y, q, k, v, mask or q, settings.keys, heads // settings.key_heads,
            settings.scale, by_q[1], by_q[2], by_k[1], by_k[2], by_k[3], by_v[1], by_v[2], by_v[3], by_mask[1],
            by_mask[2], by_mask[4], { grid = { heads, batch }, block = THREADS })
        return y
    end
end

---@param q gpuops.Array
---@param k gpuops.Array
---@param v gpuops.Array
---@param mask gpuops.Array?
---@param settings gpuops.Attention
---@param processors? integer Those of a GPU, if it may be given a kernel for these shapes alone
---@return gpuops.Array
return function(q, k, v, mask, settings, processors)
    return processors and by_kernel(q, k, v, mask, settings, processors) or by_reductions(q, k, v, mask, settings)
end
