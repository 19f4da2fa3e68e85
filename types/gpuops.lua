---@meta gpuops
-- The module, its devices and its memory.
-- luacheck: no unused

---GPU arrays and runtime-compiled kernels.
---@class gpuops
---@field _VERSION string The name and version of the library
local gpu = {}

---The names of the devices that can work, GPUs first.
---@return string[]
function gpu.devices() end

---The name of the current device.
---@return string
function gpu.device() end

---Makes a device the one on which new arrays are made.
---@param name string
function gpu.use(name) end

---Computes the pending arrays among its arguments, and returns the arguments.
---@param ... any
---@return any ...
function gpu.eval(...) end

---Waits for all launched work.
function gpu.synchronize() end

---The kernel source that computing an array would run; empty if it is stored. Given a function, it
---makes the call as a compiled one, and gives a line for each launch.
---@param a gpuops.ArrayLike|function
---@param ... any the function's arguments
---@return string
function gpu.explain(a, ...) end

---Wall time in seconds, from an arbitrary start.
---@return number
function gpu.clock() end

---A state's kernel counts, and the current device's memory.
---@class gpuops.Stats
---@field launches integer Kernels run
---@field compiles integer Kernels compiled
---@field disk_hits integer Kernels found in the disk cache
---@field copied_bytes integer Bytes of copies that the script did not ask for
---@field bytes_in_use integer Memory that arrays hold
---@field bytes_peak integer The most that arrays have held
---@field bytes_pooled integer Free memory kept for reuse

---Takes kernels from a pack, so that they need no compiler.
---@param path string
function gpu.use_pack(path) end

---Counts of kernels and of memory.
---@return gpuops.Stats
function gpu.stats() end

---The current device's pool of memory.
gpu.memory = {}

---Caps the bytes in use; nil or 0 lifts the cap.
---@param bytes? number
function gpu.memory.set_limit(bytes) end

---Collects garbage, then gives unused memory back to the device.
function gpu.memory.trim() end

return gpu
