-- The examples on published weights, against transformers and timm. `make test-models` runs this, after
-- reference.py has filled the folder that GPUOPS_TEST_MODELS names.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"
local resnet = require "examples.models.residual_network"
local transformer = require "examples.models.transformer"

local folder = assert(os.getenv "GPUOPS_TEST_MODELS", "run `make test-models`")
local reference, notes = gpu.load(folder .. "/reference.safetensors")

local function worst_error(expected, actual)
    assert.equal(tostring(expected.shape), tostring(actual.shape))
    return (expected - actual):abs():max()
end

describe("distilgpt2", function()
    local model = folder .. "/distilgpt2"

    it("cuts text into the same tokens, and puts it together again", function()
        local encode, decode = require "examples.models.tokenizer"(model)
        for k = 1, 4 do
            local text, pieces = notes["text" .. k], {}
            assert.same((reference["ids" .. k] + 1):totable(), encode(text))
            for position, id in ipairs(encode(text)) do
                pieces[position] = decode(id)
            end
            assert.equal(text, table.concat(pieces))
        end
    end)

    it("gives the same logits, for a whole text and a token at a time", function()
        local weights, heads = transformer.load(model)
        local tokens, cache, rows = (reference.ids1 + 1):reshape(1, -1), { length = 0 }, {}
        local function logits(...)
            return transformer.logits(weights, transformer.features(weights, heads, ...))
        end
        for k = 1, tokens.size do
            rows[k] = logits(tokens[{ {}, { k, k } }], cache):eval()
        end
        expect.close(0, worst_error(reference.logits, logits(tokens)), 0, 1e-3)
        expect.close(0, worst_error(reference.logits, gpu.concatenate(rows, 2)), 0, 1e-3)
    end)

    it("continues a prompt with the same 40 tokens", function()
        local args = { model, notes.prompt, "--tokens=40", "--temperature=0" }
        assert.equal(notes.continued .. "\n", process.output(process.script("examples/gpt2.lua", { args = args })))
    end)
end)

describe("ResNet-18", function()
    local model, image = folder .. "/resnet18", folder .. "/rings.png"

    -- Pillow rounds to 8 bits after each of its two passes.
    it("prepares an image as timm does", function()
        expect.close(0, worst_error(reference.prepared, resnet.prepare(gpu.imread(image))), 0, 1.3 / 255 / 0.224)
    end)

    it("gives the same logits", function()
        local weights = gpu.load(model .. "/model.safetensors")
        expect.close(0, worst_error(reference.scores, resnet.logits(weights, reference.prepared)), 0, 1e-4)
    end)

    it("names the same class", function()
        local printed = process.output(process.script("examples/resnet.lua", { args = { model, image } }))
        assert.equal(reference.scores:argmax() - 1, tonumber(printed:match "class (%d+)"))
    end)
end)
