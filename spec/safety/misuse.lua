-- Runs one round of misuse in a state of its own, and checks what that leaves behind. It works in the
-- current folder and TMPDIR, and writes its findings to faults.txt there.
--
--   misuse.lua SEED CALLS KERNELS    so many calls of each function, which may load so many kernels
local gpu = require "gpuops"
local host = require "host"

local function descriptors()
    return #host.list "/proc/self/fd"
end

-- A GPU's driver opens its files at first use.
gpu.zeros(1):free()
gpu.devices()

local before = descriptors()
local succeeded, result = host.in_new_state(package.searchpath("spec.safety.misuse_round", package.path), ...)
assert(succeeded, result)
assert(gpu.device() ~= "cpu" or descriptors() == before, "descriptors are left open")
for _, device in ipairs(gpu.devices()) do
    gpu.use(device)
    assert(gpu.stats().bytes_in_use == 0, "memory is still in use on " .. device)
end
print(("\n%s subjects, %s calls, %s succeeded"):format(result:match "(%d+) (%d+) (%d+)"))
