-- The rule of every ElementwiseKernel and ReductionKernel, the library's too. For its derivative, a
-- reduction that adds is an elementwise kernel, a sum, and another elementwise kernel.
local core = require "gpuops.core"
local forms = require "gpuops.grad.kernel_forms"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local tape = require "gpuops.grad.tape"
local values = require "gpuops.values"

local refuse = forms.refuse

-- By kernel, and then by the dtypes of a call and by which of its outputs are given.
local known_forms = setmetatable({}, { __mode = "k" })

local function read_call(kernel, ...)
    local call = { kernel = kernel, key = "", inputs = {}, outputs = {} }
    call.definition, call.parameters = core.inspect_kernel(kernel)
    call.arguments, call.placeholders, call.shape, call.axis, call.keepdims = core.resolve_kernel_call(kernel, ...)
    for position, parameter in ipairs(call.parameters) do
        parameter.dtype, parameter.argument = call.arguments[parameter.name], call.arguments[position]
        parameter.is_given = parameter.is_output and parameter.argument ~= nil
        call.key = ("%s %s%s"):format(call.key, parameter.dtype.name, parameter.is_given and "!" or "")
        table.insert(parameter.is_output and call.outputs or call.inputs, parameter)
    end
    return call
end

local function form_of(call, label, operation, ...)
    known_forms[call.kernel] = known_forms[call.kernel] or {}
    local known, key, definition = known_forms[call.kernel], label .. call.key, call.definition
    local parameters, arguments = {}, {}
    for _, list in ipairs { ... } do
        for _, each in ipairs(list) do
            parameters[#parameters + 1] = { name = each.name, dtype = each.dtype, is_output = each.is_output,
                is_given = each.is_given, is_whole = each.is_whole }
            arguments[#parameters] = each.argument
        end
    end
    known[key] = known[key] or {
        name = call.kernel.name, label = label, operation = operation, preamble = definition.preamble,
        options = definition.options, parameters = parameters, placeholders = call.placeholders, derivatives = {},
    }
    return known[key], arguments
end

-- Calls the kernel on copies of the outputs that are given, if any is.
local function call_anew(kernel, parameters, options, ...)
    local arguments, count = { ... }, 0
    for position, parameter in ipairs(parameters) do
        arguments[position] = parameter.is_given and gpu.copy(arguments[position]) or arguments[position]
        count = (parameter.is_given or not parameter.is_output) and position or count
    end
    count = count > 0 and parameters[count].is_output and #parameters or count
    arguments[count + 1] = options
    return kernel(table.unpack(arguments, 1, count + 1))
end

local function delivered(call, results)
    for k, output in ipairs(call.outputs) do
        results[k] = output.is_given and gpu.assign(output.argument, results[k]) or results[k]
    end
    return table.unpack(results, 1, #call.outputs)
end

local function call_elementwise(call)
    local form, arguments = form_of(call, "operation", call.definition.operation, call.parameters)
    local kernel, count = call.kernel, #call.parameters
    arguments[count + 1] = call.shape
    return delivered(call, { forms.apply(form, arguments, function(...)
        return call_anew(kernel, form.parameters, { size = select(count + 1, ...) }, ...)
    end) })
end

local function mentions(text, name)
    return text:find("%f[%w_]" .. name .. "%f[^%w_]") ~= nil
end

local function numbered(shape, is_reduced, wants_reduced, device)
    local extents = {}
    for axis, extent in ipairs(shape) do
        extents[axis] = (is_reduced[axis] or false) == wants_reduced and extent or 1
    end
    return gpu.reshape(gpu.arange(shapes.size(extents), { device = device }), extents)
end

-- What src/user/counters.c gives a reduction's text, in terms of four inputs.
local COUNTERS = {
    { "n", "long long", "reduced_count" }, { "_ind", "gpuops::Length", "reduced_count" },
    { "i", "long long", "reduced_position" }, { "_J", "long long", "reduced_position" },
    { "_i", "long long", "kept_position" }, { "_j", "long long", "reduced_position * kept_count + kept_position" },
    { "_in_ind", "gpuops::Length", "reduced_count * kept_count" }, { "_out_ind", "gpuops::Length", "kept_count" },
}

-- The inputs and declarations that let an elementwise kernel count as the reduction does.
-- `accumulator` is how that kernel spells the type of the total.
local function counters(call, text, axes, device, accumulator)
    local is_reduced, sizes, declarations = {}, { [true] = 1, [false] = 1 }, ""
    for _, axis in ipairs(axes) do
        is_reduced[axis] = true
    end
    for axis, extent in ipairs(call.shape) do
        sizes[is_reduced[axis] or false] = sizes[is_reduced[axis] or false] * extent
    end
    for _, counter in ipairs(COUNTERS) do
        if mentions(text, counter[1]) and not call.arguments[counter[1]] then
            declarations = ("%sconst %s %s = {%s}; "):format(declarations, counter[2], counter[1], counter[3])
        end
    end
    if mentions(text, "_type_reduce") then
        declarations = ("%susing _type_reduce = %s; "):format(declarations, accumulator)
    end
    local inputs = {}
    for _, stem in ipairs { "reduced", "kept" } do
        local is_own = stem == "reduced"
        for name, argument in pairs { count = sizes[is_own], position = true } do
            if mentions(declarations, stem .. "_" .. name) then
                table.insert(inputs, { name = stem .. "_" .. name, dtype = gpu.int64,
                    argument = name == "count" and argument or numbered(call.shape, is_reduced, is_own, device) })
            end
        end
    end
    table.sort(inputs, function(first, second) return first.name < second.name end)
    return inputs, declarations
end

local function apply_part(call, label, text, shape, ...)
    local form, arguments = form_of(call, label, text, ...)
    arguments[#form.parameters + 1] = shape
    return forms.apply(form, arguments)
end

local function accumulator_dtype(call)
    local dtype = gpu.float32
    for _, parameter in ipairs(call.parameters) do
        dtype = values.is_inexact(parameter.dtype) and gpu.result_type(dtype, parameter.dtype) or dtype
    end
    local text = call.definition.reduce_type
    local is_real = text and (text:find "real_t" or text:find "^float" or text == "double")
        or not text and call.outputs[1].dtype.kind ~= "c"
    return is_real and values.real_dtype(dtype) or dtype
end

local function differentiable_total(call, axes, device)
    local text = (call.definition.map_expr or ""):match "^.*[^%s;]" or call.inputs[1].name
    local inputs, declarations = counters(call, text, axes, device, "std::remove_reference_t<decltype(mapped_term)>")
    local mapped = { name = "mapped_term", dtype = accumulator_dtype(call), is_output = true }
    local terms = apply_part(call, "map_expr", ("%smapped_term = %s"):format(declarations, text), call.shape,
        call.inputs, inputs, { mapped })
    return gpu.sum(terms, { axis = axes, keepdims = true })
end

local function differentiable_results(call, axes, device)
    local total = differentiable_total(call, axes, device)
    local text, name = call.definition.post_map_expr or "", call.outputs[1].name
    if not text:find "%S" or text:gsub("[%s;]", "") == name .. "=a" then
        return { total }
    end
    local inputs, declarations = counters(call, text, axes, device, "std::decay_t<decltype(a)>")
    for _, input in ipairs(call.inputs) do
        inputs[#inputs + 1] = input.name ~= "a" and mentions(text, input.name) and input or nil
    end
    inputs[#inputs + 1] = { name = "a", dtype = total.dtype, argument = total }
    local outputs = {}
    for k, output in ipairs(call.outputs) do
        outputs[k] = { name = output.name == "a" and "result_of_a" or output.name, dtype = output.dtype,
            is_output = true,
            is_given = output.is_given, argument = output.argument and gpu.reshape(output.argument, total.shape) }
    end
    if #outputs == 1 and not mentions(text, outputs[1].name) then
        text = outputs[1].name .. " = " .. text
    end
    return { apply_part(call, "post_map_expr", declarations .. text, total.shape, inputs, outputs) }
end

local function call_reduction(call)
    local combination, accumulator = call.definition.reduce_expr:gsub("[%s;()]", ""), call.definition.reduce_type or ""
    if combination ~= "a+b" and combination ~= "b+a" then
        refuse("its reduce_expr is not a + b")
    elseif accumulator:find "int" or accumulator:find "long" then
        refuse("its reduce_type is an integer")
    end
    local given = table.move(call.arguments, 1, #call.parameters, 1, {})
    local is_one_number = not call.keepdims and #core.axes(call.axis, #call.shape) == #call.shape
    local options = { size = call.shape, axis = call.axis,
        keepdims = call.keepdims or is_one_number and not call.outputs[1].is_given }
    local results =
        { core.untraced(call_anew, call.kernel, call.parameters, options, table.unpack(given, 1, #call.parameters)) }
    local formulas, count = differentiable_results(call, core.axes(call.axis, #call.shape), results[1].device), 0
    for k, output in ipairs(call.outputs) do
        if values.is_inexact(output.dtype) then
            count = count + 1
            results[k] = tape.with_value(gpu.reshape(formulas[count], results[k].shape), results[k])
        end
        results[k] = is_one_number and not output.is_given and gpu.item(results[k]) or results[k]
    end
    return delivered(call, results)
end

local function gives_floats(call)
    for _, parameter in ipairs(call.parameters) do
        if parameter.is_written and parameter.dtype.kind:find "[fcV]" then
            return true
        end
    end
    return false
end

local function check_kind(call)
    local definition = call.definition
    if definition.scan_expr or definition.arguments then
        refuse("it is a %s", definition.scan_expr and "ScanKernel" or "pointer-style kernel")
    elseif definition.connections then
        refuse("a transformation has been joined to it by connect")
    elseif definition.loop_prep or definition.after_loop then
        refuse("it has a loop_prep or an after_loop")
    end
    for _, parameter in ipairs(call.parameters) do
        if parameter.is_written and (parameter.is_whole or parameter.dtype.kind == "V") then
            refuse('it writes the %s "%s"', parameter.is_whole and "raw array" or "struct", parameter.name)
        end
    end
end

return {
    kernel = function(fn, kernel, ...)
        if getmetatable(kernel) ~= "gpuops.Kernel" then
            refuse("it is a raw kernel")
        end
        local call = read_call(kernel, ...)
        if not gives_floats(call) then
            return core.untraced(fn, kernel, ...)
        end
        check_kind(call)
        return (call.definition.reduce_expr and call_reduction or call_elementwise)(call)
    end,
}
