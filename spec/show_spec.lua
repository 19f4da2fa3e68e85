local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local function drawn(draw, ...)
    local path, previous = temp.path(), io.output()
    io.output(path)
    local succeeded, message = pcall(draw, ...)
    io.close()
    io.output(previous)
    assert(succeeded, message)
    return temp.read(path)
end

-- What lies right of the vertical axis, with "/" between the rows.
local function inside(text)
    local rows = {}
    for row in text:gsub("┤", "│"):gmatch "│([^\n]*)" do
        rows[#rows + 1] = row
    end
    return table.concat(rows, "/")
end

local function in_terminal(code)
    return python.run([[
        import os, pty
        os.environ.update(TERM="xterm", COLORTERM="truecolor", NO_COLOR="")
        sys.exit(pty.spawn(sys.argv[1:]) != 0)
    ]], process.command, "-e", code)
end

describe("plot", function()
    local small = { width = 2, height = 2 }

    it("joins points, between labelled axes", function()
        assert.equal("   rise\n8 ┤ ⡜\n1 ┤⡜\n  └┬┬\n   1 2\n",
            drawn(gpu.plot, { 1.0, 8 }, { width = 2, height = 2, title = "rise" }))
    end)

    it("labels the middle of a short series where it is", function()
        assert.matches("\n +1 +2%.5 +4\n$", drawn(gpu.plot, { 3.0, 1, 2, 2 }))
    end)

    it("leaves gaps at NaN, and does not join unsorted x", function()
        assert.equal(" ⠈/⡀", inside(drawn(gpu.plot, { 0, gpu.nan, gpu.inf, 1 }, small)))
        assert.equal("⠁⠈/ ⢀", inside(drawn(gpu.plot, { 1.0, 0, 1 }, { 0.0, 1, 1 }, small)))
        assert.equal("⠉⠉/⣀⣀", inside(drawn(gpu.plot, { 0.0, 1, 0, 0, 1 }, { 1.0, 1, gpu.nan, 0, 0 },
            { width = 2, height = 2, style = "lines" })))
    end)

    it("shows one spike among a million points", function()
        local y = gpu.zeros(1e6)
        y[333333] = 1
        assert.equal("⢸/⣸⣀", inside(drawn(gpu.plot, y, small)))
    end)

    it("tells series apart without colour", function()
        local text = drawn(gpu.plot, { { 0.0, 1 }, { 0, 1 } },
            { width = 3, height = 2, names = { "low", "high" } })
        assert.equal("ooo/***", inside(text))
        expect.contains(text, "* low   o high")
    end)

    it("copes with constant, huge and absent values", function()
        expect.contains(drawn(gpu.plot, { 4.0, 4 }), "6 ┤", "4 ┤", "2 ┤")
        expect.contains(drawn(gpu.plot, { -1.5e308, 1.5e308 }), " 1.5e+308 ┤", "-1.5e+308 ┤")
        expect.contains(drawn(gpu.plot, { 1000.001, 1000.002 }), "1000.001 ┤", "1000.002 ┤")
        assert.equal("nothing to draw (no points)\n", drawn(gpu.plot, {}))
        assert.equal("nothing to draw (no finite points)\n", drawn(gpu.plot, { gpu.nan }))
    end)

    it("names what it cannot draw", function()
        expect.error(function() gpu.plot({ 1, 2 }, { 1, 2, 3 }) end, "show_spec.lua", "{2}", "{3}")
        expect.error(function() gpu.plot(gpu.zeros { 2, 100 }) end, "y.T")
        expect.error(function() gpu.plot { gpu.complex(1, 2) } end, "complex128")
        expect.error(function() gpu.plot({ 1 }, { width = 0 }) end, "width")
    end)
end)

describe("imshow", function()
    it("shades a matrix, with a scale", function()
        local text = drawn(gpu.imshow, { { 0, 4.5 }, { gpu.nan, 10 } }, { width = 4, height = 2 })
        assert.equal("  ==/??@@", inside(text))
        expect.contains(text, "0 [ .:-=+*#%@] 10")
    end)

    it("averages what it shrinks", function()
        local stripes = gpu.zeros { 400, 400 }
        stripes[{ { 1, 200, 4 } }] = 1
        assert.equal("::::/", inside(drawn(gpu.imshow, stripes, { width = 4, height = 2 })))
    end)

    it("uses colour in a terminal, as plot does #terminal", function()
        expect.contains(in_terminal [[
            gpuops.imshow { { 0.0 }, { 1.0 } }
            gpuops.imshow { { { 1.0, 0, 0.2 } } }
            gpuops.plot { 1.0, 2 }
        ]], "\27[38;2;68;1;84;48;2;68;1;84m▀", "38;2;253;231;37", "38;2;255;0;51", "\27[34m")
    end)
end)

describe("progress", function()
    it("counts in silence when stderr is no terminal", function()
        local result = process.lua [[
            for i in gpuops.progress(3.0) do io.write(i) end
            for i in gpuops.progress(0) do io.write(i) end
        ]]
        assert.same({ stdout = "123", stderr = "", status = 0 }, result)
    end)

    it("draws a bar in a terminal, and ends its line after a break #terminal", function()
        local text = in_terminal [[
            for _ in gpuops.progress(4, "mixing") do end
            for i in gpuops.progress(10) do if i == 6 then break end end
        ]]
        assert.matches("mixing █[^\n]*100%%  4/4[^\n]*\n.* 50%%  5/10[^\n]*\n$", text)
    end)
end)
