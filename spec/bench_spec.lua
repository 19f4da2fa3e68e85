-- The benchmarks' logic. Nothing here depends on how long anything takes.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local measure = require "bench.measure"
local process = require "spec.support.process"
local python = require "spec.support.python"
local report = require "bench.report"
local temp = require "spec.support.temp"
local workloads = require "bench.workloads"

describe("the benchmarks", function()
    it("give gpuops and its peers the same work", function()
        local folder = temp.folder()
        local listing = python.run([[
            import inspect
            sys.path.insert(0, "bench")
            import workloads
            NOT_FOR_MATRICES = ("upload", "download", "read_csv", "take")
            inputs = np.random.default_rng(0).random((3, 9, 9), np.float32) + 0.5
            np.save(sys.argv[1] + "/inputs.npy", inputs)
            for name, work in inspect.getmembers(workloads, inspect.isfunction):
                if not name.startswith(("user_", "normal_")) and name not in NOT_FOR_MATRICES:
                    count = len(inspect.signature(work).parameters) - 1
                    result = work(np, *inputs[:count]) + (name == "argmax")
                    np.save(f"{sys.argv[1]}/{name}.npy", np.ravel(result))
                    print(name)
        ]], folder)
        expect.contains(listing, "black_scholes", "stencil")
        local inputs = gpu.load(folder .. "/inputs.npy")
        for name in listing:gmatch "%S+" do
            local result = workloads[name](inputs[1], inputs[2], inputs[3])
            expect.close({ [name] = gpu.load(("%s/%s.npy"):format(folder, name)) },
                { [name] = type(result) == "number" and { result } or result:ravel() }, 1e-5, 1e-4)
        end
    end)

    it("go on after a row that fails", function()
        local results = measure.calls({ process.command, "bench/time_gpuops.lua" }, {
            { name = "add", batch = 1, inputs = { "float32:3", "float32:4" } },
            { name = "add", batch = 1, inputs = { "uint8:2x4", "complex64:4" } },
        })
        expect.contains(results[1], "broadcast")
        assert.is_number(results[2])
    end)

    it("compare gpuops with the best peer, and list failures", function()
        local text = report.format({
            { row = { name = "a" }, times = { gpuops = 2, p = 10, q = 8 } },
            { row = { name = "b" }, times = { gpuops = 3, p = 10, q = "no memory" } },
        }, { "p", "q" })
        expect.contains((text:gsub(" +", "")), "|a|-|10.0|8.0|2.0|0.25|",
            "|b|-|10.0|failed|3.0|0.30|", "b,q:nomemory")
    end)
end)
