local expect = require "spec.support.expect"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local with_lua = only.when(process.run { "lua5.4", "-v" }.status == 0, "lua5.4")

local folder = temp.folder()
for name, text in pairs {
    ["arguments.lua"] = "print(#arg, arg[0], arg[1], select('#', ...), ...)",
    ["options.lua"] = "print(arg[-1], arg[-2], arg[-3], arg[-4] ~= nil, arg[-5])",
    ["failing.lua"] = "local function inner() error('broken') end\nprint('before')\ninner()",
    ["shebang.lua"] = "#!/usr/bin/env gpuops\nprint(debug.getinfo(1).currentline)",
    ["answer.lua"] = "return 42",
    ["-"] = "print('a file named dash')",
} do
    temp.write(folder .. "/" .. name, text)
end

-- Each case is a description and the arguments, with the options of process.run.
local SAME_AS_LUA = {
    { "a script's arguments", { "arguments.lua", "a b", "", "-e" } },
    { "options before the script in arg", { "-W", "-e", "x=1", "options.lua" } },
    { "arg with no script", { "-e", "print(#arg, arg[1])" } },
    { "arguments changed by -e", { "-e", "arg[1] = 'new'", "arguments.lua", "old" } },
    { "arg replaced by a number", { "-e", "arg = 1", "arguments.lua" } },
    { "several -e, joined or not", { "-ex=1", "-e", "print(x)" } },
    { "-l", { "-l", "answer", "-lnumber=answer", "-e", "print(answer, number)" } },
    { "-l of a missing module", { "-l", "absent" }, env = { LUA_PATH = "?.x", LUA_CPATH = "?.y" } },
    { "-W in its place", { "-e", "warn('early')", "-W", "-e", "warn('late')" } },
    { "standard input", {}, stdin = "print('piped', ...)" },
    { "standard input after -l", { "-lanswer" }, stdin = "print(answer)" },
    { "standard input left unread by -e", { "-e", "print(1)" }, stdin = "print(2)" },
    { "- with arguments", { "-", "x", "y" }, stdin = "print(arg[0], ...)" },
    { "an error in -", { "-" }, stdin = "error('piped')" },
    { "-- before a script", { "--", "arguments.lua", "x" } },
    { "-- before a file named -", { "--", "-" } },
    { "a first line of #!", { "shebang.lua" } },
    { "a runtime error", { "failing.lua" } },
    { "a syntax error", { "-e", "x = = 1" } },
    { "a missing script", { "absent.lua" } },
    { "an error that is a table", { "-e", "error({})" } },
    { "an error with __tostring",
        { "-e", "error(setmetatable({}, {__tostring = function() return 'told' end}))" } },
    { "os.exit", { "-e", "io.write('unflushed') os.exit(7)" } },
    { "finalizers at the end", { "-e", "x = setmetatable({}, {__gc = function() print(1) end})" } },
    { "the collector's mode", { "-e", "print(collectgarbage('incremental'))" } },
    { "LUA_INIT", { "-e", "print(x)" }, env = { LUA_INIT = "x = 1" } },
    { "LUA_INIT_5_4 first", { "-e", "print(x)" }, env = { LUA_INIT = "x=1", LUA_INIT_5_4 = "x=2" } },
    { "a LUA_INIT file that fails", { "-e", "print(1)" }, env = { LUA_INIT = "@failing.lua" } },
    { "-E", { "-E", "-e", "print(x, package.path)" }, env = { LUA_INIT = "x=1", LUA_PATH = "?" } },
}

describe("the command, beside lua5.4,", function()
    local function run(program, case)
        local options = { cwd = folder, env = case.env, stdin = case.stdin }
        local result = process.run({ program, table.unpack(case[2]) }, options)
        if result.stderr:sub(1, #program) == program then
            result.stderr = "PROGRAM" .. result.stderr:sub(#program + 1)
        end
        return result
    end

    for _, case in ipairs(SAME_AS_LUA) do
        with_lua("agrees on " .. case[1], function()
            assert.same(run("lua5.4", case), run(process.command, case))
        end)
    end
end)

describe("the command", function()
    local function output(words, options)
        return process.output(process.gpuops(words, options))
    end

    local function refuses(words, ...)
        local result = process.gpuops(words, { stdin = "print('ran')" })
        assert.same({ 1, "" }, { result.status, result.stdout })
        expect.contains(result.stderr, ...)
    end

    it("presets the global gpuops", function()
        assert.equal("true\n", output { "-e", "print(rawequal(gpuops, require 'gpuops'))" })
    end)

    it("prints its version and Lua's", function()
        assert.matches("^gpuops %d+%.%d+%.%d+, Lua 5%.4%.%d+\n$", output { "-v" })
    end)

    it("explains itself", function()
        expect.contains(output { "--help" }, "usage: gpuops", "--device NAME", "--info", "-e CODE")
    end)

    it("reports on every back end", function()
        expect.contains(output { "--info" }, "gpuops ", "cpu", "cuda")
    end)

    it("refuses unknown and incomplete options", function()
        for _, word in ipairs { "-x", "-vx", "--devices", "--infox", "---" } do
            refuses({ word }, ("unrecognized option '%s'"):format(word), "usage:")
        end
        refuses({ "-e" }, "'-e' needs argument")
        refuses({ "--device", "-v" }, "'--device' needs argument")
    end)

    it("lets --device overrule GPUOPS_DEVICE", function()
        local show, options = "print(gpuops.device())", { env = { GPUOPS_DEVICE = "cuda:99" } }
        assert.equal("cpu\n", output({ "--device", "cpu", "-e", show }, options))
        assert.equal("cpu\n", output({ "-e", show, "--device=cpu" }, options))
    end)

    it("runs nothing on a device that cannot work", function()
        refuses({ "--device", "abacus" }, "--device abacus: ", "cpu")
        refuses({ "--device", "cuda:99" }, "--device cuda:99: ")
    end)

    it("fails when a piped script does", function()
        assert.equal(1, process.gpuops({}, { stdin = "error('piped')" }).status)
    end)

    it("turns Ctrl-C into an error", function()
        local result = process.lua [[
            local _ <close> = io.popen "kill -INT $PPID"
            for _ = 1, 1e10 do end
        ]]
        assert.equal(1, result.status)
        expect.contains(result.stderr, "interrupted!", "stack traceback")
    end)
end)

describe("the interactive loop", function()
    local function session(input, ...)
        local result = process.gpuops({ "-i", ... }, { stdin = input })
        return process.output(result):match "\n(.*)", result.stderr
    end

    it("prints expressions and runs statements", function()
        assert.equal("> > 3\tnil\tx\n> \n", (session "x = 1\nx + 2, nil, 'x'\n"))
    end)

    it("reads on until an entry is complete", function()
        assert.equal("> >> >> 1\n2\n> >> 3\n> \n", (session "for i=1,2 do\nprint(i)\nend\nmath.abs(\n-3)\n"))
    end)

    it("survives errors", function()
        local stdout, stderr = session "error('first')\nx = = 1\n7\nif x then"
        expect.contains(stdout, "> 7\n")
        expect.contains(stderr, "stdin:1: first", "unexpected symbol near '='", "'end' expected")
    end)

    it("follows the options and honours _PROMPT", function()
        assert.equal("$ 5\n$ \n", (session("x\n", "-e", "x, _PROMPT = 5, '$ '")))
    end)
end)

describe("the module", function()
    local stock = (os.getenv "GPUOPS_TEST_SANITIZE" or "") == "" and with_lua or only.unsanitized

    local function run_in_stock_lua(code)
        local env = { LUA_CPATH = process.command:gsub("[^/]*$", "?.so"), LUA_PATH = "absent/?.lua" }
        return process.run({ "lua5.4", "-e", code }, { env = env })
    end

    stock("runs a kernel under a stock lua5.4, and ends quietly with live arrays", function()
        assert.same({ status = 0, stdout = "1\t4\t9\n", stderr = "" }, run_in_stock_lua [[
            local gpu = require "gpuops"
            squares = gpu.ElementwiseKernel("T x", "T y", "y = x * x")(gpu.array { 1, 2, 3 })
            print(table.unpack(squares:totable()))
        ]])
    end)

    stock("sets no global and leaves the collector's mode alone", function()
        assert.equal("nil\tincremental\n", process.output(run_in_stock_lua [[
            collectgarbage "incremental"
            require "gpuops".zeros(4)
            print(gpuops, collectgarbage "incremental")
        ]]))
    end)
end)
