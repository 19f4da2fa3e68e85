-- An elementwise kernel as an operation that can be differentiated.
--
-- Its partial derivatives come from kernels that dual_text.lua writes, one for each input. Those are
-- operations like the kernel itself, so they fuse, and have derivatives in turn.
local core = require "gpuops.core"
local dual_text = require "gpuops.grad.dual_text"
local gpu = require "gpuops.own"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local times = core.multiply_or_zero

local forms = {}

---Raises the error for a kernel that has no derivative.
---@param reason string
---@param ... any for the reason, as string.format takes them
function forms.refuse(reason, ...)
    core.raise("it has no derivative, since " .. reason .. "; use custom_grad or stop_gradient", ...)
end

local derivative_of

-- The sum over the outputs of each one's cotangent times its derivative.
local function weighed(cotangents, slopes)
    local sum
    for k, slope in ipairs(slopes) do
        if cotangents[k] then
            local term = slope.dtype.kind == "c" and gpu.real(times(cotangents[k], gpu.conj(slope)))
                or times(cotangents[k], slope)
            sum = sum and sum + term or term
        end
    end
    return sum
end

-- The kernel for a derivative has only the outputs of floats.
local function of_floats(cotangents, form, directions)
    local kept, output, count = {}, 0, 0
    for _, parameter in ipairs(form.parameters) do
        output = output + (parameter.is_output and 1 or 0)
        if parameter.is_output and values.is_inexact(parameter.dtype) then
            count = count + 1
            kept[count] = cotangents[directions[1] and count or output]
        end
    end
    return kept
end

-- An operation's arguments are one for each parameter, nil for an output that is not given, and then the shape.
local function pulling(form, directions)
    local count = #form.parameters + 1
    return function(cotangents, call, wanted)
        cotangents = of_floats(core.is_array(cotangents) and { cotangents } or cotangents, form, directions)
        local pulled = {}
        for position, parameter in ipairs(form.parameters) do
            local parts = {}
            for part = 1, wanted[position] and (parameter.dtype.kind == "c" and 2 or 1) or 0 do
                local operation = derivative_of(form, directions, position, part)
                parts[part] = weighed(cotangents, { tape.apply(operation, table.unpack(call, 1, count)) })
            end
            pulled[position] = parts[2] and gpu.make_complex(parts[1], parts[2]) or parts[1]
        end
        return pulled
    end
end

-- The arguments for a derivative's kernel. What stood for a number may lack its parameter's dtype.
local function inputs_of(form, ...)
    local arguments, inputs = { ... }, {}
    for position, parameter in ipairs(form.parameters) do
        local argument = arguments[position]
        inputs[#inputs + 1] = core.is_array(argument) and values.cast(argument, parameter.dtype) or argument
    end
    inputs[#inputs + 1] = { size = arguments[#form.parameters + 1] }
    return table.unpack(inputs)
end

function derivative_of(form, earlier, position, part)
    local key = ("%s %d %d"):format(earlier.key or "", position, part)
    if not form.derivatives[key] then
        local directions = table.move(earlier, 1, #earlier, 1, { key = key })
        directions[#directions + 1] = { position = position, part = part }
        local kernel = dual_text.derivative(form, directions)
        form.derivatives[key] = {
            run = function(...) return kernel(inputs_of(form, ...)) end, pull = pulling(form, directions), reads = "*",
        }
    end
    return form.derivatives[key]
end

-- Text that cannot be differentiated is an error at the call, with its line, and not on the way back.
local function check_text(form, arguments)
    local fault = dual_text.find_fault(form.operation, form.label) or dual_text.find_fault(form.preamble, "preamble")
    if fault then
        forms.refuse("%s", fault)
    end
    for position, parameter in ipairs(form.parameters) do
        if core.is_dependent(arguments[position]) and not parameter.is_whole then
            local compiles, complaint = pcall(core.untraced, derivative_of(form, {}, position, 1).run,
                table.unpack(arguments, 1, #form.parameters + 1))
            if not compiles and not tostring(complaint):find "does not compile" then
                error(complaint, 0)
            elseif not compiles then
                core.raise("its text cannot be differentiated: "
                    .. "write its floats as a placeholder such as T, or use custom_grad%s",
                    (complaint:match "\n.*" or ""):gsub("\noperation,", "\n" .. form.label .. ","))
            end
            break
        end
    end
    form.is_checked = true
end

-- With no function of its own, a form is run by its derivative of order 0.
local function run_by_text(form)
    local kernel
    return function(...)
        kernel = kernel or dual_text.derivative(form, {})
        return kernel(inputs_of(form, ...))
    end
end

---Gives the form's outputs, as dependent as its arguments are.
---@param form gpuops.KernelForm
---@param arguments any[]
---@param run? function computes the outputs from those arguments
---@return any ...
function forms.apply(form, arguments, run)
    for position, parameter in ipairs(form.parameters) do
        if parameter.is_whole and core.is_dependent(arguments[position]) then
            local before = form.operation:match("^(.-)%f[%w_]" .. parameter.name .. "%f[^%w_]") or ""
            forms.refuse('%s, line %d, indexes the raw input "%s" by hand', form.label,
                select(2, before:gsub("\n", "")) + 1, parameter.name)
        end
    end
    if not form.is_checked and core.is_dependent(arguments) then
        check_text(form, arguments)
    end
    form.own = form.own or { run = run or run_by_text(form), pull = pulling(form, {}), reads = "*" }
    return tape.apply(form.own, table.unpack(arguments, 1, #form.parameters + 1))
end

return forms
