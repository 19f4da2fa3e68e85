-- gpuops.comm under a real mpirun, on this machine alone.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local build = process.command:match "(.*)/"
local has_mpi = only.has_mpi and process.run { "mpirun", "--version" }.status == 0
local is_plain = (os.getenv "GPUOPS_TEST_SANITIZE" or "") == ""
local has_nccl = package.loadlib("libnccl.so.2", "ncclGetVersion") ~= nil
local with_mpi = only.when(has_mpi, "MPI")

local function mpirun(ranks, words, env)
    return process.run({ "timeout", 120, "mpirun", "-n", ranks, table.unpack(words) }, { env = env })
end

local function job(ranks, code, env)
    local script = temp.file('local comm = require "gpuops.comm"\n' .. code, "job.lua")
    return mpirun(ranks, { process.command, script }, env)
end

local function check_calls(ranks, transport, checks, env)
    local words = { process.command, "spec/ranks/calls.lua", table.unpack(checks) }
    local result = ranks and mpirun(ranks, words, env) or process.run(words, { env = env })
    expect.contains(process.output(result), ("%d by %s: %s\n"):format(ranks or 1, transport, table.concat(checks, " ")))
    return result
end

local MOVING = { "moves", "sums", "messages" }
local EVERYTHING = { "moves", "sums", "messages", "values", "dtypes", "edges", "layouts", "errors" }

describe("the calls", function()
    with_mpi("work on one rank with no launcher", function()
        check_calls(nil, only.on_gpu and has_nccl and "nccl" or "mpi", only.on_gpu and EVERYTHING or MOVING)
    end)

    with_mpi("agree with plain Lua on three ranks, and fail on all or none", function()
        check_calls(3, "mpi", EVERYTHING, { GPUOPS_NCCL = 0 })
    end)

    only.when(has_mpi and os.getenv "GPUOPS_TEST_LARGE_MESSAGES", "MPI, 30 GB and GPUOPS_TEST_LARGE_MESSAGES=1")(
        "carry over 2 GB", function()
            check_calls(2, "mpi", { "large" }, { GPUOPS_DEVICE = "cpu" })
        end)
end)

describe("the heat example", function()
    with_mpi("gives the same plate and residual on 1, 2 and 3 ranks", function()
        local plates, reports = {}, {}
        for ranks = 1, 3 do
            local path = temp.path "plate.npy"
            local result = mpirun(ranks, { process.command, "examples/heat_ranks.lua", 33, 20, path })
            reports[ranks], plates[ranks] = process.output(result), gpu.load(path)
            assert.same({ 33, 33 }, { table.unpack(plates[ranks].shape) })
            assert.equal(plates[1]:tobytes(), plates[ranks]:tobytes())
            assert.equal(reports[1], reports[ranks])
        end
        expect.close((1 - 1.6 * math.sin(math.pi / 64) ^ 2) ^ 20, plates[3][{ 17, 17 }], 1e-5)
    end)
end)

describe("a job", function()
    local FAILING = 'if comm.rank == 1 then error "rank one gives up" end while true do end'

    local function ends_with(result, ...)
        assert.equal(1, result.status)
        expect.contains(result.stderr, ...)
    end

    with_mpi("ends with the message of a rank that fails", function()
        ends_with(job(2, FAILING), "job.lua:2: rank one gives up", "rank 1 has failed")
    end)

    only.when(has_mpi and is_plain and process.run { "lua5.4", "-v" }.status == 0, "MPI, lua5.4 and no sanitizers")(
        "ends so under the stock interpreter", function()
            local words = { "lua5.4", "-e", 'local comm = require "gpuops.comm" ' .. FAILING }
            ends_with(mpirun(2, words, { LUA_CPATH = build .. "/?.so" }), "rank one gives up")
        end)

    with_mpi("does not wait for a rank that has ended", function()
        ends_with(job(2, "if comm.rank == 0 then comm.barrier() end"), "rank 1 has ended while others wait")
        ends_with(job(2, "if comm.rank == 0 then comm.recv(1) end"), "job.lua:2: recv: rank 1 has ended")
        ends_with(job(2, "if comm.rank == 0 then comm.send(5, 1) end"), "rank 1 has ended without receiving")
    end)
end)

describe("with stand-ins for the GPUs", function()
    local mpi_flags = shell.first_line { "pkg-config", "--silence-errors", "--cflags", "--libs", "mpi-c" }
    local can_fake = has_mpi and native.has_nvrtc and mpi_flags and mpi_flags ~= ""
    local with_fakes = only.when(can_fake, "MPI, its headers and NVRTC")

    local function build_fake_nccl(...)
        local path = temp.path "libnccl.so.2"
        local words = { "cc", "-shared", "-fPIC", "-Isrc", "-o", path, "spec/native/fake_nccl.c", ... }
        for flag in mpi_flags:gmatch "%S+" do
            words[#words + 1] = flag
        end
        process.output(process.run(words))
        return path:match "(.*)/"
    end

    local function fake_gpus(count)
        local env = native.fake_gpu { FAKE_GPUS = count }
        env.LD_LIBRARY_PATH = build_fake_nccl() .. ":" .. env.LD_LIBRARY_PATH
        return env
    end

    with_fakes("ranks that have a GPU each use NCCL", function()
        expect.contains(check_calls(2, "nccl", MOVING, fake_gpus(2)).stderr,
            "ncclAllReduce", "ncclBroadcast", "ncclAllGather", "ncclSend", "ncclRecv")
    end)

    with_fakes("ranks take GPUs in turn, and use MPI if any is shared", function()
        local result = job(3, [[
            local total = comm.allreduce(gpuops.array { comm.rank })
            print(comm.rank, total.device, total[1], comm.transport)
        ]], fake_gpus(2))
        expect.contains(process.output(result), "0\tcuda:0\t3\tmpi", "1\tcuda:1\t3\tmpi", "2\tcuda:0\t3\tmpi")
    end)

    only.when(can_fake and io.open "/usr/local/cuda/include/nccl.h", "MPI's and NCCL's headers")(
        "our declarations agree with NCCL's", function()
            assert.is_string(build_fake_nccl("-DGPUOPS_TOOLKIT_TYPES", "-I/usr/local/cuda/include",
                "-include", "cuda.h", "-include", "nvrtc.h"))
        end)

    only.when(native.has_nvrtc, "NVRTC")("a copy between GPUs is a peer copy, ordered on both streams", function()
        local output = process.output(process.lua([[
            local rows = gpuops.array { { 1, 2 }, { 3, 4 } }
            for row = 1, 2 do
                local moved = rows[row]:to "cuda:1"
                print(moved.device, table.concat(moved:totable(), " "))
            end
        ]], { env = native.fake_gpu { FAKE_GPUS = 2, FAKE_PEERS = 1 } }))
        assert.equal("1 waits for 0\n1 reaches 0\n1 copies from 0\n0 waits for 1\ncuda:1\t1 2\n"
            .. "1 waits for 0\n1 copies from 0\n0 waits for 1\ncuda:1\t3 4\n", output)
    end)
end)

describe("without its library", function()
    with_mpi("gpuops.comm says what is missing, and the rest works", function()
        local lone = temp.path "gpuops"
        process.output(process.run { "cp", process.command, lone })
        local result = process.run { lone, "-e", 'print(select(2, pcall(require, "gpuops.comm")), #gpuops.zeros(3))' }
        expect.contains(process.output(result), "libgpuops-comm.so is built where MPI is installed", "\t3\n")
    end)
end)
