-- hosted(code[, options]) runs a snippet in a process of its own, with `gpu`, `counted` and `host`,
-- which is spec/native/interface.c. It gives what the snippet printed. The options are process.lua's.
local hosts = require "spec.support.hosts"
local process = require "spec.support.process"

local module

return function(code, options)
    module = module or hosts.module_path "interface"
    local preamble = ("local gpu, host, counted = gpuops, package.loadlib(%q, 'luaopen_interface')(), dofile %q; ")
        :format(module, process.root .. "/spec/support/counted.lua")
    return process.output(process.lua(preamble .. code, options))
end
