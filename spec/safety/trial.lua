-- Runs one section in this state while some allocations fail, and then again. Raises an error if
-- that breaks a promise. Returns the number of allocations asked for.
local host = require "host"
local sections = require "spec.safety.sections"

local name, allocator, first, last = ...
local section = sections[name]

-- The stand-in for the driver runs no kernel.
local computes = not os.getenv "FAKE_GPUS"

local function flatten(value)
    if type(value) ~= "table" then
        return type(value) == "number" and ("%.7g"):format(value) or tostring(value)
    end
    local words = {}
    for position, item in ipairs(value) do
        words[position] = flatten(item)
    end
    return table.concat(words, " ")
end

local function check_answer(when, expected, result)
    if computes and flatten(result) ~= expected then
        error(("%s, the answer is %q, not %q"):format(when, flatten(result), expected), 0)
    end
end

local function fail_and_recover(gpu, kept)
    local requests, succeeded, result = host.attempt(allocator, first, last, section.run, gpu, kept)
    if succeeded then
        check_answer("with the failure", section.answer, result)
    elseif requests < tonumber(first) or not result:lower():find "memory" then
        error("the error is not about memory: " .. result, 0)
    end
    if gpu then
        check_answer("for older arrays", "1 2 3 4 2 4 6 8", { kept.x:totable(), kept.pending:totable() })
    end
    check_answer("afterwards", section.answer, section.run(gpu, kept))
    return requests
end

local function prepare()
    local gpu = require "gpuops"
    local x = gpu.array { 1.0, 2, 3, 4 }
    return gpu, { x = x, pending = x * 2 }
end

local requests = name == "require" and fail_and_recover() or fail_and_recover(prepare())
local gpu = require "gpuops"
collectgarbage()
gpu.memory.trim()
assert(gpu.stats().bytes_in_use == 0, "device memory is still in use")
return tostring(requests)
