local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local function refusal_under_cap(index)
    local script = temp.file(("print(pcall(require 'spec.support.over_limits'[%d][3]()))"):format(index))
    return process.output(process.run({ "sh", "-c", 'ulimit -v 4194304; exec "$@"', "sh", process.command, script },
        { env = { GPUOPS_DEVICE = "cpu" } }))
end

describe("input over a limit is refused:", function()
    for index, case in ipairs(require "spec.support.over_limits") do
        local name, refusal, make = table.unpack(case)
        if case.capped then
            only.unsanitized(name .. " #statuses", function()
                expect.contains(refusal_under_cap(index), "false", refusal)
            end)
        else
            it(name, function()
                local call = table.pack(make())
                expect.error(function() call[1](table.unpack(call, 2, call.n)) end, refusal)
            end)
        end
    end

    only.cpu("a file that includes itself", function()
        local header = temp.file('#include "again.h"\n', "again.h")
        expect.error(function() gpu.SourceModule(('#include "%s"'):format(header)) end, "#include nested")
    end)
end)

describe("input within the limits is taken:", function()
    it("an archive that inflates a thousandfold", function()
        local path = temp.path "a.npz"
        gpu.save(path, { zeros = gpu.zeros(1 << 25, "uint8") }, { compressed = true })
        assert.is_true(#temp.read(path) < (1 << 25) // 1000)
        assert.equal(1 << 25, gpu.load(path).zeros.size)
    end)

    it("conditionals of any depth, in a kernel for 16-bit floats", function()
        -- The compiler skips them, but gpuops reads them.
        local operation = "y = x > 1 ? x : 0;\n#if 0\n" .. ("x ? 1 : "):rep(2e4) .. "0;\n#endif\n"
        local keep_large = gpu.ElementwiseKernel("T x", "T y", operation)
        expect.close({ 0, 2 }, keep_large(gpu.array({ 1, 2 }, "float16")))
    end)
end)
