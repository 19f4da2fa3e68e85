local expect = require "spec.support.expect"
local only = require "spec.support.only"
local process = require "spec.support.process"
local python = require "spec.support.python"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local function run(path, folder)
    return process.output(process.script(process.root .. "/" .. path, { cwd = folder }))
end

local function numbers_in(text)
    local numbers = {}
    for number in text:gmatch "%d+%.?%d*" do
        numbers[#numbers + 1] = tonumber(number)
    end
    return numbers
end

-- For the examples that do not check their own results. Each is given what the example printed, and
-- the folder that it ran in.
local checks = {}

checks["examples/drawdown.lua"] = function(printed)
    local price, peak, records, last_record, worst, worst_day, low_total, low_days = 100, 0, 0, 0, 0, 0, 0, 0
    for day = 1, 2520 do
        price = price * (1.0003 + 0.004 * math.sin((day - 1) / 40) + 0.01 * math.sin((day - 1) ^ 2))
        if price >= peak then
            peak, records, last_record = price, records + 1, day
        end
        local fall = 1 - price / peak
        if fall > worst then
            worst, worst_day = fall, day
        end
        if fall > 0.1 then
            low_total, low_days = low_total + price, low_days + 1
        end
    end
    expect.close({ records, last_record, 100 * worst, worst_day, 10, low_total / low_days },
        numbers_in(printed), 0, 0.051)
end

checks["examples/mandelbrot.lua"] = function(printed)
    local bounded = 0
    for pixel = 0, 400 * 400 - 1 do
        local real, imaginary = -2 + 2.5 * (pixel % 400) / 399, 1.25 - 2.5 * (pixel // 400) / 399
        local x, y, steps = 0, 0, 0
        while steps < 100 and x * x + y * y <= 4 do
            x, y, steps = x * x - y * y + real, 2 * x * y + imaginary, steps + 1
        end
        bounded = bounded + (steps == 100 and 1 or 0)
    end
    expect.close(bounded * (2.5 / 400) ^ 2, tonumber(printed:match "iterations: (%S+)"), 0, 0.001)
end

-- A payoff's standard deviation is 12.5, so the simulation's is at most 0.0031.
checks["examples/monte_carlo.lua"] = function(printed)
    local exact = tonumber(python.run [[
        from math import exp, log
        from statistics import NormalDist
        d = (log(100 / 105) + 0.03 + 0.2 ** 2 / 2) / 0.2
        print(100 * NormalDist().cdf(d) - 105 * exp(-0.03) * NormalDist().cdf(d - 0.2))
    ]])
    expect.close(exact, tonumber(printed:match "exact +(%S+)"), 0, 0.0001)
    expect.close(exact, tonumber(printed:match "simulated (%S+)"), 0, 4 * 0.0031)
    assert.is_true(tonumber(printed:match "(%d+) bytes at the peak") < 1e6)
end

-- At the end of k-means, each point is in the group whose mean is nearest.
checks["examples/kmeans.lua"] = function(printed, folder)
    local groups = python.run([[
        points = np.loadtxt(sys.argv[1] + "/points.csv", delimiter=",", skiprows=1)
        grouped = np.loadtxt(sys.argv[1] + "/grouped.csv", delimiter=",", skiprows=1)
        np.testing.assert_array_equal(grouped[:, :2], points)
        members = [points[grouped[:, 2] == group] for group in (1, 2, 3)]
        means = np.array([member.mean(0) for member in members])
        nearest = (((points[:, None] - means) / points.std(0)) ** 2).sum(2).argmin(1)
        np.testing.assert_array_equal(nearest + 1, grouped[:, 2])
        np.testing.assert_allclose(sorted(means.tolist()), [(20, 5), (30, 12), (40, 6)], atol=0.5)
        for group, member in enumerate(members):
            print(group + 1, len(member), *means[group])
    ]], folder)
    expect.close(numbers_in(groups), numbers_in(printed:match "group 1:.*group 3:[^\n]*"), 0, 0.0051)
end

-- NumPy finds the peaks by the same rule. The four of the two sets of stripes must be among them.
checks["examples/image_filter.lua"] = function(printed, folder)
    local count = python.run([[
        from PIL import Image
        striped, clean = (np.asarray(Image.open(f"{sys.argv[1]}/{name}.png"), float) for name in ("striped", "clean"))
        spectrum = np.fft.fft2(striped, axes=(0, 1))
        strength = abs(spectrum).mean(2)
        around = sum(np.roll(strength, shift, axis) for shift in (2, -2) for axis in (0, 1)) / 4
        is_peak = (strength > 12 * around) & (np.hypot(np.fft.fftfreq(160)[:, None], np.fft.fftfreq(240)) > 0.06)
        assert is_peak[(10, -10, -24, 24), (40, -40, 12, -12)].all()
        spectrum[is_peak] = 0
        np.testing.assert_allclose(clean, np.fft.ifft2(spectrum, axes=(0, 1)).real.clip(0, 255), atol=0.51)
        print(is_peak.sum())
    ]], folder)
    expect.contains(printed, ("cut %d peaks"):format(tonumber(count)))
end

describe("the example", function()
    for _, path in ipairs(shell.lines { "find", "examples", "-maxdepth", 1, "-name", "*.lua" }) do
        local text = temp.read(path)
        -- Those that need a model have spec/nn/examples_spec.lua.
        local test = text:find "models/%?%.lua" and function() end or only.able_to_run(text)
        test(path .. " gives the right result", function()
            local folder = temp.folder()
            local printed = run(path, folder)
            if checks[path] then
                checks[path](printed, folder)
            else
                expect.contains(text, "assert(")
                assert.matches("%S", printed)
            end
        end)
    end
end)

describe("the demo", function()
    it("saves a result that NumPy confirms", function()
        local result = process.run { "examples/demo/run.sh", process.command, python.command }
        expect.contains(process.output(result), "gpuops limited 512 signals", "NumPy confirms")
    end)

    it("has a check that refuses a wrong result", function()
        local signals = temp.path "signals.npy"
        python.script("examples/demo/write_signals.py", signals)
        expect.error(function() python.script("examples/demo/confirm.py", signals, signals) end,
            "Mismatched elements")
    end)
end)
