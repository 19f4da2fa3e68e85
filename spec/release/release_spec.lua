-- The two promises: a program written for 0.1.0 keeps working, with the same draws from a seed, and
-- the files that 0.1.0 wrote open whole. record.lua made the folder that this reads.
local gpu = require "gpuops"
local contents = require "spec.release.contents"
local draws = require "spec.release.draws"
local expect = require "spec.support.expect"
local hosts = require "spec.support.hosts"
local names = require "spec.release.names"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local FOLDER = "spec/release/0.1.0/"

local function name_set(listing)
    local set = {}
    for owner, members in listing:gmatch "([^\n:]+):([^\n]*)" do
        for name in members:gmatch "%S+" do
            set[owner .. ": " .. name] = true
        end
    end
    return set
end

local function assert_holds(wanted, array)
    assert.equal(gpu.dtype(wanted[2]), array.dtype)
    expect.close(wanted[1], array, 0)
end

describe("the interface of 0.1.0", function()
    it("keeps every name, option, flag and C function", function()
        local released = temp.read(FOLDER .. "names.txt")
        local lost = name_set(released)
        assert.is_true(lost["options of gpuops.sum: keepdims"] and lost["Array: sum"] and lost["flags: --device"])
        for name in pairs(name_set(names(process.command, released))) do
            lost[name] = nil
        end
        assert.same({}, lost)
    end)

    only.when(only.has_mpi, "MPI")("keeps the names of gpuops.comm #statuses", function()
        assert.equal("", process.output(process.lua [[
            local comm = require "gpuops.comm"
            local released = "rank size local_rank transport allreduce broadcast allgather scatter send recv"
            for name in (released .. " sendrecv barrier"):gmatch "%S+" do
                io.write(comm[name] == nil and name or "")
            end
        ]]))
    end)

    it("keeps the meaning of the flags", function()
        local result = process.gpuops({
            "-E", "-W", "--device=cpu", "--profile", "-l", "text=string", "-e", "warn(text.upper 'heard')", "-", "word",
        }, { stdin = "print(gpuops.device(), gpuops.arange(4):sum(), ...)", env = { LUA_INIT = "os.exit(3)" } })
        assert.equal("cpu\t6\tword\n", process.output(result))
        expect.contains(result.stderr, "HEARD", "sum")
    end)
end)

describe("a C host of 0.1.0", function()
    local function check(options)
        local printed = process.output(process.run { hosts.program("spec/release/host.c", options) })
        assert.equal("lent 10 60 -1, released 1\n"
            .. "borrowed int64 on cpu, 2 axes, 2 x 3, strides 24 8, readonly 0, last 10\n", printed)
    end

    it("builds with today's header, and runs", function()
        check { flags = { "-Wall", "-Wextra", "-Werror" } }
    end)

    it("built with its own header, runs on today's shared library", function()
        check {
            library = hosts.folder .. "/libgpuops.so.0",
            flags = { "-include", FOLDER .. "gpuops.h", "-Wl,-E,-rpath," .. hosts.folder },
        }
    end)
end)

describe("a file of 0.1.0 opens whole:", function()
    for _, name in ipairs { "stored.npz", "compressed.npz" } do
        it(name, function()
            local archive = gpu.load(FOLDER .. name)
            for member, wanted in pairs(contents.arrays) do
                assert_holds(wanted, archive[member])
            end
        end)
    end

    for _, name in ipairs(contents.alone) do
        it(name .. ".npy", function()
            assert_holds(contents.arrays[name], gpu.load(FOLDER .. name .. ".npy"))
        end)
    end

    for name, wanted in pairs(contents.tables) do
        it(name, function()
            local data, header = gpu.read_csv(FOLDER .. name, { dtype = wanted[2] })
            assert_holds(wanted, data)
            assert.same(wanted[3].names, header)
        end)
    end

    for name, wanted in pairs(contents.pictures) do
        it(name, function()
            assert_holds(wanted, gpu.imread(FOLDER .. name))
        end)
    end
end)

describe("a seed gives the draws of 0.1.0 for", function()
    local drawn = draws()
    for name, released in pairs(gpu.load(FOLDER .. "draws.npz")) do
        it(name, function()
            assert.equal(released.dtype, drawn[name].dtype)
            if name:find "^normal" then
                -- The last bits of the logarithm and the cosine are the device's own.
                local step = gpu.finfo(released.dtype).eps
                local slack = released.itemsize == 2 and step or 16 * step
                expect.close(released, drawn[name], slack, slack)
            else
                assert.same(released:totable(), drawn[name]:totable())
            end
        end)
    end
end)
