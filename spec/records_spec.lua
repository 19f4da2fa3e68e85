local expect = require "spec.support.expect"
local gpu = require "gpuops"

local span = gpu.struct("span_t", { { "lo", "int32" }, { "hi", "int32" }, { "w", "float32", 3 } })
local padded = gpu.struct("padded_t", { { "a", "uint8" }, { "b", "float64" }, { "c", "int16" } })
local bounds = gpu.struct("bounds_t", { { "min", "float32" }, { "max", "float32" } })

local function span_of(k)
    return { lo = k, hi = 10 * k, w = { k + 0.5, -k, 0 } }
end

local function spans(...)
    local list = {}
    for position, k in ipairs { ... } do
        list[position] = span_of(k)
    end
    return list
end

local function offsets(dtype)
    local list = {}
    for position, field in ipairs(dtype.fields) do
        list[position] = field.offset
    end
    return list
end

local function compiled_layout(dtype)
    return { gpu.ElementwiseKernel("T x", "int size, int alignment",
        "size = sizeof(T); alignment = alignof(T)")(dtype()) }
end

describe("a struct dtype", function()
    it("is laid out as C lays it out", function()
        assert.same({ 0, 8, 16 }, offsets(padded))
        assert.same({ 24, 8, "V", "padded_t" },
            { padded.itemsize, padded.alignment, padded.kind, tostring(padded) })
        assert.same({ 24, 8 }, compiled_layout(padded))
        local wide = gpu.struct { { "k", "int64" }, { "z", "complex128" } }
        assert.same({ 0, 16 }, offsets(wide))
        assert.same({ 32, 16 }, compiled_layout(wide))
        local value = gpu.ElementwiseKernel("T s", "T r", "r = s; r.z *= double(s.k)") {
            wide { k = 2, z = gpu.complex(1, -3) } }[1]
        assert.is_true(value.k == 2 and value.z == gpu.complex(2, -6))
    end)

    it("grows for align_bytes and aligned_prime_to", function()
        local fields = { { "lo", "int32" }, { "hi", "int32" }, { "w", "float32", 2 } }
        for _, case in ipairs {
            { { align_bytes = 8 }, 16, 8 },
            { { align_bytes = 8, aligned_prime_to = { 2 } }, 24, 8 },
            { { aligned_prime_to = { 2, 5 } }, 28, 4 },
            { { align_bytes = 12 }, 24, 4 },
            { { align_bytes = 32 }, 32, 32 },
        } do
            local dtype = gpu.struct(fields, case[1])
            assert.same({ case[2], case[3] }, { dtype.itemsize, dtype.alignment })
            assert.same({ case[2], case[3] }, compiled_layout(dtype))
        end
        expect.error(function() gpu.struct(fields, { align_bytes = 2 }) end, "natural alignment")
    end)

    it("is one object for one definition, and one definition for one name", function()
        assert.equal(bounds, gpu.struct("bounds_t", { { "min", gpu.float32 }, { "max", "float32" } }))
        assert.equal(bounds, gpu.dtype "bounds_t")
        assert.equal(gpu.struct { { "v", "int8" } }, gpu.struct { { "v", "int8" } })
        assert.not_equal(gpu.struct { { "v", "int8" } }, gpu.struct { { "u", "int8" } })
        for _, name in ipairs { "bounds_t", "float32", "float4", "size_t" } do
            expect.error(function() gpu.struct(name, { { "v", "int8" } }) end, name, "different")
        end
    end)

    it("refuses a bad definition", function()
        local field = { "v", "int8" }
        expect.error(function() gpu.struct("two words", { field }) end, "C identifier")
        expect.error(function() gpu.struct("T", { field }) end, "placeholder")
        expect.error(function() gpu.struct { field, field } end, "two fields are named 'v'")
        expect.error(function() gpu.struct {} end, "list of 1 to")
        expect.error(function() gpu.struct { { "v" } } end, "field 1 must be")
        expect.error(function() gpu.struct { { "v", "int8", 0 } } end, "count")
        expect.error(function() gpu.struct { { "v", "int64", 1 << 61 } } end, "at most")
        expect.error(function() gpu.struct({ field }, { aligned_prime_to = { 0 } }) end, "at least")
    end)

    it("packs as its format says", function()
        local nest = gpu.struct { { "on", "bool" }, { "p", padded, 2 }, { "z", "complex64" } }
        local bytes = string.pack(nest:format(), 1, 2, 0.5, -3, 4, 1.5, -5, 6, 7)
        assert.equal(nest.itemsize, #bytes)
        assert.same({ on = true, p = { { a = 2, b = 0.5, c = -3 }, { a = 4, b = 1.5, c = -5 } } },
            { on = gpu.frombytes(bytes, nest)[1].on, p = gpu.frombytes(bytes, nest)[1].p })
        assert.equal(bytes, nest(gpu.frombytes(bytes, nest)[1]):tobytes())
    end)

    it("takes names that C or generated code has other uses for", function()
        local odd = gpu.struct("Values", { { "long", "int8" }, { "first name", bounds } })
        local a = gpu.array({ { long = 3, ["first name"] = { 1, 2 } } }, odd)
        assert.same({ 3 }, gpu.ElementwiseKernel("Values v", "int k", "k = v.long_")(a):totable())
    end)
end)

describe("an array of structs", function()
    local a = gpu.array(spans(1, 2, 3, 4, 5, 6), span)

    it("comes from tables and goes back to them", function()
        assert.same(spans(1, 2, 3, 4, 5, 6), a:totable())
        assert.same(span_of(6), a[-1])
        assert.same(spans(2), gpu.array({ { 2, 20, { 2.5, -2, 0 } } }, span):totable())
        assert.equal(span, gpu.array(a:totable()).dtype)
        assert.equal(span, gpu.detect_type(a[1]))
        assert.same(spans(3, 3), gpu.full(2, span_of(3), span):totable())
        assert.same({ { min = 0, max = 0 } }, gpu.zeros(1, bounds):totable())
        assert.same({ { lo = 1, hi = 1, w = { 1, 1, 1 } } }, gpu.ones(1, span):totable())
    end)

    it("names the field that a table gets wrong", function()
        local function fails(value, ...)
            expect.error(function() gpu.array({ value }, span) end, ...)
        end
        fails({ lo = 1, w = { 1, 2, 3 } }, "'hi' of span_t is missing")
        fails({ low = 1 }, "no field 'low'", "lo, hi, w")
        fails({ 1, 2, { 1, 2 } }, "'w'", "list of 3")
        fails({ 1 << 40, 2, { 1, 2, 3 } }, "'lo'", "does not fit")
        fails({ 1, "2", { 1, 2, 3 } }, "'hi'", "a string")
        expect.error(function() gpu.array { { lo = 1 } } end, "need their dtype")
    end)

    it("is assigned, copied and rearranged", function()
        local b = a:copy()
        b[1] = span_of(9)
        b[{ { 2, 3 } }] = a[{ { 6, 5, -1 } }]
        b[{ { 5, 6 } }]:fill(span(span_of(7)))
        assert.same(spans(9, 6, 5, 4, 7, 7), b:totable())
        assert.same(spans(1, 4, 2, 5, 3, 6), a:reshape(2, 3).T:copy():ravel():totable())
        assert.same(spans(5, 1), a:take { 5, 1 }:totable())
        assert.same(spans(6, 1), gpu.concatenate { a[{ { 6, 6 } }], a[{ { 1, 1 } }] }:totable())
        assert.same(spans(9, 6, 5, 4, 5, 6), gpu.where(a:field "lo":lt(4), b, a):totable())
        assert.same(spans(1, 2, 0, 0, 0, 0), gpu.where(a:field "lo":lt(3), a, span_of(0)):totable())
        expect.error(function() gpu.where({ true }, 0.5, { 1.5 }, { dtype = a.dtype }) end, "where", "dtype")
        assert.same(spans(1, 2, 3), a:reshape(2, 3):copy { pitch = true }[1]:totable())
    end)

    for _, count in ipairs { 3, 100 } do
        it(("is transposed and filled with %d-byte elements"):format(4 * count), function()
            local dtype = gpu.struct { { "v", "int32", count } }
            local numbers = gpu.arange(35 * 33 * count, "int32"):reshape(35, 33, count)
            local turned = numbers:view(dtype):reshape(35, 33).T:copy()
            assert.is_true(gpu.array_equal(numbers:transpose { 2, 1, 3 }, turned:field "v"))
            assert.equal(2 * 35 * 33 * count, turned:fill(2):field "v":sum())
        end)
    end

    it("has writable views of its fields", function()
        local b = a:copy()
        b:field "hi":assign(b:field "lo" * 2)
        b:field "w"[{ {}, 3 }] = 8
        assert.same({ lo = 2, hi = 4, w = { 2.5, -2, 8 } }, b[2])
        assert.same({ 6, 3 }, { table.unpack(b:field "w".shape) })
        expect.error(function() b:field "mid" end, "no field 'mid'")
        expect.error(function() gpu.zeros(2):field "x" end, "no fields")
    end)

    it("prints by field", function()
        assert.equal("{min = 1.0, max = 2.5}", tostring(gpu.array({ 1, 2.5 }, bounds):item()))
        assert.equal("bounds_t({min = 1.0, max = 2.5})", tostring(bounds(1, 2.5)))
        expect.contains(tostring(a), "{lo = 2, hi = 20, w = {2.5, -2.0, 0.0}}", "dtype=span_t")
        expect.contains(tostring(gpu.zeros(2000, bounds)), "...")
    end)

    it("has no arithmetic", function()
        for _, operation in ipairs {
            function() return a + a end, function() return a * 2 end, function() return -a end,
            function() return a:eq(a) end, function() return a:sum() end,
            function() return a:max() end, function() return a:mean() end,
            function() return a:astype "int32" end, function() return gpu.int32(span()) end,
            function() return gpu.int32(a[1]) end, function() gpu.zeros(6):assign(a) end,
            function() return gpu.zeros(1):fill(span()) end, function() return span() + 1 end,
        } do
            expect.error(operation, "span_t")
        end
        for _, operation in ipairs {
            function() return a:dot(a) end, function() return a:scatter_add({ 1 }, a[1]) end,
            function() return gpu.arange(3, span) end, function() gpu.linspace(0, 1, 3, span) end,
        } do
            expect.error(operation, "not defined for span_t")
        end
    end)

    it("is compared whole, and selected by a mask", function()
        assert.is_true(gpu.array_equal(a, a:copy()))
        assert.is_false(gpu.array_equal(a, a:flip()))
        assert.same(spans(5, 6), a[a:field "lo":gt(4)]:totable())
        assert.same({ { 1, 2, 3 }, { 0, 5, 6 } }, a:reshape(2, 3):triu():field "lo":totable())
    end)
end)

describe("a struct in a kernel", function()
    it("arrives by value, as a typed scalar or a table", function()
        local total = gpu.ElementwiseKernel("padded_t p, double x", "double y",
            "y = x + p.a + p.b + p.c")
        for _, value in ipairs { padded(200, 0.25, -7), { a = 200, b = 0.25, c = -7 },
            { 200, 0.25, -7 } } do
            assert.same({ 194.25, 195.25 }, total(value, { 1, 2 }):totable())
        end
        expect.error(function() total(3, 1) end, "padded_t")
        expect.error(function() total(bounds(), 1) end, "padded_t", "bounds_t")
        expect.error(function() total({ a = 0.5, b = 0, c = 0 }, 1) end, "'a'", "0.5")
    end)

    it("is an accumulator and an output", function()
        local extremes = gpu.ReductionKernel { in_params = "float x", out_params = "bounds_t r",
            map_expr = "{x, x}", reduce_expr = "{min(a.min, b.min), max(a.max, b.max)}",
            neutral = { min = gpu.inf, max = -gpu.inf }, reduce_type = bounds }
        assert.same({ min = -1, max = 9 }, extremes { 4, -1, 9 })
        local m = gpu.arange(30000, "float32"):reshape(2, 15000)
        assert.same({ { min = 0, max = 14999 }, { min = 15000, max = 29999 } },
            extremes(m, { axis = 2 }):totable())
    end)

    for _, bins in ipairs { 3, 40 } do
        it(("of %d counters is reduced and scanned"):format(bins), function()
            local counts = gpu.struct { { "of", "int32", bins } }
            local add = gpu.template("[&] { for (int k = 0; k < ${bins}; k++) a.of[k] += b.of[k]; "
                .. "return a; }()", { bins = bins })
            local rows = gpu.arange(600 * bins, "int32"):reshape(600, bins)
            local elements = rows:view(counts):reshape(600)
            local total = gpu.ReductionKernel { in_params = "T x", out_params = "T y",
                reduce_expr = add, neutral = "{}" }
            assert.same(rows:sum(1):totable(), total(elements).of)
            local running = gpu.ScanKernel { dtype = counts, scan_expr = add, neutral = "{}" }
            assert.is_true(gpu.array_equal(rows:cumsum(1), running(elements):field "of"))
        end)
    end

    it("is declared before a preamble, which may repeat its declaration", function()
        local nest = gpu.struct("nest_t", { { "bounds_t", bounds }, { "k", "int16" } })
        local width = gpu.ElementwiseKernel { in_params = "nest_t v", out_params = "float w",
            preamble = nest:cdecl() .. "float of(bounds_t b) { return b.max - b.min; }",
            operation = "w = of(v.bounds_t) * v.k" }
        assert.equal(6, width { bounds_t = { min = 1, max = 4 }, k = 2 })
    end)

    it("round-trips through c_constant", function()
        local all = gpu.struct { { "s", span }, { "h", "float16" }, { "v", gpu.vec.long8 },
            { "on", "bool" } }
        local value = { s = span_of(-3), h = -gpu.inf, on = true,
            v = { s0 = math.mininteger, s1 = 1, s2 = 2, s3 = 3, s4 = 4, s5 = 5, s6 = 6, s7 = 7 } }
        local make = gpu.ElementwiseKernel("int k", all.name .. " r",
            "r = " .. gpu.c_constant(value, all))
        assert.same(value, make(0))
    end)
end)

describe("register_dtype", function()
    local pair = gpu.struct { { "key", "int16" }, { "weight", "float64" } }
    gpu.register_dtype(pair, "weighted")
    local values = gpu.array({ { 2, 0.25 }, { 3, 0.5 } }, pair)

    local function product(in_params, declaration)
        return gpu.ElementwiseKernel { in_params = in_params, out_params = "double y",
            preamble = declaration .. "\ndouble f(weighted p) { return p.key * p.weight; }",
            operation = "y = f(p)" }
    end

    it("joins a dtype to the struct in the user's text", function()
        assert.equal("weighted", gpu.dtype_to_ctype(pair))
        local own = "struct weighted { short key; double weight; };"
        assert.same({ 0.5, 1.5 }, product("weighted p", own)(values):totable())
        assert.same({ 0.5, 1.5 }, product("T p", own)(values):totable())
        assert.equal(8, product("weighted p", pair:cdecl()) { key = 4, weight = 2 })
    end)

    it("takes a class with constructors as a reduction's result", function()
        local extent = gpu.struct { { "least", "float32" }, { "most", "float32" } }
        gpu.register_dtype(extent, "extent_of")
        local kernel = gpu.ReductionKernel { arguments = "float *x", dtype_out = extent,
            neutral = "extent_of()", map_expr = "extent_of(x[i])", reduce_expr = "join(a, b)",
            preamble = [[
                struct extent_of {
                    float least, most;
                    __device__ extent_of() : least(INFINITY), most(-INFINITY) {}
                    __device__ extent_of(float v) : least(v), most(v) {}
                    __device__ extent_of(const extent_of &o) : least(o.least), most(o.most) {}
                    __device__ extent_of(const volatile extent_of &o) : least(o.least), most(o.most) {}
                    __device__ volatile extent_of &operator=(const extent_of &o) volatile {
                        least = o.least, most = o.most;
                        return *this;
                    }
                };
                __device__ extent_of join(extent_of a, extent_of b) {
                    a.least = fminf(a.least, b.least), a.most = fmaxf(a.most, b.most);
                    return a;
                }]] }
        assert.same({ least = -5, most = 69994 }, kernel(gpu.arange(-5, 69995, "float32")))
    end)

    it("serves in kernels that do not declare the name", function()
        assert.same({ 2, 3 }, gpu.ElementwiseKernel("T p", "int k", "k = p.key")(values):totable())
        assert.same({ 2, 3 },
            gpu.ElementwiseKernel("weighted p", "int k", "k = p.key")(values):totable())
    end)

    it("checks the layout against the compiler's", function()
        for declaration, complaint in pairs {
            ["struct weighted { double weight; short key; };"] = "key must be at offset 0",
            ["struct weighted { int key; double weight; };"] = "with size 2",
            ["struct weighted { short key; double weight, more; };"] = "size must be 16",
        } do
            expect.error(function() product("weighted p", declaration)(values) end,
                "layout of weighted", complaint)
        end
    end)

    it("guards names", function()
        gpu.register_dtype(pair, "weighted")
        expect.error(function() gpu.register_dtype(pair, "scored") end, "alias_ok")
        gpu.register_dtype(pair, "scored", { alias_ok = true })
        assert.equal(pair, gpu.dtype "scored")
        expect.error(function() gpu.register_dtype(span, "scored", { alias_ok = true }) end,
            "different dtype")
        expect.error(function() gpu.register_dtype(pair, "a; b") end, "C type")
    end)
end)

describe("vector types", function()
    it("all have the compiler's layout", function()
        local checks, count = {}, 0
        for name, dtype in pairs(gpu.vec) do
            if not name:find "^make_" then
                count = count + 1
                local last = dtype.fields[#dtype.fields]
                checks[count] = gpu.template("static_assert(sizeof(${V}) == ${V.itemsize} && "
                    .. "alignof(${V}) == ${V.alignment} && offsetof(${V}, ${last.name}) == "
                    .. "${last.offset});", { V = dtype, last = last })
            end
        end
        table.sort(checks)
        assert.equal(60, gpu.ElementwiseKernel("int k", "int r", table.concat(checks) .. "r = k")(count))
        assert.same({ 12, 4 }, { gpu.vec.float3.itemsize, gpu.vec.float3.alignment })
    end)

    it("have values with both sets of names", function()
        local v = gpu.vec.make_float4(1, 2)
        assert.same({ 1, 2, 0, 0, 1, 2, 0 }, { v.x, v.y, v.z, v.w, v.s0, v.s1, v.s3 })
        assert.same({ 7, 0 }, { gpu.vec.make_int2(7).x, gpu.vec.make_int2(7).y })
        local wide = gpu.arange(32, "int32"):view(gpu.vec.int16)[2]
        wide.y = -1
        assert.same({ 16, -1, 19, 31 }, { wide.x, wide.s1, wide.w, wide.s15 })
        assert.same({ x = 3, y = 4 }, gpu.array({ { 1, 2 }, { s0 = 3, y = 4 } }, "short2")[2])
        expect.error(function() gpu.vec.make_char2(1, 2, 3) end, "2 fields")
        expect.error(function() gpu.vec.make_char2(300) end, "does not fit")
    end)

    it("pass by value and accumulate", function()
        local shift = gpu.ElementwiseKernel("float3 p, float3 d", "vec::float8 r",
            "r = vec::make_float8(p.x + d.x, p.y + d.y, p.z + d.z); r.s7 = 1")
        local points = gpu.arange(6, "float32"):view(gpu.vec.float3)
        assert.same({ 0.5, 2, 4, 0, 0, 0, 0, 1, 3.5, 5, 7, 0, 0, 0, 0, 1 },
            shift(points, gpu.vec.make_float3(0.5, 1, 2)):view "float32":totable())
        local total = gpu.ReductionKernel { in_params = "T p", out_params = "T r", neutral = "{}",
            reduce_expr = "{a.x + b.x, a.y + b.y, a.z + b.z}" }
        assert.same({ x = 3, y = 5, z = 7 }, total(points))
    end)
end)

describe("template", function()
    it("renders dtypes, strings and numbers", function()
        assert.equal("float span_t x+y 256 (-2) 0.5 0.1f 5000000000LL true $5 100%",
            gpu.template("${T} ${S} ${s} ${n} ${m} ${ d } ${f} ${big} ${on} $5 ${percent}",
                { T = gpu.float32, S = span, s = "x+y", n = 256, m = -2, d = 0.5,
                    f = gpu.float32(0.1), big = 5000000000, on = true, percent = "100%" }))
        assert.equal("false 2.0", gpu.template("${off} ${two}", { off = false, two = 2.0 }))
    end)

    it("names what it cannot render", function()
        expect.error(function() gpu.template("${gone}", {}) end, "template", "${gone}")
        expect.error(function() gpu.template("${f}", { f = print }) end, "${f}", "function")
        expect.error(function() gpu.template("${f;", { f = 1 }) end, "closing brace")
    end)
end)

describe("a table as the neutral of a reduction", function()
    it("has the output's type when there is no reduce_type", function()
        local reach = gpu.struct("reach_t", { { "least", "float32" }, { "most", "float32" } })
        for _, definition in ipairs {
            { in_params = "float x", out_params = "reach_t r", map_expr = "{x, x}" },
            { arguments = "float *x", dtype_out = reach, map_expr = "{x[i], x[i]}" },
        } do
            definition.reduce_expr = "{min(a.least, b.least), max(a.most, b.most)}"
            definition.neutral = { least = gpu.inf, most = -gpu.inf }
            local found = gpu.ReductionKernel(definition)(gpu.float32 { 4, 2, 9 })
            assert.same({ 2, 9 }, { found.least, found.most })
        end
        expect.error(function()
            gpu.ReductionKernel { in_params = "T x", out_params = "T y", reduce_expr = "a", neutral = { least = 0 } }
        end, "needs a struct as reduce_type")
    end)
end)
