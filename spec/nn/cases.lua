-- The cases that record_pytorch.py describes, as a list; and all of its tensors, as `recorded`.
--
--   case.text                    the call
--   case.arguments(dtype)        a list of its arrays, with the floats in that dtype
--   case.call(arguments)         its result
--   case.y, case.dy              PyTorch's result, and a cotangent
--   case.gradients               PyTorch's, by the position of the argument
local gpu = require "gpuops"

local recorded, calls = gpu.load "spec/nn/pytorch.safetensors"
local cases = { recorded = recorded }

while calls[tostring(#cases + 1)] do
    local number = #cases + 1
    local case = { text = calls[tostring(number)], y = recorded[number .. ".y"], dy = recorded[number .. ".dy"] }
    case.name, case.gradients = case.text:match "[%w_]+", {}
    case.call = assert(load("local a = ... return " .. case.text, case.text, "t", gpu.nn))
    function case.arguments(dtype)
        local list = {}
        while recorded[number .. ".a" .. #list + 1] do
            local array = recorded[number .. ".a" .. #list + 1]
            list[#list + 1] = array.dtype.kind == "f" and array:astype(dtype):eval() or array
        end
        return list
    end
    for position = 1, 5 do
        case.gradients[position] = recorded[number .. ".d" .. position]
    end
    cases[number] = case
end

return cases
