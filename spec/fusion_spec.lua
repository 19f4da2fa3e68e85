-- When deferred work runs, as gpu.stats() shows it.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local layouts = require "spec.support.layouts"
local process = require "spec.support.process"

local function floats(list)
    return gpu.array(list, "float32")
end

local function launches(fn)
    return counted(fn).launches
end

local function is_pending(array)
    return gpu.explain(array) ~= ""
end

local function output_of(code, env)
    return process.output(process.lua("local gpu = gpuops\n" .. code, { env = env }))
end

local double = gpu.ElementwiseKernel("T x", "T y", "y = 2 * x")

describe("elementwise work", function()
    local x = floats { 1, 2, 3 }

    it("waits until it is read, then runs as one kernel with no temporary", function()
        local big, y = gpu.eval(gpu.ones(1 << 18, "float32")), nil
        collectgarbage()
        local deferred = counted(function() y = gpu.sqrt(double(big + 1) * big) - 3 end)
        assert.same({ 0, 0 }, { deferred.launches, deferred.bytes_in_use })
        local stored = counted(function() assert.equal(-1, y[77]) end)
        assert.same({ 1, big.nbytes }, { stored.launches, stored.bytes_in_use })
        assert.equal(0, launches(function() assert.equal(-1, y[78]) end))
    end)

    it("goes into the kernel of a reduction or an assignment", function()
        local squares = gpu.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0")
        local target = floats { 0, 0, 0, 0 }
        assert.equal(1, launches(function() assert.equal(15, (double(x) + 1):sum()) end))
        assert.equal(1, launches(function() assert.equal(29, squares(x + 1)) end))
        assert.equal(1, launches(function() target[{ { 2, 4 } }] = double(x) + 1; gpu.eval(target) end))
        assert.same({ 0, 3, 5, 7 }, target:totable())
    end)

    it("stays pending under a view or a broadcast, and is stored for a pointer", function()
        local y = x + 1
        assert.same({ { 5, 4, 3 }, { 6, 5, 4 } }, (y:flip(1) + floats { { 1 }, { 2 } }):totable())
        assert.is_true(is_pending(y))
        gpu.ElementwiseKernel("T *to, const T *from", "to[i] = from[i]")(floats { 0, 0, 0 }, y)
        assert.is_false(is_pending(y))
    end)

    it("shares one kernel among the arguments of eval, which returns them", function()
        local shared = x + 1
        local a, b = shared * x, shared - x
        assert.equal(1, launches(function() assert.same({ a, "text", b }, { gpu.eval(a, "text", b) }) end))
        assert.is_false(is_pending(a) or is_pending(b))
        assert.same({ { 2, 6, 12 }, { 1, 1, 1 } }, { a:totable(), b:totable() })
    end)

    it("is shown by explain, which runs nothing, and whose text has no scalar", function()
        local y, source = gpu.exp(double(x)) * 12345, nil
        assert.equal(0, launches(function() source = gpu.explain(y) end))
        expect.contains(source, "y = 2 * x", "exp", "multiply")
        assert.equal(source, gpu.explain(gpu.exp(double(x)) * 7))
    end)

    it("keeps what it reads, even if that is freed", function()
        local source = floats { 1, 2, 3 }
        local y = source + 1
        source:free()
        floats { 7, 7, 7 }
        assert.same({ 2, 3, 4 }, y:totable())
    end)

    it("is stored on its second use", function()
        local y = x + 1
        assert.equal(9, y:sum())
        assert.is_true(is_pending(y))
        assert.equal(1, launches(function() assert.equal(20, (y * x):sum()) end))
        assert.is_false(is_pending(y))
        assert.same({ 2, 3, 4 }, y:totable())
    end)

    it("is cut at 128 operations", function()
        local y = x
        assert.equal(0, launches(function() for _ = 1, 128 do y = y + 1 end end))
        assert.equal(1, launches(function() y = y + 1 end))
        assert.same({ 130, 131, 132 }, y:totable())
    end)

    it("is cut when it holds more than 12 large arrays, counting each once", function()
        local function large(value) return gpu.full(1 << 18, value, "float32") end
        local one, terms = large(1), {}
        for k = 1, 12 do
            terms[k] = large(k)
        end
        local y = one
        assert.equal(0, launches(function() for k = 1, 11 do y = y + terms[k] + one end end))
        assert.equal(1, launches(function() y = y + terms[12] end))
        assert.equal(90, y[1])
    end)

    it("is cut through all of a loop's variables at once", function()
        assert.equal(("%d\t1\t1\n"):format(602 // 128), output_of([[
            local position, speed = gpu.zeros(1 << 18, "int32"), gpu.ones(1 << 18, "int32")
            local before = gpu.stats().launches
            for _ = 1, 301 do
                speed = speed - position
                position = position + speed
            end
            print(gpu.stats().launches - before, position[1], speed[1])
        ]], { GPUOPS_FUSE = "always" }))
    end)

    it("compiles a handful of kernels for a loop that builds on its last result", function()
        local b, last = x, nil
        local work = counted(function()
            for _ = 1, 1000 do
                b = b + 1
                last = gpu.eval(b + x)
            end
        end)
        assert.same({ 1002, 1004, 1006 }, last:totable())
        assert.is_true(work.built <= 4)
        assert.equal(1000, work.launches)
    end)
end)

describe("a user's kernel runs at the call when it has", function()
    for reason, changes in pairs {
        ["a raw parameter"] = { in_params = "T x, raw T unused" },
        ["a preamble"] = { preamble = "// nothing" },
        ["options"] = { options = { "-DNOTHING" } },
        ["loop_prep"] = { loop_prep = "int unused = 0" },
        ["after_loop"] = { after_loop = "(void)n" },
        ["fuse = false"] = { fuse = false },
        ["a loop"] = { operation = "for (int k = 0; k < 2; k++) y += x" },
        ["printf"] = { operation = 'y = 2 * x; if (x < 0) printf("negative")' },
        ["asm"] = { operation = 'y = 2 * x; asm("")' },
    } do
        it(reason, function()
            local definition = { in_params = "T x, T unused", out_params = "T y", operation = "y = 2 * x" }
            for key, value in pairs(changes) do
                definition[key] = value
            end
            local y = gpu.ElementwiseKernel(definition)(floats { 1, 2 } + 1, floats { 0 })
            assert.is_false(is_pending(y))
            assert.same({ 4, 6 }, y:totable())
        end)
    end
end)

describe("a user's kernel that fuses", function()
    it("may have those words in comments and longer names", function()
        local kernel = gpu.ElementwiseKernel("T x", "T force", "force = x /* for now */")
        assert.is_true(is_pending(kernel(floats { 1 })))
    end)

    it("rounds a * b + c twice, and fma once", function()
        local both = gpu.ElementwiseKernel("T a, T c", "T y, T z", "y = a * a + c; z = fma(a, a, c)")
        local twice, once = both(floats { 1 + 2 ^ -12 }, -1)
        assert.same({ 2 ^ -11, 2 ^ -11 + 2 ^ -24 }, { twice[1], once[1] })
    end)
end)

describe("a pending result keeps the old values when its input is overwritten by", function()
    local zero_value = gpu.ElementwiseKernel("", "T x", "x = 0")
    local zero_raw = gpu.ElementwiseKernel("", "raw T x", "x[i] = 0")
    local zero_pointer = gpu.ElementwiseKernel("T *x", "x[i] = 0")

    for route, zero_first in pairs {
        ["fill"] = function(x) x:fill(0) end,
        ["assign"] = function(x) x:assign(x - x) end,
        ["an element"] = function(x) x[1] = 0 end,
        ["a range"] = function(x) x[{ { 1, -2 } }] = 0 end,
        ["a view of another dtype"] = function(x) x:view "uint8":fill(0) end,
        ["out"] = function(x) gpu.multiply(x, 0, { out = x }) end,
        ["a reduction's out"] = function(x) gpu.zeros({ 8, 2 }, "float32"):sum { axis = 2, out = x } end,
        ["a mask"] = function(x) x[x:lt(3)] = 0 end,
        ["an index array"] = function(x) x[gpu.array { 1, 3 }] = 0 end,
        ["put"] = function(x) x:put({ 1 }, 0) end,
        ["scatter_add"] = function(x) x:scatter_add({ 1 }, -1) end,
        ["a given output"] = zero_value,
        ["a raw output"] = function(x) zero_raw(x, { size = 1 }) end,
        ["a pointer"] = zero_pointer,
    } do
        it(route, function()
            for _, computed_before in ipairs { false, true } do
                local x = floats { 1, 2, 3, 4, 5, 6, 7, 8 }
                local view, y = x:flip(1), x + 1
                if computed_before then
                    assert.equal(44, y:sum())
                end
                zero_first(x)
                assert.same({ 2, 3, 4, 5, 6, 7, 8, 9 }, y:totable())
                assert.same({ 0, 0 }, { x[1], view[8] })
            end
        end)
    end
end)

describe("a write", function()
    it("goes in place when nothing pending reads the target", function()
        local x = floats(layouts.sample(5000))
        collectgarbage()
        local work = counted(function() gpu.eval(gpu.add(x, 1, { out = x })) end)
        assert.same({ 1, 0 }, { work.launches, work.bytes_in_use })
    end)

    it("is deferred like other work, and launched by synchronize", function()
        local x = floats { 1, 2, 3, 4 }
        assert.equal(0, launches(function() x[{ { 2, -1 } }] = 0 end))
        gpu.synchronize()
        assert.equal(0, launches(function() assert.same({ 1, 0, 0, 0 }, x:totable()) end))
    end)

    it("that moves a large array keeps every element around the target", function()
        for _, case in ipairs {
            { "uint8", { 2301, 2003 }, { { 2, -2 }, { 3, -2 } } },
            { "int32", { 103, 105, 107 }, { { -2, 2, -1 }, { 1, -3 }, { 4, -1 } } },
        } do
            local dtype, shape, inside = table.unpack(case)
            local x = gpu.ElementwiseKernel("", dtype .. " y", "y = i % 251") { size = shape }
            local expected = gpu.eval(x:copy())
            expected[inside] = 255
            local reader = x:copy()
            x[inside] = 255
            gpu.eval(x)
            assert.is_true(is_pending(reader))
            assert.is_true(gpu.array_equal(expected, x))
            assert.equal(250, reader:max())
        end
    end)

    it("from a transposed view of its target reads everything first", function()
        local values = layouts.sample(70 * 70)
        local matrix = layouts.matrix(values, 70, "float32")
        matrix:assign(matrix.T + 1)
        layouts.expect_flat(matrix, function(k) return values[(k - 1) % 70 * 70 + (k - 1) // 70 + 1] + 1 end)
    end)

    it("to one array as two outputs leaves the second", function()
        local x, both = floats { 1, 2 }, floats { 0, 0 }
        gpu.ElementwiseKernel("T x", "T p, T q", "p = x; q = -x")(x, both, both)
        assert.same({ -1, -2 }, both:totable())
    end)

    it("is made again with each turn's own scalars and arrays, when a loop comes round", function()
        local x, kept = floats { 0, 0, 0 }, {}
        for turn = 1, 6 do
            local y = floats { turn, turn, turn }
            x[{ { 2, 3 } }] = y[{ { 1, 2 } }] * turn
            kept[turn] = turn % 2 == 0 and x + 0 or gpu.eval(x + 0)
            gpu.eval(x)
        end
        for turn, array in ipairs(kept) do
            assert.same({ 0, turn * turn, turn * turn }, array:totable())
        end
    end)

    it("works on views that start one element in", function()
        local values = layouts.sample(4100)
        local x, y = floats(values), gpu.zeros(4100, "float32")
        gpu.add(x[{ { 2, -1 } }], x[{ { 1, -2 } }], { out = y[{ { 2, -1 } }] })
        layouts.expect_flat(y, function(k) return k > 1 and values[k] + values[k - 1] or 0 end)
    end)
end)

describe("a script", function()
    it("adds up 50 fresh arrays, each a tenth of the memory limit", function()
        assert.equal("1275.0\n", output_of [[
            gpu.memory.set_limit(40e6)
            local total = gpu.zeros(1e6, "float32")
            for k = 1, 50 do
                total = total + gpu.eval(gpu.full(1e6, k, "float32"))
            end
            print(total:min())
        ]])
    end)

    it("holds no more memory in pending results than their inputs would leave room for", function()
        assert.equal("820\n", output_of [[
            gpu.memory.set_limit(50e6)
            local masks, total = {}, 0
            for k = 1, 40 do
                masks[k] = gpu.arange(5e5):add(0):eval():lt(k)
            end
            for _, mask in ipairs(masks) do
                total = total + mask:sum()
            end
            print(total)
        ]])
    end)

    it("compiles few kernels for a loop over an array that takes nearly half of the memory", function()
        assert.equal("40.0\ttrue\n", output_of [[
            gpu.memory.set_limit(9e6)
            local x, least = gpu.zeros(1e6, "float32"), nil
            for _ = 1, 40 do
                x = x + 1
                least = x:min()
            end
            print(least, gpu.stats().compiles + gpu.stats().disk_hits <= 12)
        ]])
    end)

    it("stores the readers of an overwritten array before it runs out of memory", function()
        assert.equal("1000.0\t5000.0\n", output_of [[
            gpu.memory.set_limit(9e6)
            local x, sums = gpu.ones({ 1000, 1000 }, "float32"), {}
            for k = 1, 5 do
                sums[k] = x:sum { axis = 2, keepdims = true }
                x:assign(x + 1)
            end
            print(sums[1]:min(), sums[5]:min())
        ]])
    end)

    it("is told of a GPUOPS_FUSE that means nothing", function()
        expect.contains(process.lua("require 'gpuops'.zeros(1)", { env = { GPUOPS_FUSE = "yes" } }).stderr,
            "GPUOPS_FUSE", "always")
    end)

    it("gets the same bits fused and not, from scalars, math functions and sums", function()
        local script = [[
            local x = gpu.linspace(-3, 5, 70001, "float32")
            for _, factor in ipairs { 1 / 3, gpu.inf, gpu.nan } do
                local y = gpu.exp(gpu.sin(x * factor + x)) * x + x * factor
                io.write(gpu.where(y:isnan(), 7, y):tobytes())
            end
            print(("%a"):format((x * (1 / 3) + x):sum()))
        ]]
        assert.is_true(output_of(script, { GPUOPS_FUSE = "0" }) == output_of(script, { GPUOPS_FUSE = "always" }))
    end)
end)

describe("an error is raised at its own line, and changes nothing:", function()
    for fault, case in pairs {
        ["shapes that do not broadcast"] = { function(a) local _ = a + 1 + floats { 1, 2, 3 } end, "{2, 2}", "{3}" },
        ["a source that does not fit"] = { function(a) a:assign(floats { 1, 2, 3 } + 1) end, "{2, 2}", "{3}" },
        ["a subscript out of range"] = { function(a) a[{ 1, 3 }] = 0 end, "3", "range" },
        ["a ragged list"] = { function(a) a:assign { { 1, 2 }, { 3 } } end, "ragged" },
        ["a write through a broadcast view"] = { function(a) a:broadcast_to { 3, 2, 2 }:fill(0) end, "read-only" },
    } do
        it(fault, function()
            local a = floats { { 1, 2 }, { 3, 4 } }
            local line = debug.getinfo(case[1], "S").linedefined
            expect.error(function() case[1](a) end, "fusion_spec.lua:" .. line .. ":", table.unpack(case, 2))
            assert.same({ { 1, 2 }, { 3, 4 } }, a:totable())
        end)
    end
end)
