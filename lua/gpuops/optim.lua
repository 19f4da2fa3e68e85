-- Optimizers, which update nested tables of arrays in place. The formulas are PyTorch's.
--
-- All that changes from step to step, the count included, is in arrays on the device. So a step waits for
-- nothing, and a capture can replay it.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local trees = require "gpuops.grad.trees"
local values = require "gpuops.values"

local optim = {}

---Updates parameters from their gradients.
---@class gpuops.Optimizer
---@field lr number|gpuops.Array The learning rate: a number, or for a capture a 0-d array
---@field state table<string, gpuops.Array> The count as `step`, and what is kept for each parameter under its path
local Optimizer = {}
local optimizer_metatable = { __index = Optimizer, __name = "gpuops.Optimizer" }

local FIXED_OPTIONS = { momentum = true, weight_decay = true, betas = true, eps = true }

function optimizer_metatable.__newindex(optimizer, key, value)
    if FIXED_OPTIONS[key] then
        error(("%s is fixed when an optimizer is made; only lr and state may be set"):format(key), 2)
    end
    rawset(optimizer, key, value)
end

---@class gpuops.Method
---@field slots string[] What is kept for each parameter
---@field count fun(step: gpuops.Array, lr: any, failed: any): ... Adds 1 to `step`, and gives the rates for `update`
---@field depends_on_count? boolean Whether the rates do
---@field update fun(parameter: gpuops.Array, gradient: gpuops.Array, kept: gpuops.Array[], failed: any, ...: any)

---@type table<gpuops.Optimizer, gpuops.Method>
local methods = setmetatable({}, { __mode = "k" })

-- Parameters ----------------------------------------------------------------------------------------------------------

local function is_float_array(value)
    return core.is_array(value) and values.is_inexact(value.dtype)
end

local function add_paths(outline, path, paths)
    if outline.leaf then
        paths[outline.leaf] = path
    else
        for key, branch in pairs(outline.branches) do
            if type(key) ~= "string" and type(key) ~= "number" then
                core.raise("parameters are named by their keys, which must be strings or numbers, not %s", type(key))
            end
            add_paths(branch, path .. key .. ".", paths)
        end
    end
    return paths
end

local function name_of(path)
    return path == "" and "the parameter" or ("'%s'"):format(path:sub(1, -2))
end

local function check_pair(array, gradient, path)
    if not arguments.working[array.dtype] then
        core.raise("%s is %s, but parameters must be real", name_of(path), array.dtype.name)
    elseif gradient == nil then
        return
    elseif not (core.is_array(gradient) and arguments.working[gradient.dtype] and gradient.device == array.device) then
        core.raise("the gradient for %s must be an array of floats on its device, not %s", name_of(path),
            core.describe(gradient))
    elseif not core.has_form(gradient, array.shape) then
        core.raise("%s has shape %s, but its gradient %s", name_of(path), shapes.text(array.shape),
            shapes.text(gradient.shape))
    elseif core.is_readonly(array) then
        core.raise("%s is read-only", name_of(path))
    end
end

local function warn_of_numbers(params, grads)
    for key, value in next, params do
        local gradient = rawget(grads, key)
        if type(value) == "number" and core.is_array(gradient) then
            core.warn_once(("the parameter '%s' is a Lua number, which a step cannot update; make it an array")
                :format(key))
        elseif type(value) == "table" and type(gradient) == "table" and not rawequal(value, gradient) then
            warn_of_numbers(value, gradient)
        end
    end
end

-- A list of {array, gradient, path}. An array that stands in several places has the sum of their gradients.
local function pair_up(params, grads)
    local arrays, outline = trees.flatten(params, is_float_array)
    local paths = add_paths(outline or core.raise("the parameters hold no array of floats"), "", {})
    local gradients, entries, known = trees.leaves_at(outline, grads, "the gradient"), {}, {}
    if next(gradients) == nil then
        core.raise("no parameter has a gradient: the gradients must be nested as the parameters are")
    end
    for k, array in ipairs(arrays) do
        local entry, gradient, path = known[array], gradients[k], paths[k]
        check_pair(array, gradient, path)
        if known[path] then
            core.raise("two parameters have the path %s", name_of(path))
        elseif not entry then
            entries[#entries + 1] = { array = array, gradient = gradient, path = path }
            known[array], known[path] = entries[#entries], true
        elseif gradient then
            entry.gradient = entry.gradient and arguments.widened(entry.gradient) + gradient or gradient
        end
    end
    return entries
end

-- State ---------------------------------------------------------------------------------------------------------------

-- An entry of the state, as it must be for a step. A state that was loaded may be on another device.
local function state_entry(state, name, shape, dtype, device)
    local entry = state[name]
    if core.is_array(entry) and core.has_form(entry, shape, dtype, device) then
        return entry
    elseif entry == nil then
        core.raise("the state has no '%s': it belongs to other parameters, or to another optimizer", name)
    end
    entry = values.array(entry)
    if not core.has_form(entry, shape) then
        core.raise("the state's '%s' has shape %s, not %s", name, shapes.text(entry.shape), shapes.text(shape))
    end
    state[name] = gpu.eval(gpu.to(gpu.astype(entry, dtype), device))
    return state[name]
end

-- Gives each entry what is kept for it, and returns the count and whether it is new. An empty state is
-- filled with zeros.
local function attach_state(state, entries, slots)
    if type(state) ~= "table" then
        core.raise("the state must be a table of arrays, not %s", core.describe(state))
    end
    local is_new = next(state) == nil
    local function find(name, ...)
        state[name] = is_new and core.lasting_zeros(...) or state[name]
        return state_entry(state, name, ...)
    end
    for _, entry in ipairs(entries) do
        local array = entry.array
        for k, slot in ipairs(slots) do
            entry[k] = find(entry.path .. slot, array.shape, arguments.working[array.dtype], array.device)
        end
    end
    return find("step", {}, gpu.int64, entries[1].array.device), is_new
end

-- Steps ---------------------------------------------------------------------------------------------------------------

local function learning_rate(lr)
    if core.is_array(lr) and lr.ndim == 0 then
        return lr
    end
    return values.not_negative(lr, "lr")
end

local function on_device(device, value, ...)
    if value ~= nil then
        return core.is_array(value) and value.device ~= device and gpu.to(value, device)
            or value, on_device(device, ...)
    end
end

local function update(method, entry, ...)
    method.update(entry.array, entry.gradient, entry, on_device(entry.array.device, ...))
end

-- A parameter's own count leaves out the steps at which it had no gradient. Few parameters have any of
-- those, so the state gains their number only when there is a first.
local function skipped_steps(state, entry, step)
    local name = entry.path .. "skipped"
    state[name] = state[name] or not entry.gradient and core.lasting_zeros({}, gpu.int64, step.device) or nil
    return state[name] and state_entry(state, name, {}, gpu.int64, step.device)
end

local function update_each(method, entries, state, lr, step, failed, ...)
    for _, entry in ipairs(entries) do
        local skipped = method.depends_on_count and skipped_steps(state, entry, step)
        if entry.gradient and skipped then
            update(method, entry, failed, method.count(step - skipped - 1, lr, failed))
        elseif entry.gradient then
            update(method, entry, failed, ...)
        elseif skipped then
            gpu.assign(skipped, skipped + 1)
        end
    end
end

-- After a bad index, such as a label, nothing may change. A script's kernel that writes in place waits for
-- the indices' check, which would leave a GPU idle. These kernels are given `failed` and test it themselves,
-- which only the implementation of a primitive may do.
local update_all = core.primitive("map", function(method, entries, state, lr, step)
    local guard <close> = core.write_guard(step) or core.write_guard(entries[1].array)
    local failed = guard or 0
    update_each(method, entries, state, lr, step, failed, method.count(step, lr, failed))
end, "step")

local function take_step(optimizer, params, grads)
    local method, lr, entries = methods[optimizer], learning_rate(optimizer.lr), pair_up(params, grads)
    local step, is_first = attach_state(optimizer.state, entries, method.slots)
    if is_first and type(params) == "table" then
        warn_of_numbers(params, grads)
    end
    update_all(method, entries, optimizer.state, on_device(step.device, lr), step)
end

---Updates each array of floats in `params` by the gradient in the same place of `grads`, if there is one.
---@param ... any params, grads
function Optimizer:step(...)
    if not methods[self] then
        core.raise("call it on an optimizer, with a colon: opt:step(params, grads)")
    end
    local params, grads = core.options(2, 0, {}, ...)
    require("gpuops.compile").call(take_step, self, params, grads)
end
Optimizer.step = core.export("step", Optimizer.step)

local function new_optimizer(lr, method)
    local optimizer = setmetatable({ lr = learning_rate(lr == nil and 1e-3 or lr), state = {} }, optimizer_metatable)
    methods[optimizer] = method
    return optimizer
end

-- The kernels calculate in F, which is float32 at least, and in which the state is kept.
local descend = core.ElementwiseKernel("G gradient, int64 failed, R lr, float64 decay", "T weight", [[
    typedef sum_t<T> F;
    if (!failed)
        weight = T(F(weight) - F(lr) * (F(gradient) + F(decay) * F(weight)))]], "sgd")

local descend_with_momentum = core.ElementwiseKernel("G gradient, int64 failed, R lr, F decay, F momentum",
    "T weight, F velocity", [[
    if (!failed) {
        velocity = momentum * velocity + (F(gradient) + decay * F(weight));
        weight = T(F(weight) - F(lr) * velocity);
    }]], "sgd")

---Stochastic gradient descent.
---@param ... any [{lr, momentum, weight_decay}]
---@return gpuops.Optimizer
function optim.sgd(...)
    local lr, momentum, decay = core.options(0, 0, { "lr", "momentum", "weight_decay" }, ...)
    momentum, decay = values.not_negative(momentum or 0, "momentum"), values.not_negative(decay or 0, "weight_decay")
    return new_optimizer(lr, {
        slots = { momentum > 0 and "momentum_buffer" or nil },
        count = function(step, rate)
            gpu.assign(step, step + 1)
            return rate
        end,
        update = function(weight, gradient, kept, failed, rate)
            if kept[1] then
                descend_with_momentum(gradient, failed, rate, decay, momentum, weight, kept[1])
            else
                descend(gradient, failed, rate, decay, weight)
            end
        end,
    })
end

local adam_rates = core.ElementwiseKernel("int64 failed, R lr, float64 beta1, float64 beta2, float64 decay",
    "int64 step, float64 rate, float64 correction, float64 shrink", [[
    step += !failed;
    rate = double(lr) / (1 - pow(beta1, double(step)));
    correction = 1 / sqrt(1 - pow(beta2, double(step)));
    shrink = 1 - double(lr) * decay]], "adamw_rates")

local adam_update = core.ElementwiseKernel(
    "G gradient, int64 failed, float64 rate, float64 correction, float64 shrink, F gain1, F gain2, F eps",
    "T weight, F mean, F square", [[
    if (!failed) {
        mean += gain1 * (F(gradient) - mean);
        square += gain2 * (F(gradient) * F(gradient) - square);
        weight = T(F(weight) * F(shrink) - F(rate) * mean / (sqrt(square) * F(correction) + eps));
    }]], "adamw")

local function read_betas(given)
    local betas = values.one_or_list(given or { 0.9, 0.999 }, "betas")
    for k = 1, 2 do
        if #betas ~= 2 or arguments.fraction(betas[k], "each of betas") == 1 then
            core.raise("betas must be two numbers from 0 up to but not including 1")
        end
    end
    return values.number(betas[1], "betas"), values.number(betas[2], "betas")
end

---Adam, with the weight decay applied apart from the gradient.
---@param ... any [{lr, betas, eps, weight_decay}]
---@return gpuops.Optimizer
function optim.adamw(...)
    local lr, betas, eps, decay = core.options(0, 0, { "lr", "betas", "eps", "weight_decay" }, ...)
    local beta1, beta2 = read_betas(betas)
    eps, decay = values.not_negative(eps or 1e-8, "eps"), values.not_negative(decay or 0.01, "weight_decay")
    return new_optimizer(lr, {
        slots = { "exp_avg", "exp_avg_sq" },
        count = function(step, rate, failed)
            return select(2, adam_rates(failed, rate, beta1, beta2, decay, step, nil, nil, nil))
        end,
        depends_on_count = true,
        update = function(weight, gradient, kept, failed, rate, correction, shrink)
            adam_update(gradient, failed, rate, correction, shrink, 1 - beta1, 1 - beta2, eps, weight, kept[1], kept[2])
        end,
    })
end

return optim
