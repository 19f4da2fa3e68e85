-- Records the operations on dependent values, for backward.lua to go through in reverse.
--
-- A trace is open while a function is being differentiated. Each operation on a value that depends on
-- its argument becomes a step of that trace, and of every outer one that it depends on too. A step makes
-- a version: the contents of one buffer, until the next write to it. Rules work with public operations,
-- so the way back through an inner trace is recorded by the outer ones, and gradients nest.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local regions = require "gpuops.grad.regions"
local values = require "gpuops.values"

local tape = {}

---Something that can be differentiated.
---@class gpuops.Differentiable
---@field run fun(...: any): ... Computes new arrays, and changes none
---@field pull fun(cotangent: any, call: gpuops.SavedCall, wanted: boolean[]): table Gives a cotangent for
---each wanted argument, by position, which may still have to be broadcast, summed or cast. With several
---results, it is given a list in which those that nothing used are nil
---@field reads? string|string[] The arrays that `pull` needs: the positions of arguments, "*" for all,
---and "y" for the results; or such a string for each argument that may be wanted
---@field is_users? boolean Its functions are a script's, so `run` is not called again, nor jvp taken

---The arguments by position, and `y`. An array that is not read is its source, or else false.
---@alias gpuops.SavedCall table

---A dependent argument: a view of a version.
---@class gpuops.Source
---@field version gpuops.Version
---@field shape integer[]
---@field region? gpuops.Region Unless it is the whole buffer, in order

---@class gpuops.Version
---@field step gpuops.Step
---@field dtype gpuops.Dtype
---@field device string
---@field shape integer[] Of the result that it was
---@field region? gpuops.Region Of that result
---@field is_constant boolean See src/graph/traces.h

---@class gpuops.Step
---@field operation gpuops.Differentiable
---@field count integer Of arguments
---@field sources table<integer, gpuops.Source>
---@field versions table<integer, gpuops.Version> By result
---@field result_count integer
---@field call? gpuops.SavedCall
---@field kept? gpuops.Array[] The arrays in that
---@field segment? gpuops.Step[] The checkpoint's steps, if it is one of them
---@field recipe? table In a checkpoint: its arguments, but for those that earlier steps there give
---@field is_weak? table<integer, boolean> Likewise: by argument

---@class gpuops.Trace
---@field steps gpuops.Step[]
---@field has table<gpuops.Step, boolean>
---@field versions table<integer, gpuops.Version> By buffer, for those that depend on no outer trace

---@type gpuops.Trace[]
local open = {}

-- The checkpoint whose function is running, and the number of traces that a custom_grad's may not touch.
local segment, sealed = nil, 0

local inspect_buffer, has_form, is_array = core.inspect_buffer, core.has_form, core.is_array

local function closing(action)
    return setmetatable({}, { __close = action })
end

---Opens a trace, and gives a value to be closed with it.
---@return gpuops.Trace
---@return table
function tape.open()
    local depth, trace = #open + 1, { steps = {}, has = {}, versions = {} }
    local guard = closing(function()
        open[depth], trace.versions = nil, nil
        core.close_trace(depth)
    end)
    open[depth] = trace
    local is_open, complaint = pcall(core.open_trace, depth)
    if not is_open then
        open[depth] = nil
        error(complaint, 0)
    end
    return trace, guard
end

---Whether any trace is open.
---@return boolean
function tape.is_open()
    return open[1] ~= nil
end

local function active_segment()
    return segment and segment.depth == #open and segment or nil
end

---The source that an argument is, or nil if it is not traced.
---@param value any
---@return gpuops.Source?
function tape.source_of(value)
    local depth, number, bytes, is_whole, dtype = inspect_buffer(value)
    local version = depth and open[depth].versions[number]
    if not version or (bytes == 0 or not is_whole and value.size == 0)
        or version.is_constant and (version.step.segment ~= active_segment() or version.dtype ~= dtype) then
        return nil
    elseif depth <= sealed then
        core.raise("a value that is being differentiated reached the function of custom_grad, but not as an argument")
    elseif version.dtype ~= dtype then
        core.raise("a view of %s as %s has no derivative: use stop_gradient", version.dtype.name, dtype.name)
    end
    return {
        version = version, shape = has_form(value, version.shape) and version.shape or value.shape,
        region = not is_whole and regions.of(value, bytes) or nil,
    }
end

local function tag(array, depth, version)
    open[depth].versions[core.tag(array, depth, version.is_constant)] = version
end

---A read-only constant with the array's elements as they are now.
---@param array gpuops.Array
---@return gpuops.Array
function tape.freeze(array)
    return core.freeze(array) or core.freeze(core.untraced(gpu.copy, array))
end

-- The same, but as dependent as the array is.
local function keep(array, kept)
    local frozen, depth, number = tape.freeze(array), inspect_buffer(array)
    if depth then
        tag(frozen, depth, open[depth].versions[number])
    end
    kept[#kept + 1] = frozen
    return frozen
end

local function reads_of(step)
    local reads, sources = step.operation.reads or "", step.sources
    if type(reads) == "string" then
        return reads
    end
    local joined = ""
    for position = 1, step.count do
        joined = sources[position] and reads[position] and joined .. reads[position] or joined
    end
    return joined
end

-- For each string of reads, the set of its positions and other characters.
local read_sets = setmetatable({}, {
    __index = function(sets, reads)
        sets[reads] = {}
        for character in reads:gmatch "." do
            sets[reads][tonumber(character) or character] = true
        end
        return sets[reads]
    end,
})

---Gives the step the call that its `pull` will need.
---@param step gpuops.Step
---@param arguments any[]
---@param results any[]
function tape.save(step, arguments, results)
    local is_read, call, kept = read_sets[reads_of(step)], { nil, nil, y = nil }, { nil, nil }
    for position = 1, step.count do
        local argument, source = arguments[position], step.sources[position]
        if not (source or is_array(argument)) then
            call[position] = argument
        elseif is_read[position] or is_read["*"] then
            call[position] = keep(argument, kept)
        else
            call[position] = source or false
        end
    end
    if is_read.y then
        local ys = {}
        for k = 1, step.result_count do
            ys[k] = is_array(results[k]) and keep(results[k], kept) or results[k]
        end
        call.y = step.result_count == 1 and ys[1] or ys
    end
    step.call, step.kept = call, kept
end

-- A script may change a table of options after the call.
local function copied(value)
    if type(value) ~= "table" or getmetatable(value) then
        return value
    end
    local copy = {}
    for key, part in next, value do
        copy[key] = copied(part)
    end
    return copy
end

local function write_recipe(step, arguments)
    step.recipe, step.is_weak = { kept = {} }, {}
    for position = 1, step.count do
        local argument, source = arguments[position], step.sources[position]
        step.is_weak[position] = core.is_weak_array(argument)
        if not is_array(argument) then
            step.recipe[position] = copied(argument)
        elseif not (source and source.version.step.segment == step.segment) then
            step.recipe[position] = keep(argument, step.recipe.kept)
        end
    end
end

---Starts a step, with the arguments as they are now; or gives nil if none of them is traced.
---@param operation gpuops.Differentiable
---@param arguments table as table.pack gives them
---@return gpuops.Step?
function tape.begin(operation, arguments)
    local sources, is_traced = { nil, nil }, false
    for position = 1, arguments.n do
        sources[position] = tape.source_of(arguments[position])
        is_traced = is_traced or sources[position] ~= nil
    end
    if not is_traced then
        return nil
    end
    -- Naming every field here spares the table from growing.
    local step = {
        operation = operation, count = arguments.n, sources = sources, versions = { nil }, result_count = 0,
        segment = not operation.is_users and active_segment() or nil, call = nil, kept = nil,
    }
    if step.segment then
        write_recipe(step, arguments)
    end
    return step
end

local function depends_on(trace, step)
    for position = 1, step.count do
        local source = step.sources[position]
        if source and trace.has[source.version.step] and not source.version.is_constant then
            return true
        end
    end
    return false
end

local function join(trace, step)
    trace.steps[#trace.steps + 1], trace.has[step] = step, true
end

local function add_version(step, k, result, depth, is_constant)
    local _, _, bytes, is_whole, dtype = inspect_buffer(result)
    local first = step.sources[1] or step.sources[2]
    local is_alike = first and has_form(result, first.shape, dtype, first.version.device)
    step.versions[k] = {
        step = step, dtype = dtype, device = is_alike and first.version.device or result.device,
        shape = is_alike and first.shape or result.shape,
        region = not is_whole and regions.of(result, bytes) or nil, is_constant = is_constant,
    }
    tag(result, depth, step.versions[k])
end

local function has_derivative(result)
    local _, _, _, _, dtype = inspect_buffer(result)
    return dtype and values.is_inexact(dtype)
end

---Ends a step, and makes its results dependent.
---@param step gpuops.Step
---@param arguments any[]
---@param results table as table.pack gives them
function tape.finish(step, arguments, results)
    local outermost, is_differentiable = nil, false
    for k = 1, results.n do
        is_differentiable = is_differentiable or step.operation.pull and has_derivative(results[k])
    end
    for depth = is_differentiable and #open or 0, 1, -1 do
        if depends_on(open[depth], step) then
            join(open[depth], step)
            outermost = depth
        end
    end
    step.result_count = results.n
    for k = 1, results.n do
        if outermost and (results.n == 1 or has_derivative(results[k])) then
            add_version(step, k, results[k], outermost, false)
        elseif step.segment and is_array(results[k]) then
            add_version(step, k, results[k], #open, true)
        end
    end
    if step.segment then
        table.insert(step.segment, step)
    elseif outermost then
        tape.save(step, arguments, results)
    end
end

---Runs an operation, and records it if an argument is traced.
---@param operation gpuops.Differentiable
---@param ... any
---@return any ...
function tape.apply(operation, ...)
    local results = table.pack(core.untraced(operation.run, ...))
    -- A result that is traced already is a view of an argument.
    if open[1] and not inspect_buffer(results[1]) then
        local arguments = table.pack(...)
        local step = tape.begin(operation, arguments)
        if step then
            tape.finish(step, arguments, results)
        end
    end
    return table.unpack(results, 1, results.n)
end

local leaf = { pull = function(cotangent) return { cotangent } end }

---A read-only array with the same elements, with respect to which the innermost trace differentiates;
---and its version.
---@param array gpuops.Array
---@return gpuops.Array
---@return gpuops.Version
function tape.leaf(array)
    local source, outermost = tape.source_of(array), #open
    local step = { operation = leaf, count = 1, sources = { source }, versions = {}, result_count = 1, call = {} }
    for depth = #open, 1, -1 do
        if depth == #open or depends_on(open[depth], step) then
            join(open[depth], step)
            outermost = depth
        end
    end
    local frozen = tape.freeze(select(4, inspect_buffer(array)) and array or core.untraced(gpu.copy, array))
    add_version(step, 1, frozen, outermost, false)
    return frozen, step.versions[1]
end

---Calls a function whose steps will be run again, in place of keeping their values.
---@param fn function
---@param ... any
---@return any ...
function tape.call_in_checkpoint(fn, ...)
    if not open[1] or active_segment() then
        return fn(...)
    end
    local outer = segment
    local _ <close> = closing(function() segment = outer end)
    segment = { depth = #open }
    return core.without_yield(fn, ...)
end

---Calls a function that must not use any value that is dependent now.
---@param fn function
---@param ... any
---@return any ...
function tape.call_sealed(fn, ...)
    local outer = sealed
    local _ <close> = closing(function() sealed = outer end)
    sealed = #open
    return core.without_yield(fn, ...)
end

local with_value = {
    run = function(_, value) return gpu.copy(value) end,
    pull = function(cotangent) return { cotangent } end,
}

---A constant's elements, with the derivative of another formula for them. That one is computed only as
---far as its derivative needs.
---@param formula gpuops.Array
---@param value gpuops.Array
---@return gpuops.Array
function tape.with_value(formula, value)
    return tape.apply(with_value, formula, value)
end

return tape
