-- Classifies a PNG with a published ResNet, and prints the likeliest classes, numbered from 0 as ImageNet's
-- are. FOLDER has the model's model.safetensors, and may have a labels.txt with a line for each class.
--
--   gpuops examples/resnet.lua FOLDER IMAGE [--top=5]
package.path = arg[0]:gsub("[^/]*$", "models/?.lua;", 1) .. package.path
local gpu = require "gpuops"
local resnet = require "residual_network"

local options, folder, path = require "command_line"("FOLDER IMAGE", { top = 5 })
local weights = gpu.load(folder .. "/model.safetensors")

local classify = gpu.compile(function(image)
    local probabilities = gpu.nn.softmax(resnet.logits(weights, resnet.prepare(image))[1])
    return probabilities:topk(math.min(options.top, #probabilities))
end)

local labels, file = {}, io.open(folder .. "/labels.txt")
for line in (file and file:read "a" or ""):gmatch "[^\r\n]+" do
    labels[#labels + 1] = line
end

local probabilities, classes = classify(gpu.imread(path))
for k = 1, #classes do
    print(("%5.1f%%  class %d  %s"):format(100 * probabilities[k], classes[k] - 1, labels[classes[k]] or ""))
end
