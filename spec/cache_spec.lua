local lfs = require "lfs"
local expect = require "spec.support.expect"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

-- Prints 10 + ADDEND, then the kernels compiled and those found on disk.
local script = [[
    local preamble, flag = ...
    local add = gpuops.ElementwiseKernel{ in_params = "int32 x", out_params = "int32 y",
        operation = "y = x + ADDEND", preamble = preamble, options = { flag } }
    local y = add(gpuops.array({ 10 }, "int32")):totable()[1]
    print(y, gpuops.stats().compiles, gpuops.stats().disk_hits)
]]

local function run_in(env, preamble, flag)
    local result = process.lua(script, { env = env, args = { preamble or "#define ADDEND 1", flag } })
    local value, compiles, hits = process.output(result):match "^(%d+)\t(%d+)\t(%d+)\n$"
    assert.equal("", result.stderr)
    local origin = hits == "0" and compiles ~= "0" and "compiled"
        or compiles == "0" and hits ~= "0" and "from disk"
    return ("%s %s"):format(value, origin or "mixed")
end

local function run(folder, preamble, flag)
    return run_in({ GPUOPS_CACHE_DIR = folder }, preamble, flag)
end

local function entries(folder)
    local paths = {}
    for name in lfs.dir(folder) do
        paths[#paths + 1] = name:find "^[^.]" and folder .. "/" .. name or nil
    end
    return paths
end

local function command(...)
    process.output(process.run { ... })
end

describe("the disk cache", function()
    local cache

    before_each(function()
        cache = temp.path "nested/cache"
    end)

    it("serves a later process, from a folder that is its owner's alone", function()
        assert.equal("11 compiled", run(cache))
        assert.equal("11 from disk", run(cache))
        assert.equal("rwx------", lfs.attributes(cache, "permissions"))
    end)

    it("tells kernels apart by their text and by their options", function()
        assert.equal("12 compiled", run(cache, "#define ADDEND 2"))
        assert.equal("13 compiled", run(cache, "#define ADDEND 3"))
        assert.equal("14 compiled", run(cache, "", "-DADDEND=4"))
        assert.equal("15 compiled", run(cache, "", "-DADDEND=5"))
        assert.equal("14 from disk", run(cache, "", "-DADDEND=4"))
    end)

    it("is filled by many processes at once", function()
        local start_six = 'for n in 1 2 3 4 5 6; do "$@" & done; wait'
        local result = process.run({ "sh", "-c", start_six, "sh", process.command,
            temp.file(script), "#define ADDEND 1" }, { env = { GPUOPS_CACHE_DIR = cache } })
        assert.equal("", result.stderr)
        assert.equal(6, select(2, result.stdout:gsub("11\t%d+\t%d+\n", "")))
        assert.equal("11 from disk", run(cache))
        for _, path in ipairs(entries(cache)) do
            assert.matches("%.kernel$", path)
        end
    end)

    local function flipping(position)
        return function(bytes)
            local at = position(#bytes)
            return bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 0x40) .. bytes:sub(at + 1)
        end
    end

    for _, damage in ipairs {
        { "is empty", function() return "" end },
        { "is cut short", function(bytes) return bytes:sub(1, #bytes // 2) end },
        { "has grown", function(bytes) return bytes .. "x" end },
        { "has a wrong length in its header", flipping(function() return 40 end) },
        { "has one wrong bit of code", flipping(function(size) return size // 2 end) },
    } do
        it("replaces an entry that " .. damage[1], function()
            run(cache)
            for _, path in ipairs(entries(cache)) do
                temp.write(path, damage[2](temp.read(path)))
            end
            assert.equal("11 compiled", run(cache))
            assert.equal("11 from disk", run(cache))
        end)
    end

    it("refuses another kernel's entry under this one's name", function()
        local other = temp.path "cache"
        run(cache)
        run(other, "#define ADDEND 2")
        for _, path in ipairs(entries(cache)) do
            temp.write(path, temp.read(entries(other)[1]))
        end
        assert.equal("11 compiled", run(cache))
    end)

    it("lies under XDG_CACHE_HOME, or else the home folder", function()
        local home, caches = temp.folder(), temp.folder()
        run_in { GPUOPS_CACHE_DIR = false, XDG_CACHE_HOME = caches, HOME = home }
        assert.equal("11 from disk", run(caches .. "/gpuops"))
        assert.is_nil(lfs.attributes(home .. "/.cache"))
        run_in { GPUOPS_CACHE_DIR = false, XDG_CACHE_HOME = false, HOME = home }
        assert.equal("11 from disk", run(home .. "/.cache/gpuops"))
    end)

    it("is done without when home is unset, read-only or not a folder", function()
        local read_only = temp.folder()
        command("chmod", "500", read_only)
        for _, home in ipairs { false, read_only, temp.file "" } do
            assert.equal("11 compiled",
                run_in { GPUOPS_CACHE_DIR = false, XDG_CACHE_HOME = false, HOME = home })
        end
    end)

    it("neither reads nor writes a folder that others can write", function()
        run(cache)
        local count = #entries(cache)
        command("chmod", "777", cache)
        assert.equal("11 compiled", run(cache))
        assert.equal("12 compiled", run(cache, "#define ADDEND 2"))
        assert.equal(count, #entries(cache))
        local info = process.gpuops({ "--info" }, { env = { GPUOPS_CACHE_DIR = cache } })
        expect.contains(info.stdout, cache, "only you can write")
    end)

    it("stays under 256 MiB by dropping the entries used longest ago", function()
        run(cache)
        for _, path in ipairs(entries(cache)) do
            lfs.touch(path, 1000, 1000)
        end
        local function old_entry(age_rank)
            return ("%s/%032x.kernel"):format(cache, age_rank)
        end
        for rank = 1, 20 do
            command("truncate", "--size=16M", old_entry(rank))
            lfs.touch(old_entry(rank), 2000 + rank, 2000 + rank)
        end
        local stranger = temp.write(cache .. "/notes.txt", "not an entry")
        lfs.touch(stranger, 1, 1)
        assert.equal("11 from disk", run(cache))

        run(cache, "#define ADDEND 2")
        assert.truthy(lfs.attributes(old_entry(1)), "one small write must not start a sweep")
        command("truncate", "--size=8192", cache .. "/.written") -- as after writing 32 MiB
        run(cache, "#define ADDEND 3")

        local total = 0
        for _, path in ipairs(entries(cache)) do
            total = total + lfs.attributes(path, "size")
        end
        assert.is_true(total <= 256 << 20)
        assert.is_nil(lfs.attributes(old_entry(1)))
        assert.truthy(lfs.attributes(old_entry(20)))
        assert.truthy(lfs.attributes(stranger))
        assert.equal("11 from disk", run(cache))
    end)

    describe("with included files", function()
        local headers

        before_each(function()
            headers = temp.folder()
            assert(lfs.mkdir(headers .. "/parts"))
            temp.write(headers .. "/parts/outer.h", '#pragma once\n # include "inner.h"\n')
            temp.write(headers .. "/parts/inner.h", "#define ADDEND 1\n")
        end)

        it("compiles again when one changes, however deep", function()
            local preamble, flag = "#include <parts/outer.h>", "-I" .. headers
            assert.equal("11 compiled", run(cache, preamble, flag))
            assert.equal("11 from disk", run(cache, preamble, flag))
            temp.write(headers .. "/parts/inner.h", "#define ADDEND 2\n")
            assert.equal("12 compiled", run(cache, preamble, flag))
        end)

        it("keeps a pure kernel that includes one", function()
            local pure = [[
                local add = gpuops.ElementwiseKernel { in_params = "int32 x", out_params = "int32 y", pure = true,
                    operation = "y = x + 1", preamble = "#include <cuda_fp16.h>" }
                print(add(gpuops.array({ 10 }, "int32"))[1], gpuops.stats().compiles > 0)
            ]]
            assert.equal("11\ttrue\n", process.output(process.lua(pure, { env = { GPUOPS_CACHE_DIR = cache } })))
            assert.equal("11\tfalse\n", process.output(process.lua(pure, { env = { GPUOPS_CACHE_DIR = cache } })))
        end)

        it("follows one that an option includes", function()
            local flag = "--pre-include=" .. headers .. "/parts/inner.h"
            assert.equal("11 compiled", run(cache, "", flag))
            temp.write(headers .. "/parts/inner.h", "#define ADDEND 2\n")
            assert.equal("12 compiled", run(cache, "", flag))
        end)

        it("keeps no kernel whose file is named by a macro", function()
            local preamble = '#define NAME "parts/inner.h"\n#include NAME'
            assert.equal("11 compiled", run(cache, preamble, "-I" .. headers))
            temp.write(headers .. "/parts/inner.h", "#define ADDEND 2\n")
            assert.equal("12 compiled", run(cache, preamble, "-I" .. headers))
        end)
    end)
end)
