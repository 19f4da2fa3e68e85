-- gpuops_set_option, but for the two options of forbidding_spec.lua.
local expect = require "spec.support.expect"
local hosted = require "spec.support.hosted"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"
local watchful = require "spec.support.watchful"

local function cold(env)
    env = env or {}
    env.GPUOPS_CACHE_DIR = temp.path "cache"
    return { env = env }
end

describe("gpuops_set_option", function()
    it("refuses what it does not know, and lists what it does", function()
        expect.contains(hosted [[
            for _, option in ipairs { { "colour", "red" }, { "compile", "soon" }, { "files", "no" },
                { "device", "tpu" },
                { "memory_limit", "-1" }, { "memory_limit", "1 GB" }, { "files" }, { nil, "allow" } } do
                print(select(2, host.set_option(option[1], option[2])))
            end
        ]], 'memory_limit, compile, kernel_text or files, not "colour"', '"background" or "never", not "soon"',
            '"allow" or "forbid", not "no"', "tpu", 'not "-1"', 'not "1 GB"', "value is NULL", "name is NULL")
    end)

    it("chooses the device", function()
        assert.equal("emulator\n", hosted 'assert(host.set_option("device", "emulator")); print(gpu.zeros(1).device)')
    end)

    it("chooses the cache's folder, or none", function()
        local options, own = cold(), temp.path "own"
        options.args = { own }
        hosted([[
            assert(host.set_option("cache_dir", ""))
            gpu.array { 1, 2 }:sum()
            assert(host.set_option("cache_dir", arg[1]))
            gpu.array { 1, 2 }:max()
        ]], options)
        assert.is_nil(io.open(options.env.GPUOPS_CACHE_DIR))
        assert.is_true(#shell.lines { "find", own, "-type", "f" } > 0)
    end)
end)

describe("a memory limit", function()
    it("holds, however the script sets its own", function()
        assert.equal("true false true false false false true ", hosted [[
            local function fits(bytes) io.write(tostring((pcall(gpu.zeros, bytes, "uint8"))), " ") end
            assert(host.set_option("memory_limit", "8000000"))
            fits(7e6); fits(9e6)
            gpu.memory.set_limit(2e6); fits(1e6); fits(3e6)
            gpu.memory.set_limit(1e9); fits(9e6)
            gpu.memory.set_limit(nil); fits(9e6); fits(7e6)
        ]])
    end)

    it("counts temporaries, captures and every device", function()
        assert.equal("false false false true ", hosted [[
            local function fits(fn) io.write(tostring((pcall(fn))), " ") end
            assert(host.set_option("memory_limit", "8000000"))
            local x = gpu.zeros(5e6, "uint8")
            fits(gpu.compile(function() return x:cumsum():flip():cumsum()[1] end))
            fits(function() gpu.capture(function() x:assign(x:cumsum():flip():astype "uint8") end) end)
            fits(function() x:to "emulator" end)
            fits(function() assert(x:sum() == 0 and gpu.stats().bytes_peak <= 8e6) end)
        ]])
    end)

    it("lets a compiled call fit where the plain one does", function()
        assert.equal("21.0\n", hosted [[
            assert(host.set_option("memory_limit", "10000000"))
            local total = gpu.ones(250000)
            assert(host.call(function()
                for _ = 1, 20 do
                    local term = gpu.zeros(250000)
                    term[1] = 1
                    total:assign(total + term)
                end
            end))
            print(total[1])
        ]])
    end)

    it("is one state's alone", function()
        local limited = temp.file [[
            local gpu = require "gpuops"
            assert(require "interface".set_option("memory_limit", "4000000"))
            gpu.memory.set_limit(2e6)
            local kept = gpu.zeros(1e6, "uint8")
            return ("%s %s"):format(gpu.stats().bytes_in_use < 2e6, (pcall(gpu.zeros, 1.5e6, kept.dtype)))
        ]]
        assert.equal("true\ttrue false\ntrue\n", watchful.lua([[
            local gpu = require "gpuops"
            local kept = gpu.zeros(1e7, "uint8")
            print(require "host".in_new_state(...))
            print((pcall(gpu.zeros, 1e7, kept.dtype)))
        ]], { limited }))
    end)
end)

describe("compile = never", function()
    it("makes a missing kernel an error that names its operation and dtypes", function()
        expect.contains(hosted([[
            assert(host.set_option("compile", "never"))
            local x = gpu.array({ 1, 4 }, "float32")
            print(pcall(function() return gpu.sqrt(x):totable() end))
            print(gpu.stats().compiles)
            assert(host.set_option("compile", "wait"))
            print(gpu.sqrt(x)[2])
        ]], cold()), "false\t", "sqrt", "float32", "never", "\n0\n2.0\n")
    end)

    it("lets other arrays be read after a write that lacked its kernel", function()
        assert.equal("false\t5\tfalse\n", hosted([[
            assert(host.set_option("compile", "never"))
            local x = gpu.array { 1.0, 4 }
            print(host.call(function() x:assign(gpu.sqrt(x)) end), gpu.array { 5 }[1], (pcall(x.totable, x)))
        ]], cold()))
    end)
end)

describe("compile = background", function()
    -- Once HOLD exists, this compiler waits until it is gone. A frame that waited would never end.
    local function held_compiler()
        local script = temp.file('while [ -e "$HOLD" ]; do sleep 0.02; done; exec c++ "$@"', "compiler.sh")
        return cold { CXX = "sh " .. script, HOLD = temp.path "hold", GPUOPS_DEVICE = "cpu" }
    end

    for name, call in pairs { ["gpuops_call"] = "host.call", ["a plain call"] = "pcall" } do
        it("runs a frame by its parts until its kernel is built, in " .. name, function()
            assert.equal("true\ttrue\t1\n", hosted("local call = " .. call .. [[;
                assert(host.set_option("compile", "background"))
                local function frame(x, out) out:assign(gpu.sqrt(x * x + 1) * 2 + x); gpu.eval(out) end
                local function run(count)
                    local x, out = gpu.array { table.unpack({ 0.0, 0.75, 0, 0, 0 }, 1, count) }, gpu.zeros(count)
                    local launches = counted(function() assert(call(frame, x, out)) end).launches
                    assert(out[1] == 2 and out[2] == 3.25)
                    return launches
                end
                local first = run(3)
                assert(io.open(os.getenv "HOLD", "w")):close()
                local held = run(5)
                os.remove(os.getenv "HOLD")
                local last
                repeat last = run(5) until last == 1
                print(first > 1, held > 1, last)
            ]], held_compiler()))
        end)
    end

    it("lets the process end during a compile", function()
        assert.equal("9.0\n", hosted([[
            assert(host.set_option("compile", "background"))
            local x = gpu.array { 1.0, 2 }
            print(((x + 1) + (x + 1) + x)[2] + 1)
        ]], cold()))
    end)
end)
