-- A name that the module lacks is nil, and a nil dtype is the default. So `gpu.flaot32` gets a warning.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local spelling = require "gpuops.spelling"

local dtype_slips = {}

local dtypes = {}
for name, value in pairs(gpu) do
    dtypes[name] = core.is_dtype(value) and value.name == name or nil
end

-- What other libraries and languages call them.
local synonyms = {
    float = "float64", int = "int64", long = "int64",
    short = "int16", byte = "int8", uint = "uint64", ubyte = "uint8", intp = "int64", boolean = "bool",
    cfloat = "complex64", cdouble = "complex128", bf16 = "bfloat16", bfloat = "bfloat16", float128 = "float64",
    complex32 = "complex64",
}
local abbreviations = { f = "float", fp = "float", i = "int", u = "uint", c = "complex" }

local function nearest_dtype(name)
    -- Vectors, such as float3, are dtypes only by name.
    if name:find "^%l%l+%d$" and pcall(gpu.dtype, name) then
        return ('gpu.dtype "%s"'):format(name)
    end
    local letters, bits = name:match "^(%a+)(%d+)$"
    local spelt_out = abbreviations[letters] and abbreviations[letters] .. bits
    local found = synonyms[(name:gsub("_$", ""))] or spelling.nearest(spelt_out or name, dtypes)
    -- Many words rhyme with "bool".
    return (found ~= "bool" or name:find "^[bB]") and found or false
end

-- A script may test for one missing name over and over.
local last_name, last_found

---Warns if a name that is missing from the module looks like a dtype's.
---@param name string
function dtype_slips.check(name)
    if name ~= last_name then
        last_name, last_found = name, nearest_dtype(name)
    end
    if last_found then
        core.warn_once(("there is no '%s', so this is nil; the nearest dtype is %s"):format(name, last_found))
    end
end

return dtype_slips
