-- The same mistakes, put to each compiler.
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"

local script = [[
    local operation, preamble = ...
    local kernel = gpuops.ElementwiseKernel{ in_params = "T x", out_params = "T y", name = "sample",
        operation = operation, preamble = preamble, options = { select(3, ...) } }
    local succeeded, result = pcall(kernel, gpuops.array({ 1 }, "float32"))
    io.write(succeeded and "compiled" or result)
]]

local function installed(program)
    return process.run { program, "--version" }.status == 0
end

for _, compiler in ipairs {
    { "g++", installed "g++", { GPUOPS_DEVICE = "cpu", CXX = "g++", LANGUAGE = "de", LC_ALL = "C.UTF-8" } },
    { "clang++", installed "clang++", { GPUOPS_DEVICE = "cpu", CXX = "clang++" } },
    { "NVRTC", native.has_nvrtc, { GPUOPS_DEVICE = "nvrtc" } },
} do
    local name, available, env = table.unpack(compiler)
    local it = only.when(available, name)

    local function outcome(operation, preamble, ...)
        return process.output(process.lua(script, { env = env, args = { operation, preamble or "", ... } }))
    end

    describe("with " .. name .. ", a compile error", function()
        it("quotes the user's line", function()
            local message = outcome "T half_x = x / 2;\n  y = halfx;"
            expect.contains(message, '"sample"', "float32", "does not compile:\noperation, line 2: ",
                "\n    y = halfx;")
            assert.not_matches(";;", message)
            assert.not_matches("[\128-\255]", message)
        end)

        it("is placed in the preamble", function()
            expect.contains(outcome("y = f(x)", "\n\nfloat f(float v) { return w; }"),
                "preamble, line 3: ", "return w;")
        end)

        it("is traced from the library's templates to the user's line", function()
            expect.contains(outcome("y = x;\ncomplex<Empty> z; z = z * z;", "struct Empty {};"),
                "operation, line 2: ", "z = z * z;")
        end)

        it("points at text that stops short", function()
            expect.contains(outcome "y = (x +", "operation, line 1", "y = (x +")
        end)

        it("names a function that is never defined", function()
            expect.contains(outcome("y = elsewhere(x)", "float elsewhere(float);"),
                '"elsewhere"', "never defined")
        end)

        it("names a missing header", function()
            expect.contains(outcome("y = x", "#include <absent.h>"), "preamble, line 1: ", "absent.h")
        end)

        it("names a rejected option", function()
            expect.contains(outcome("y = x", "", "--no-such-flag"), "unrecognized option --no-such-flag")
        end)

        it("stays short when there are many", function()
            local lines = {}
            for line = 1, 50 do
                lines[line] = ("y = missing%d;"):format(line)
            end
            local message = outcome(table.concat(lines, "\n"))
            expect.contains(message, "missing1;", "missing4;")
            assert.not_matches("missing5", message)
        end)

        it("is not raised by another compiler's options", function()
            assert.equal("compiled", outcome("y = x + A + B + C", "", "-DA=1", "-D", "B=2",
                "--define-macro=C=3", "-std=c++20", "-O3", "-Wall", "-lineinfo", "--fmad=true",
                "-Xptxas", "-O2", "-maxrregcount=64"))
        end)
    end)
end
