-- The library's own raw kernels, which are templates in the headers of src/device.
local core = require "gpuops.core"

local by_text = {}

---A table of a text's kernels by the ends of their names. Each is compiled when it is first read.
---@param text string
---@param prefix string how their names begin
---@param arguments string their template arguments, which the text determines
---@return table<string, any>
return function(text, prefix, arguments)
    if not by_text[text] then
        local module = core.SourceModule(text)
        by_text[text] = setmetatable({}, {
            __index = function(kernels, name)
                kernels[name] = module:get_function(("%s%s<%s>"):format(prefix, name, arguments))
                return kernels[name]
            end,
        })
    end
    return by_text[text]
end
