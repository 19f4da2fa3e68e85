-- Continues a prompt with a published GPT-2, and prints the text as it comes. FOLDER has the model's
-- model.safetensors, config.json, vocab.json and merges.txt.
--
--   gpuops examples/gpt2.lua FOLDER PROMPT [--tokens=60] [--temperature=0.8] [--top-k=40] [--seed=1]
package.path = arg[0]:gsub("[^/]*$", "models/?.lua;", 1) .. package.path
local gpu = require "gpuops"
local transformer = require "transformer"

local options, folder, prompt =
    require "command_line"("FOLDER PROMPT", { tokens = 60, temperature = 0.8, top_k = 40, seed = 1 })
local weights, heads, ending = transformer.load(folder)
local encode, decode = require "tokenizer"(folder)
local rng, cache = gpu.random.default_rng(options.seed), { length = 0 }

local next_token = gpu.compile(function(tokens)
    local features = transformer.features(weights, heads, tokens:reshape(1, -1), cache)
    return transformer.sample(transformer.logits(weights, features[1][-1]), options.temperature, options.top_k, rng)
end)

local ids, capacity = prompt == "" and { ending } or encode(prompt), #weights["wpe.weight"]
assert(#ids <= capacity, ("the prompt has %d tokens, but the model takes %d"):format(#ids, capacity))

io.write(prompt)
local tokens, times = gpu.array(ids), {}
for count = 1, math.min(options.tokens, capacity - #ids + 1) do
    tokens = next_token(tokens)
    local id = tokens[1]
    times[count] = gpu.clock()
    if id == ending then
        break
    end
    io.write(decode(id)):flush()
end
print()

-- The first two calls compile their kernels, or find them in the cache.
if #times > 2 then
    io.stderr:write(("%.1f tokens a second on %s\n"):format((#times - 2) / (times[#times] - times[2]), gpu.device()))
end
