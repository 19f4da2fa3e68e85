-- Compiled functions and captures. src/graph/compiled.h says how their work is recorded and run.
local core = require "gpuops.core"

local compile = {}

local begin_call, finish_call = core.begin_call, core.finish_call

local function function_among(...)
    local fn = core.options(1, 0, {}, ...)
    return core.is_callable(fn) and fn or core.raise("expected a function, got %s", core.describe(fn))
end

-- By these numbers the core tells functions apart.
local numbers, numbered = setmetatable({}, { __mode = "k" }), 0

---Calls a function as a compiled one.
---@param fn function
---@param ... any
---@return any ...
function compile.call(fn, ...)
    local number = numbers[fn]
    if not number then
        numbered = numbered + 1
        number, numbers[function_among(fn)] = numbered, numbered
    end
    local outermost <close> = begin_call(number)
    if outermost then
        return finish_call(fn(...))
    end
    return fn(...)
end

local call, originals = compile.call, setmetatable({}, { __mode = "k" })

---A function that does what `fn` does, but whose array work is planned and run as one whole.
---@param ... any fn
---@return function
function compile.compile(...)
    local fn = function_among(...)
    local function compiled(...)
        return call(fn, ...)
    end
    originals[compiled] = fn
    return compiled
end

---Calls a function as a compiled one, and gives a line for each launch.
---@param fn function
---@param ... any
---@return string
function compile.explain_call(fn, ...)
    return core.explain_call(call, originals[fn] or fn, ...)
end

-- While a capture is recorded, this holds what `kept_for` has made, both by owner and as a list.
local preparations

---What the capture that is being recorded keeps for `owner`, which is made when first asked for. Each
---replay first calls its `prepare`.
---@param owner any
---@param make fun(owner: any): { prepare: function }
---@return table
function compile.kept_for(owner, make)
    if not preparations[owner] then
        preparations[owner] = make(owner)
        preparations[#preparations + 1] = preparations[owner]
    end
    return preparations[owner]
end

---Records the device work of `fn` without running it, and returns a function that replays it.
---@param ... any fn
---@return function
function compile.capture(...)
    local fn, kept = function_among(...), {}
    if not core.capturing() then
        preparations = kept
    end
    local _ <close> = preparations == kept and setmetatable({}, { __close = function() preparations = nil end })
    local replay = core.capture(fn)
    if not kept[1] then
        return replay
    end
    return core.export("replay", function(...)
        for _, each in ipairs(kept) do
            each.prepare()
        end
        return replay(...)
    end)
end

return compile
