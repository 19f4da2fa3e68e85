-- The rules of copies, casts and writes.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local regions = require "gpuops.grad.regions"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local rules = {}

local function call_first(fn, ...)
    return fn(...)
end

-- For a function whose result is one of its arguments, broadcast, cast or moved.
local function copying(position)
    local operation = { run = call_first, pull = function(cotangent) return { [position + 1] = cotangent } end }
    return function(fn, ...)
        local arguments = table.pack(...)
        if type(arguments[position]) == "table" then
            arguments[position] = values.array(arguments[position])
        end
        return tape.apply(operation, fn, table.unpack(arguments, 1, arguments.n))
    end
end

local copy_first, copy_second = copying(1), copying(2)

rules.copy, rules.contiguous, rules.astype, rules.to = copy_first, copy_first, copy_first, copy_first
rules.full, rules.full_like, rules.cast = copy_second, copy_second, copy_second
core.constant_rules.astype = copy_first

local function first_array_in(list)
    for _, item in ipairs(list) do
        local found = type(item) == "table" and first_array_in(item) or core.is_array(item) and item
        if found then
            return found
        end
    end
end

-- A weak array counts as the number that plain code would have had in its place.
local function dtype_of_list(list)
    local dtype
    for _, item in ipairs(list) do
        local own = type(item) == "table" and dtype_of_list(item) or gpu.result_type(item)
        dtype = gpu.result_type(dtype or own, own)
    end
    return dtype or gpu.float64
end

local function stacked(list, options)
    if not core.is_dependent(list) or core.is_array(list) then
        return gpu.asarray(list, options)
    end
    local items = {}
    for position, item in ipairs(values.plain_list(list, "a list") or {}) do
        items[position] = stacked(item, options)
    end
    return gpu.stack(items)
end

local function from_list_or_array(fn, ...)
    local list = ...
    if type(list) ~= "table" then
        return copy_first(fn, ...)
    end
    local _, dtype, device = core.options(1, 1, { "dtype", "device", "pitch", "copy" }, ...)
    return gpu.asarray(stacked(list, { dtype = dtype or dtype_of_list(list),
        device = device or first_array_in(list).device }),
        select(2, ...))
end
rules.array, rules.asarray = from_list_or_array, from_list_or_array

local function is_by_columns(...)
    for _, argument in ipairs { ... } do
        if argument == "F" or type(argument) == "table" and rawget(argument, "order") == "F" then
            return true
        end
    end
    return false
end

-- This is recorded only where no view will do.
local reshaped = {
    run = call_first,
    pull = function(cotangent, call)
        return { [2] = gpu.reshape(cotangent, call[2].shape, is_by_columns(table.unpack(call, 3)) and "F" or "C") }
    end,
}

function rules.reshape(fn, array, ...)
    return tape.apply(reshaped, fn, values.array(array), ...)
end
rules.ravel = rules.reshape

function rules.element(fn, array)
    if array.size ~= 1 then
        return core.untraced(fn, array)
    end
    return core.weaken(core.as_strided(array, {}, {}, 0))
end

-- A write gives a buffer its next version. These two also say how a checkpoint makes that version again.
local replaced = {
    run = function(value, shape, dtype, device)
        return gpu.assign(gpu.empty(shape, { dtype = dtype, device = device }), value)
    end,
    pull = function(cotangent) return { cotangent } end,
}

local updated = {
    run = function(value, old, region)
        local new = gpu.copy(old)
        gpu.assign(regions.view(new, region), value)
        return new
    end,
    pull = function(cotangent, call, wanted)
        return { wanted[1] and regions.view(gpu.contiguous(cotangent), call[3]),
            wanted[2] and gpu.ravel(regions.cleared(cotangent, call[3])) }
    end,
}

local function check_target(target, value)
    if target.dtype.kind == "V" then
        core.raise("a struct has no derivative: write its fields, or use stop_gradient")
    elseif core.is_pinned(target) and core.is_dependent(value) then
        core.raise("a value that is being differentiated cannot be written to an array that the host or a capture "
            .. "also uses: make the array inside the function")
    end
end

local function write(fn, ...)
    local target, value = ...
    if select("#", ...) ~= 2 or not core.is_array(target) or target.size == 0
        or target.dtype.kind ~= "V" and not values.is_inexact(target.dtype) and not tape.source_of(target) then
        return core.untraced(fn, ...)
    elseif core.is_readonly(target) then
        core.raise("the array is read-only, as the argument of a gradient and a broadcast view are: "
            .. "write to a :copy() of it")
    end
    check_target(target, value)
    if type(value) == "table" then
        value = gpu.asarray(value, { dtype = target.dtype, device = target.device })
    end
    local _, _, bytes, is_whole = core.inspect_buffer(target)
    local result = is_whole and target or regions.whole(target)
    local arguments = is_whole and table.pack(value, target.shape, target.dtype, target.device)
        or table.pack(value, result, regions.of(target, bytes))
    local step = tape.begin(is_whole and replaced or updated, arguments)
    core.untraced(fn, target, value)
    core.tag(target, 0)
    if step then
        tape.finish(step, arguments, { n = 1, result })
    end
    return target
end
rules.assign, rules.fill = write, write

return rules
