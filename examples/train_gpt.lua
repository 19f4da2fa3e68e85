-- Trains a small GPT on the bytes of any text file, plots the loss, and prints a sample. It saves a checkpoint
-- as it goes, and resumes from one that it finds, until there have been --steps steps in all. Under mpirun
-- each rank takes its share of the batch, and the gradients are averaged.
--
--   gpuops examples/train_gpt.lua TEXT [--steps=500] [--checkpoint=gpt.safetensors] [--batch=16] [--lr=0.001]
--       [--layers=2] [--width=128] [--heads=4] [--context=64] [--sample=200]
package.path = arg[0]:gsub("[^/]*$", "models/?.lua;", 1) .. package.path
local gpu = require "gpuops"
local transformer = require "transformer"

local options, path = require "command_line"("TEXT", {
    steps = 500, checkpoint = "gpt.safetensors", batch = 16, lr = 0.001, layers = 2, width = 128, heads = 4,
    context = 64, sample = 200,
})
for _, name in ipairs { "batch", "width", "heads", "context" } do
    assert(options[name] > 0, ("--%s must be at least 1"):format(name))
end
local is_launched = os.getenv "PMIX_RANK" or os.getenv "PMI_RANK" or os.getenv "OMPI_COMM_WORLD_RANK"
local comm = is_launched and require "gpuops.comm" or { rank = 0, size = 1 }
local BYTES, STEPS_BETWEEN_SAVES = 256, 100

local function new_weights()
    local rng, width = gpu.random.default_rng(1), options.width
    local function random(rows, columns)
        return rng:normal(0, 0.02, { rows, columns }, "float32"):eval()
    end
    local weights = { ["wte.weight"] = random(BYTES, width), ["wpe.weight"] = random(options.context, width) }
    local function add(name, weight)
        weights[name .. ".weight"], weights[name .. ".bias"] = weight, gpu.zeros(weight.shape[-1], "float32")
    end
    for layer = 0, options.layers - 1 do
        local h = ("h.%d."):format(layer)
        add(h .. "ln_1", gpu.ones(width, "float32"))
        add(h .. "attn.c_attn", random(width, 3 * width))
        add(h .. "attn.c_proj", random(width, width))
        add(h .. "ln_2", gpu.ones(width, "float32"))
        add(h .. "mlp.c_fc", random(width, 4 * width))
        add(h .. "mlp.c_proj", random(4 * width, width))
    end
    add("ln_f", gpu.ones(width, "float32"))
    return weights
end

-- Checkpoints -------------------------------------------------------------------------------------------------

local function save(run)
    local arrays = { losses = gpu.array(run.losses) }
    for part, members in pairs { weights = run.weights, optimizer = run.optimizer.state } do
        for name, array in pairs(members) do
            arrays[part .. "/" .. name] = array
        end
    end
    gpu.save(options.checkpoint, arrays, { metadata = { heads = tostring(run.heads) } })
end

local function start_or_resume()
    local run = { optimizer = gpu.optim.adamw { betas = { 0.9, 0.99 } }, heads = options.heads, losses = {} }
    local found <close> = io.open(options.checkpoint)
    if not found then
        assert(options.width % run.heads == 0, "--heads must divide --width")
        run.weights = new_weights()
        return run
    end
    local arrays, metadata = gpu.load(options.checkpoint)
    assert(metadata and metadata.heads and arrays.losses, options.checkpoint .. " is not a checkpoint of this script")
    local parts = { weights = {}, optimizer = run.optimizer.state }
    for key, array in pairs(arrays) do
        local part, name = key:match "(%a+)/(.*)"
        if part then
            parts[part][name] = array
        end
    end
    run.weights, run.heads, run.losses = parts.weights, tonumber(metadata.heads), arrays.losses:totable()
    return run
end

-- Training ----------------------------------------------------------------------------------------------------

assert(options.checkpoint:find "%.safetensors$", "the checkpoint's name must end in .safetensors")
assert(options.batch % comm.size == 0, "the ranks must share --batch evenly")
local run, share = start_or_resume(), options.batch // comm.size
local context, file <close> = #run.weights["wpe.weight"], assert(io.open(path, "rb"))
local text = gpu.frombytes(assert(file:read "a"), "uint8")
assert(#text > context, ("%s must be longer than the context of %d bytes"):format(path, context))

local gradient = gpu.grad(function(weights, windows)
    local logits = transformer.logits(weights, transformer.features(weights, run.heads, windows[{ {}, { 1, -2 } }]))
    return gpu.nn.cross_entropy(logits:reshape(-1, BYTES), windows[{ {}, { 2, -1 } }]:ravel())
end)

-- A step's batch follows from its number alone, so neither resuming nor the number of ranks changes it.
local gradient_at = gpu.compile(function(step)
    local starts = gpu.random.default_rng(step):integers(1, #text - context, { options.batch, 1 })
    starts = starts[{ { comm.rank * share + 1, (comm.rank + 1) * share } }]
    return gradient(run.weights, text:take(starts + gpu.arange(context + 1)):astype "int32" + 1)
end)

-- Every rank must go through the arrays in the same order.
local names = {}
for name in pairs(run.weights) do
    names[#names + 1] = name
end
table.sort(names)

local function take_step(step)
    local grads, loss = gradient_at(step)
    for _, name in ipairs(comm.size > 1 and names or {}) do
        grads[name] = comm.allreduce(grads[name]) / comm.size
    end
    run.optimizer.lr = options.lr * math.min(step / 50, math.sqrt(50 / step))
    run.optimizer:step(run.weights, grads)
    run.losses[step] = comm.size > 1 and comm.allreduce(loss:item()) / comm.size or loss:item()
end

local done = #run.losses
if comm.rank > 0 then
    for step = done + 1, options.steps do
        take_step(step)
    end
    return
elseif done > 0 then
    print(("resuming %s after step %d"):format(options.checkpoint, done))
end
for count in gpu.progress(math.max(options.steps - done, 0), "training") do
    local step = done + count
    take_step(step)
    if step % STEPS_BETWEEN_SAVES == 0 or step == options.steps then
        save(run)
    end
end

if #run.losses > 0 then
    gpu.plot(run.losses, { title = "loss, in nats a byte" })
    print(("loss %.4f at the start, %.4f after %d steps"):format(run.losses[1], run.losses[#run.losses], #run.losses))
end

local rng, recent = gpu.random.default_rng(0), text[{ { 1, context } }]:astype "int64" + 1
local extend = gpu.compile(function(window)
    local logits = transformer.logits(run.weights,
        transformer.features(run.weights, run.heads, window:reshape(1, -1))[1][-1])
    return gpu.concatenate { window[{ { 2, -1 } }], transformer.sample(logits, 0.8, 20, rng) }
end)
for _ = 1, options.sample do
    recent = extend(recent)
    io.write((string.char(recent[-1] - 1):gsub("[^\n\t -~\128-\255]", "?")))
end
print()
