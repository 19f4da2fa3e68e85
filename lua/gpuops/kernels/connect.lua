-- Joins a transformation to a kernel. The connected parameter becomes a local variable of one new
-- kernel, whose text has the transformation's before or after the kernel's own.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local template = require "gpuops.kernels.template"
local transformation = require "gpuops.kernels.transformation"
local values = require "gpuops.values"

local connect = {}

local function named(list, name)
    for _, item in ipairs(list) do
        if item.name == name then
            return item
        end
    end
end

local function names_of(list)
    local names = {}
    for position, item in ipairs(list) do
        names[position] = item.name
    end
    return table.concat(names, ", ")
end

local function find_connected(definition, parameters, name)
    if not definition.in_params or definition.scan_expr then
        core.raise("only a kernel with in_params and out_params can be connected")
    end
    local connected = named(parameters, name)
    if not connected then
        core.raise('the kernel has no parameter "%s"; it has %s', name, names_of(parameters))
    end
    for _, other in ipairs(parameters) do
        if other.name == name and other ~= connected then
            core.raise('two parameters are named "%s"; connect the transformation that brought one with '
                .. '{rename = {%s = "other"}}', name, name)
        end
    end
    if connected.is_whole or connected.is_scalar then
        core.raise('"%s" is %s, so it cannot be connected', name,
            connected.is_whole and "indexed by hand" or "a transformation's scalar")
    end
    return connected
end

local function find_port(joined, connected, name)
    local role, kind = "o", "output"
    if connected.is_output then
        role, kind = "i", "input"
    end
    local candidates = {}
    for _, parameter in ipairs(joined.parameters) do
        candidates[#candidates + 1] = parameter.role == role and parameter or nil
    end
    local port = name == nil and #candidates == 1 and candidates[1] or named(candidates, name)
    if #candidates == 0 then
        core.raise('the transformation has no %s to join to "%s"', kind, connected.name)
    elseif not port then
        core.raise('say which %s of the transformation joins "%s": port must be one of %s', kind,
            connected.name, names_of(candidates))
    end
    return port
end

-- The transformation's other ports, as a kernel's parameters.
local function exposed_ports(joined, port, prefix, rename)
    rename = values.plain_table(rename) or core.raise("rename must be a table, not %s", core.describe(rename))
    for name in pairs(rename) do
        if name == port.name or not named(joined.parameters, name) then
            core.raise('rename has "%s", which is not among the new parameters', name)
        end
    end
    local exposed = {}
    for _, other in ipairs(joined.parameters) do
        exposed[#exposed + 1] = other ~= port and {
            name = transformation.check_name(rename[other.name] or other.name),
            variable = prefix .. other.name, dtype = other.type.dtype,
            is_output = other.role == "o", is_scalar = other.role == "s",
        } or nil
    end
    return exposed
end

local function check_reduction_ports(connected, exposed)
    for _, parameter in ipairs(exposed) do
        if not parameter.is_scalar and parameter.is_output ~= connected.is_output then
            core.raise('a transformation on a reduction\'s %s cannot have the further %s "%s"',
                connected.is_output and "output" or "input",
                connected.is_output and "input" or "output", parameter.name)
        end
    end
end

-- With `exposed` in the place of `connected`, and then every input before every output.
local function replaced(parameters, connected, exposed)
    local inputs, outputs = {}, {}
    for _, old in ipairs(parameters) do
        for _, parameter in ipairs(old == connected and exposed or { old }) do
            table.insert(parameter.is_output and outputs or inputs, parameter)
        end
    end
    return table.move(outputs, 1, #outputs, #inputs + 1, inputs)
end

-- Marks text so that compile errors name it, and count its lines from 1.
local function labelled(label, text)
    return ('\n#line 1 "%s"\n%s\n#line 1 "generated"\n'):format(label:gsub('[^%w_ ]', "_"), text)
end

local function add_preamble(definition, joined, label)
    local text = joined.preamble and template.render(joined.preamble, joined.render_kwds)
    local so_far = definition.preamble or ""
    if text and not so_far:find("\n" .. text .. "\n", 1, true) then
        definition.preamble = so_far .. labelled("preamble of " .. label, text)
    end
end

local function add_text(definition, connected, is_only_output, alias, code)
    local variable = connected.variable
    if definition.reduce_expr and connected.is_output then
        -- In post_map_expr, `a` is the total.
        variable = variable == "a" and "_out" or variable
        if is_only_output and not definition.epilogue then
            definition.result = variable
        end
    end
    local declaration = ("    %s %s = {};\n"):format(gpu.dtype_to_ctype(connected.dtype), variable)
    -- The alias is safe from the names that the transformation's code declares.
    local block = ("    { auto &%s = %s; [&] {%s    }(); }\n"):format(alias, variable, code)
    if connected.is_output then
        definition.locals = (definition.locals or "") .. declaration
        definition.epilogue = (definition.epilogue or "") .. block
    else
        definition.prologue = declaration .. block .. (definition.prologue or "")
    end
end

local function next_definition(old, parameters)
    local definition = {}
    for key, value in pairs(old) do
        definition[key] = value
    end
    definition.connections = (old.connections or 0) + 1
    if old.reduce_expr and (old.map_expr or "") == "" then
        definition.map_expr = parameters[1].variable .. (parameters[1].is_whole and "[i]" or "")
    end
    return definition
end

---A new kernel, in which a transformation gives the named input or takes the named output.
---@param ... any kernel, name, transformation [, { port =, rename = }]
---@return gpuops.Kernel
function connect.connect(...)
    local kernel, name, joined, port_name, rename = core.options(3, 1, { "port", "rename" }, ...)
    local old, parameters = core.inspect_kernel(kernel)
    if not transformation.is_one(joined) then
        core.raise("expected a Transformation, not %s", core.describe(joined))
    end
    local connected = find_connected(old, parameters, name)
    local port = find_port(joined, connected, port_name)
    connected.dtype = port.type.dtype

    local definition = next_definition(old, parameters)
    local prefix = ("_%d_"):format(definition.connections)
    local exposed = exposed_ports(joined, port, prefix, rename or {})
    if definition.reduce_expr then
        check_reduction_ports(connected, exposed)
    end
    local label = ("%s %d on %s"):format(joined.name, definition.connections, name)
    add_preamble(definition, joined, label)
    local before_last = parameters[#parameters - 1]
    add_text(definition, connected, not (before_last and before_last.is_output), prefix .. port.name,
        labelled(label, (transformation.render(joined, prefix):match "^.*%S" or "") .. ";"))
    return core.rewire_kernel(kernel, definition, replaced(parameters, connected, exposed), connected)
end

return connect
