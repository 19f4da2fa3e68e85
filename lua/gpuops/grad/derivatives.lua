-- grad, vjp and jvp. tape.lua says how they work.
local backward = require "gpuops.grad.backward"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local regions = require "gpuops.grad.regions"
local shapes = require "gpuops.shapes"
local tape = require "gpuops.grad.tape"
local trees = require "gpuops.grad.trees"
local values = require "gpuops.values"

require "gpuops.grad.rules"

local derivatives = {}

---The argument, if it can be called.
---@param fn any
---@return function
function derivatives.checked_function(fn)
    return core.is_callable(fn) and fn or core.raise("expected a function, got %s", core.describe(fn))
end

local function as_array(value, device)
    if values.is_weak(value) then
        return gpu.asarray(value, { dtype = gpu.result_type(value, 1.0), device = device })
    end
    return values.array(value, device)
end

local function stands_for_number(value)
    return values.is_weak(value) or core.is_weak_array(value)
end

-- What is known of a leaf of an argument or a result, once its array may be gone.
local function describe(value, array)
    return { shape = array.shape, dtype = array.dtype, device = array.device, is_weak = stands_for_number(value) }
end

local function first_device(leaves)
    for _, leaf in ipairs(leaves) do
        if core.is_array(leaf) then
            return leaf.device
        end
    end
end

local function make_leaves(x)
    local leaves, outline = trees.flatten(x)
    local inputs, device = { outline = outline }, first_device(leaves)
    for k, value in ipairs(leaves) do
        local array, version = tape.leaf(as_array(value, device))
        inputs[k] = describe(value, array)
        inputs[k].version, leaves[k] = version, inputs[k].is_weak and core.weaken(array) or array
    end
    return inputs, trees.build(outline, leaves, x)
end

local function find_outputs(y)
    local leaves, outline = trees.flatten(y)
    local outputs = { outline = outline }
    for k, value in ipairs(leaves) do
        outputs[k] = core.is_array(value) and describe(value, value)
            or { shape = core.shape {}, dtype = gpu.result_type(value, 1.0), device = gpu.device(), is_weak = true }
        outputs[k].source = tape.source_of(value)
    end
    return outputs
end

-- Calls the function under a trace. The recording has the trace, the inputs and outputs, and the results.
local function record(fn, x, ...)
    local trace, _ <close> = tape.open()
    local inputs, traced = make_leaves(x)
    local results = table.pack(core.without_yield(fn, traced, ...))
    return { trace = trace, inputs = inputs, outputs = find_outputs(results[1]), results = results }
end

-- Each is the caller's own, so none is read-only or shares its buffer with another.
local function own_gradients(inputs, cotangent_of)
    local gradients, is_taken = {}, {}
    for k, input in ipairs(inputs) do
        local gradient = cotangent_of(input.version) or regions.filled(0, input.shape, input.dtype, input.device)
        local _, buffer, _, is_whole = core.inspect_buffer(gradient)
        if is_taken[buffer] or not is_whole or core.is_readonly(gradient) then
            gradient = gpu.copy(gradient)
        end
        gradients[k], is_taken[buffer] = input.is_weak and core.weaken(gradient) or gradient, true
    end
    return trees.build(inputs.outline, gradients)
end

local function pull_back(recording, cotangents, options)
    local seeds = {}
    for k, output in ipairs(recording.outputs) do
        if cotangents[k] and output.source and not output.source.version.is_constant then
            seeds[#seeds + 1] = { source = output.source, cotangent = cotangents[k] }
        end
    end
    return own_gradients(recording.inputs, backward.run(recording.trace, seeds, options))
end

---A value that a script gave as the cotangent or the tangent of an array, as a read-only array.
---@param value any
---@param like { shape: integer[], dtype: gpuops.Dtype, device: string }
---@param what string
---@return gpuops.Array
function derivatives.checked_cotangent(value, like, what)
    local array = values.is_weak(value) and regions.filled(value, {}, gpu.result_type(like.dtype, value), like.device)
        or values.array(value, like.device)
    if array.ndim > 0 and not shapes.equal(array.shape, like.shape) then
        core.raise("%s has shape %s, but is for an array of shape %s", what, shapes.text(array.shape),
            shapes.text(like.shape))
    end
    return gpu.broadcast_to(values.cast(array, gpu.result_type(array.dtype, like.dtype)), like.shape)
end

local function checked_cotangents(places, tree, what)
    local leaves = trees.leaves_at(places.outline, tree, what)
    for k, place in ipairs(places) do
        leaves[k] = leaves[k] ~= nil and derivatives.checked_cotangent(leaves[k], place, what) or nil
    end
    return leaves
end

local function check_loss(recording)
    local loss, output = recording.results[1], recording.outputs[1]
    if type(loss) == "table" or not output or output.dtype.kind ~= "f" then
        core.raise("the function's first result must be one real number, not %s",
            core.is_array(loss) and "an array of " .. loss.dtype.name or core.describe(loss))
    elseif shapes.size(output.shape) ~= 1 then
        core.raise("the function's first result must have one element, not shape %s: sum it, or use vjp",
            shapes.text(output.shape))
    end
    return output
end

---A function that gives the gradient of `f` for its first argument, and then all that `f` returns. That
---argument is an array, a number, or nested tables of them, and the gradient mirrors it.
---@param ... any f
---@return function
function derivatives.grad(...)
    local fn = derivatives.checked_function(core.options(1, 0, {}, ...))
    return core.export("grad", function(...)
        local recording = record(fn, ...)
        local loss = check_loss(recording)
        local seed = regions.filled(1, loss.shape, loss.dtype, loss.device)
        local results = recording.results
        return pull_back(recording, { seed }, { is_last_time = true }), table.unpack(results, 1, results.n)
    end)
end

---Calls `f(x, ...)`, and gives its first result `y`; a function `back`, such that `back(dy)` is the gradient
---for `x` of the sum of `dy * y`; and its other results.
---@param ... any f, x, ...
---@return any ... y, back
function derivatives.vjp(...)
    local recording = record(derivatives.checked_function((...)), select(2, ...))
    local results = recording.results
    recording.results = nil
    return results[1], core.export("back", function(dy)
        if dy == nil then
            core.raise("expected dy, of the shape of the function's result")
        end
        return pull_back(recording, checked_cotangents(recording.outputs, dy, "dy"), {})
    end), table.unpack(results, 2, results.n)
end

---Calls `f(x, ...)`, and gives its first result `y`; how fast that changes as `x` moves along `dx`; and its
---other results.
---@param ... any f, x, dx, ...
---@return any ... y, dy
function derivatives.jvp(...)
    local fn, x, dx = ...
    if dx == nil then
        core.raise("expected a function, x and dx")
    end
    local recording = record(derivatives.checked_function(fn), x, select(4, ...))
    local outputs, zeros = recording.outputs --[[@as table]], {}
    for k, output in ipairs(outputs) do
        zeros[k] = regions.filled(0, output.shape, output.dtype, output.device)
    end
    -- The way back is linear in its cotangents, so its own way back is the way forward.
    local transposed = record(function(cotangents)
        return pull_back(recording, cotangents, { refuses_users = true })
    end, zeros)
    local tangents = pull_back(transposed, checked_cotangents(recording.inputs, dx, "dx"), { is_last_time = true })
    for k, output in ipairs(outputs) do
        tangents[k] = output.is_weak and core.weaken(tangents[k]) or tangents[k]
    end
    local results = recording.results
    return results[1], trees.build(outputs.outline, tangents), table.unpack(results, 2, results.n)
end

return derivatives
