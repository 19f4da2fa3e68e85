-- The functions by which a script steers differentiation.
local core = require "gpuops.core"
local derivatives = require "gpuops.grad.derivatives"
local gpu = require "gpuops.own"
local regions = require "gpuops.grad.regions"
local tape = require "gpuops.grad.tape"
local trees = require "gpuops.grad.trees"

local custom = {}

local function as_weak_as(model, array)
    return core.is_weak_array(model) and core.weaken(array) or array
end

local function constant_copy(array)
    return as_weak_as(array, core.untraced(gpu.copy, array))
end

-- The tree with each of its arrays changed.
local function mapped(tree, change)
    local arrays, outline = trees.flatten(tree, core.is_array)
    for k, array in ipairs(arrays) do
        arrays[k] = change(array)
    end
    return trees.build(outline, arrays, tree)
end

---The same values, as a constant through which no gradient passes.
---@param ... any a, which may be nested tables of arrays
---@return any
function custom.stop_gradient(...)
    if select("#", ...) ~= 1 then
        core.raise("expected one value, got %d", select("#", ...))
    end
    return mapped(..., constant_copy)
end

---A function that does what `f` does, but keeps none of its values for the gradient. Its operations are
---run again on the way back; its Lua is not.
---@param ... any f
---@return function
function custom.checkpoint(...)
    local fn = derivatives.checked_function(core.options(1, 0, {}, ...))
    return function(...)
        return tape.call_in_checkpoint(fn, ...)
    end
end

-- A tree without its arrays, which `trees.build` puts back.
local function emptied(tree, outline)
    return trees.build(outline, {}, tree)
end

local function with_weakness(arrays, is_weak)
    for k, array in ipairs(arrays) do
        arrays[k] = is_weak[k] and core.weaken(array) or array
    end
    return arrays
end

local function weakness_of(arrays)
    local is_weak = {}
    for k, array in ipairs(arrays) do
        is_weak[k] = core.is_weak_array(array)
    end
    return is_weak
end

local function cotangents_or_zeros(cotangents, results)
    local filled = {}
    for k, result in ipairs(results) do
        filled[k] = gpu.broadcast_to(cotangents[k] or regions.filled(0, {}, result.dtype, result.device), result.shape)
    end
    return filled
end

-- One call of a custom_grad's function, as an operation from the arrays in its arguments to those in its result.
local function operation_for(rule, given, y)
    local arrays, outline = trees.flatten(given, core.is_array)
    local results, y_outline = trees.flatten(y, core.is_array)
    local is_weak, y_is_weak, count = weakness_of(arrays), weakness_of(results), given.n
    given, y = emptied(given, outline), emptied(y, y_outline)
    local function pull(cotangents, call, wanted)
        local ys = #y_is_weak == 1 and { call.y } or call.y
        local dy = trees.build(y_outline, cotangents_or_zeros(#ys == 1 and { cotangents } or cotangents, ys))
        local arguments = trees.build(outline, with_weakness(call, is_weak), given)
        local gradients = { core.without_yield(rule, dy, trees.build(y_outline, with_weakness(ys, y_is_weak), y),
            table.unpack(arguments, 1, count)) }
        gradients = trees.leaves_at(outline, gradients, "a gradient from backward")
        for k in pairs(wanted) do
            gradients[k] = derivatives.checked_cotangent(gradients[k] or core.raise(
                "the backward of custom_grad gave no gradient for an argument that needs one: give 0 if it is zero"),
                call[k], "a gradient from backward")
        end
        return gradients
    end
    return { pull = pull, reads = "*y", is_users = true }, arrays
end

-- Under a seal, asking for the source of a dependent array is an error.
local function check_results(...)
    for _, array in ipairs((trees.flatten({ ... }, core.is_array))) do
        tape.source_of(array)
    end
    return ...
end

local function call_with_rule(fn, rule, ...)
    local given = table.pack(...)
    local function checked(...)
        return check_results(fn(...))
    end
    if not core.is_dependent(...) then
        return tape.call_sealed(checked, ...)
    end
    local constants = mapped(given, function(array) return as_weak_as(array, tape.freeze(array)) end)
    local results = table.pack(tape.call_sealed(checked, table.unpack(constants, 1, given.n)))
    if type(results[1]) == "number" or core.is_complex(results[1]) then
        results[1] = core.weaken(gpu.asarray(results[1], { dtype = gpu.result_type(results[1], 1.0) }))
    end
    results[1] = mapped(results[1], constant_copy) -- which may have been an argument, or any older array
    local operation, arrays = operation_for(rule, given, results[1])
    local ys = trees.flatten(results[1], core.is_array)
    rawset(arrays, "n", #arrays)
    rawset(ys, "n", #ys)
    local step = tape.begin(operation, arrays)
    if step then
        tape.finish(step, arrays, ys)
    end
    return table.unpack(results, 1, results.n)
end

---A function that does what `f` does, and whose gradient is given by `backward(dy, y, ...)`. That is called
---with the cotangent of the first result, the result, and the arguments, and returns a gradient for each of those.
---@param ... any f, backward
---@return function
function custom.custom_grad(...)
    local fn, rule = core.options(2, 0, {}, ...)
    fn, rule = derivatives.checked_function(fn), derivatives.checked_function(rule)
    local traced = core.export("custom_grad", call_with_rule)
    return function(...)
        if tape.is_open() then
            return traced(fn, rule, ...)
        end
        return fn(...)
    end
end

return custom
