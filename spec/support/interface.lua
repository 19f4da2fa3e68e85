-- Finds out what the running gpuops offers.
--
--   interface.makers            for each class, a function that makes an object of it
--   interface.options_of(fn)    the set of options that a function takes; empty for other values
--   interface.words(text)       the set of names in a text
local gpu = require "gpuops"
local temp = require "spec.support.temp"

local interface = {}

local function source_module()
    return gpu.SourceModule "__global__ void nothing() {}"
end

interface.makers = {
    Array = function() return gpu.zeros { 1, 1 } end,
    Dtype = function() return gpu.vec.int2 end,
    Complex = function() return gpu.complex(1, 2) end,
    Generator = gpu.random.default_rng,
    Sparse = function() return gpu.sparse.eye(1) end,
    Optimizer = gpu.optim.sgd,
    Kernel = function() return gpu.ElementwiseKernel("T x", "T y", "y = x") end,
    SourceModule = source_module,
    RawKernel = function() return source_module():get_function "nothing" end,
    Type = function() return gpu.Type "int8" end,
    Stream = gpu.stream,
    Event = gpu.event,
    Stats = gpu.stats,
}

function interface.words(text)
    local set = {}
    for word in text:gmatch "[%w_]+" do
        set[word] = true
    end
    return set
end

-- A function lists its options when it is given one that it does not know.
function interface.options_of(fn)
    local arguments = { { no_such_option = true } }
    for _ = 0, type(fn) == "function" and 3 or -1 do
        local _, message = pcall(fn, table.unpack(arguments))
        local listed = tostring(message):match "'no_such_option'; the options are (.*)"
        if listed then
            return interface.words(listed)
        end
        table.insert(arguments, 1, temp.path "argument") -- `save` writes there
    end
    return {}
end

return interface
