local expect = require "spec.support.expect"
local lfs = require "lfs"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local function help(arguments)
    return process.output(process.lua("local a = gpuops.zeros(2); help(" .. arguments .. ")"))
end

describe("help", function()
    it("describes a function, given as a value, a method or a name", function()
        local text = help "gpuops.sum"
        expect.contains(text, "gpuops.sum(a [, axis]", "The sum of the elements.", "keepdims")
        for _, subject in ipairs { "a.sum", "'sum'", "'gpuops.sum'", "'gpu.sum'", "'a:sum'" } do
            assert.equal(text, help(subject))
        end
    end)

    it("describes a builder's fields, and a function written in Lua", function()
        expect.contains(help "'ElementwiseKernel'", "operation", "in_params", "preamble")
        expect.contains(help "gpuops.roll", "gpuops.roll(a, shift [, axis])", "Shifts elements")
    end)

    it("lists the module, a table of it, and an array's members", function()
        expect.contains(help "", "zeros", "ElementwiseKernel", "linspace", "memory")
        expect.contains(help "gpuops.memory", "set_limit", "trim")
        expect.contains(help "a", "strides", "reshape")
    end)

    it("describes gpuops.comm without starting MPI", function()
        expect.contains(help "", "comm")
        expect.contains(help "'gpuops.comm'", 'require "gpuops.comm"', "rank", "allreduce", "barrier")
        expect.contains(help "'comm.sendrecv'", "gpuops.comm.sendrecv(a, to [, from])")
        assert.equal(help "'comm.allreduce'", help "'allreduce'")
        expect.contains(help "'size'", "Array.size")
        expect.contains(help "'comm.size'", "How many ranks")
    end)

    it("says what it does not know, and what comes near", function()
        expect.contains(help "'variance'", 'No help for "variance"', "gpuops.var ")
        expect.contains(help "print", "No help for this function")
    end)

    it("has a description of every public name", function()
        local lacking = process.output(process.lua [[
            local function check(owner, path)
                for key, value in pairs(owner) do
                    local name = path .. "." .. key
                    print("\0" .. name)
                    help(name)
                    if type(value) == "table" and not getmetatable(value) then
                        check(value, name)
                    end
                end
            end
            check(gpuops, "gpuops")
        ]]):gsub("\0(%S+)\n%1[(:\n][^\n]*\n\n?[^%s\0][^\0]*", "")
        assert.equal("", (lacking:gsub("\0(%S+)[^\0]*", "%1 ")))
    end)
end)

describe("an example in help", function()
    local examples = dofile "src/cli/examples.lua"
    for _, guide in ipairs(dofile "src/cli/guides.lua") do
        examples[guide.name] = guide.example
        it("of " .. guide.name .. " names a page of the manual", function()
            assert.is_not_nil(lfs.attributes("docs/" .. guide.page))
        end)
    end

    for name, code in pairs(examples) do
        it("is shown for " .. name .. ", and gives the values that it says", function()
            expect.contains(help(("%q"):format(name)), "Example:\n  " .. code:match "[^\n]*")
            local checked = code:gsub("([^\n]*)  %-%-> ([^\n]*)", ";close(%2, (%1), 1e-12, 1e-12)")
            local names = setmetatable({ gpu = require "gpuops", close = expect.close }, { __index = _G })
            io.output(temp.path "plots")
            lfs.chdir(temp.folder())
            local succeeded, message = pcall(assert(load(checked, name, "t", names)))
            io.output(io.stdout)
            lfs.chdir(process.root)
            assert(succeeded, message)
        end)
    end

    it("follows a method too, and help() lists the subjects", function()
        expect.contains(help "a.reshape", "Example:")
        expect.contains(help "", "indexing, broadcasting")
    end)
end)

describe("the reference page", function()
    only.when(io.open "tools/reference.lua", "the source tree")("is written from the annotations", function()
        local page = temp.path "reference.md"
        local types = temp.folder()
        process.output(process.run { "cp", "-R", "src", "tools", "lua", "types", types })
        temp.write(types .. "/types/arrays.lua", [[
---@class gpuops
local gpu = {}

---Joins a|b.
---@param a fun(x: number): string|nil What to call
---@param b? { key: string }
function gpu.join(a, b) end
]])
        process.output(process.script("tools/reference.lua", {
            cwd = types, args = { page, "types/arrays.lua", "types/library.lua", "lua/gpuops/timing.lua" },
        }))
        expect.contains(temp.read(page), "| `join(a [, b])` | Joins a\\|b. `a`: What to call. |",
            "`timeit(fn [, runs])`")
    end)
end)
