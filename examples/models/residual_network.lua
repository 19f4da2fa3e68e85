-- A ResNet of any depth, as a function of a table of weights with the names that timm and torchvision give them.
local gpu = require "gpuops"

local nn = gpu.nn

local resnet = {}

local function convolve(weights, convolution, norm, x, stride)
    local kernel = weights[convolution .. ".weight"]
    return nn.batch_norm(nn.conv2d(x, kernel, { stride = stride, padding = kernel.shape[-1] // 2 }),
        weights[norm .. ".running_mean"], weights[norm .. ".running_var"], weights[norm .. ".weight"],
        weights[norm .. ".bias"])
end

-- A block has two convolutions or three. The stride belongs to the last but one.
local function block(weights, name, x, stride)
    local count, y = weights[name .. "conv3.weight"] and 3 or 2, x
    for k = 1, count do
        y = convolve(weights, name .. "conv" .. k, name .. "bn" .. k, k > 1 and nn.relu(y) or y,
            k == count - 1 and stride or 1)
    end
    if weights[name .. "downsample.0.weight"] then
        x = convolve(weights, name .. "downsample.0", name .. "downsample.1", x, stride)
    end
    return nn.relu(x + y)
end

---A score for each class, as {batch, classes}.
---@param weights table<string, gpuops.Array>
---@param images gpuops.Array {batch, 3, height, width}
---@return gpuops.Array
function resnet.logits(weights, images)
    assert(weights["conv1.weight"] and weights["fc.weight"], "these are not the weights of a ResNet from timm")
    local x = nn.max_pool2d(nn.relu(convolve(weights, "conv1", "bn1", images, 2)), 3, 2, 1)
    for stage = 1, 4 do
        local number = 0
        while weights[("layer%d.%d.conv1.weight"):format(stage, number)] do
            x = block(weights, ("layer%d.%d."):format(stage, number), x, stage > 1 and number == 0 and 2 or 1)
            number = number + 1
        end
    end
    return nn.linear(x:mean { 3, 4 }, weights["fc.weight"], weights["fc.bias"])
end

local SIDE, SHORTER_SIDE = 224, 235

-- The matrix that resizes `extent` pixels to `resized`, and keeps the middle ones. It is a cubic filter,
-- which is widened when it shrinks, so that no pixel is skipped.
local function resampler(extent, resized)
    local scale, margin = extent / resized, (resized - SIDE) / 2
    margin = margin % 2 == 1.5 and margin + 0.5 or margin // 1 -- a half goes to the even side
    local centres = (gpu.arange(SIDE):reshape(SIDE, 1) + margin + 0.5) * scale
    local d = gpu.abs(gpu.arange(extent) + 0.5 - centres) / math.max(scale, 1)
    local taps = gpu.where(d:lt(1), (1.5 * d - 2.5) * d * d + 1, (((-0.5 * d + 2.5) * d - 4) * d + 2) * d:lt(2))
    return (taps / taps:sum { axis = 2, keepdims = true }):astype "float32"
end

---An image from gpu.imread as the network takes it: its middle, resized and standardised as in training.
---@param image gpuops.Array
---@return gpuops.Array
function resnet.prepare(image)
    local height, width = image.shape[1], image.shape[2]
    local planes = image:reshape(height, width, -1):transpose(3, 1, 2)
    planes = planes[{ { 1, #planes < 3 and 1 or 3 } }]:astype "float32" / gpu.iinfo(image.dtype).max
    local shorter = math.min(height, width)
    planes = planes:matmul(resampler(width, SHORTER_SIDE * width // shorter).T):clip(0, 1)
    planes = resampler(height, SHORTER_SIDE * height // shorter):matmul(planes):clip(0, 1)
    local mean = gpu.array({ 0.485, 0.456, 0.406 }, "float32"):reshape(1, 3, 1, 1)
    return (planes - mean) / gpu.array({ 0.229, 0.224, 0.225 }, "float32"):reshape(1, 3, 1, 1)
end

return resnet
