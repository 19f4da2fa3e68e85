local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local layouts = require "spec.support.layouts"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local Kernel = gpu.ElementwiseKernel
local expect_flat, sample = layouts.expect_flat, layouts.sample

-- Either side of a vector, a warp, a block and a host thread's share.
local LENGTHS = { 1, 3, 4, 5, 31, 33, 63, 64, 65, 255, 1023, 1025, 4099, 70001 }

local function floats(list)
    return gpu.array(list, "float32")
end

local function longs(list)
    return gpu.array(list, "int64")
end

local blend = Kernel { in_params = "T x, T y, T t", out_params = "T z", operation = "z = x + t * (y - x)",
    name = "blend" }
local accumulate = Kernel("T x", "T total", "total += x", "accumulate")
local pick = Kernel { arguments = "T *to, const I *at, const T *from", operation = "to[i] = from[at[i]]",
    name = "pick" }
local mark = Kernel("long *out, long base", "out[i] += base + i", "mark")

describe("a value-style ElementwiseKernel", function()
    it("computes every element, at any length", function()
        for _, length in ipairs(LENGTHS) do
            local x, y = sample(length, 1), sample(length, 2)
            local z = blend(floats(x), floats(y), 0.25)
            assert.equal(gpu.float32, z.dtype)
            assert.same({ length }, { table.unpack(z.shape) })
            expect_flat(z, function(k) return x[k] + 0.25 * (y[k] - x[k]) end)
        end
    end)

    for _, layout in ipairs(layouts.each) do
        it("reads, updates and numbers " .. layout.name .. " arrays", function()
            local kernel = Kernel("T x, T y", "T z", "z = z + x * y + i")
            for _, shape in ipairs { { 67, 131 }, { 300, 3 } } do
                local size = shape[1] * shape[2]
                local x, y, z = sample(size, 1), sample(size, 2), sample(size, 3)
                local function plain(list) return layouts.matrix(list, shape[1], "float32") end
                local out = layout.make(plain(z))
                kernel(layout.make(plain(x)), plain(y), out)
                expect_flat(out, function(k) return z[k] + x[k] * y[k] + k - 1 end)
            end
        end)
    end

    it("broadcasts its inputs", function()
        local column, row = sample(37, 1), sample(70, 2)
        local z = blend(floats(column):reshape { 37, 1 }, floats(row), gpu.full({ 2, 1, 1 }, 0.5, "float32"))
        assert.same({ 2, 37, 70 }, { table.unpack(z.shape) })
        expect_flat(z, function(k) return (column[(k - 1) // 70 % 37 + 1] + row[(k - 1) % 70 + 1]) / 2 end)
    end)

    it("takes lists, and gives a Lua value for scalars", function()
        local z = blend({ 0, 4 }, floats { 4, 8 }, 0.5)
        assert.equal(gpu.float32, z.dtype)
        assert.same({ 2, 6 }, z:totable())
        assert.equal(1.5, blend(1, 3, 0.25))
    end)

    it("launches nothing for empty arrays", function()
        local empty, z = gpu.zeros({ 0, 3 }, "float32"), nil
        assert.equal(0, counted(function() z = gpu.eval(blend(empty, empty, 0.5)) end).launches)
        assert.same({ 0, 3 }, { table.unpack(z.shape) })
    end)

    it("returns several outputs, from one launch", function()
        local split = Kernel("T x, T d", "T q, T r, bool exact", "q = x / d; r = x % d; exact = r == 0")
        local x, d = longs { 7, -9, 12 }, longs { 2, 4, 3 }
        assert.equal(1, counted(function()
            local q, r, exact = split(x, d)
            assert.same({ { 1, -1, 0 }, { 3, -2, 4 }, { false, false, true } },
                { r:totable(), q:totable(), exact:totable() })
        end).launches)
    end)

    it("reads and writes given outputs at once, and returns them", function()
        local total, x = floats { 1, 2, 3 }, floats { 10, 20, 30 }
        assert.equal(1, counted(function() assert.equal(total, accumulate(x, total)) end).launches)
        accumulate(100, { out = total })
        assert.same({ 111, 122, 133 }, total:totable())
    end)

    it("starts an output that is not given at zero", function()
        assert.same({ 5, 6 }, accumulate(floats { 5, 6 }):totable())
    end)

    it("reads everything first where an input overlaps an output", function()
        local x = sample(5000)
        local a = floats(x)
        accumulate(a[{ { 1, -2 } }], a[{ { 2, -1 } }])
        expect_flat(a, function(k) return x[k] + (x[k - 1] or 0) end)
    end)

    it("can swap two arrays in place", function()
        local x, y = sample(1000, 1), sample(1000, 2)
        local a, b = floats(x), floats(y)
        Kernel("T x, T y", "T p, T q", "p = y; q = x")(a, b, a, b)
        expect_flat(a, function(k) return y[k] end)
        expect_flat(b, function(k) return x[k] end)
    end)

    it("sees i, n and _ind.size()", function()
        local kernel = Kernel("", "int64 z", "z = 1000000 * i + 1000 * n + _ind.size()")
        expect_flat(kernel { size = 77 }, function(k) return 1000000 * (k - 1) + 77077 end)
        expect_flat(kernel(gpu.zeros({ 3, 5 }, "int64")), function(k) return 1000000 * (k - 1) + 15015 end)
    end)

    it("leaves an element early by continue", function()
        local kernel = Kernel("T x", "T y", "y = 1; if (x < 0) continue; y = x // kept")
        assert.same({ 1, 5 }, kernel(floats { -3, 5 }):totable())
    end)

    it("may name its parameters as the skeletons name their own things", function()
        local kernel = Kernel("T a, T b, T lanes, T Index, T gpuops, T min", "T out",
            "out = a + b + lanes + Index + gpuops + min")
        assert.same({ 21 }, kernel(floats { 1 }, 2, 3, 4, 5, 6):totable())
    end)
end)

describe("a raw parameter", function()
    local reverse = Kernel("raw T x", "T y", "y = x[x.size() - 1 - i]", "reverse")

    for _, layout in ipairs(layouts.each) do
        it("is indexed in logical order when " .. layout.name, function()
            local x = sample(33 * 70)
            local y = reverse(layout.make(layouts.matrix(x, 33, "float32")), { size = #x })
            expect_flat(y, function(k) return x[#x + 1 - k] end)
        end)
    end

    it("is left out of broadcasting", function()
        local look_up = Kernel("I at, raw T values", "T y", "y = values[at]")
        assert.same({ { 30, 10 }, { 20, 20 } },
            look_up(longs { { 2, 0 }, { 1, 1 } }, floats { 10, 20, 30 }):totable())
    end)

    it("may be an output, of any layout", function()
        local out = gpu.zeros({ 2, 3 }, "float32")
        Kernel("T x", "raw T y", "y[n - 1 - i] = x")(floats { 1, 2, 3, 4, 5, 6 }, out.T)
        assert.same({ { 6, 4, 2 }, { 5, 3, 1 } }, out:totable())
    end)

    it("is read before an output that overlaps it is written", function()
        local x = sample(5000)
        local a = floats(x)
        reverse(a, a)
        expect_flat(a, function(k) return x[#x + 1 - k] end)
    end)

    it("needs a size when nothing else gives one", function()
        expect.error(function() reverse(floats { 1 }) end, 'kernel "reverse"', "size")
    end)
end)

describe("a pointer-style ElementwiseKernel", function()
    it("runs once for each element of its first array, and returns nothing", function()
        for _, length in ipairs(LENGTHS) do
            local whole = gpu.zeros(length + 2, "int64")
            assert.equal(0, select("#", mark(whole[{ { 2, -2 } }], 5)))
            expect_flat(whole, function(k) return (k == 1 or k == length + 2) and 0 or k + 3 end)
        end
    end)

    it("takes index arrays unchanged", function()
        local to = gpu.zeros(3, "float32")
        pick(to, longs { 5, 1, 3 } - 1, floats { 10, 20, 30, 40, 50 })
        assert.same({ 50, 10, 30 }, to:totable())
    end)

    it("loops over a range as C does", function()
        local ranges = { { 0, 100, 2 }, { 3, 2999 }, { 2999, -1, -7 }, { 5, 5 }, { 9, 2 }, { 1, 3000, 5000 } }
        for _, range in ipairs(ranges) do
            local out, expected, step = gpu.zeros(3000, "int64"), {}, range[3] or 1
            for i = range[1], range[2] - (step > 0 and 1 or -1), step do
                expected[i + 1] = i + 1
            end
            mark(out, 1, { range = range })
            expect_flat(out, function(k) return expected[k] or 0 end)
        end
    end)

    it("takes PyCUDA's declarations, a matrix, and one array twice", function()
        local kernel = Kernel("float a, float *x, unsigned int k, const float *__restrict__ y, float *z",
            "z[i] = a * x[i] + k * y[i]")
        local x = floats { { 1, 2 }, { 3, 4 } }
        kernel(2, x, 10.0, floats { 1, 1, 2, 2 }, x)
        assert.same({ { 12, 14 }, { 26, 28 } }, x:totable())
    end)

    it("counts every element once with atomics", function()
        local values, expected, bins = sample(70001), {}, gpu.zeros(101, "int32")
        for _, value in ipairs(values) do
            expected[value + 51] = (expected[value + 51] or 0) + 1
        end
        Kernel("const long *x, int *bins", "atomicAdd(&bins[x[i] + 50], 1)")(longs(values), bins)
        assert.same(expected, bins:totable())
    end)

    it("runs loop_prep and after_loop around each thread's elements", function()
        local kernel = Kernel { arguments = "const int *x, int *total", loop_prep = "int mine = 0",
            operation = "mine += x[i]", after_loop = "atomicAdd(total, mine)" }
        for _, length in ipairs { 1, 1025, 3000001 } do
            local total = gpu.zeros(1, "int32")
            kernel(gpu.full(length, 3, "int32"), total)
            assert.equal(3 * length, total[1])
        end
    end)

    it("refuses an array that is not contiguous", function()
        local matrix = gpu.zeros({ 3, 5 }, "int64")
        for _, view in ipairs { matrix.T, matrix:copy { pitch = true }, matrix:flip(1) } do
            expect.error(function() mark(view, 0) end, '"out"', ":contiguous")
        end
    end)

    it("refuses an array too short for name[i], and writes nothing", function()
        local to = floats { 7, 7, 7 }
        expect.error(function() pick(to, longs { 0, 0 }, floats { 1 }) end, '"at" has 2 elements', "at[i]")
        expect.error(function() pick(to, longs { 0, 0, 0, 0 }, floats { 1 }, { range = { 0, 4 } }) end, '"to"')
        expect.error(function() pick(to, longs { 0, 0, 0 }, floats { 1 }, { range = { -1, 2 } }) end, '"to"')
        assert.same({ 7, 7, 7 }, to:totable())
    end)

    it("refuses a bad range, and arguments of the wrong kind", function()
        local out = longs { 0, 0 }
        expect.error(function() mark(out, 0, { range = { 0, 2, 0 } }) end, "step")
        expect.error(function() mark(out, 0, { range = 2 }) end, "{start, stop}")
        expect.error(function() mark(out, 0, { range = { 0, 1.5 } }) end, "range", "1.5")
        expect.error(function() mark(out, out) end, '"base"', "scalar")
        expect.error(function() mark(3, 0) end, '"out"', "array")
    end)
end)

describe("a placeholder", function()
    local second = Kernel("T x, U k", "U y", "y = k", "second")
    local shift = Kernel("T x, T k", "T y", "y = x + k", "shift")

    it("is resolved at each call", function()
        for _, dtype in ipairs { "uint8", "int16", "uint64", "float16", "bfloat16", "float64", "complex64" } do
            local y = shift(gpu.array(sample(131), "int8"):abs():astype(dtype), 3)
            assert.equal(dtype, y.dtype.name)
            assert.same(gpu.array(sample(131)):abs():add(3):totable(), y:real():astype "int64":totable())
        end
    end)

    it("comes from scalars when no array has it", function()
        local x = floats { 1 }
        assert.equal(gpu.int64, second(x, 3).dtype)
        assert.same({ 2.5 }, second(x, 2.5):totable())
        assert.equal(gpu.int8, second(x, gpu.int8(3)).dtype)
        assert.equal(gpu.complex(1, 2), second(x, gpu.complex(1, 2))[1])
        assert.equal(3.5, shift(1, 2.5))
    end)

    it("may have digits, and come from a given output", function()
        local convert, out = Kernel("T x", "T2 y", "y = x", "convert"), gpu.zeros(2, "int16")
        convert(floats { 1.5, -2.5 }, out)
        assert.same({ 1, -2 }, out:totable())
        expect.error(function() convert(floats { 1 }) end, 'kernel "convert"', "placeholder T2")
    end)

    it("follows its arrays rather than its typed scalars", function()
        local y = shift(floats { 1 }, gpu.float64(0.5))
        assert.same({ "float32", 1.5 }, { y.dtype.name, y[1] })
        expect.error(function() shift(longs { 1 }, gpu.float64(0.5)) end, "0.5", "int64")
        expect.error(function() shift(gpu.int8(1), gpu.float64(0.5)) end, "disagree")
    end)

    it("needs its arrays to agree", function()
        expect.error(function() shift(floats { 1 }, gpu.ones(1)) end, "T", '"x"', "float32", '"k"', "float64")
    end)

    it("refuses a scalar that its type cannot hold", function()
        expect.error(function() shift(gpu.ones(1, "int32"), 2.5) end, '"k"', "2.5", "int32")
        expect.error(function() shift(gpu.ones(1, "uint8"), 300) end, '"k"', "300", "uint8")
        expect.error(function() shift(floats { 1 }, gpu.complex(0, 1)) end, '"k"', "float32")
    end)

    it("derives other types", function()
        local derive = Kernel("T x, U k", "real_t<T> r, complex_t<U> c, sum_t<U> s, promote_t<T, U> p",
            "r = abs(x); c = complex_t<U>(0, k); s = k * 100; p = x * real_t<T>(k)")
        local r, c, s, p = derive(gpu.array({ gpu.complex(3, 4) }, "complex64"), gpu.int8(100))
        assert.same({ "float32", "complex64", "int64", "complex64" },
            { r.dtype.name, c.dtype.name, s.dtype.name, p.dtype.name })
        expect.close({ 5, { re = 0, im = 100 }, 10000, { re = 300, im = 400 } }, { r[1], c[1], s[1], p[1] })
    end)

    it("is not a fixed type, which an array must have exactly", function()
        local fixed = Kernel("float x, uint8 k", "double y, unsigned long long z", "y = x; z = k")
        local y, z = fixed(floats { 1.5 }, 200)
        assert.same({ "float64", 1.5, "uint64", 200 }, { y.dtype.name, y[1], z.dtype.name, z[1] })
        expect.error(function() fixed(gpu.ones(1), 1) end, '"x"', "float32", "float64")
    end)
end)

describe("building an ElementwiseKernel", function()
    it("takes any name, as a label", function()
        for _, name in ipairs { "float", "my kernel", '%s "é"\n' } do
            assert.same({ 2 }, Kernel("T x", "T y", "y = 2 * x", name)(floats { 1 }):totable())
        end
    end)

    it("takes a preamble, which sees the placeholders, and compiler options", function()
        local kernel = Kernel("T x", "T y", "y = scaled(x)", "scale", { options = { "-DFACTOR=7", "-lineinfo" },
            preamble = "__device__ T scaled(T v) { return FACTOR * v; }" })
        assert.same({ 14 }, kernel(floats { 2 }):totable())
        local out = floats { 0 }
        Kernel("float *y", "y[i] = FACTOR", "fill", { "-DFACTOR=9" })(out)
        assert.same({ 9 }, out:totable())
        Kernel("float *y", "y[i] = A + B", "fill", "-DA=1 -DB=2")(out)
        assert.same({ 3 }, out:totable())
    end)

    it("leaves the source on disk with keep", function()
        local result = process.lua([[
            gpuops.ElementwiseKernel("T x", "T y", "y = x * 12345", "kept", { keep = true })({ 1 })
        ]], { env = { TMPDIR = temp.folder() } })
        process.output(result)
        expect.contains(temp.read(assert(result.stderr:match "kept in ([^\n]+)")), "y = x * 12345")
    end)

    it("compiles once for each set of types, whatever the sizes and scalars", function()
        gpu.eval(blend(gpu.zeros(64, "float32"), 1, 0.5))
        local inputs = { gpu.zeros(8, "float32"), gpu.zeros(100000, "float32"), gpu.zeros({ 8, 64 }, "float32") }
        assert.equal(0, counted(function()
            for k, x in ipairs(inputs) do
                gpu.eval(Kernel("T x, T y, T t", "T z", "z = x + t * (y - x)", "blend")(x, k, 1 / k))
            end
        end).built)
    end)

    it("refuses reserved names", function()
        for _, name in ipairs { "i", "_gpuops_x" } do
            expect.error(function() Kernel("T " .. name, "T y", "y = 0") end, '"' .. name .. '" is reserved')
            expect.error(function() Kernel("T *y, int " .. name, "y[0] = 0") end, "reserved")
        end
    end)

    it("names what is wrong with a definition", function()
        expect.error(function() Kernel("flaot x", "T y", "y = x") end, "ElementwiseKernel", '"flaot"')
        expect.error(function() Kernel("x", "T y", "y = x") end, 'parameter "x"', "a type and then a name")
        expect.error(function() Kernel("T x", "T x", "x = x") end, 'two parameters are named "x"')
        expect.error(function() Kernel("T x", "T y") end, "operation is required")
        expect.error(function() Kernel { in_params = "T x", operation = "x" } end, "out_params")
        expect.error(function() Kernel { arguments = "T *x", operaton = "" } end, "operaton", "loop_prep")
        expect.error(function() Kernel("T x", "T y", {}, "name") end, "operation", "string")
    end)
end)

describe("a failed call of an ElementwiseKernel", function()
    local x = floats { 1, 2, 3 }

    after_each(function()
        assert.same({ 2, 2.5, 3 }, blend(x, 3, 0.5):totable())
    end)

    it("has the script's line and the kernel's name, once", function()
        local message = expect.error(function() blend(x, x) end)
        assert.matches('^[^:]*elementwise_kernel_spec.lua:%d+: kernel "blend": takes 3 arguments %(x, y, t%)', message)
    end)

    it("names shapes that do not broadcast", function()
        expect.error(function() blend(x, floats { 1, 2 }, 0) end, '"y"', "{3}", "{2}")
        expect.error(function() blend(x, x, 0, floats { 0 }) end, "{1}", "{3}")
        expect.error(function() blend(x, x, 0, { size = 4 }) end, "{4}", "{3}")
    end)

    it("names an argument that is no array or scalar, or is freed", function()
        expect.error(function() blend(x, "y", 0) end, '"y"', "string")
        expect.error(function() blend(x, nil, 0) end, '"y"', "nil")
        expect.error(function() blend(x, x, 0, 1) end, '"z"', "array")
        local freed = floats { 1, 2, 3 }
        freed:free()
        expect.error(function() blend(x, freed, 0) end, '"y"', "freed")
    end)

    it("names an unknown option, and a read-only output", function()
        expect.error(function() blend(x, x, 0, { sise = 3 }) end, "sise", "size")
        expect.error(function() blend(x, x, 0, floats { 0 }:broadcast_to { 3 }) end, "read-only")
    end)

    it("shows the line of text that does not compile, at each call with those types", function()
        local typo = Kernel("T x", "T y", "T twice = 2 * x;\ny = twise;", "typo")
        for _, argument in ipairs { x, x, gpu.zeros(0, "float32") } do
            expect.error(function() typo(argument) end, 'kernel "typo"', "T = float32", "line 2", "y = twise;")
        end
    end)

    it("spares the types for which the text compiles", function()
        local low_bit = Kernel("T x", "T y", "y = x & 1")
        expect.error(function() low_bit(x + 1) end, "T = float32")
        assert.same({ 1, 0 }, low_bit(longs { 3, 4 }):totable())
    end)

    it("names a missing compiler", function()
        expect.contains(process.output(process.lua([[
            print(pcall(gpuops.ElementwiseKernel("T x", "T y", "y = x"), { 1 }))
            print(gpuops.array({ 5 })[1])
        ]], { env = { GPUOPS_DEVICE = "cpu", CXX = "absent-compiler", GPUOPS_CACHE_DIR = temp.folder() } })),
            "false", "absent-compiler", "\n5\n")
    end)

    it("names a lack of memory", function()
        finally(function() gpu.memory.set_limit(nil) end)
        gpu.memory.set_limit(gpu.stats().bytes_in_use + 1e6)
        expect.error(function() gpu.eval(blend(floats { 1 }:broadcast_to { 1e8 }, 0, 0)) end, "out of memory")
    end)
end)
