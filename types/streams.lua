---@meta
-- Streams and events.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---A queue of work on one device, which may overlap with other queues.
---@class gpuops.Stream
local Stream = {}

---Calls `fn` with this stream current, and evaluates and returns its results.
---@param fn function
---@param ... any
---@return any ...
function Stream:run(fn, ...) end

---Waits for the work that the stream has been given.
function Stream:synchronize() end

---Makes the stream's later work wait for an event.
---@param event gpuops.Event
function Stream:wait(event) end

---A point in a stream's work.
---@class gpuops.Event
local Event = {}

---Waits for the work that came before the event.
function Event:synchronize() end

---Whether that work is over. It does not wait.
---@return boolean
function Event:done() end

---A new stream on the current device.
---@return gpuops.Stream
function gpu.stream() end

---Marks the work launched so far on the current stream.
---@return gpuops.Event
function gpu.event() end

return gpu
