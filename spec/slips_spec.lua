local expect = require "spec.support.expect"
local process = require "spec.support.process"

-- The code starts on line 2.
local function run(code, options)
    return process.lua("local gpu = gpuops; local a = gpu.array { 0.0, 2.0 }\n" .. code, options)
end

local function warnings_of(code, options)
    local result, lines = run(code, options), {}
    for line in result.stderr:gmatch "[^\n]+" do
        lines[#lines + 1] = line
    end
    return lines, process.output(result)
end

describe("a slip that is legal Lua", function()
    it("keeps its result, and a comparison with == names :eq once for each line", function()
        local warnings, output = warnings_of [[
            for _ = 1, 3 do io.write(gpu.where(a == 0, 0, 1 / a)[1], " ") end
            io.write(tostring(gpu.all(a == a:copy())), " ")
            io.write((a * (a == 2))[2], " ")
            io.write(gpu.count_nonzero(a ~= 0))]]
        assert.equal("inf inf inf false 0 1", output)
        assert.equal(4, #warnings)
        expect.contains(warnings[1], "gpuops: warning: ", "snippet.lua:2: where: ", ":eq")
        expect.contains(warnings[2], "snippet.lua:3: all: ", ":eq")
        expect.contains(warnings[3], "snippet.lua:4: multiply: ", ":eq")
        expect.contains(warnings[4], "snippet.lua:5: count_nonzero: ", ":ne")
    end)

    it("names the dtype nearest to a missing name", function()
        local warnings, output = warnings_of [[
            for _ = 1, 3 do io.write(gpu.zeros(3, gpu.flaot32).dtype.name, " ") end
            assert(not (gpu.float or gpu.int or gpu.u8 or gpu.Float16 or gpu.float3))]]
        assert.equal("float64 float64 float64 ", output)
        assert.equal(6, #warnings)
        expect.contains(warnings[1], "snippet.lua:2: gpu: there is no 'flaot32'")
        for position, dtype in ipairs { "float32", "float64", "int64", "uint8", "float16", 'gpu.dtype "float3"' } do
            expect.contains(warnings[position], "the nearest dtype is " .. dtype)
        end
    end)

    it("names the output that kernel text leaves out", function()
        local warnings, output = warnings_of [[
            for _ = 1, 2 do io.write(gpu.ElementwiseKernel("T x", "T y", "x * 2 // y")(a)[2], " ") end
            gpu.ReductionKernel("T x", "T low, T high", "x", "min(a, b)", "low = a", "0")]]
        assert.equal("0 0 ", output)
        assert.equal(2, #warnings)
        expect.contains(warnings[1], "snippet.lua:2: ElementwiseKernel: ", 'output "y"')
        expect.contains(warnings[2], "snippet.lua:3: ", 'output "high"')
    end)

    it("is not seen in correct code", function()
        assert.same({}, (warnings_of [[
            local mask = a:eq(0)
            local _ = gpu.where(mask, true, false), mask:eq(false), a * gpu.bool(true), gpu.full(2, false)
            _ = gpu.isclose(a, 1), gpu.allclose(1, 1), gpu.pool, gpu.info, gpu.compile, gpu[1], gpu.linalg.float
            mask[1] = false
            gpu.ElementwiseKernel("T x", "T y", "SET(x)", { preamble = "#define SET(v) y = v" })
            gpu.ReductionKernel("T x", "T y", "x", "a + b", "sqrt(a)", "0")]]))
    end)
end)

describe("the command's warnings", function()
    it("are gpuops's alone until they are turned on, and none once they are off", function()
        local warnings = warnings_of [[
            warn("hidden ", "too"); local _ = gpu.int
            warn "@on"; warn("sho", "wn"); _ = gpu.int
            warn "@off"; warn "hidden"; _ = gpu.int]]
        assert.equal(3, #warnings)
        assert.equal("Lua warning: shown", warnings[2])
        expect.contains(warnings[3], "snippet.lua:3: ")
    end)
end)

describe("an uncaught error", function()
    it("suggests the right spelling #statuses", function()
        for code, suggestion in pairs {
            ["gpu.linspce(0, 1)"] = "gpu.linspace",
            ["gpu.linalg.sovle(a, a)"] = "gpu.linalg.solve",
            ["gpu.linlag.solve(a, a)"] = "gpu.linalg",
            ["gpu.norm(a)"] = "gpu.linalg.norm",
            ["a:tolist()"] = "a:totable()",
            ["a:rehsape(2)"] = "a:reshape()",
            ["print(a.shpae)"] = "a.shape",
            ["a.sum()"] = "a:sum(), with a colon",
            ["a.take { 1 }"] = "a:take(...), with a colon",
            ["gpu:zeros(3)"] = "gpu.zeros(...), with a dot",
            ["gpu:linspace(0, 1)"] = "gpu.linspace(...), with a dot",
            ["gpu.linalg:norm(a)"] = "gpu.linalg.norm(...), with a dot",
        } do
            local result = run(code)
            assert.equal(1, result.status)
            expect.contains(result.stderr, "snippet.lua:2: ", ("; did you mean %s?\n"):format(suggestion))
        end
    end)

    it("suggests nothing for other tables and other mistakes #statuses", function()
        for _, code in ipairs { "({}).linspce()", "gpu.qqqq()", "gpu.zeros()", "a:sum(9)", "error 'sum'" } do
            local result = run(code)
            assert.equal(1, result.status)
            assert.is_nil(result.stderr:find "did you mean", code)
        end
    end)
end)
