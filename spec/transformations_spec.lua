local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"

local stock = gpu.transformations
local floats = gpu.Type("float32", { 4 })
local x = gpu.array({ 1, 2, 3, 4 }, "float32")

local double = gpu.ElementwiseKernel("T x", "T y", "y = x + x")
local norm = gpu.ReductionKernel { in_params = "T x", out_params = "T y", map_expr = "x * x",
    reduce_expr = "a + b", post_map_expr = "y = sqrt(a)", neutral = "0", reduce_type = "double" }
local total = gpu.ReductionKernel { in_params = "T x", out_params = "T y", reduce_expr = "a + b",
    neutral = "0" }
local shift = gpu.Transformation { code = "${output.store_same}(${input.load_same} + ${k});",
    parameters = { { "output", floats, "o" }, { "input", floats, "i" }, { "k", gpu.float32, "s" } } }

local function described(t)
    return { t.dtype.name, { table.unpack(t.shape) }, { table.unpack(t.strides) }, t.offset, t.nbytes }
end

describe("Type", function()
    it("describes a layout", function()
        assert.same({ "int16", { 3, 4 }, { 8, 2 }, 0, 24 }, described(gpu.Type("int16", { 3, 4 })))
        assert.same({ "int16", {}, {}, 0, 2 }, described(gpu.Type(gpu.int16)))
        assert.same({ "int16", {}, {}, 4, 6 }, described(gpu.Type("int16", {}, { offset = 4 })))
        assert.same({ "int16", { 3 }, { 4 }, 2, 64 },
            described(gpu.Type("int16", 3, { strides = { 4 }, offset = 2, nbytes = 64 })))
        expect.error(function() gpu.Type("int16", { 3 }, { strides = { 2, 2 } }) end, "Type", "strides")
        expect.error(function() gpu.Type("int16", { 3 }, { nbytes = 5 }) end, "need 6")
        expect.error(function() gpu.Type("int16", { -3 }) end, "negative")
    end)

    it("comes from a value", function()
        local from = gpu.Type.from_value
        assert.same({ "float32", { 2 }, { 8 }, 4, 16 }, described(from(x[{ { 2, 4, 2 } }])))
        assert.is_true(floats == from(x) and floats == from(floats) and floats ~= from(gpu.float32))
        assert.same({ "int64", "float64", "uint8", "bool" }, { from(1).dtype.name,
            from(1.5).dtype.name, from(gpu.uint8(1)).dtype.name, from(gpu.bool).dtype.name })
    end)

    it("has normalize_value beside it", function()
        local list, is_array = gpu.normalize_value { 1, 2 }
        assert.same({ { 1, 2 }, true }, { list:totable(), is_array })
        local number, is_one_too = gpu.normalize_value(0.5)
        assert.same({ "float64(0.5)", false }, { tostring(number), is_one_too })
        assert.equal(x, (gpu.normalize_value(x)))
    end)
end)

describe("connect", function()
    it("puts the other ports in the parameter's place, and leaves the kernel as it was", function()
        assert.equal(5, norm:connect("x", shift)({ 2, 3 }, 1))
        local blend = gpu.ElementwiseKernel("T x, T y, T t", "T z", "z = x + t * (y - x)")
        assert.same({ 3.5, 4.5, 5.5, 6.5 }, blend:connect("y", shift)(x, x, 10, 0.25):totable())
        assert.equal(5, norm { 3.0, 4.0 })
    end)

    it("chains in order on inputs and outputs, reusing freed names", function()
        local kernel = double:connect("x", stock.add_const(floats, 1))
            :connect("input", stock.mul_param(floats, "int32"))
            :connect("y", stock.div_const(floats, 4))
            :connect("output", shift, { rename = { k = "last" } })
        assert.same({ 102, 103.5, 105, 106.5 }, kernel(x, 3, 100):totable())
        local out = gpu.zeros_like(x)
        kernel(x, 0, 0, out)
        assert.same({ 0.5, 0.5, 0.5, 0.5 }, out:totable())
        expect.error(function() kernel(x) end, "input, param, last")
    end)

    it("works along an axis of a reduction, whose output may be named a", function()
        local rows = gpu.ReductionKernel { in_params = "T b", out_params = "T a",
            reduce_expr = "a + b", neutral = "0" }
        local kernel = rows:connect("b", stock.add_const(floats, 1)):connect("a", shift)
        assert.same({ 5.5, 9.5 }, kernel(x:reshape(2, 2), 0.5, { axis = 2 }):totable())
    end)

    for _, fuse in ipairs { "1", "0" } do
        it("costs no launch, with a preamble or without, when GPUOPS_FUSE=" .. fuse, function()
            local result = process.lua([[
                local gpu = require "gpuops"
                local x = gpu.array({ 1, 2, 3, 4 }, "float32")
                for _, preamble in ipairs { "", "float same(float v) { return v; }" } do
                    local mean = gpu.ReductionKernel { in_params = "T x", out_params = "T y",
                            reduce_expr = "a + b", neutral = "0", preamble = preamble }
                        :connect("x", gpu.transformations.add_const(x, 1))
                        :connect("y", gpu.transformations.div_const(x, 4))
                    local before = gpu.stats().launches
                    print(mean(x), gpu.stats().launches - before)
                end
            ]], { env = { GPUOPS_FUSE = fuse } })
            assert.equal("3.5\t1\n3.5\t1\n", process.output(result))
        end)
    end

    it("still fuses with the operations around it", function()
        local kernel, before = double:connect("x", shift), gpu.stats().launches
        assert.equal(48, kernel(x * 2, 1):sum())
        assert.equal(1, gpu.stats().launches - before)
    end)

    it("keeps the names and control flow of each text apart", function()
        local kernel = gpu.ElementwiseKernel("complex<T> x", "T y",
            "y = real(x); if (y > 2) return; y = imag(x)")
        local counted = gpu.Transformation { render_kwds = { step = 100 },
            preamble = "float times_step(long long k) { return k * ${step}; }",
            parameters = { { "to", floats, "o" }, { "from", floats, "i" } },
            code = "${to.ctype} y = ${from.load_same}; ${to.store_same}(y + times_step(i))" }
        kernel = kernel:connect("x", stock.combine_complex "complex64"):connect("y", counted)
            :connect("to", counted)
        assert.same({ -1, 198, 403, 604 }, kernel(x, -x):totable())
    end)

    it("joins the port that is named", function()
        local split = stock.split_complex "complex64"
        expect.error(function() double:connect("x", split) end, "real, imag")
        local real, doubled = double:connect("x", split, { port = "imag" }) { gpu.complex(1, 2) }
        assert.same({ 1, 4 }, { real[1], doubled[1] })
        expect.error(function() norm:connect("x", split, "imag") end, 'further output "real"')
    end)

    it("carries structs", function()
        local pair = gpu.struct { { "u", "float32" }, { "v", "int32" } }
        gpu.register_dtype(pair, "uv_pair")
        local pack = gpu.Transformation { code = "${to.store_same}({${from.load_same}, int(i)});",
            parameters = { { "to", pair, "o" }, { "from", floats, "i" } } }
        local same = gpu.ElementwiseKernel("T p", "T q", "q = p")
        assert.same({ u = 4, v = 3 }, same:connect("p", pack):connect("q", stock.copy(pair))(x)[4])
    end)

    it("enforces dtypes, but not shapes", function()
        assert.same({ 4 }, double:connect("x", shift)(x[{ { 1, 1 } }], 1):totable())
        expect.error(function() double:connect("x", shift)(x:astype "float64", 1) end,
            '"input"', "float32", "float64")
        expect.error(function() gpu.ElementwiseKernel("int x", "int y", "y = x"):connect("x", shift) end,
            "connect", '"x"', "float32", "int32")
        expect.error(function() double:connect("x", shift):connect("y", stock.copy "int8") end,
            '"y"', "int8", "float32")
        expect.error(function() double:connect("x", shift)(x, x) end, '"k" takes a scalar')
    end)

    it("lets the ports of several transformations share a name", function()
        local difference = gpu.ElementwiseKernel("T p, T q", "T d", "d = p - q")
            :connect("p", stock.mul_param("float32", "float32")):connect("q", stock.add_param("float32", "float32"))
        expect.close({ 1 * 10 - (3 + 0.5), 2 * 10 - (4 + 0.5) }, difference({ 1, 2 }, 10, { 3, 4 }, 0.5))
    end)

    it("refuses what cannot be joined", function()
        expect.error(function() double:connect("z", shift) end, '"z"', "x, y")
        expect.error(function() double:connect("x", {}) end, "Transformation")
        expect.error(function() double:connect("x", shift):connect("y", shift):connect("k", shift) end,
            'two parameters are named "k"', "rename")
        expect.error(function() gpu.ElementwiseKernel("T *x", "x[i] = 0"):connect("x", shift) end,
            "in_params")
        expect.error(function()
            gpu.ElementwiseKernel("raw T x", "T y", "y = x[0]"):connect("x", shift)
        end, "by hand")
    end)

    it("points compile errors at the line of each text", function()
        local bad = gpu.Transformation { name = "bad", code = "float v = 1;\nv += missing;",
            parameters = { { "output", floats, "o" }, { "input", floats, "i" } } }
        expect.error(function() total:connect("x", shift):connect("y", bad)(x, 1) end,
            "bad 2 on y, line 2", "v += missing;")
        expect.error(function()
            gpu.ElementwiseKernel("T x", "T y", "y = x;\ny += absent"):connect("x", shift)(x, 1)
        end, "operation, line 2", "y += absent")
    end)
end)

describe("Transformation", function()
    it("checks its definition", function()
        local function fails(code, parameters, ...)
            expect.error(function() gpu.Transformation { code = code, parameters = parameters } end, ...)
        end
        fails("${k}", {}, "${k}")
        fails("${v.store_same}(1)", { { "v", floats, "i" } }, "${v.store_same}")
        fails("", { { "v", floats, "x" } }, "role", "i, o, s")
        fails("", { { "n", floats, "s" } }, "reserved")
        fails("", { { "v", floats, "i" }, { "v", floats, "o" } }, "two parameters")
        fails(nil, {}, "code must be a string")
    end)
end)

describe("the stock transformation", function()
    local same = gpu.ElementwiseKernel("T x", "T y", "y = x")
    local integers = gpu.array({ -7, 7, 127 }, "int8")

    for name, case in pairs {
        ["add_const wraps"] = { stock.add_const(integers, 1), { -6, 8, -128 } },
        ["mul_const truncates"] = { stock.mul_const(integers, 0.5), { -3, 3, 63 } },
        ["div_const truncates"] = { stock.div_const(integers, -2), { 3, -3, -63 } },
        ["add_param adds"] = { stock.add_param(integers, "int16"), { -10, 4, 124 }, -3 },
        ["div_param survives zero"] = { stock.div_param(integers, "int8"), { -128, 127, 127 }, 0 },
    } do
        it(name, function()
            local result = same:connect("x", case[1])(integers, table.unpack(case, 3))
            assert.same({ "int8", case[2] }, { result.dtype.name, result:totable() })
        end)
    end

    it("cast converts, and half floats have arithmetic", function()
        local result = same:connect("y", stock.cast(x, "float16"))
            :connect("output", stock.mul_const("float16", -0.5))(x)
        assert.same({ "float16", { -0.5, -1, -1.5, -2 } }, { result.dtype.name, result:totable() })
    end)

    it("split_complex and combine_complex go round a reduction", function()
        local kernel = total:connect("x", stock.combine_complex "complex64")
            :connect("y", stock.mul_const("complex64", gpu.complex(0, 1)))
            :connect("output", stock.split_complex "complex64", { rename = { real = "re", imag = "im" } })
        assert.same({ -20, 10 }, { kernel(x, 2 * x) })
        expect.error(function() stock.split_complex(x) end, "split_complex", "float32")
        expect.error(function() stock.add_const(x, gpu.complex(0, 1)) end, "cannot hold")
    end)
end)
