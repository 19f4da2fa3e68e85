local expect = require "spec.support.expect"
local gpu = require "gpuops"

local padded = gpu.struct("padded_t", { { "tag", "uint8" }, { "x", "float64" }, { "n", "int16" } })
local window = gpu.struct { { "lo", "int32" }, { "hi", "int32" } }
gpu.register_dtype(window, "window_t")

local module = gpu.SourceModule [=[
struct window_t { int lo, hi; };
struct Unlisted { double a; int b; };
enum Mode { off, on };

__global__ void scale(float *x, float k, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) x[i] *= k;
}
__global__ void add(const float *__restrict__ a, const float *b, float *__restrict__ sum) {
    sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
__global__ void scalars(double *out, bool t, signed char b, unsigned short h, size_t n, float f,
                        const double d, half e, bfloat16 g, complex<float> c, Mode mode) {
    double values[] = {(double)t, (double)b, (double)h, (double)n, f, d, (float)e, (float)g,
                       c.real(), c.imag(), (double)mode};
    for (int k = 0; k < 11; k++) out[k] = values[k];
}
__global__ void records(double *out, char before, padded_t p, float3 v, vec::double8 wide, window_t w) {
    double values[] = {(double)before, (double)p.tag, p.x, (double)p.n, v.x, v.y, v.z, wide.s7,
                       (double)w.lo, (double)w.hi};
    for (int k = 0; k < 10; k++) out[k] = values[k];
}
__global__ void unlisted(Unlisted *out, Unlisted value) { out[0] = value; out[0].b++; }
__global__ void widen(window_t *windows) { windows[threadIdx.x].hi += 10; }
__global__ void first_byte(const void *any, unsigned char *out) { *out = *(const unsigned char *)any; }
__global__ void number_rows(int *m, int ld) { m[blockIdx.x * ld + threadIdx.x] = blockIdx.x; }
__global__ void nothing() {}
]=]

local one, three = { grid = 1, block = 1 }, { block = 3 }
local scale, add = module:get_function "scale", module:get_function "add"

local function floats(values)
    return gpu.array(values, "float32")
end

local function refuses(call, ...)
    local launches = gpu.stats().launches
    expect.error(call, "arguments_spec.lua", ...)
    assert.equal(launches, gpu.stats().launches)
end

describe("a raw kernel's values", function()
    it("are converted to the parameters' own types", function()
        local out = gpu.zeros(11)
        module:get_function "scalars"(out, true, -7, 65535.0, 1 << 40, 3.0, gpu.float32(0.1), 0.5, 3,
            gpu.complex(1, -2), 1, one)
        assert.same({ 1, -7, 65535, 1 << 40, 3, string.unpack("f", string.pack("f", 0.1)), 0.5, 3,
            1, -2, 1 }, out:totable())
    end)

    it("may be padded structs and vectors, as tables or typed", function()
        local records, expected = module:get_function "records", { 5, 200, 0.1, -3, 1, 2, 3, 8, -1, 9 }
        local tables, typed = gpu.zeros(10), gpu.zeros(10)
        records(tables, 5, { tag = 200, x = 0.1, n = -3 }, { 1, 2, 3 }, { 1, 2, 3, 4, 5, 6, 7, 8 },
            { lo = -1, hi = 9 }, one)
        records(typed, 5, padded { tag = 200, x = 0.1, n = -3 }, gpu.vec.make_float3(1, 2, 3),
            gpu.vec.make_double8(1, 2, 3, 4, 5, 6, 7, 8), window { lo = -1, hi = 9 }, one)
        assert.same(expected, tables:totable())
        assert.same(expected, typed:totable())
    end)

    it("of a struct with no dtype are checked by size and alignment", function()
        local unlisted = module:get_function "unlisted"
        local alike = gpu.struct { { "a", "float64" }, { "b", "int32" } }
        local out = gpu.zeros(1, alike)
        unlisted(out, alike { a = 1.5, b = 2 }, one)
        assert.same({ 1.5, 3 }, { out[1].a, out[1].b })
        refuses(function() unlisted(out, window { lo = 1, hi = 2 }, one) end,
            "argument 2", "size 16", "size 8")
        refuses(function() unlisted(out, gpu.vec.make_int3(1), one) end, "size 12")
        refuses(function() unlisted(out, { a = 1, b = 2 }, one) end, "register_dtype")
    end)

    it("are refused where the type cannot hold them", function()
        local x = floats { 1 }
        refuses(function() scale(x, 2, 2.5, one) end, 'kernel "scale"', "argument 3", "2.5", "int32")
        refuses(function() scale(x, 2, 1 << 31, one) end, "argument 3", "int32")
        refuses(function() scale(x, "2", 1, one) end, "argument 2", "float32", "a string")
        refuses(function() scale(x, x, 1, one) end, "argument 2", "an array")
        refuses(function() scale(x, nil, 1, one) end, "argument 2", "nil")
        refuses(function() scale(7, 2, 1, one) end, "argument 1", "a pointer to float32")
    end)

    it("are counted", function()
        local x = floats { 1 }
        refuses(function() scale(x, 2, one) end, "takes 3 arguments, but got 2")
        refuses(function() scale(x, 2, 1, 1, one) end, "takes 3 arguments, but got 4")
        refuses(function() module:get_function "nothing"(1, one) end, "takes 0 arguments, but got 1")
    end)
end)

describe("a raw kernel's pointers", function()
    it("take pending values, lists, and views that start further in", function()
        local sum = gpu.zeros(5, "float32")
        add(floats { 1, 2, 3 } * 2, { 10, 20, 30 }, sum[{ { 2, 4 } }], three)
        assert.same({ 0, 12, 24, 36, 0 }, sum:totable())
    end)

    it("leave the old values to results that are still pending", function()
        local x = floats { 1, 2, 3 }
        local before = x + 1
        scale(x, 10, 3, three)
        assert.same({ { 2, 3, 4 }, { 10, 20, 30 } }, { before:totable(), x:totable() })
    end)

    it("take records, pitched arrays, and for void anything", function()
        local windows = gpu.array({ { lo = 1, hi = 2 } }, window)
        module:get_function "widen"(windows, one)
        assert.equal(12, windows[1].hi)
        local m = gpu.zeros({ 3, 2 }, { dtype = "int32", pitch = true })
        module:get_function "number_rows"(m, m.ld, { grid = 3, block = 2 })
        assert.same({ { 0, 0 }, { 1, 1 }, { 2, 2 } }, m:totable())
        local byte = gpu.zeros(1, "uint8")
        module:get_function "first_byte"(gpu.array { 0x1234 }, byte, one)
        assert.equal(0x34, byte[1])
    end)

    it("take a read-only array only if const", function()
        local frozen, sum = floats { 1, 2, 3 }:broadcast_to { 3 }, gpu.zeros(3, "float32")
        add(frozen, frozen, sum, three)
        assert.same({ 2, 4, 6 }, sum:totable())
        refuses(function() scale(frozen, 2, 3, one) end, "argument 1", "read-only")
        refuses(function() scale({ 1, 2 }, 2, 2, one) end, "argument 1", "not const")
    end)

    it("refuse other layouts, dtypes and devices, and freed arrays", function()
        local m, freed = gpu.zeros({ 4, 4 }, "float32"), floats { 1 }
        freed:free()
        for _, view in ipairs { m.T, m[{ {}, { 1, 2 } }], m:flip(1), m[{ {}, 1 }] } do
            refuses(function() scale(view, 2, 1, one) end, "argument 1", ":contiguous")
        end
        local doubles, pairs_of_int = gpu.zeros(1), gpu.zeros(1, gpu.vec.int2)
        local elsewhere = m:to(tostring(m.device) == "cpu" and "emulator" or "cpu")
        refuses(function() scale(doubles, 2, 1, one) end, "float32", "float64")
        refuses(function() module:get_function "widen"(pairs_of_int, one) end, "int2")
        refuses(function() add(m, elsewhere, m, one) end, "argument 2", ":to")
        refuses(function() scale(freed, 2, 1, one) end, "freed")
    end)
end)

describe("a raw launch", function()
    for _, case in ipairs {
        { { block = 1025 }, "1024" },
        { { block = { 32, 32, 2 } }, "(32, 32, 2)" },
        { { block = { 1, 1, 65 } }, "along z" },
        { { block = 1, grid = { 1, 65536 } }, "65535" },
        { { block = 1, grid = 0 }, "grid is out of range" },
        { { block = 1, grid = 1 << 32 }, "grid is out of range" },
        { { block = 1.5 }, "block" },
        { { block = { 1, 1, 1, 1 } }, "1 to 3" },
        { { grid = 1 }, "block = " },
        { { block = 1, shared = 1 << 20 }, "shared memory is too much" },
        { { block = 1, shared = -1 }, "shared" },
        { { block = 1, stream = 1 }, "stream" },
    } do
        it("is refused with a message about " .. case[2], function()
            local x = floats { 1 }
            refuses(function() scale(x, 2, 1, case[1]) end, case[2])
            assert.equal(1, x[1])
        end)
    end

    it("counts once, and needs no arguments", function()
        local launches = gpu.stats().launches
        module:get_function "nothing" { block = 32 }
        assert.equal(launches + 1, gpu.stats().launches)
    end)

    it("runs where its arrays are", function()
        local x = floats { 1, 2 }:to(tostring(gpu.device()) == "cpu" and "emulator" or "cpu")
        scale(x, 4, 2, one)
        assert.same({ 4, 8 }, x:totable())
    end)

    it("is replayed from a capture with the values that it had", function()
        local x = floats { 1, 2, 3 }
        local step = gpu.capture(function() scale(x, 2, 3, three) end)
        scale(x, 5, 1, one)
        step()
        step()
        assert.same({ 20, 8, 12 }, x:totable())
    end)
end)

describe("prepare", function()
    it("takes a format or a list, and then prepared_call runs", function()
        local x = floats { 1, 2, 3 }
        for _, format in ipairs { "Pfi", "@P 1f i", { "P", gpu.float32, "int32" } } do
            module:get_function "scale":prepare(format):prepared_call({ 2 }, 2, x, 2, #x)
        end
        module:get_function "scale":prepare "Pfi":prepared_call(1, 1, x, 2, 1, { shared = 16 })
        assert.same({ 16, 16, 24 }, x:totable())
    end)

    it("knows repeats and structs, and tells a last struct from the options", function()
        add:prepare "3P"
        local records, out = module:get_function "records", gpu.zeros(10)
        records:prepare "Pc24s12s64s8s"
        records:prepare { "P", "int8", padded, gpu.vec.float3, gpu.vec.double8, window }
        records:prepared_call(1, 1, out, 0, padded { tag = 0, x = 0, n = 0 }, gpu.vec.make_float3(),
            gpu.vec.make_double8(), { lo = 4, hi = 6 })
        assert.equal(6, out[10])
    end)

    for _, case in ipairs {
        { "Pf", "has 2 arguments", "takes 3" },
        { "Pdi", "argument 2", "float64", "float32" },
        { "PfP", "argument 3", "a pointer", "int32" },
        { "qfi", "argument 1", "int64", "a pointer to float32" },
        { "P4si", "argument 2", "4 bytes" },
        { "Pfz", "'z' is not a format code" },
        { "Pf\0", "not a format code" },
        { "Pfi3", "ends with a count" },
        { "999P", "over 128" },
        { "99999999999999999999P", "too large" },
        { { "P", "float33", "int32" }, "float33" },
        { 5, "a format or a list" },
    } do
        it("refuses a format with a message about " .. case[2], function()
            refuses(function() scale:prepare(case[1]) end, 'kernel "scale"', table.unpack(case, 2))
        end)
    end

    it("must come first, and leaves the arguments checked", function()
        local fresh, x = module:get_function "scale", gpu.zeros(1)
        refuses(function() fresh:prepared_call(1, 1, x, 2, 1) end, "call prepare")
        refuses(function() fresh.prepare "Pfi" end, "colon")
        fresh:prepare "Pfi"
        refuses(function() fresh:prepared_call(1, 1, x, 2, 1) end, "float64")
        refuses(function() fresh:prepared_call(1, 1, x, 2) end, "takes 3 arguments, but got 2")
    end)
end)
