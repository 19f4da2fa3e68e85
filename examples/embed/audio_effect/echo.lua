-- An effect for audio_effect: an echo, and then a soft limiter. Edit it while the sound plays.
local gpu = gpuops

local DELAY, FEEDBACK, DRIVE = 12000, 0.4, 1.5

-- The last DELAY samples, with their own echoes in them.
local history = gpu.zeros(DELAY, "float32")

---Changes a block of samples in place. A block has at most 1024.
---@param block gpuops.Array
return function(block)
    local echoed = block + FEEDBACK * history[{ { 1, #block } }]
    history:assign(gpu.concatenate { history[{ { #block + 1 } }], echoed })
    block:assign(gpu.tanh(DRIVE * echoed))
end
