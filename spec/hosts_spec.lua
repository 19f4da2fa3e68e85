-- Whole programs that embed gpuops.
local expect = require "spec.support.expect"
local hosts = require "spec.support.hosts"
local lfs = require "lfs"
local only = require "spec.support.only"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local function succeeds(...)
    return process.run { ... }.status == 0
end

local sanitized = (os.getenv "GPUOPS_TEST_SANITIZE" or "") ~= ""
local with_nvcc = only.when(only.on_gpu and not sanitized and succeeds("nvcc", "--version"),
    "a GPU, nvcc and no sanitizers")

describe("the smallest host", function()
    it("has its array changed in place", function()
        assert.same({ status = 0, stdout = "0.1 0.2 0.3 0.4\n", stderr = "" },
            process.run { hosts.program "examples/embed/smallest.c" })
    end)
end)

local function mean_height(frames, count)
    local total, dt = 0, 1 / 60
    for k = 1, count do
        local height = (k - 0.5) / count
        local velocity = height
        for _ = 1, frames do
            velocity = velocity - 9.8 * dt
            height = height + velocity * dt
            if height < 0 or height > 1 then
                height, velocity = height < 0 and -height or 2 - height, -0.8 * velocity
            end
        end
        total = total + height
    end
    return total / count
end

local function check_particles(program)
    local output = process.output(process.run { program, "examples/embed/particles.lua", 50, 1000 })
    expect.close(mean_height(50, 1000), tonumber(output:match "mean height (%S+)"), 0, 1e-3)
    assert.matches("overhead %-?[%d.]+ us", output)
end

describe("the particle host", function()
    local program
    setup(function() program = hosts.program "examples/embed/particles.c" end)

    it("simulates on the CPU as plain Lua does", function()
        check_particles(program)
    end)

    with_nvcc("simulates on its own CUDA stream", function()
        check_particles(hosts.program("examples/embed/particles.c",
            { compiler = "nvcc", flags = { "-DWITH_CUDA" } }))
    end)

    it("outlives a script that does not parse and one that fails, and loads each change", function()
        local path = temp.path "step.lua"
        temp.write(path, ([[
            local function write(code) local file <close> = io.open(%q, "w") file:write(code) end
            local frame = 0
            return function()
                frame = frame + 1
                if frame == 1 then write "not Lua" end
                if frame == 100 then
                    write "return function(position) position:fill(0.25) end"
                    error "a broken step"
                end
            end
        ]]):format(path))
        local result = process.run { program, path, 200, 10 }
        assert.matches("^loaded .*\nloaded .*\nmean height 0.25000\n", process.output(result))
        assert.matches("near 'not'\nthe step stays as it was\n[^\n]*a broken step\npaused[^\n]*\n$",
            result.stderr)
    end)
end)

describe("a CUDA host", function()
    with_nvcc("shares memory in stream order, and keeps its context", function()
        local program = hosts.program("spec/native/cuda_host.cu",
            { compiler = "nvcc", flags = { "-lcuda", "-arch=native" } })
        assert.equal("done\n", process.output(process.run { program }))
    end)
end)

describe("DLPack", function()
    local function has(name)
        return succeeds(python.command, "-c",
            "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))", name)
    end

    for _, producer in ipairs { "numpy", "cupy", "torch" } do
        local can_run = not sanitized and (producer == "numpy" or only.on_gpu and has(producer))
        only.when(can_run, producer .. ", its device and no sanitizers")(
            ("passes %s's arrays in and out at the same address"):format(producer), function()
            local bundled = hosts.folder .. "/lib/liblua5.4.so.0"
            local lua = lfs.attributes(bundled) and bundled or "liblua5.4.so.0"
            assert.equal("done\n", python.script("spec/native/dlpack_host.py", lua,
                hosts.folder .. "/libgpuops.so", producer))
        end)
    end
end)

describe("many states on many threads", function()
    local ALL_RIGHT = { status = 0, stdout = "39 of 39\n", stderr = "" }

    it("share kernels and tensors", function()
        local env = { GPUOPS_DEVICE = not only.on_gpu and "cpu" or nil }
        assert.same(ALL_RIGHT, process.run({ hosts.program "spec/native/threads.c" }, { env = env }))
    end)

    local function has_thread_sanitizer()
        local program = temp.path "empty"
        return succeeds("cc", "-fsanitize=thread", "-o", program, temp.file("int main(void) {}", "empty.c"))
            and succeeds(program)
    end

    only.when(not sanitized and lfs.attributes "Makefile" and has_thread_sanitizer(),
        "the Makefile, ThreadSanitizer and no other")("race on nothing, from a cold cache", function()
        local library = hosts.folder .. "/sanitize-thread/libgpuops.a"
        process.output(process.run({ "make", "-j2", "SANITIZE=thread", "CFLAGS=-O0 -g",
            "BUILD=" .. hosts.folder, library }, { env = { MAKEFLAGS = false } }))
        local program = hosts.program("spec/native/threads.c",
            { library = library, flags = { "-fsanitize=thread" } })
        local env = { GPUOPS_DEVICE = "cpu", GPUOPS_THREADS = 3, GPUOPS_CACHE_DIR = temp.path "cache" }
        assert.same(ALL_RIGHT, process.run({ program }, { env = env }))
    end)
end)
