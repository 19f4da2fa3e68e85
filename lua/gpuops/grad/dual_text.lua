-- Writes the kernel that gives a derivative of an elementwise kernel's outputs. It has the same text, in
-- which every float is a dual number: see src/device/dual.cuh.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local dual_text = {}

---An elementwise kernel for particular dtypes.
---@class gpuops.KernelForm
---@field name string
---@field parameters gpuops.FormParameter[] The inputs, and then the outputs
---@field placeholders table<string, gpuops.Dtype>
---@field operation string
---@field label string What errors call that text
---@field preamble? string
---@field options? string[]
---@field derivatives table<string, gpuops.Differentiable>
---@field own? gpuops.Differentiable
---@field is_checked? boolean

---@class gpuops.FormParameter
---@field name string
---@field dtype gpuops.Dtype
---@field is_output? boolean
---@field is_given? boolean It is an output whose old elements the text may read
---@field is_whole? boolean

-- A dual number is larger than a float, and its bytes are not a float's.
local SIGNS = {
    "%f[%w_]sizeof%f[^%w_]", "%f[%w_]memcpy%f[^%w_]", "%f[%w_]reinterpret_cast%f[^%w_]", "%f[%w_]union%f[^%w_]",
    "%f[%w_]bit_cast%f[^%w_]", "%f[%w]asm%f[^%w]", "%f[%w_]is_same", "%f[%w_]is_floating_point", "template%s*<%s*>",
    "%(%s*[%a_][%w_%s:<>]*[*&][%s*&]*%)", "_cast%s*<[^<>]*[*&]%s*>",
}

local function blanked(text)
    return (text:gsub("[^\n]", " "))
end

local function line_at(text, position)
    return select(2, text:sub(1, position):gsub("\n", "")) + 1
end

-- Floats would take a function's overload for them, and dual numbers its template.
local function find_overload(text)
    local is_generic, for_floats = {}, {}
    for position, name, parameters in text:gmatch "()([%a_][%w_]*)%s*(%b())%s*{" do
        if name ~= "if" and name ~= "for" and name ~= "while" and name ~= "switch" then
            local takes_float = parameters:find "%f[%w_]float%f[^%w_]" or parameters:find "%f[%w_]double%f[^%w_]"
            for_floats[name] = for_floats[name] or takes_float and position
            is_generic[name] = is_generic[name] or not takes_float
            if for_floats[name] and is_generic[name] then
                return for_floats[name], "an overload of " .. name
            end
        end
    end
end

---Says where a piece of text would mean something else for dual numbers, though it compiles; or gives nil.
---@param text? string
---@param label string
---@return string?
function dual_text.find_fault(text, label)
    text = (text or ""):gsub("/%*.-%*/", blanked):gsub("//[^\n]*", blanked)
    local position, what = find_overload(text)
    for _, sign in ipairs(SIGNS) do
        local first, last = text:find(sign)
        if first and not position then
            position, what = first, ('"%s"'):format(text:sub(first, last))
        end
    end
    return position and ("%s, line %d: %s depends on how floats are stored"):format(label, line_at(text, position),
        what)
end

local function dual_type(dtype)
    return values.is_inexact(dtype) and (dtype.kind == "c" and "complex<_Dual>" or "_Dual") or gpu.dtype_to_ctype(dtype)
end

local function sorted_keys(map)
    local keys = {}
    for key in pairs(map) do
        keys[#keys + 1] = key
    end
    table.sort(keys)
    return keys
end

local function preamble_of(form, order)
    local float = "float"
    for _, parameter in ipairs(form.parameters) do
        float = values.real_dtype(parameter.dtype) == gpu.float64 and "double" or float
    end
    local parts = { "#include <gpuops/dual.cuh>\n#define printf(...) 0\n",
        ("typedef %s%s%s _Dual;"):format(("gpuops::dual::Dual<"):rep(order), float, (">"):rep(order)) }
    for _, name in ipairs(sorted_keys(form.placeholders)) do
        parts[#parts + 1] = (" typedef %s %s;"):format(dual_type(form.placeholders[name]), name)
    end
    return ('#line 1 "generated"\n%s\n#line 1 "preamble"\n%s'):format(table.concat(parts), form.preamble or "")
end

-- The arguments of `seeded` for one parameter.
local function seeds_of(position, parameter, directions)
    local masks = { 0, parameter.dtype.kind == "c" and 0 or nil }
    for order, direction in ipairs(directions) do
        if direction.position == position then
            masks[direction.part] = masks[direction.part] | 1 << order - 1
        end
    end
    return table.concat(masks, ", ")
end

-- Adds a parameter's share to the lists that make the definition.
local function add_parameter(parts, position, parameter, directions)
    local name, dtype, is_float = parameter.name, parameter.dtype, values.is_inexact(parameter.dtype)
    local ctype = gpu.dtype_to_ctype(dtype)
    if parameter.is_whole or not is_float and not parameter.is_output then
        table.insert(parts.inputs, ("%s%s %s"):format(parameter.is_whole and "raw " or "", ctype, name))
        return
    end
    local first_value = "{}"
    if parameter.is_given or not parameter.is_output then
        first_value = "dual_input" .. position
        table.insert(parts.inputs, ctype .. " " .. first_value)
        first_value = is_float and ("gpuops::dual::seeded<_Dual>(%s, %s)")
            :format(first_value, seeds_of(position, parameter, directions)) or first_value
    end
    table.insert(parts.prologue, ("    %s%s %s = %s;\n"):format(parameter.is_output and "" or "const ",
        dual_type(dtype), name, first_value))
    if parameter.is_output and is_float then
        local output = gpu.dtype_to_ctype(values.working_dtype(dtype))
        table.insert(parts.outputs, ("%s dual_output%d"):format(output, position))
        table.insert(parts.epilogue, ("    dual_output%d = gpuops::cast<%s>(gpuops::dual::derivative(%s));\n")
            :format(position, output, name))
    end
end

---The kernel for the derivative of each output of floats, in the directions one after another. It takes the
---inputs, and then the outputs that are given.
---@param form gpuops.KernelForm
---@param directions { position: integer, part: integer }[] a parameter, and 2 for its imaginary part or else 1
---@return gpuops.Kernel
function dual_text.derivative(form, directions)
    local parts = { inputs = {}, outputs = {}, prologue = {}, epilogue = {} }
    for position, parameter in ipairs(form.parameters) do
        add_parameter(parts, position, parameter, directions)
    end
    return core.derive_kernel {
        name = form.name, in_params = table.concat(parts.inputs, ", "), out_params = table.concat(parts.outputs, ", "),
        prologue = table.concat(parts.prologue), operation = form.operation, epilogue = table.concat(parts.epilogue),
        preamble = preamble_of(form, #directions), options = form.options, pure = true,
    }
end

return dual_text
