-- The benchmarks' tables with checksums, and their command line. Nothing here depends on how long
-- anything takes.
local expect = require "spec.support.expect"
local format_sheet = require "bench.programs.report"
local holds = require "bench.holds"
local only = require "spec.support.only"
local process = require "spec.support.process"
local python = require "spec.support.python"
local tables = require "bench.programs.tables"

-- GPUOPS_DEVICE names a device that cannot open, so only the flag can make this work.
local function bench(...)
    return process.script("bench/main.lua", {
        flags = { "--device", "cpu" }, args = { "--scale=small", "--budget=0", ... },
        env = { GPUOPS_DEVICE = "cuda:28", PYTHON = python.command },
    })
end

local function squeezed(text)
    return (text:gsub(" +", ""))
end

describe("the benchmarks' programs", function()
    for _, description in ipairs(tables) do
        local has_numpy = holds(description.able, "numpy")
        only.cpu(("of %s run in every form, and agree with any of NumPy's"):format(description.name), function()
            local printed = process.output(bench("--peers=numpy", "--forms=plain,compile,capture", description.name))
            local count = #description.rows
            for _, rows in pairs(description.forms) do
                count = count + #rows
            end
            assert.equal(count, select(2, printed:gsub(has_numpy and "agree" or "\n| [%w_]+ +| +[%d.]+ |", "")))
        end)

        it(("of %s are all in its table"):format(description.name), function()
            local listed = table.move(description.rows, 1, #description.rows, 1, {})
            local written = {}
            for name in pairs(require("bench.programs." .. description.name)) do
                written[#written + 1] = name
            end
            table.sort(listed)
            table.sort(written)
            assert.same(written, listed)
        end)
    end
end)

describe("the benchmarks' command", function()
    it("times chosen rows of both kinds beside a baseline, on the device of --device", function()
        local printed = squeezed(process.output(
            bench("--peers=none", "--baseline=" .. process.command, "small_add", "transpose_float32")))
        assert.matches("|baseline|/baseline|\n.*|small_add|[^\n]*|[%d.]+|[%d.]+|\n", printed)
        assert.matches("|transpose_float32|[%d.]+|[%d.]+|[%d.]+|%-|1|[^\n]*|agree|\n", printed)
        assert.is_nil(printed:find "transpose_float64")
    end)

    it("refuses what it does not know", function()
        for _, word in ipairs { "--peers=numby", "--budget=soon", "--scale=huge", "--baseline=gone", "-x", "jacobi" } do
            local result = bench(word)
            assert.equal(1, result.status)
            expect.contains(result.stderr, "'" .. word .. "'")
        end
    end)
end)

describe("a table with checksums", function()
    local function figures(time, checksum)
        return { time = time, checksum = checksum, first = 0.5, launches = 7, peak = 3e6 }
    end

    local function report(...)
        local rows = {}
        for index, results in ipairs { ... } do
            rows[index] = { name = "row" .. index, tolerance = 1e-3, results = results }
        end
        local text, is_sound = format_sheet({ name = "t", form = "plain", peers = { "p", "q" }, rows = rows }, false)
        return squeezed(text), is_sound
    end

    it("gives the ratio to the best peer, and its geometric mean", function()
        local text, is_sound = report(
            { gpuops = figures(2000, 1), p = figures(1000, 1.0005), q = figures(4000, 1) },
            { gpuops = figures(1000, 1), p = "no memory", q = figures(8000, 1) })
        expect.contains(text, "|row1|2.000|1.000|4.000|2.00|7|3|0.50|0.50|agree|", "|row2|1.000|failed|8.000|0.12|",
            "|Geometricmean||||0.50|", "row2,p:nomemory")
        assert.is_true(is_sound)
    end)

    it("is unsound if a checksum differs or is NaN, or if gpuops fails", function()
        for _, own in ipairs { figures(1, 1.002), figures(1, 0 / 0), "an error" } do
            local text, is_sound = report { gpuops = own, p = figures(1, 1) }
            expect.contains(text, own == "an error" and "row1,gpuops:anerror" or "DIFFER")
            assert.is_false(is_sound)
        end
    end)
end)
