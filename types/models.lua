---@meta
-- Layers and optimizers, which are described where they are defined.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---The layers and losses of neural networks, as functions like those of torch.nn.functional.
gpu.nn = {}

local linear = require "gpuops.nn.linear"
gpu.nn.linear = linear.linear
gpu.nn.embedding = linear.embedding

local convolution = require "gpuops.nn.convolution"
gpu.nn.conv1d = convolution.conv1d
gpu.nn.conv2d = convolution.conv2d
gpu.nn.conv3d = convolution.conv3d
gpu.nn.conv_transpose2d = convolution.conv_transpose2d

local pooling = require "gpuops.nn.pooling"
gpu.nn.max_pool2d = pooling.max_pool2d
gpu.nn.avg_pool2d = pooling.avg_pool2d

local norms = require "gpuops.nn.norms"
gpu.nn.layer_norm = norms.layer_norm
gpu.nn.rms_norm = norms.rms_norm
gpu.nn.batch_norm = norms.batch_norm

local softmax = require "gpuops.nn.softmax"
gpu.nn.softmax = softmax.softmax
gpu.nn.log_softmax = softmax.log_softmax

local activations = require "gpuops.nn.activations"
gpu.nn.relu = activations.relu
gpu.nn.gelu = activations.gelu
gpu.nn.silu = activations.silu
gpu.nn.sigmoid = activations.sigmoid
gpu.nn.dropout = activations.dropout

local losses = require "gpuops.nn.losses"
gpu.nn.cross_entropy = losses.cross_entropy
gpu.nn.mse_loss = losses.mse_loss

local attention = require "gpuops.nn.attention"
gpu.nn.attention = attention.attention

---Optimizers.
gpu.optim = {}

local optim = require "gpuops.optim"
gpu.optim.sgd = optim.sgd
gpu.optim.adamw = optim.adamw
