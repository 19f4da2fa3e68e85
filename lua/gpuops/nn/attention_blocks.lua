-- Attention on any device, composed so that the scores of only a few queries exist at a time.
--
-- Queries are {batch..., heads, length, features}, and keys and values the same with as many heads or fewer.
-- A mask has the shape of the scores, {batch..., heads, queries, keys}.
local arguments = require "gpuops.nn.arguments"
local compile = require "gpuops.compile"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local blocks = {}

local ROW = { axis = -1, keepdims = true }

---The scores, with minus infinity where a mask of booleans is false, or with one of floats added.
---@param scores gpuops.Array
---@param mask gpuops.Array?
---@return gpuops.Array
function blocks.masked(scores, mask)
    if not mask then
        return scores
    end
    return mask.dtype == gpu.bool and gpu.where(mask, scores, -math.huge) or scores + values.cast(mask, scores.dtype)
end

-- A block has enough queries for a library to multiply well, however many scores that makes.
local LEAST_QUERIES = 32

-- Calls `action` for each block: its first query, its number of queries, and how many keys it can see.
-- Later blocks may see more, and go first, so that each fits in the memory of the one before.
local function each_block(q, settings, action)
    local queries, keys = settings.queries, settings.keys
    local lines = shapes.size(q.shape, 1, q.ndim - 2)
    local most = math.max(settings.block_scores // (lines * keys), LEAST_QUERIES)
    for first = (queries - 1) // most * most + 1, 1, -most do
        local count = math.min(most, queries - first + 1)
        action(first, count, settings.is_causal and math.max(first + count - 1 + keys - queries, 1) or keys)
    end
end

local function rows(array, first, count)
    return shapes.slab(array, array.ndim - 1, first, count)
end

-- The rows of all the heads that share their keys make one matrix.
local function with_heads(array, heads)
    return gpu.reshape(array, shapes.splice(array.shape, array.ndim - 2, 2, { heads, -1 }))
end

-- A product of a matrix for each head of the queries with one for each head of the keys, in float32 at least.
local function times(by_query, by_key, settings)
    local left = with_heads(values.cast(by_query, by_key.dtype), settings.key_heads)
    return with_heads(matmul.product(left, by_key, false, arguments.working[by_key.dtype]), settings.heads)
end

-- The transpose of one times the other, summed over the heads that share their keys, and padded to all the keys.
local function for_keys(weights, by_query, settings)
    local left = with_heads(values.cast(weights, by_query.dtype), settings.key_heads).mT
    local sums = matmul.product(left, with_heads(by_query, settings.key_heads), false, arguments.working[left.dtype])
    return shapes.resized(sums, sums.ndim - 1, settings.keys)
end

-- Keys or values as every block's product can read them, with no copy of its own.
local function prepared(array)
    return values.stored(gpu.contiguous(core.multiplies_narrow(array) and array or arguments.widened(array)))
end

local function probabilities(q, k, mask, settings, first)
    local count, seen = q.shape[-2], k.shape[-2]
    local products <close> = times(q, k.mT, settings)
    local scores = blocks.masked(products * settings.scale,
        mask and shapes.slab(rows(mask, first, count), mask.ndim, 1, seen))
    if settings.is_causal then
        local beside, last = { device = q.device }, first + settings.keys - settings.queries
        scores = blocks.masked(scores, gpu.less(gpu.arange(seen, beside),
            gpu.expand_dims(gpu.arange(last, last + count, beside), 2)))
    end
    -- Where every key is hidden, the weights are all 0, and so are the probabilities.
    local top = core.untraced(gpu.max, scores, ROW)
    local weights = gpu.exp(scores - gpu.where(gpu.equal(top, -math.huge), 0, top))
    local total = gpu.sum(weights, ROW)
    return weights * (1 / gpu.where(gpu.equal(total, 0), 1, total))
end

---@param q gpuops.Array
---@param k gpuops.Array
---@param v gpuops.Array
---@param mask gpuops.Array?
---@param settings gpuops.Attention
---@return gpuops.Array
function blocks.attend(q, k, v, mask, settings)
    local parts = {}
    k, v = prepared(k), prepared(v)
    each_block(q, settings, function(first, count, seen)
        local shares <close> = probabilities(rows(q, first, count), rows(k, 1, seen), mask, settings, first)
        table.insert(parts, 1, times(shares, rows(v, 1, seen), settings))
    end)
    return values.cast(parts[2] and gpu.concatenate(parts, -2) or parts[1], q.dtype)
end

local function added(sum, term)
    return sum and sum + term or term
end

-- Gives the cotangents of the block's queries and of its mask, and the sums so far for the keys and the values.
local function pull_block(given, wanted, by_key, by_value, first, count, seen)
    local q, k, v, mask, settings, cotangent = table.unpack(given, 1, 6)
    local queries, keys, pulled = rows(q, first, count), rows(k, 1, seen), rows(cotangent, first, count)
    local shares = probabilities(queries, keys, mask, settings, first)
    local by_share = times(pulled, rows(v, 1, seen).mT, settings)
    local by_score = shares * (by_share - gpu.sum(shares * by_share, ROW))
    return wanted[1] and times(by_score, keys, settings), wanted[4] and shapes.resized(by_score, q.ndim, settings.keys),
        wanted[2] and added(by_key, for_keys(by_score, queries, settings)),
        wanted[3] and added(by_value, for_keys(shares, pulled, settings))
end

---The cotangents of q, k, v and, if it is wanted, the mask. Each block's probabilities are computed again.
---@param cotangent gpuops.Array
---@param call gpuops.SavedCall
---@param wanted boolean[]
---@return gpuops.Array[]
function blocks.pull(cotangent, call, wanted)
    local settings, by_query, by_mask, by_key, by_value = call[5], {}, {}, nil, nil
    local given = { prepared(call[1]), prepared(call[2]), prepared(call[3]), call[4], settings, prepared(cotangent) }
    each_block(given[1], settings, function(...)
        local of_query, of_mask
        -- As a compiled call, a block leaves none of its scores for the garbage collector to find.
        of_query, of_mask, by_key, by_value = compile.call(pull_block, given, wanted, by_key, by_value, ...)
        table.insert(by_query, 1, of_query or false)
        table.insert(by_mask, 1, of_mask or false)
    end)
    return {
        wanted[1] and gpu.concatenate(by_query, -2) * settings.scale, by_key and by_key * settings.scale, by_value,
        wanted[4] and gpu.concatenate(by_mask, -2),
    }
end

return blocks
