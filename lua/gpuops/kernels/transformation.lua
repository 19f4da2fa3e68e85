-- A piece of kernel text with typed ports, to be connected to a kernel's input or output.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local template = require "gpuops.kernels.template"
local value_type = require "gpuops.kernels.value_type"
local values = require "gpuops.values"

local transformation = {}

local Transformation = { __name = "gpuops.Transformation" }

function Transformation.__tostring(self)
    return transformation.is_one(self) and ("Transformation %q"):format(self.name)
        or core.raise("expected a Transformation, not %s", core.describe(self))
end

local ScalarPort = {}

function ScalarPort.c_text(port)
    return port.load_same
end

---Raises an error unless a kernel's parameter may have this name.
---@param name any
---@return string
function transformation.check_name(name)
    if type(name) ~= "string" or not name:find "^[%a_][%w_]*$" then
        core.raise("a parameter's name must be a C identifier, not %s",
            type(name) == "string" and "'" .. name .. "'" or core.describe(name))
    elseif name == "i" or name == "n" or name:find "^_" then
        core.raise('the name "%s" is reserved, as are i, n and all that start with _', name)
    end
    return name
end

local function read_parameters(list)
    list = values.plain_table(list)
        or core.raise("parameters must be a list of {name, type, role}, not %s", core.describe(list))
    local parameters, seen = {}, {}
    for position, entry in ipairs(list) do
        entry = values.plain_table(entry) or {}
        if #entry ~= 3 then
            core.raise("parameter %d must be {name, type, role}", position)
        end
        local name = transformation.check_name(entry[1])
        if seen[name] then
            core.raise('two parameters are named "%s"', name)
        end
        seen[name] = true
        parameters[position] = { name = name, type = value_type.from_value(entry[2]),
            role = values.choice(entry[3], ('the role of "%s"'):format(name), { "i", "o", "s" }) }
    end
    return parameters
end

local function port_names(parameter, variable)
    local dtype = parameter.type.dtype
    local port = { dtype = dtype, ctype = gpu.dtype_to_ctype(dtype) }
    if parameter.role == "o" then
        port.store_same = ("gpuops::StoreInto<%s>{%s}"):format(port.ctype, variable)
    else
        port.load_same = variable
    end
    return setmetatable(port, parameter.role == "s" and ScalarPort or nil)
end

---The transformation's code, with each port as the variable `prefix .. name`.
---@param self gpuops.Transformation
---@param prefix string
---@return string
function transformation.render(self, prefix)
    local names = setmetatable({}, { __index = self.render_kwds })
    for _, parameter in ipairs(self.parameters) do
        names[parameter.name] = port_names(parameter, prefix .. parameter.name)
    end
    return template.render(self.code, names)
end

---Whether the value is a transformation.
---@param value any
---@return boolean
function transformation.is_one(value)
    return getmetatable(value) == Transformation
end

local function check_type(value, what, wanted)
    if type(value) ~= wanted then
        core.raise("%s must be a %s, not %s", what, wanted, core.describe(value))
    end
    return value
end

---A transformation from its `code` and `parameters`, and optionally `render_kwds`, `name`, `preamble`.
---@param ... table
---@return gpuops.Transformation
function transformation.Transformation(...)
    local code, parameters, render_kwds, name, preamble =
        core.options(0, 0, { "code", "parameters", "render_kwds", "name", "preamble" }, ...)
    local self = {
        code = check_type(code, "code", "string"),
        parameters = read_parameters(parameters),
        name = check_type(name or "transformation", "name", "string"),
        preamble = preamble and check_type(preamble, "preamble", "string"),
        render_kwds = {},
    }
    for key, value in next, check_type(render_kwds or {}, "render_kwds", "table") do
        self.render_kwds[key] = value
    end
    for _, parameter in ipairs(self.parameters) do
        if self.render_kwds[parameter.name] ~= nil then
            core.raise('"%s" is both a parameter and in render_kwds', parameter.name)
        end
    end
    transformation.render(self, "") -- A name that is missing is an error here, not at `connect`.
    return setmetatable(self, Transformation)
end

return transformation
