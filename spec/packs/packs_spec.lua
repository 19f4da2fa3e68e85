-- Programs that run from a pack. Their results must be those of a run that compiles its kernels.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local hosted = require "spec.support.hosted"
local lfs = require "lfs"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local APPLICATION = "spec/packs/application.lua"

-- The environment of a customer's machine.
local function bare(pack, env)
    env = env or {}
    env.CXX, env.GPUOPS_CACHE_DIR, env.GPUOPS_PACK = "no-such-compiler", temp.path "cache", pack
    env.LD_PRELOAD = not only.sanitized and native.library "without_nvrtc" or nil
    return env
end

local function make_pack(code, path, ...)
    path = path or temp.path "small.pack"
    process.output(process.lua(code, { flags = { "--pack", path, ... } }))
    return path
end

local function small_pack(path)
    return make_pack("print(gpuops.sqrt(gpuops.array { 4.0, 9.0 })[1])", path)
end

describe("an application with a pack", function()
    local pack = temp.path "application.pack"

    local function check(args, env)
        local from_pack = process.script(APPLICATION, { args = args, env = bare(pack, env) })
        assert.is_true(process.output(process.script(APPLICATION, { args = args })) == process.output(from_pack))
        assert.equal("0 compiles\n", from_pack.stderr)
    end

    only.unsanitized("runs with no compiler", function()
        process.output(process.script(APPLICATION, { flags = { "--pack", pack }, args = { 40, 50 } }))
        check { 40, 50 }
    end)

    only.unsanitized("runs at sizes that it has not seen", function()
        check { 2, 3 }
        check { 301, 1030 }
    end)

    only.unsanitized("runs its operations in other orders and layouts", function()
        check { 40, 50, "reordered" }
    end)

    only.gpu("cannot run without it on such a machine #statuses", function()
        local result = process.script(APPLICATION, { args = { 2, 3 }, env = bare(false, { GPUOPS_DEVICE = "cuda" }) })
        assert.equal(1, result.status)
        expect.contains(result.stderr, "libnvrtc")
    end)
end)

describe("a pack", function()
    local JOB = "print(gpuops.sqrt(gpuops.array { 1.0, 16.0, 4.0 })[2], gpuops.stats().compiles)"

    it("is taken from a path, or from a host's bytes", function()
        local options = { env = bare(false, { GPUOPS_DEVICE = gpu.device() }), args = { small_pack() } }
        assert.equal("4.0\t0\n", hosted("gpu.use_pack(arg[1]); " .. JOB, options))
        assert.equal("4.0\t0\n", hosted("assert(host.use_pack(io.open(arg[1]):read 'a')); " .. JOB, options))
    end)

    it("that lacks a kernel has it compiled, or else names its operation and dtypes", function()
        local pack, code = small_pack(), "print(gpuops.exp(gpuops.array({ 0, 1 }, 'float32'))[1])"
        assert.equal("1.0\n", process.output(process.lua(code, { env = { GPUOPS_PACK = pack } })))
        local result = process.lua(code, { env = bare(pack) })
        if not (only.sanitized and only.on_gpu) then
            expect.contains(result.stderr, "snippet.lua:1:", "exp", "float32", "pack")
        end
    end)

    for _, case in ipairs {
        { "a gather in a compiled call", "m[1][at]", "gpuops.compile(function() return m[1][at] end)()" },
        { "a sort of columns", "m:sort()", "m.T:sort()" },
        { "a product with a vector", "m:matmul(m)", "m:flip():matmul(m):matmul(m[1])" },
        { "nonzero of a vector", "m:nonzero()", "m[1]:nonzero()" },
        { "a pad wider than its array", "m:pad(1, 'wrap')", "m:pad(3, 'wrap')" },
        { "the deviation of a constant", "m:std()", "m[{ 1, { 1, 1 } }]:std()" },
    } do
        only.unsanitized("serves " .. case[1] .. ", where the warm-up took another road", function()
            local code = "local m, at = gpuops.array { { 3.0, 1 }, { 0, 5 } }, gpuops.array { 2 } print(%s)"
            assert.equal(process.output(process.lua(code:format(case[3]))),
                process.output(process.lua(code:format(case[3]), { env = bare(make_pack(code:format(case[2]))) })))
        end)
    end

    it("is added to by each run", function()
        local pack = make_pack("print(gpuops.exp(gpuops.array { 0.0, 1 })[1])", small_pack())
        assert.equal("4.0\t0\n1.0\n", process.output(
            process.lua(JOB .. " print(gpuops.exp(gpuops.array { 0.0, 1 })[1])", { env = bare(pack) })))
    end)

    it("stays as it was after a run that fails or is killed", function()
        local pack = small_pack()
        local before = temp.read(pack)
        for _, ending in ipairs { "error 'failed'", "os.exit(3)", "os.execute 'kill -KILL $PPID'" } do
            local result = process.lua("print(gpuops.exp(gpuops.array { 0.0, 1 })[1]) " .. ending,
                { flags = { "--pack", pack } })
            assert.not_equal(0, result.status)
            assert.is_true(before == temp.read(pack))
        end
    end)

    it("replaces the old file in one step", function()
        local pack = small_pack()
        local before, old_file <close> = temp.read(pack), assert(io.open(pack, "rb"))
        make_pack("print(gpuops.exp(gpuops.array { 0.0, 1 })[1])", pack)
        assert.is_true(before == old_file:read "a" and #temp.read(pack) > #before)
        for name in lfs.dir(pack:match "(.*)/") do
            assert.is_true(name == "small.pack" or name:find "^%.%.?$" ~= nil)
        end
    end)

    it("does not overwrite another kind of file", function()
        local notes = temp.file "my notes"
        expect.contains(process.lua("", { flags = { "--pack", notes } }).stderr, "not a pack")
        assert.equal("my notes", temp.read(notes))
    end)

    it("that is truncated or altered is refused #statuses", function()
        local bytes = temp.read(small_pack())
        for _, length in ipairs { 12, 70, #bytes // 2, #bytes - 1 } do
            expect.error(function() gpu.use_pack(temp.file(bytes:sub(1, length), "cut.pack")) end, "cut.pack",
                "truncated")
        end
        for _, place in ipairs { 1, 9, 20, 50, 100, #bytes // 2, #bytes } do
            local altered = bytes:sub(1, place - 1) .. string.char(bytes:byte(place) ~ 1) .. bytes:sub(place + 1)
            expect.error(function() gpu.use_pack(temp.file(altered)) end, "damaged")
        end
        expect.error(function() gpu.use_pack(temp.file(bytes .. "\n")) end, "damaged")
        expect.error(function() gpu.use_pack(temp.path "absent.pack") end, "absent.pack", "No such file")
        local result = process.lua("print(gpuops.ones(1))", { env = { GPUOPS_PACK = temp.file(bytes:sub(1, 999)) } })
        assert.equal(1, result.status)
        expect.contains(result.stderr, "GPUOPS_PACK", "truncated")
    end)

    it("of another version is refused, with both versions", function()
        -- The magic, the XXH3 hash of the rest, and the version.
        local path = temp.file(("<c8 i8 c64"):pack("GPUOPACK", 0xf7be4c1076c74043, "0.0.7"))
        expect.error(function() gpu.use_pack(path) end, "version 0.0.7", "version " .. gpu._VERSION:match "[%d.]+")
    end)
end)

describe("--target", function()
    local with_nvrtc = only.when(native.has_nvrtc, "NVRTC")
    local WARM_UP = "print(gpuops.sqrt(gpuops.array { 4.0, 9.0 })[1], gpuops.device())"

    with_nvrtc("packs each card's code, and PTX for newer ones, with or without a card", function()
        local bytes = temp.read(make_pack(WARM_UP, nil, "--target", "sm_80,sm_90"))
        for _, target in ipairs { "sm_80\0", "sm_90\0", "compute_90\0", ".target sm_90" } do
            assert.truthy(bytes:find(target, 1, true), target)
        end
    end)

    only.gpu("gives a card what it needs from a run on the emulator", function()
        for _, target in ipairs { "sm_75", "sm_80,sm_90" } do
            local pack = make_pack(WARM_UP, nil, "--device", "emulator", "--target", target)
            assert.matches("^2.0\tcuda", process.output(process.lua(WARM_UP, { env = bare(pack) })))
        end
    end)

    it("refuses what is no architecture, and needs --pack", function()
        expect.contains(process.lua("", { flags = { "--pack", temp.path "p", "--target", "hopper" } }).stderr, "hopper")
        expect.contains(process.lua("", { flags = { "--target", "sm_90" } }).stderr, "--pack")
    end)
end)
