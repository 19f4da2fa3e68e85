-- The examples of models, on tiny ones made here. spec/models/ checks them on published weights.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local text = temp.file(("the quick brown fox jumps over a lazy dog. "):rep(30))

local function training(checkpoint, steps, ...)
    return {
        process.command, "examples/train_gpt.lua", text, "--checkpoint=" .. checkpoint, "--steps=" .. steps,
        "--layers=1", "--width=32", "--heads=2", "--context=16", "--lr=0.01", "--sample=0", ...,
    }
end

-- A folder as the hub's, for a model whose tokens are bytes.
local function publish(checkpoint)
    local folder, weights, entries = temp.folder(), {}, { '"\\u0120": 32' }
    for key, array in pairs(gpu.load(checkpoint)) do
        weights["transformer." .. key:gsub("^weights/", "")] = key:find "^weights/" and array or nil
    end
    for byte = 33, 126 do
        entries[#entries + 1] = ("%q: %d"):format(string.char(byte), byte)
    end
    gpu.save(folder .. "/model.safetensors", weights)
    temp.write(folder .. "/config.json", '{"n_head": 2, "eos_token_id": 46}')
    temp.write(folder .. "/vocab.json", "{" .. table.concat(entries, ", ") .. "}")
    temp.write(folder .. "/merges.txt", "#version: 0.2\n")
    return folder
end

describe("train_gpt.lua", function()
    local whole = temp.path "whole.safetensors"
    local printed = process.output(process.run(training(whole, 200)))
    local losses = gpu.load(whole).losses

    it("learns a sentence, starting from the loss of a blind guess", function()
        expect.contains(printed, "loss, in nats a byte", "after 200 steps")
        expect.close(math.log(256), losses[1], 0.02)
        assert.is_true(losses[-1] < 0.2)
    end)

    it("resumes as if it had not stopped", function()
        local checkpoint = temp.path "parts.safetensors"
        process.output(process.run(training(checkpoint, 4)))
        expect.contains(process.output(process.run(training(checkpoint, 12))), "after step 4")
        expect.close(losses[{ { 1, 12 } }], gpu.load(checkpoint).losses, 1e-5)
    end)

    only.when(only.has_mpi and process.run { "mpirun", "--version" }.status == 0, "MPI")(
        "takes the same steps on two ranks as on one", function()
            local checkpoint = temp.path "ranks.safetensors"
            process.output(process.run({ "timeout", 120, "mpirun", "-n", 2, table.unpack(training(checkpoint, 12)) },
                { env = { GPUOPS_NCCL = 0 } }))
            expect.close(losses[{ { 1, 12 } }], gpu.load(checkpoint).losses, 1e-4)
        end)

    it("gives a model with which gpt2.lua continues the sentence, up to its end or the model's length", function()
        local folder = publish(whole)
        local function continued(...)
            return process.output(process.script("examples/gpt2.lua", { args = { folder, ... } }))
        end
        assert.equal("quick brown fox j\n", continued("quick br", "--temperature=0"))
        assert.equal("over a lazy dog\n", continued("over a l", "--temperature=0.1", "--top-k=3"))
    end)

    it("explains a mistake in its arguments #statuses", function()
        local result = process.run(training(whole, "many"))
        assert.equal(2, result.status)
        expect.contains(result.stderr, "--steps takes a number", "usage: gpuops examples/train_gpt.lua TEXT")
    end)
end)

describe("resnet.lua", function()
    it("tells an image's colour with a network that only averages each channel", function()
        local folder, identity = temp.folder(), gpu.eye(3, { dtype = "float32" })
        local ones, zeros = gpu.ones(3, "float32"), gpu.zeros(3, "float32")
        gpu.save(folder .. "/model.safetensors", {
            ["conv1.weight"] = identity:reshape(3, 3, 1, 1), ["fc.weight"] = identity, ["fc.bias"] = zeros,
            ["bn1.weight"] = ones, ["bn1.bias"] = zeros, ["bn1.running_mean"] = zeros, ["bn1.running_var"] = ones,
        })
        temp.write(folder .. "/labels.txt", "red\r\ngreen\r\nblue\r\n")
        gpu.imwrite(folder .. "/green.png", gpu.array({ 0, 255, 0, 255 }, "uint8"):broadcast_to { 30, 50, 4 })
        local score = math.exp((1 - 0.456) / 0.224)
        assert.equal(("%5.1f%%  class 1  green\n"):format(100 * score / (score + 2)), process.output(
            process.script("examples/resnet.lua", { args = { folder, folder .. "/green.png", "--top=1" } })))
    end)
end)
