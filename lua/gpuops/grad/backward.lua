-- Goes through a trace's steps in reverse, carrying cotangents from its results to its leaves. A
-- cotangent is the gradient, with respect to some value, of the one number that is being differentiated.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local regions = require "gpuops.grad.regions"
local shapes = require "gpuops.shapes"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local backward = {}

local has_form, kinds = core.has_form, values.kinds

---A cotangent as one for an array of that shape, dtype and device, which was broadcast, cast or moved.
---@param cotangent gpuops.Array
---@param shape integer[]
---@param dtype gpuops.Dtype
---@param device string
---@return gpuops.Array
function backward.fitted(cotangent, shape, dtype, device)
    if has_form(cotangent, shape, dtype, device) then
        return cotangent
    elseif kinds[cotangent.dtype] == "c" and kinds[dtype] ~= "c" then
        cotangent = gpu.real(cotangent)
    end
    if not has_form(cotangent, shape) then
        cotangent = dtype.itemsize > cotangent.itemsize and values.cast(cotangent, dtype) or cotangent
        local given = cotangent.shape
        local surplus, spread = #given - #shape, {}
        for axis = 1, #given do
            spread[#spread + 1] = given[axis] ~= 1 and (axis <= surplus or shape[axis - surplus] == 1) and axis or nil
        end
        cotangent = spread[1] and gpu.sum(cotangent, { axis = spread, keepdims = true }) or cotangent
        cotangent = surplus > 0 and gpu.reshape(cotangent, shapes.part(cotangent.shape, surplus + 1)) or cotangent
    end
    cotangent = values.cast(cotangent, dtype)
    cotangent = cotangent.device == device and cotangent or gpu.to(cotangent, device)
    return has_form(cotangent, shape) and cotangent or gpu.broadcast_to(cotangent, shape)
end

local function reshaped(array, shape)
    return shape[1] and has_form(array, shape) and array or gpu.reshape(array, shape)
end

-- Up to so many terms are added by one pass over the buffer, which fuses. Small ones after those are
-- written into the sum, or a loop over an array's rows would take quadratic time.
local MOST_FUSED_TERMS = 8

-- A sum has the elements of a version's buffer, in any shape.
local function accumulate(sums, source, cotangent)
    local version, region = source.version, source.region
    local sum = sums[version]
    cotangent = backward.fitted(cotangent, source.shape, version.dtype, version.device)
    if not sum then
        sums[version] = { total = region and regions.spread(cotangent, region) or cotangent, terms = 1 }
        return
    elseif region and sum.terms >= MOST_FUSED_TERMS and regions.is_small(region) and regions.is_writable(region) then
        sum.total, sum.is_own = sum.is_own and sum.total or gpu.copy(sum.total), true
        local part <close> = regions.view(sum.total, region)
        gpu.assign(part, part + cotangent)
    else
        local term = region and regions.spread(cotangent, region) or cotangent
        local shape = (term.ndim > sum.total.ndim and term or sum.total).shape
        sum.total, sum.is_own = reshaped(sum.total, shape) + reshaped(term, shape), false
    end
    sum.terms = sum.terms + 1
end

local function view_of(whole, place)
    return place.region and regions.view(gpu.contiguous(whole), place.region) or gpu.reshape(whole, place.shape)
end

local function take_cotangent(sums, version)
    local sum = version and sums[version]
    if sum then
        sums[version] = nil
        return version.region and view_of(sum.total, version) or reshaped(sum.total, version.shape)
    end
end

local function free_all(arrays)
    for k = 1, #arrays do
        gpu.free(arrays[k])
    end
end

local function last_readers(segment, last)
    local readers = {}
    for _, step in ipairs(segment) do
        for _, source in pairs(step.sources) do
            readers[source.version] = step
        end
        if step == last then
            break
        end
    end
    return readers
end

local function arguments_again(step, contents, made)
    local arguments = {}
    for position = 1, step.count do
        local argument, source = step.recipe[position], step.sources[position]
        if argument == nil and source then
            argument = view_of(contents[source.version], source)
            made[#made + 1] = argument
        end
        arguments[position] = step.is_weak[position] and core.weaken(argument) or argument
    end
    return arguments
end

-- Runs a checkpoint's steps again, up to `last`, and saves their calls. Arrays are freed as soon as
-- they can be, since a plain script's scheduler would otherwise take them for wanted.
local function run_again(trace, last)
    local contents, readers = {}, last_readers(last.segment, last)
    for _, step in ipairs(last.segment) do
        local done_with = {}
        local arguments = arguments_again(step, contents, done_with)
        local results = { tape.apply(step.operation, table.unpack(arguments, 1, step.count)) }
        if trace.has[step] then
            tape.save(step, arguments, results)
        end
        for k, version in pairs(step.versions) do
            contents[version], done_with[#done_with + 1] = readers[version] and regions.whole(results[k]), results[k]
        end
        for _, source in pairs(step.sources) do
            done_with[#done_with + 1] = readers[source.version] == step and contents[source.version] or nil
        end
        free_all(done_with)
        if step == last then
            return
        end
    end
end

local function pull_through(trace, step, sums, refuses_users)
    local cotangents, wanted, is_wanted, is_used = { nil }, { nil, nil }, false, false
    for position = 1, step.count do
        local source = step.sources[position]
        wanted[position] = source and trace.has[source.version.step] and not source.version.is_constant or nil
        is_wanted = is_wanted or wanted[position] ~= nil
    end
    for k = 1, is_wanted and step.result_count or 0 do
        cotangents[k] = take_cotangent(sums, step.versions[k])
        is_used = is_used or cotangents[k] ~= nil
    end
    if not is_used then
        return
    elseif refuses_users and step.operation.is_users then
        core.raise("a function from custom_grad has only a backward rule: use vjp or grad")
    elseif not step.call then
        run_again(trace, step)
    end
    local pulled = step.operation.pull(step.result_count == 1 and cotangents[1] or cotangents, step.call, wanted)
    for position = 1, step.count do
        if wanted[position] and pulled[position] then
            accumulate(sums, step.sources[position], pulled[position])
        end
    end
end

local function release(step, is_last_time)
    if step.kept and (step.segment or is_last_time) and not step.operation.is_users then
        free_all(step.kept)
        step.call, step.kept = nil, nil
    end
end

---@class gpuops.BackwardOptions
---@field is_last_time? boolean The trace will not be gone through again
---@field refuses_users? boolean A step of custom_grad is an error

---Gives a function that gives the cotangent of a leaf's version, or nil if nothing depends on it.
---@param trace gpuops.Trace which has been closed
---@param seeds { source: gpuops.Source, cotangent: gpuops.Array }[]
---@param options gpuops.BackwardOptions
---@return fun(leaf: gpuops.Version): gpuops.Array?
function backward.run(trace, seeds, options)
    -- An outer trace shares the steps.
    local sums, is_last_time = {}, options.is_last_time and not tape.is_open()
    for _, seed in ipairs(seeds) do
        accumulate(sums, seed.source, seed.cotangent)
    end
    for position = #trace.steps, 1, -1 do
        local step = trace.steps[position]
        pull_through(trace, step, sums, options.refuses_users)
        release(step, is_last_time)
        -- An earlier step of a checkpoint needs no later one's arguments.
        if is_last_time and step.recipe then
            free_all(step.recipe.kept)
        end
    end
    return function(leaf)
        local cotangent = take_cotangent(sums, leaf)
        return cotangent and gpu.reshape(cotangent, leaf.shape)
    end
end

return backward
