-- Ctrl-C during long calls that are not kernels.
local lfs = require "lfs"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

-- An environment in which the first compile sends SIGINT to those processes. A terminal would
-- send it both to the command, $PPID, and to the compiler, $$.
local function interrupting(processes)
    local compiler = temp.file(([[
        if [ ! -e "$PRESSED" ]; then touch "$PRESSED"; kill -INT %s; fi
        exec c++ "$@"
    ]]):format(processes), "compiler.sh")
    return {
        CXX = "sh " .. compiler, PRESSED = temp.path "pressed",
        GPUOPS_DEVICE = "cpu", GPUOPS_CACHE_DIR = temp.path "cache",
    }
end

describe("Ctrl-C", function()
    it("is caught by the pcall around a compile, which can be tried again", function()
        assert.matches("^false\t[^\n]*interrupted!\n6.0\n$", process.output(process.lua([[
            local x = gpuops.array { 1.0, 2.0, 3.0 }
            print(pcall(x.sum, x))
            print(x:sum())
        ]], { env = interrupting "$PPID $$" })))
    end)

    only.when(native.has_nvrtc, "NVRTC")("is caught by the pcall around NVRTC's first compile", function()
        -- The text looks for two headers that are pipes. The first shows that the compile has begun, and the
        -- second holds it until the signal has been sent. Macros hide them from the cache, which would open them.
        local first, second = temp.path "first", temp.path "second"
        process.output(process.run { "mkfifo", first, second })
        local script = temp.file([[
            local probes = '#define A "%s"\n#define B "%s"\n#if __has_include(A) + __has_include(B)\n#endif'
            local kernel = gpuops.ElementwiseKernel { in_params = "T x", out_params = "T y", operation = "y = x",
                preamble = probes:format(...) }
            print(pcall(function() kernel(gpuops.empty(3)) end))
        ]], "compile.lua")
        assert.matches("^false\t[^\n]*interrupted!\n$", process.output(process.run({ "sh", "-c", [[
            "$1" "$2" "$3" "$4" & exec 3>"$3"; kill -INT $!; exec 4<>"$4"; wait $!
        ]], "sh", process.command, script, first, second }, { env = { GPUOPS_DEVICE = "nvrtc" } })))
    end)

    it("stops write_csv before the end", function()
        -- The reader signals once the first byte has come, while most rows cannot have been written.
        local pipe, count = temp.path "pipe", temp.path "count"
        process.output(process.run { "mkfifo", pipe })
        local script = temp.file([[print(pcall(gpuops.write_csv, arg[1], gpuops.zeros(4e6, "int8")))]], "write.lua")
        local output = process.output(process.run { "sh", "-c", [[
            "$1" "$2" "$3" & { head -c 1 >/dev/null; kill -INT $!; wc -l >"$4"; } <"$3"; wait $!
        ]], "sh", process.command, script, pipe, count })
        assert.matches("^false\t[^\n]*interrupted!\n$", output)
        assert.is_true(tonumber(temp.read(count)) < 1e6)
    end)

    for _, case in ipairs { { "write_csv", "a.csv" }, { "save", "a.npy" }, { "imwrite", "a.png" } } do
        it("leaves the old file in place of what " .. case[1] .. " was writing", function()
            -- The array is pending, so its kernel is compiled during the call.
            local path = temp.file("old", case[2])
            assert.matches("^false\t[^\n]*interrupted!\n$", process.output(process.lua([[
                print(pcall(gpuops[arg[1] ], arg[2], gpuops.array({ { 1, 2 } }, "uint8") + 1))
            ]], { args = { case[1], path }, env = interrupting "$PPID" })))
            assert.equal("old", temp.read(path))
            for name in lfs.dir(path:match "(.*)/") do
                assert.is_nil(name:find "gpuops")
            end
        end)
    end
end)
