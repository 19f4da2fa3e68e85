-- A host that forks while another of its threads is inside gpuops.
local gpu = require "gpuops"
local hosts = require "spec.support.hosts"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local host
setup(function() host = hosts.program "spec/native/forking_host.c" end)

-- The code runs once beforehand, so that each child finds its kernels on disk.
local function check_forks(forks, work, child)
    local options = { env = { GPUOPS_DEVICE = "cpu" } }
    process.output(process.lua(child, options))
    assert.equal(forks .. "\n", process.output(process.run({ host, forks, work, child }, options)))
end

-- The sanitizers' own allocator can stay locked in a child.
describe("a child of a busy process #forks", function()
    only.unsanitized("finds the pool, the streams and the tables unlocked", function()
        check_forks(600, [[
            local x = gpuops.ones(8)
            for i = 1, 100 do gpuops.eval(x + i) gpuops.stream() gpuops.stats() end
        ]], "assert((gpuops.ones(8) + 1):sum() == 16)")
    end)

    only.unsanitized("can load kernels while its parent was loading them", function()
        local module = [[
            local x = gpuops.zeros(1, "int32")
            local module = gpuops.SourceModule [=[
                __device__ int calls;
                extern "C" __global__ void count(int *x) { *x = ++calls; }]=]
            module:get_function "count"(x, { block = 1 })
            assert(x[1] == 1)
        ]]
        check_forks(50, module .. "KEPT = KEPT or {} KEPT[#KEPT % 200 + 1] = module", module)
    end)

    only.unsanitized("can read files", function()
        local archive, table_file = temp.path "a.npz", temp.file("é\n1\n", "a.csv")
        gpu.save(archive, { a = gpu.ones(1) })
        local read = ("assert(gpuops.load(%q).a[1] == 1 and gpuops.read_csv(%q).size == 1)"):format(archive, table_file)
        check_forks(300, read, read)
    end)

    local with_libraries = only.when(hosts.has_math_libraries() and not only.sanitized,
        "FFTW, OpenBLAS and no sanitizers")

    with_libraries("can multiply matrices, and so can its parent", function()
        local product = "local a = gpuops.ones { 200, 200 } assert(a:matmul(a):min() == 200)"
        check_forks(40, product, product)
    end)

    with_libraries("can plan and run transforms", function()
        local transform = [[
            local length = math.random(2, 3000)
            assert(math.abs(gpuops.fft.fft(gpuops.ones(length, "complex128")):real()[1] - length) < 1e-6)
        ]]
        check_forks(60, transform, transform)
    end)
end)
