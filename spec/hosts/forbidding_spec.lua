-- The options kernel_text and files.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local hosted = require "spec.support.hosted"
local only = require "spec.support.only"
local temp = require "spec.support.temp"
local watchful = require "spec.support.watchful"

-- It reports the word of spec/safety/smuggling.lua, in its arguments or in a source among them.
local INFORMER = [[
    for word; do
        if case $word in *smuggled*) true ;; *.cpp) grep -q smuggled "$word" ;; *) false ;; esac; then
            touch "$LEAK"; exit 1
        fi
    done
    exec c++ "$@" -O0
]]

local function smuggle(permission)
    return (watchful.run("smuggling", { permission }, {
        CXX = "sh " .. temp.file(INFORMER, "informer.sh"), LEAK = temp.path "leak", GPUOPS_DEVICE = "cpu" }))
end

describe("a search through every public name", function()
    only.unsanitized("finds ways to the compiler and to files, where those are allowed", function()
        expect.contains(smuggle "allow", "gpu.SourceModule reaches the compiler", "gpu.load reaches a file",
            "gpu.ElementwiseKernel reaches the compiler")
    end)

    only.unsanitized("finds none, where both are forbidden", function()
        local subjects, leaks = smuggle "forbid":match "^(%d+) subjects\n(.*)"
        assert.equal("", leaks)
        assert.is_true(tonumber(subjects) > 500)
    end)
end)

describe("kernel_text = forbid", function()
    it("leaves built-in functions, and the kernels that the host made before", function()
        assert.equal("12.0\t3.0\t2\t6.0\n", hosted [[
            local double = gpu.ElementwiseKernel("T x", "T y", "y = 2 * x")
            assert(host.set_option("kernel_text", "forbid"))
            local x = gpu.array { 3.0, 1, 2 }
            print(double(x):sum(), gpu.sort(x)[3], #x[x:gt(1)], x:cumsum()[3])
        ]])
    end)

    it("refuses the field names in a file, and a pack", function()
        local path = temp.path "records.npy"
        gpu.save(path, gpu.zeros(2, gpu.struct { { "smuggled", "int32" } }))
        assert.matches("^false\t[^\n]*forbids kernel text[^\n]*\nfalse\t[^\n]*forbids kernel text", hosted([[
            assert(host.set_option("kernel_text", "forbid"))
            print(pcall(gpu.load, arg[1]))
            print(pcall(gpu.use_pack, arg[1]))
        ]], { args = { path } }))
    end)
end)

describe("files = forbid", function()
    it("refuses the file functions before they look for the file", function()
        assert.equal(("true "):rep(7), hosted [[
            assert(host.set_option("files", "forbid"))
            for name in ("load read_csv imread use_pack save write_csv imwrite"):gmatch "%S+" do
                local array = (name == "save" or name:find "write") and gpu.ones { 1, 1 } or nil
                io.write(tostring(select(2, pcall(gpu[name], "/absent/a", array)):find "forbids files" ~= nil), " ")
            end
        ]])
    end)
end)
