local expect = require "spec.support.expect"
local only = require "spec.support.only"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local CTRL_A, CTRL_C, CTRL_D, CTRL_R, CTRL_U, UP, LEFT = "\1", "\3", "\4", "\18", "\21", "\27[A", "\27[D"

-- Each step is keys and the text to wait for, a prompt by default. Returns what was shown.
local function type_at_terminal(steps, options)
    options = options or {}
    local words = { python.command, "-B", "spec/support/terminal.py", process.command, "", "\n> " }
    for _, step in ipairs(steps) do
        step = type(step) == "string" and { step } or step
        table.move({ step[1], step[2] or "\n> " }, 1, 2, #words + 1, words)
    end
    table.move({ options.last or CTRL_D, "" }, 1, 2, #words + 1, words)
    local env = { XDG_STATE_HOME = options.state or temp.folder(), EDITRC = temp.file "" }
    local status, shown = process.output(process.run(words, { env = env })):match "^(%S+)\n(.*)"
    assert.equal(options.status or 0, tonumber(status), shown)
    return shown
end

describe("the REPL on a terminal", function()
    it("prints expressions and arrays, and keeps variables after an error", function()
        expect.contains(type_at_terminal {
            "a = gpuops.array{{1, 20}, {300, 4}}\n", "error('brok' .. 'en')\n", "a\n", "a:sum() + 1\n",
        }, "stdin:1: broken", "  1,  20]", "300,   4]", "int64", "\n326\n")
    end)

    it("reads on until an entry is complete, and drops one at Ctrl-C", function()
        local shown = type_at_terminal {
            { "for i = 1, 2 do\n", "\n>> " }, { "\tprint(i * 11)\n", "\n>> " }, "end\n",
            { "40 +\n", "\n>> " }, "2\n",
            { "if true then print(7 * 11)\n", "\n>> " }, CTRL_C,
            { "print(8 * 11) --> ", "--> " }, CTRL_C, "9 * 11\n",
        }
        expect.contains(shown, "\n11\n22\n", "\n42\n", "\n99\n")
        assert.is_nil(shown:find "77" or shown:find "88" or shown:find "expected")
    end)

    it("answers a bare help with how to call it", function()
        expect.contains(type_at_terminal { "help\n" }, "help() lists every name")
    end)

    it("edits lines, in UTF-8", function()
        expect.contains(type_at_terminal { "23" .. LEFT .. "0" .. CTRL_A .. "1\n", "#'é' * 21\n" },
            "\n1203\n", "\n42\n")
    end)

    it("keeps its history between runs, even after os.exit", function()
        local state = temp.folder()
        type_at_terminal({ "6 * 7\n", "5 * 5\n" }, { state = state, last = "os.exit(3)\n", status = 3 })
        expect.contains(type_at_terminal({ UP .. UP .. "\n" }, { state = state }), "\n25\n")
        expect.contains(type_at_terminal({ CTRL_R .. "6 *\n" }, { state = state }), "\n42\n")
    end)

    it("recalls an entry of several lines whole, in this run and the next, and lets it be edited", function()
        local state = temp.folder()
        local shown = type_at_terminal({
            "n = 0\n", { "for i = 1, 3 do -- a comment\n", "\n>> " }, { "n = n + i * 100\n", "\n>> " }, "end\n",
            UP .. " print(n + 1)\n",
        }, { state = state })
        expect.contains(shown, "\n1201\n")
        expect.contains(type_at_terminal({ "n = 7\n", UP .. UP .. "\n" }, { state = state }), "\n608\n")
    end)

    it("has gpu defined, and the last result as _", function()
        expect.contains(type_at_terminal { "gpu.arange(5)\n", "x = 1\n", "nil\n", "_:sum() + 100\n", "_ * 2\n" },
            "\n110\n", "\n220\n")
    end)

    it("completes paths", function()
        local folder = temp.folder()
        assert(require "lfs".mkdir(folder .. "/first run"))
        require "gpuops".save(folder .. "/first run/données.npy", { 4321 })
        temp.write(folder .. "/first run/donnèes.txt", "")
        temp.write(folder .. "/first run/.hidden", "")
        expect.contains(type_at_terminal {
            ('gpu.load "%s/fi\t\té\t"[1]\n'):format(folder), { ('gpu.load("%s/first run/\t\t'):format(folder), ".txt" },
            CTRL_U .. "\n",
        }, "\n4321\n", "données.npy")
    end)

    it("completes dtypes, the keys of options, and subjects of help", function()
        expect.contains(type_at_terminal {
            'a = gpu.ones({2, 3}, "bf\t")\n', "a.dtype.name:upper()\n", "(a + 1):sum { ax\t2, keep\ttrue }.shape\n",
            'gpu.zeros(1, { dt\t"ui\t8" }).dtype.name:upper()\n', "axle = 6\n", "gpu.array { axl\t }[1] * 111\n",
            { "gpu.nn.conv2d(a, a, { \t", "stride" }, CTRL_U .. "\n",
            { "gpu.ReductionKernel { map\t", "_expr = " }, CTRL_U .. 'help "index\t"\n',
        }, "\nBFLOAT16\n", "\n{2, 1}\n", "\nUINT8\n", "\n666\n", "dilation", "Positions count from 1")
    end)

    it("warns of the same slip in each entry", function()
        local shown = type_at_terminal { "a = gpu.ones(2)\n", "a * (a == 0)\n", "a + (a == 0)\n" }
        assert.equal(2, select(2, shown:gsub("warning: ", "")))
    end)

    it("works where no history can be kept", function()
        expect.contains(type_at_terminal({ "6 * 7\n", UP .. " + 1\n" }, { state = temp.file "" }), "\n43\n")
    end)

    it("completes globals, fields and array methods", function()
        expect.contains(type_at_terminal {
            "a = gpuo\t.arra\t{1, 2, 3, 4}\n", "config = {inner = {answer = 42}}\n",
            "conf\t.inn\t.an\t\n", "a:resh\t{2, 2}.ndi\tm * 50\n", "a.dtype.items\t * 11\n",
            "a.T:tota\t()\n", "word = 'abc'\n", "word:upp\t()\n", 'help "Elementw\t"\n',
        }, "\n42\n", "\n100\n", "\n88\n", "\n{1, 2, 3, 4}\n", "\nABC\n", "gpuops.ElementwiseKernel(")
    end)

    it("lists the choices, and neither computes nor runs a metamethod to find them", function()
        local shown = type_at_terminal {
            "a = gpuops.array{1.5} + 1\n", "runs = 0\n",
            "trap = setmetatable({}, {__index = function() runs = runs + 1 end})\n",
            { "a:arg\t\t", "argmin" }, CTRL_U .. "trap.x.\t" .. CTRL_U .. "a.H.\t" .. CTRL_U .. "\n",
            "'counts', gpuops.stats().launches, runs\n",
        }
        expect.contains(shown, "argmax", "nbytes", "\ncounts\t0\t0\n")
    end)

    for name, loop in pairs {
        ["a loop"] = "while true do go() end",
        ["a loop of kernels"] = "local a = gpuops.ones(1e5); while true do a = a + 1; a:sum(); go() end",
        ["a loop in nested coroutines"] = "coroutine.wrap(function() while true do coroutine.resume("
            .. "coroutine.create(function() while true do go() end end)) end end)()",
    } do
        it("stops " .. name .. " at Ctrl-C, and keeps the variables", function()
            expect.contains(type_at_terminal {
                "function go() if not turns then turns = 21 print('run' .. 'ning') end end\n",
                { loop .. "\n", "running" }, CTRL_C, "turns * 2\n",
            }, "interrupted!", "\n42\n")
        end)
    end

    it("stops a loop that catches the interruption at the second Ctrl-C", function()
        expect.contains(type_at_terminal {
            { "while true do pcall(function() print('run' .. 'ning') while true do end end) end\n", "running" },
            { CTRL_C, "running" }, CTRL_C, "6 * 7\n",
        }, "interrupted!", "\n42\n")
    end)

    only.cpu("warns before it lets Ctrl-C end a kernel that never returns", function()
        local shown = type_at_terminal({
            [[k = gpuops.ElementwiseKernel("T x", "T y", 'printf("run%s\\n", "ning"); for (volatile int z = 1; z;);')]]
                .. "\n",
            { "k(gpuops.array{1})\n", "running" }, { CTRL_C, "^C" }, { CTRL_C, "still busy" },
        }, { last = CTRL_C, status = -2 })
        expect.contains(shown, "another Ctrl-C ends the process")
    end)
end)

describe("the REPL", function()
    local function prints(input)
        local result = process.gpuops({ "-e", "_PROMPT, _PROMPT2 = '', ''", "-i" }, { stdin = input:match "^(.-) *$" })
        return process.output(result):match "\n(.*)\n\n$" .. result.stderr
    end

    it("keeps the locals of an entry's outermost level", function()
        assert.equal("1\t2\tnil\t3\t6", prints [[
            local a, b <const> = 1, 2
            c = 9; local c local d = a + b
            local function factorial(n) return n < 2 and 1 or n * factorial(n - 1) end
            a, b, c, d, factorial(3)
        ]])
    end)

    it("leaves other locals, strings and comments alone", function()
        assert.equal("closed\nnil\tnil\tnil\tlocal x\t1", prints [[
            do local inner = 1 end function f() local own = 1 return own end
            text = "local x" -- local f
            local held <close> = setmetatable({}, {__close = function() print "closed" end})
            inner, own, held, text, f()
        ]])
    end)

    it("leaves a script's own gpu alone", function()
        assert.matches("> 5\n", process.output(process.gpuops({ "-e", "gpu = 5", "-i" }, { stdin = "gpu\n" })))
    end)

    it("shows what plain tables hold, up to a point", function()
        assert.equal('{1, "two", {3}, a = true, [10] = 1}', prints '{1, "two", {3}, a = true, [10] = 1}\n')
        assert.matches("^{{table: %w+}}$", prints "t = {} t[1] = t\nt\n")
        assert.matches("^{97, .*, 97, %.%.%.}$", prints '{("a"):rep(1000):byte(1, -1)}\n')
    end)

    it("goes on when the user takes the name of a standard function", function()
        assert.equal("{2}", prints "local table, type, load, print = 1, 2\nlocal x = type\n{x}\n")
    end)
end)
