local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local layouts = require "spec.support.layouts"

local Kernel = gpu.ReductionKernel
local expect_flat, sample = layouts.expect_flat, layouts.sample

-- Either side of a vector, a warp, a block, and the lengths at which work is split.
local LENGTHS = { 1, 2, 5, 31, 33, 64, 65, 1023, 1025, 4099, 65537, 300001 }

local function floats(list)
    return gpu.array(list, "float32")
end

local function shape_of(array)
    return { table.unpack(array.shape) }
end

local norm = Kernel { in_params = "T x", out_params = "T y", map_expr = "x * x", reduce_expr = "a + b",
    post_map_expr = "y = sqrt(a)", neutral = "0", reduce_type = "double", name = "norm" }
local inner = Kernel { arguments = "const T *a, const U *b", dtype_out = "promote_t<T, U>",
    map_expr = "a[i] * b[i]", reduce_expr = "a + b", neutral = "0", name = "inner" }
-- Exact, and wrong if any element is lost, repeated or misplaced.
local checksum = Kernel { in_params = "T x", out_params = "int64 y", map_expr = "(long long)x * (i + 1)",
    reduce_expr = "a + b", post_map_expr = "y = 3 * a + n", neutral = "0" }

local function checksums(list, shape, axes)
    local is_reduced, sums, counts = {}, {}, {}
    for _, axis in ipairs(axes) do
        is_reduced[axis] = true
    end
    for k, value in ipairs(list) do
        local rest, kept, scale = k - 1, 1, 1
        for axis = #shape, 1, -1 do
            if not is_reduced[axis] then
                kept, scale = kept + rest % shape[axis] * scale, scale * shape[axis]
            end
            rest = rest // shape[axis]
        end
        counts[kept] = (counts[kept] or 0) + 1
        sums[kept] = (sums[kept] or 0) + value * counts[kept]
    end
    return function(k) return 3 * sums[k] + counts[k] end
end

describe("a value-style ReductionKernel", function()
    it("gives a Lua number for a whole array, from one launch", function()
        local v = floats { 3, 4 }
        assert.equal(1, counted(function() assert.equal(5, norm(v)) end).launches)
    end)

    it("takes each element once, with its position, at any length", function()
        for _, length in ipairs(LENGTHS) do
            local x = sample(length)
            assert.equal(checksums(x, { length }, { 1 })(1), checksum(floats(x)))
        end
    end)

    for _, layout in ipairs(layouts.each) do
        it("reduces " .. layout.name .. " matrices along each axis", function()
            for _, shape in ipairs { { 67, 132 }, { 40001, 3 }, { 2, 70000 } } do
                local x = sample(shape[1] * shape[2])
                local matrix = layout.make(layouts.matrix(x, shape[1], "float32"))
                for _, axes in ipairs { { 1 }, { 2 }, { 1, 2 } } do
                    expect_flat(checksum(matrix, { axis = axes, keepdims = true }), checksums(x, shape, axes))
                end
            end
        end)
    end

    it("takes a list of axes, a negative one, or one in the option's place", function()
        local shape = { 5, 37, 12 }
        local x = sample(5 * 37 * 12)
        local cube = floats(x):reshape(shape)
        expect_flat(checksum(cube, { axis = { 1, 3 } }), checksums(x, shape, { 1, 3 }))
        expect_flat(checksum(cube, { axis = -1 }), checksums(x, shape, { 3 }))
        expect_flat(checksum(cube, 2), checksums(x, shape, { 2 }))
        assert.same({ 5, 12 }, shape_of(checksum(cube, 2)))
        assert.same({ 5, 1, 12 }, shape_of(checksum(cube, 2, { keepdims = true })))
        assert.same({ 1, 1, 1 }, shape_of(checksum(cube, { keepdims = true })))
    end)

    it("broadcasts its inputs, and shows scalars to every expression", function()
        local capped = Kernel("T x, T w, T cap", "T y", "min(x * w, cap)", "min(a + b, cap)", "y = a / cap",
            "cap - cap")
        assert.same({ 0.5, 1 }, capped(floats { { 1, 2 }, { 30, 4 } }, floats { 1, 2 }, 10, { axis = 2 }):totable())
    end)

    it("lets a and b hide parameters of those names", function()
        local dot = Kernel { in_params = "T a, T b", out_params = "T y", map_expr = "a * b", reduce_expr = "a + b",
            post_map_expr = "y = -a", neutral = "0" }
        assert.equal(-11, dot(floats { 1, 2 }, floats { 3, 4 }))
        assert.equal(-30, dot(floats { 1, 2 }, 10))
        local into_b = Kernel { in_params = "T a", out_params = "T b", map_expr = "a", reduce_expr = "a + b",
            neutral = "0" }
        assert.equal(3, into_b(floats { 1, 2 }))
    end)

    it("takes a post_map_expr that is only a value, and expressions that end in a semicolon", function()
        assert.equal(5, Kernel("T x", "T y", "x * x;", "a + b;", "sqrt(a);", "0")(floats { 3, 4 }))
    end)

    it("accumulates in the first output's type, unless reduce_type says otherwise", function()
        local function mean(out_params, reduce_type)
            return Kernel { in_params = "T x", out_params = out_params, map_expr = "x", reduce_expr = "a + b",
                post_map_expr = "y = a / n", neutral = "0", reduce_type = reduce_type }(gpu.full(4, 100, "uint8"))
        end
        assert.equal(400 % 256 // 4, mean "T y")
        assert.equal(100, mean "sum_t<T> y")
        assert.equal(100, mean("T y", "sum_t<T>"))
        assert.equal(100, mean("T y", gpu.float32))
    end)

    it("reduces into a struct from the preamble, and sets several outputs", function()
        local extremes = Kernel { in_params = "T x", out_params = "T low, T high", reduce_type = "Range",
            preamble = "struct Range { T low, high; };", map_expr = "Range{x, x}",
            reduce_expr = "Range{min(a.low, b.low), max(a.high, b.high)}",
            neutral = "Range{numeric_limits<T>::max(), numeric_limits<T>::lowest()}",
            post_map_expr = "low = a.low; high = a.high" }
        assert.same({ -1, 9 }, { extremes(floats { 4, -1, 9 }) })
        local x = sample(300000)
        x[7], x[299999] = 77, -88
        assert.same({ -88, 77 }, { extremes(floats(x)) })
        local low, high = extremes(layouts.matrix(x, 150000, "float32"), { axis = 1 })
        assert.same({ { -88, -50 }, { 77, 50 } }, { low:totable(), high:totable() })
    end)

    it("works on complex numbers, 16-bit floats and booleans", function()
        local product = Kernel("T x", "T y", "x", "a * b", "y = a", "1", "product")
        assert.equal(gpu.complex(-5, 10), product(gpu.array({ gpu.complex(1, 2), gpu.complex(3, 4) }, "complex64")))
        assert.equal(gpu.complex(0, 1), product(gpu.full(70001, gpu.complex(0, 1))))
        assert.equal(64, norm(gpu.ones(4096, "float16")))
        assert.equal(24, product(gpu.array({ 2, 3, 4 }, "bfloat16")))
        local any_negative = Kernel("T x", "bool y", "x < 0", "a || b", "y = a", "false")
        assert.same({ false, true }, any_negative(floats { { 1, 2 }, { 3, -4 } }, 2):totable())
    end)

    it("gives the neutral value for no elements", function()
        local largest = Kernel { in_params = "T x", out_params = "T y", map_expr = "x", reduce_expr = "max(a, b)",
            neutral = "-7" }
        assert.equal(-7, largest(gpu.zeros(0, "float32")))
        assert.same({ -7, -7 }, largest(gpu.zeros({ 2, 0 }, "float32"), 2):totable())
        assert.same({ 0 }, shape_of(largest(gpu.zeros({ 2, 0 }, "float32"), 1)))
    end)

    it("writes a given output, which may overlap the input", function()
        local matrix = floats { { 3, 4 }, { 5, 12 } }
        local out = gpu.zeros(2, "float32")
        assert.equal(out, norm(matrix, out, { axis = 2 }))
        assert.same({ 5, 13 }, out:totable())
        norm(matrix, { axis = 2, out = matrix[2] })
        assert.same({ { 3, 4 }, { 5, 13 } }, matrix:totable())
    end)

    it("indexes a raw parameter by position", function()
        local weighted = Kernel("T x, raw T w", "T y", "x * w[i]", "a + b", "y = a", "0")
        assert.same({ 21, 43 }, weighted(floats { { 1, 2 }, { 3, 4 } }, floats { 1, 10, 100 }, 2):totable())
    end)

    it("gives the same bits every time, whether or not its input is pending", function()
        local total = Kernel("T x", "T y", "x * x", "a + b", "y = a", "0")
        local x = floats(sample(300001))
        local stored = gpu.eval(x / 7)
        local first = total(stored)
        assert.equal(first, total(x / 7))
        for _ = 1, 20 do
            assert.equal(first, total(stored))
        end
    end)

    it("takes a reduce_type of one letter from the preamble", function()
        local spread = gpu.ReductionKernel { in_params = "T x", out_params = "T y", reduce_type = "P",
            preamble = "struct P { T low, high; };", map_expr = "P{x, x}", neutral = "P{100, -100}",
            reduce_expr = "P{min(a.low, b.low), max(a.high, b.high)}", post_map_expr = "y = a.high - a.low" }
        assert.equal(10, spread { 4, -1, 9 })
    end)
end)

describe("a pointer-style ReductionKernel", function()
    it("loops over its first array, at any length", function()
        for _, length in ipairs(LENGTHS) do
            local x, y, expected = sample(length, 1), sample(length, 2), 0
            for k = 1, length do
                expected = expected + x[k] * y[k]
            end
            assert.equal(expected, inner(floats(x), gpu.array(y, "int32")))
        end
    end)

    it("gives dtype_out, or else the type of its first array", function()
        assert.equal(gpu.float64, inner(floats { 1 }, gpu.ones(1, "int32"), { keepdims = true }).dtype)
        local scaled = Kernel { arguments = "int k, const short *x", map_expr = "k * x[i]", reduce_expr = "a + b",
            neutral = "0" }
        local total = scaled(2, gpu.array({ 1, 2 }, "int16"), { keepdims = true })
        assert.same({ "int16", 6 }, { total.dtype.name, total[1] })
    end)

    it("refuses an array that is short or not contiguous", function()
        expect.error(function() inner(floats { 1, 2 }, floats { 1 }) end, 'kernel "inner"', '"b" has 1 element')
        expect.error(function() inner(floats { 1, 2 }:flip(1), floats { 1, 2 }) end, '"a"', ":contiguous")
    end)
end)

describe("a ReductionKernel's error", function()
    local matrix = floats { { 3, 4 }, { 5, 12 } }

    local function sum_with(changes)
        local definition = { in_params = "T x", out_params = "T y", map_expr = "x", reduce_expr = "a + b",
            neutral = "0", name = "sample" }
        for key, value in pairs(changes) do
            definition[key] = value or nil
        end
        return Kernel(definition)
    end

    after_each(function()
        assert.same({ 5, 13 }, norm(matrix, 2):totable())
    end)

    it("names what a definition lacks", function()
        expect.error(function() sum_with { reduce_expr = false } end, "reduce_expr is required")
        expect.error(function() sum_with { neutral = false } end, "neutral is required")
        expect.error(function() sum_with { out_params = "T y, T z" } end, "post_map_expr")
        expect.error(function() sum_with { reduce_type = "dubble" } end, "reduce_type", "dubble")
        expect.error(function() sum_with { identity = "0" } end, "identity", "neutral")
    end)

    for _, part in ipairs { "map_expr", "reduce_expr", "post_map_expr", "neutral" } do
        it("points into " .. part, function()
            expect.error(function() sum_with { [part] = "1 +\nmisspelt" }(matrix) end,
                'kernel "sample"', "T = float32", part .. ", line 2", "misspelt")
        end)
    end

    it("names an unresolved placeholder", function()
        expect.error(function() sum_with { out_params = "U y" }(matrix) end, "placeholder U")
        expect.error(function() sum_with { reduce_type = "A" }(matrix) end, "reduce_type", "placeholder A")
    end)

    it("names a wrong count, axis or output", function()
        expect.error(function() norm() end, 'kernel "norm"', "takes 1 argument (x)")
        expect.error(function() norm(matrix, { axis = 3 }) end, 'kernel "norm"', "axis", "3")
        expect.error(function() norm(matrix, { axis = 0 }) end, "from 1")
        expect.error(function() norm(matrix, { axes = 1 }) end, "axes", "keepdims")
        expect.error(function() norm(matrix, floats { 0, 0, 0 }, { axis = 1 }) end, "{3}", "{2}")
        expect.error(function() norm(matrix, gpu.zeros(2), { axis = 1 }) end, "float32", "float64")
    end)
end)
