-- Neural networks, written with gpu.nn. models.py has the same for PyTorch.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"

local nn, size = gpu.nn, inputs.size
local F32, BF16, TANH, CAUSAL = "float32", "bfloat16", { approximate = "tanh" }, { is_causal = true }

local programs = {}

-- Each call gives other values, with a mean of 0 and that standard deviation.
local seed = 0
local function random(shape, deviation, dtype)
    seed = seed + 1
    return gpu.eval(((inputs.noise(shape, seed) - 0.5) * (12 ^ 0.5 * deviation)):astype(dtype or F32))
end

local function labels(shape, count)
    return gpu.eval((inputs.noise(shape, 0) * count):astype "int64" + 1)
end

-- For a function whose result has that shape and dtype: itself, and its other forms.
local function in_every_form(run, shape, dtype)
    local replay, result = nil, gpu.empty(shape, dtype)
    local function captured()
        replay = replay or gpu.capture(function() result:assign(run()) end)
        replay()
        return result
    end
    return run, { compile = gpu.compile(run), capture = captured }
end

-- Transformers ----------------------------------------------------------------------------------------------------

local WIDTH, HEADS = size(768, 768, 32), size(12, 12, 4)

local function gpt2(vocabulary)
    local function norm()
        return { weight = gpu.ones(WIDTH, BF16), bias = gpu.zeros(WIDTH, BF16) }
    end
    local function dense(outputs, from)
        return { weight = random({ outputs, from }, 0.02, BF16), bias = gpu.zeros(outputs, BF16) }
    end
    local model = { tokens = random({ vocabulary, WIDTH }, 0.02, BF16), last = norm() }
    model.places = random({ size(1024, 1024, 32), WIDTH }, 0.02, BF16)
    for k = 1, size(12, 2, 1) do
        model[k] = {
            first = norm(), second = norm(), qkv = dense(3 * WIDTH, WIDTH), out = dense(WIDTH, WIDTH),
            up = dense(4 * WIDTH, WIDTH), down = dense(WIDTH, 4 * WIDTH),
        }
    end
    return model
end

local function caches(model, batch, length)
    local keys, values, shape = {}, {}, { batch, HEADS, length, WIDTH // HEADS }
    for k = 1, #model do
        keys[k], values[k] = random(shape, 1, BF16), random(shape, 1, BF16)
    end
    return keys, values
end

local function norm(x, layer)
    return nn.layer_norm(x, WIDTH, layer.weight, layer.bias)
end

local function dense(x, layer)
    return nn.linear(x, layer.weight, layer.bias)
end

-- x is {batch, length, width}. `attend` is given the block's number, and its queries, keys and values.
local function transform(model, x, attend)
    local batch, length = #x, x.shape[2]
    for k, block in ipairs(model) do
        local qkv = dense(norm(x, block.first), block.qkv):reshape(batch, length, 3, HEADS, -1):transpose(3, 1, 4, 2, 5)
        x = x + dense(attend(k, qkv[1], qkv[2], qkv[3]):swapaxes(2, 3):reshape(batch, length, WIDTH), block.out)
        x = x + dense(nn.gelu(dense(norm(x, block.second), block.up), TANH), block.down)
    end
    return x
end

local function last_logits(model, x)
    return nn.linear(norm(x[{ {}, -1 }], model.last), model.tokens)
end

-- One greedy token, which stays on the device. The position goes round the cache's last 64. The cache is
-- sliced to the position, but in a capture the position is an array, and the whole cache is under a mask.
function programs.gpt2_decode()
    local length, span, model = size(288, 288, 16), size(64, 64, 8), gpt2(size(50257, 50257, 101))
    local keys, values = caches(model, 1, length)
    local token, first, count = gpu.array { { 7 } }, length - span + 1, 0
    local function sliced()
        local at = first + count % span
        local new, seen = { {}, {}, { at, at } }, { {}, {}, { 1, at } }
        local logits = last_logits(model, transform(model, nn.embedding(token, model.tokens) + model.places[at],
            function(block, q, k, v)
                keys[block][new], values[block][new] = k, v
                return nn.attention(q, keys[block][seen], values[block][seen])
            end))
        token, count = logits:argmax { axis = -1, keepdims = true }, count + 1
        return logits
    end
    local at, slots = gpu.array { first }, gpu.eval(gpu.arange(1, length + 1))
    local function masked()
        local new, options = { {}, {}, at }, { attn_mask = slots:le(at) }
        local x = nn.embedding(token, model.tokens) + nn.embedding(at, model.places)
        local logits = last_logits(model, transform(model, x, function(block, q, k, v)
            keys[block][new], values[block][new] = k, v
            return nn.attention(q, keys[block], values[block], options)
        end))
        token:assign(logits:argmax { axis = -1, keepdims = true })
        at:assign(gpu.where(at:ge(length), first, at + 1))
        return logits
    end
    local _, forms = in_every_form(masked, { 1, #model.tokens }, BF16)
    return sliced, { compile = gpu.compile(sliced), capture = forms.capture }, true
end

-- Fills the caches, and gives the logits of the last position.
function programs.gpt2_prefill()
    local batch, length, model = size(8, 1, 2), size(1024, 256, 16), gpt2(size(50257, 50257, 101))
    local keys, values = caches(model, batch, length)
    local tokens = labels({ batch, length }, #model.tokens)
    return in_every_form(function()
        local x = nn.embedding(tokens, model.tokens) + model.places[{ { 1, length } }]
        return last_logits(model, transform(model, x, function(block, q, k, v)
            keys[block]:assign(k)
            values[block]:assign(v)
            return nn.attention(q, k, v, CAUSAL)
        end))
    end, { batch, #model.tokens }, BF16)
end

-- Training --------------------------------------------------------------------------------------------------------

-- A step of AdamW, which gives the loss before it.
local function training(params, loss_of, dtype)
    local optimizer, gradient = gpu.optim.adamw { lr = 1e-3 }, gpu.grad(loss_of)
    local plain, forms = in_every_form(function()
        local grads, loss = gradient(params)
        optimizer:step(params, grads)
        return loss
    end, {}, dtype)
    return plain, forms, true
end

-- The vocabulary is padded to a multiple of 64, as is usual for training.
function programs.gpt2_train_step()
    local shape, vocabulary = { size(16, 1, 2), size(1024, 128, 16) }, size(50304, 50304, 128)
    local tokens = labels(shape, vocabulary)
    local targets = gpu.eval(tokens:roll(-1, 2)):ravel()
    return training(gpt2(vocabulary), function(model)
        local x = nn.embedding(tokens, model.tokens) + model.places[{ { 1, shape[2] } }]
        x = transform(model, x, function(_, q, k, v) return nn.attention(q, k, v, CAUSAL) end)
        return nn.cross_entropy(nn.linear(norm(x, model.last), model.tokens):reshape(-1, vocabulary), targets)
    end, BF16)
end

local function perceptron(batch, widths, options)
    local x, classes, layers = random({ batch, widths[1] }, 1), labels({ batch }, widths[#widths]), {}
    for k = 2, #widths do
        local weight = random({ widths[k], widths[k - 1] }, widths[k - 1] ^ -0.5)
        layers[k - 1] = { weight = weight, bias = gpu.zeros(widths[k], F32) }
    end
    return training(layers, function(params)
        local h = x
        for k, layer in ipairs(params) do
            h = nn.linear(k > 1 and nn.relu(h) or h, layer.weight, layer.bias, options)
        end
        return nn.cross_entropy(h, classes)
    end, F32)
end

local function wide_perceptron(options)
    local widths = size({ 1024, 4096, 4096, 10 }, { 512, 1024, 1024, 10 }, { 16, 32, 32, 10 })
    return perceptron(size(4096, 512, 32), widths, options)
end

function programs.mlp_train_step()
    return wide_perceptron()
end

function programs.mlp_train_step_tf32()
    return wide_perceptron { precision = "tf32" }
end

function programs.small_mlp_train_step()
    return perceptron(64, { 64, 128, 10 })
end

-- Single layers ---------------------------------------------------------------------------------------------------

function programs.layernorm_gelu_residual()
    local shape = size({ 16384, 4096 }, { 1024, 4096 }, { 16, 256 })
    local x, weight, bias = random(shape, 1, BF16), random({ shape[2] }, 1, BF16), random({ shape[2] }, 1, BF16)
    return in_every_form(function() return x + nn.gelu(nn.layer_norm(x, shape[2], weight, bias), TANH) end, shape, BF16)
end

function programs.attention()
    local shape = size({ 8, 16, 2048, 64 }, { 1, 8, 1024, 64 }, { 2, 2, 32, 8 })
    local q, k, v = random(shape, 1, BF16), random(shape, 1, BF16), random(shape, 1, BF16)
    return in_every_form(function() return nn.attention(q, k, v, CAUSAL) end, shape, BF16)
end

-- A ResNet's basic block, in inference.
local function residual_block(precision)
    local shape = size({ 64, 64, 56, 56 }, { 4, 64, 56, 56 }, { 2, 4, 8, 8 })
    local channels, x, options = shape[2], random(shape, 1), { padding = 1, precision = precision }
    local function layer()
        local weight = random({ channels, channels, 3, 3 }, (9 * channels) ^ -0.5)
        local mean, variance = gpu.full(channels, 0.1, F32), gpu.full(channels, 1.1, F32)
        local gain, bias = gpu.full(channels, 0.9, F32), gpu.full(channels, 0.1, F32)
        return function(input) return nn.batch_norm(nn.conv2d(input, weight, options), mean, variance, gain, bias) end
    end
    local first, second = layer(), layer()
    return in_every_form(function() return nn.relu(second(nn.relu(first(x))) + x) end, shape, F32)
end

function programs.conv_block()
    return residual_block()
end

function programs.conv_block_tf32()
    return residual_block "tf32"
end

function programs.topk_search()
    local width, count = size(384, 384, 16), size(64, 64, 4)
    local rows, queries = random({ size(1000000, 50000, 2000), width }, width ^ -0.5),
        random({ count, width }, width ^ -0.5)
    return in_every_form(function() return (gpu.topk(queries:matmul(rows.T), 10)) end, { count, 10 }, F32)
end

return programs
