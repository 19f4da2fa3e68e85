-- What a script sees when a kernel faults on a GPU, or the GPU's memory really runs out.
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"

local prologue = [=[
    local gpu = gpuops
    local on_cpu = gpu.array({ 1, 2, 3 }, { device = "cpu" })
    local x = gpu.array { 1, 2, 3 }
    local pending = gpu.array { 1, 2, 3 } + 1
    local harmless = gpu.ElementwiseKernel("int64 *x", "x[i] = x[i]", "harmless")
    local stray = gpu.ElementwiseKernel("int64 *x", "x[i + (1ll << 40)] = 0", "stray")
    local function report(work)
        print(select(2, pcall(work)))
    end
]=]

-- The lines that the script prints. It must exit cleanly.
local function lines_of(code, env)
    local result, lines = process.lua(prologue .. code, { env = env }), {}
    for line in process.output(result):gmatch "[^\n]+" do
        lines[#lines + 1] = line
    end
    assert.equal("", result.stderr)
    return lines
end

-- The second launch is the one that faults.
local after_a_fault = [[
    harmless(x)
    gpu.synchronize()
    report(function()
        stray(x)
        return (x * 2):sum()
    end)
]]

local function describe_faults(it, environment)
    it("names the likely kernel, and how to make sure", function()
        local message = lines_of(after_a_fault, environment {})[1]
        expect.contains(message, "snippet.lua:", "cuda:0 is lost", "illegal",
            "The likely kernel is stray.", "CUDA_LAUNCH_BLOCKING=1", "compute-sanitizer")
    end)

    it("is raised by the kernel's own call under CUDA_LAUNCH_BLOCKING", function()
        local message = lines_of(after_a_fault, environment { CUDA_LAUNCH_BLOCKING = 1 })[1]
        expect.contains(message, "snippet.lua:13:", "The kernel at fault is stray;")
    end)

    it("gives the same error from every later use of the GPU", function()
        local lines = lines_of(after_a_fault .. [[
            report(gpu.synchronize)
            report(function() return x[1] end)
            report(function() return pending:to "cpu" end)
            report(function() return tostring(gpu.sin(x)) end)
            report(function() return gpu.array { 4 } end)
            report(function() return on_cpu:to "cuda" end)
            report(function() return gpu.event() end)
            report(function() return gpu.matmul(x, x) end)
        ]], environment {})
        assert.equal(9, #lines)
        for _, line in ipairs(lines) do
            expect.contains(line, "cuda:0 is lost", "stray")
        end
    end)

    for _, ending in ipairs { "", "os.exit(0, true)", "os.exit(0)" } do
        it(("leaves the CPU working, and the process free to end (%s)"):format(ending), function()
            local lines = lines_of(after_a_fault .. [[
                gpu.use "cpu"
                local step = gpu.capture(function() on_cpu:assign(on_cpu * 2) end)
                gpu.stream():run(step)
                gpu.synchronize()
                x:free()
                gpu.memory.trim()
                print(on_cpu:sum())
            ]] .. ending, environment {})
            assert.equal("12", lines[2])
        end)
    end
end

describe("a kernel's fault on a GPU #faults", function()
    describe_faults(only.gpu, function(env) return env end)

    only.gpu("is laid to a raw kernel", function()
        expect.contains(lines_of [[
            local wild = gpu.SourceModule "__global__ void wild(long long *x) { x[1ll << 40] = 0; }"
            wild:get_function "wild" (x, { grid = 1, block = 1 })
            report(function() return pending:sum() end)
        ]][1], "cuda:0 is lost", "The likely kernel is wild.")
    end)

    only.gpu("is laid to a capture that holds the kernel", function()
        expect.contains(lines_of [[
            gpu.capture(function() stray(x) end)()
            report(gpu.synchronize)
        ]][1], "cuda:0 is lost", "one in a capture", "stray")
    end)
end)

describe("a fault from a #stand_in for the driver", function()
    describe_faults(only.when(native.has_nvrtc, "NVRTC"), function(env)
        env.FAKE_FAULT = 2
        return native.fake_gpu(env)
    end)
end)

describe("an error of a #stand_in driver", function()
    local it = only.when(native.has_nvrtc, "NVRTC")

    local function later_message(code)
        local env = native.fake_gpu { FAKE_FAULT = 2, FAKE_ERROR = code }
        return lines_of(after_a_fault .. "report(function() return gpu.event() and 'works' end)", env)[2]
    end

    it("loses the GPU, and blames a kernel only if one can be at fault", function()
        for _, code in ipairs { 226, 721 } do
            expect.contains(later_message(code), "cuda:0 is lost", "stray")
        end
        for _, code in ipairs { 214, 220, 810, 911 } do
            expect.contains(later_message(code), "cuda:0 is lost", "No kernel is at fault")
        end
    end)

    it("leaves the GPU working if cuda.h does not call it fatal", function()
        assert.equal("works", later_message(701))
    end)

    local header = io.open((os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/include/cuda.h")
    only.when(native.has_nvrtc and header, "cuda.h")("loses the GPU wherever cuda.h says to relaunch", function()
        local fatal = 0
        for comment, code in header:read "a":gmatch "/%*%*(.-)%*/%s*CUDA_ERROR_[%u_]+%s*= (%d+)" do
            if comment:gsub("[%s*]+", " "):find "terminated and relaunched" then
                expect.contains(later_message(code), "cuda:0 is lost")
                fatal = fatal + 1
            end
        end
        assert.is_true(fatal >= 8)
    end)
end)

describe("a stream or an event that a #stand_in driver has no room for", function()
    only.when(native.has_nvrtc, "NVRTC")("is made afresh the next time", function()
        local refusals = 0
        for refused = 1, 7 do
            local printed = process.output(process.lua([[
                local function work()
                    local x = gpuops.zeros(1)
                    gpuops.stream():run(gpuops.capture(function() x:fill(1) end))
                    gpuops.event():synchronize()
                end
                if not xpcall(work, print) then
                    work()
                end
            ]], { env = native.fake_gpu { FAKE_REFUSE = refused } }))
            refusals = refusals + (printed:find "out of memory" and 1 or 0)
        end
        assert.is_true(refusals >= 5, refusals .. " refusals")
    end)
end)

describe("idle memory on a #stand_in GPU of 1 GiB", function()
    only.when(native.has_nvrtc, "NVRTC")("leaves the driver half of that", function()
        local lines = lines_of([[
            local arrays = {}
            for k = 1, 9 do
                arrays[k] = gpu.empty(100 << 20, "uint8")
            end
            for _, array in ipairs(arrays) do
                array:free()
            end
            print(gpu.stats().bytes_pooled // (100 << 20))
        ]], native.fake_gpu())
        assert.equal("5", lines[1])
    end)
end)

describe("a GPU that is really full", function()
    local it = only.when(only.on_gpu and os.getenv "GPUOPS_TEST_WHOLE_GPU", "a GPU to itself")

    it("refuses each further need with an error, and works again once there is room", function()
        local lines = lines_of [[
            local m, hoard, refusal = gpu.eval(2 * gpu.eye(300)), {}, nil
            local uses = {
                function() return gpu.eval(gpu.ones(1 << 28) + 1)[-1] == 2 end,
                function() return (gpu.cos(0 * m) * 3):sum() == 270000 end,
                function() return gpu.matmul(m, m):trace() == 1200 end,
                function() return gpu.linalg.inv(m):trace() == 150 end,
                function() return gpu.fft.fft(m)[{ 1, 1 }].re == 2 end,
                function() return gpu.stream():run(gpu.sort, m):sum() == 600 end,
                function()
                    local total = gpu.zeros(1)
                    gpu.capture(function() total:assign(m:ravel():sum { keepdims = true }) end)()
                    return total[1] == 600
                end,
            }
            for bits = 34, 8, -2 do
                repeat
                    local made, array = pcall(gpu.empty, 1 << bits, "uint8")
                    hoard[#hoard + 1], refusal = made and array or nil, array
                until not made
            end
            print(refusal)
            print(gpu.stats().bytes_in_use)
            for _, use in ipairs(uses) do
                report(use)
            end
            hoard = nil
            for _, use in ipairs(uses) do
                report(use)
            end
            print(pending:sum())
        ]]
        expect.contains(lines[1], "out of memory on cuda:0")
        assert.is_true(tonumber(lines[2]) > 1 << 30)
        for line = 3, 9 do
            assert.is_truthy(lines[line] == "true" or lines[line]:find "memory", lines[line])
            assert.equal("true", lines[line + 7])
        end
        assert.equal("9", lines[17])
    end)
end)
