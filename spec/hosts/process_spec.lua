-- Settings that belong to the whole process, and so to the host.
local hosts = require "spec.support.hosts"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

describe("the host's process", function()
    local with_openblas = only.when(hosts.has_math_libraries(), "OpenBLAS")
    local with_mpi = only.when(only.has_mpi and not only.sanitized, "MPI and no sanitizers")

    with_openblas("takes signals on none of the threads that gpuops starts", function()
        local output = process.output(process.lua([[
            local a = gpuops.ones { 1000, 1000 }
            a:matmul(a + 1):sum()
            local SIGTERM, threads, open_to_signals = 15, 0, 0
            for name in require "lfs".dir "/proc/self/task" do
                if tonumber(name) then
                    local status <close> = assert(io.open("/proc/self/task/" .. name .. "/status"))
                    local blocked = tonumber(status:read "a":match "SigBlk:%s*(%x+)", 16)
                    threads, open_to_signals = threads + 1, open_to_signals + (~blocked >> (SIGTERM - 1) & 1)
                end
            end
            print(threads > 1, open_to_signals)
        ]], { env = { GPUOPS_DEVICE = "cpu", GPUOPS_THREADS = 2 } }))
        assert.equal("true\t1\n", output)
    end)

    only.when(native.has_nvrtc, "NVRTC")("keeps its signal handlers' flags through NVRTC's first compile", function()
        assert.equal("from itself\n", process.output(process.lua([[
            assert(package.loadlib(arg[1], "handle_termination"))()
            gpuops.eval(gpuops.empty(3) + 1)
            assert(gpuops.stats().compiles > 0)
            assert(package.loadlib(arg[1], "terminate_itself"))()
        ]], {
            args = { native.library "host" }, env = { GPUOPS_DEVICE = "nvrtc", GPUOPS_CACHE_DIR = temp.path "cache" },
        })))
    end)

    with_mpi("keeps no variable of ours after MPI has started", function()
        local variable = "OMPI_MCA_ess_singleton_isolated"
        assert.equal("nil\n", process.output(process.lua('require "gpuops.comm" print(os.getenv(arg[1]))',
            { args = { variable }, env = { [variable] = false } })))
    end)
end)
