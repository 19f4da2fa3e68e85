-- Scaled dot-product attention: its arguments, and the choice of how to compute it.
local arguments = require "gpuops.nn.arguments"
local attend_one = require "gpuops.nn.attention_one"
local blocks = require "gpuops.nn.attention_blocks"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local operation = require "gpuops.nn.operation"
local sample_for_pack = require "gpuops.pack_samples"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local attention = {}

---@class gpuops.Attention
---@field heads integer Of the queries
---@field key_heads integer Which divides that
---@field queries integer
---@field keys integer
---@field width integer Of the values
---@field scale number
---@field is_causal boolean
---@field is_differentiated boolean
---@field block_scores integer About how many scores a block of queries may have

-- cuDNN takes long to plan, which only so many scores repay.
local LEAST_FOR_CUDNN = 1 << 22

local BLOCK_SCORES = { simt = 1 << 24, vector = 1 << 20 }

-- It would give NaN for a query that sees no key, so it gets no call that may have one.
local function suits_cudnn(q, mask, settings)
    return not mask and q.itemsize == 2 and q.size // q.shape[-1] * settings.keys >= LEAST_FOR_CUDNN
        and not (settings.is_causal and settings.queries > settings.keys)
end

-- The second result is what cuDNN needs for the way back, if it computed the first.
local compute = core.primitive("attention", function(q, k, v, mask, settings)
    local hardware, processors = core.hardware(q.device)
    settings.block_scores = BLOCK_SCORES[hardware]
    if settings.queries == 1 then
        return attend_one(q, k, v, mask, settings, hardware == "simt" and not core.pack_role() and processors or nil)
    elseif hardware == "simt" and suits_cudnn(q, mask, settings) then
        local y, totals = require("gpuops.nn.cudnn.attention").attend(q, k, v, settings)
        if y then
            return y, totals
        end
    end
    return blocks.attend(q, k, v, mask, settings)
end)

local attended = operation {
    run = function(q, k, v, mask, settings)
        local y, totals = compute(q, k, v, mask, settings)
        return y, totals or false
    end,
    pull = function(cotangents, call, wanted)
        local is_nested = core.is_dependent(cotangents[1], call[1], call[2], call[3])
        return call.y[2] and not is_nested and require("gpuops.nn.cudnn.attention").pull(cotangents[1], call)
            or blocks.pull(cotangents[1], call, wanted)
    end,
    reads = "*y",
}

-- So that a pack made with a prompt can decode, and the other way round.
local function run_both_ways(ones, variant)
    local x = ones { 1, 2, 2 }
    local settings = { heads = 1, key_heads = 1, queries = 2, keys = 2, width = 2, scale = 1, is_causal = true,
        block_scores = 4 }
    local mask = variant ~= "none" and gpu.astype(x, variant) or nil
    gpu.eval(blocks.attend(x, x, x, mask, settings))
    gpu.eval(attend_one(shapes.slab(x, 2, 1, 1), x, x, mask and shapes.slab(mask, 2, 1, 1), settings))
end

local function misfit(q, k, v, reason)
    return core.raise("queries of shape %s, keys of shape %s and values of shape %s do not fit: %s",
        shapes.text(q.shape), shapes.text(k.shape), shapes.text(v.shape), reason)
end

local function have_one_batch(queries, keys, held)
    for axis = 1, #queries - 3 do
        if queries[axis] ~= keys[axis] or keys[axis] ~= held[axis] then
            return false
        end
    end
    return #queries >= 3 and #queries == #keys and #keys == #held and keys[#keys - 2] == held[#held - 2]
end

-- The three arrays with an axis for the heads, and one shape for the axes before it.
local function broadcast_batches(q, k, v)
    local arrays, batch = { q, k, v }, {}
    for position, array in ipairs(arrays) do
        if array.ndim < 2 then
            misfit(q, k, v, "each must be {..., length, features}")
        end
        arrays[position] = shapes.insert_axes(array, 1, math.max(3 - array.ndim, 0))
        batch = shapes.broadcast(batch, shapes.part(array.shape, 1, array.ndim - 3))
            or misfit(q, k, v, "the axes before the heads must broadcast")
    end
    if arrays[2].shape[-3] ~= arrays[3].shape[-3] then
        misfit(q, k, v, "keys and values must have as many heads")
    end
    for position, array in ipairs(arrays) do
        arrays[position] = gpu.broadcast_to(array, shapes.splice(array.shape, 1, array.ndim - 3, batch))
    end
    return table.unpack(arrays)
end

local function read_mask(given, q, keys)
    local mask, shape = values.array(given, q.device), q.shape
    shape[#shape] = keys
    if mask.dtype ~= gpu.bool and values.kinds[mask.dtype] ~= "f" then
        core.raise("attn_mask must hold booleans, true where a key is seen, or floats to add; not %s", mask.dtype.name)
    elseif not core.has_form(mask, shape) and not shapes.equal(shapes.broadcast(mask.shape, shape) or {}, shape) then
        core.raise("attn_mask has shape %s, which does not broadcast to the scores' %s", shapes.text(mask.shape),
            shapes.text(shape))
    end
    return gpu.broadcast_to(mask, shape)
end

local function attend(q, k, v, mask, is_causal, scale)
    local queries, keys, held = q.shape, k.shape, v.shape
    if not have_one_batch(queries, keys, held) then
        q, k, v = broadcast_batches(q, k, v)
        local y = attend(q, k, v, mask, is_causal, scale)
        return math.max(#queries, #keys, #held) == 2 and gpu.squeeze(y, 1) or y
    end
    local last = #queries
    local settings = {
        heads = queries[last - 2], key_heads = keys[last - 2], queries = queries[last - 1], keys = keys[last - 1],
        width = held[last], scale = scale or math.max(queries[last], 1) ^ -0.5, is_causal = is_causal,
        is_differentiated = core.is_dependent(q, k, v), block_scores = 0,
    }
    if queries[last] ~= keys[last] or settings.keys ~= held[last - 1] then
        misfit(q, k, v, "keys must have the features of queries, and the length of values")
    elseif settings.heads ~= settings.key_heads
        and (settings.key_heads == 0 or settings.heads % settings.key_heads ~= 0) then
        misfit(q, k, v, "the number of the keys' heads must divide that of the queries'")
    end
    mask = mask ~= nil and read_mask(mask, q, settings.keys) or nil
    if shapes.size(queries, 1, last - 1) == 0 or v.size == 0 then
        queries[last] = held[last]
        return gpu.zeros(queries, { dtype = q.dtype, device = q.device })
    elseif queries[last] == 0 then -- every score is 0, as it is for one feature of zeros
        q, k = shapes.resized(q, last, 1), shapes.resized(k, last, 1)
    end
    sample_for_pack("attention", q, mask and mask.dtype.name or "none", run_both_ways)
    return (attended(q, k, v, mask, settings))
end

local OPTIONS = { "attn_mask", "is_causal", "scale" }

---softmax(q kᵀ * scale + attn_mask) v, for arrays of {..., heads, length, features}.
---@param ... any q, k, v [, attn_mask] [, {is_causal, scale}]
---@return gpuops.Array
function attention.attention(...)
    local q, k, v, mask, is_causal, scale = core.options(3, 1, OPTIONS, ...)
    local dtype
    k, v = arguments.promoted(k, v)
    q, k, dtype = arguments.promoted(q, k)
    return attend(q, k, values.cast(v, dtype), mask, values.flag(is_causal, "is_causal", false),
        scale ~= nil and values.number(scale, "scale") or nil)
end

return attention
