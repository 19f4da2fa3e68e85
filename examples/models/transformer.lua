-- GPT-2, as a function of a table of weights with the published names and layouts.
local gpu = require "gpuops"

local nn = gpu.nn
local CAUSAL, TANH = { is_causal = true }, { approximate = "tanh" }

local transformer = {}

local function norm(weights, name, x)
    return nn.layer_norm(x, x.shape[-1], weights[name .. ".weight"], weights[name .. ".bias"])
end

-- GPT-2's files have these matrices as {inputs, outputs}.
local function dense(weights, name, x)
    return nn.linear(x, weights[name .. ".weight"].T, weights[name .. ".bias"])
end

-- Adds the new keys or values to a cache, which is made when first needed, and gives all that it has so far.
local function cached(cache, name, new, last, capacity)
    cache[name] = cache[name] or gpu.eval(gpu.zeros({ #new, new.shape[2], capacity, new.shape[4] }, new.dtype))
    cache[name][{ {}, {}, { last - new.shape[3] + 1, last } }] = new
    return cache[name][{ {}, {}, { 1, last } }]
end

---What the model makes of each token, as {batch, length, width}.
---@param weights table<string, gpuops.Array>
---@param heads integer
---@param tokens gpuops.Array {batch, length}
---@param cache? table Of the tokens that came before: it starts as `{ length = 0 }`
---@return gpuops.Array
function transformer.features(weights, heads, tokens, cache)
    local batch, length, places = #tokens, tokens.shape[2], weights["wpe.weight"]
    local last = length + (cache and cache.length or 0)
    local x, layer = nn.embedding(tokens, weights["wte.weight"]) + places[{ { last - length + 1, last } }], 0
    while weights[("h.%d.ln_1.weight"):format(layer)] do
        local h = ("h.%d."):format(layer)
        local qkv = dense(weights, h .. "attn.c_attn", norm(weights, h .. "ln_1", x))
            :reshape(batch, length, 3, heads, -1):transpose(3, 1, 4, 2, 5)
        local k = cache and cached(cache, h .. "k", qkv[2], last, #places) or qkv[2]
        local v = cache and cached(cache, h .. "v", qkv[3], last, #places) or qkv[3]
        local attended = nn.attention(qkv[1], k, v, CAUSAL):swapaxes(2, 3):reshape(batch, length, -1)
        x = x + dense(weights, h .. "attn.c_proj", attended)
        local hidden = nn.gelu(dense(weights, h .. "mlp.c_fc", norm(weights, h .. "ln_2", x)), TANH)
        x, layer = x + dense(weights, h .. "mlp.c_proj", hidden), layer + 1
    end
    if cache then
        cache.length = last
    end
    return x
end

---A score for each token that might come next.
---@param weights table<string, gpuops.Array>
---@param features gpuops.Array
---@return gpuops.Array
function transformer.logits(weights, features)
    return nn.linear(norm(weights, "ln_f", features), weights["wte.weight"])
end

---A token drawn from the likeliest, as an array of one id. At a temperature of 0 it is the likeliest of all.
---@param logits gpuops.Array A vector
---@param temperature number
---@param count integer How many are in the draw; 0 for all
---@param rng gpuops.Generator
---@return gpuops.Array
function transformer.sample(logits, temperature, count, rng)
    if temperature == 0 then
        return logits:argmax { keepdims = true }
    end
    local best, ids = logits:topk(count > 0 and math.min(count, #logits) or #logits)
    -- With this noise, each score is the greatest with the probability that softmax gives it.
    local noisy = best / temperature - gpu.log(rng:exponential(1, #best))
    return ids:take(noisy:argmax { keepdims = true })
end

---Reads a folder as the model hub publishes it. Gives the weights, the number of heads and the id that ends a text.
---@param folder string
---@return table<string, gpuops.Array>
---@return integer
---@return integer?
function transformer.load(folder)
    local file <close> = assert(io.open(folder .. "/config.json"))
    local config, weights = file:read "a", {}
    local heads = assert(config:match '"n_head":%s*(%d+)', "config.json has no n_head: this is not a GPT-2")
    for name, array in pairs(gpu.load(folder .. "/model.safetensors")) do
        weights[name:gsub("^transformer%.", "")] = array
    end
    local ending = config:match '"eos_token_id":%s*(%d+)'
    return weights, tonumber(heads), ending and ending + 1
end

return transformer
