-- Users' kernels, differentiated from their text.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local x = gpu.array { 0.3, 0.55, 0.8 }

local function unary(operation, preamble, parameters)
    return gpu.ElementwiseKernel { in_params = parameters or "T x", out_params = "T y", operation = operation,
        preamble = preamble }
end

local function gradient_of_sum(fn, at)
    return (gpu.grad(function(v) return gpu.sum((fn(v))) end)(at))
end

local function check(fn, at)
    local worst = gpu.check_grad(fn, at or x)
    assert.is_true(worst < 1e-6, worst)
end

describe("an elementwise kernel is differentiated", function()
    it("through a branch", function()
        local kernel = unary "T s = x; if (x > 1) s = x * x; y = 2 * s * exp(x)"
        expect.close({ 4.946164, 118.224898 }, gradient_of_sum(kernel, gpu.array { 0.5, 2 }))
        expect.close({ 4.946164, 118.224898 }, gradient_of_sum(kernel, gpu.array({ 0.5, 2 }, "float32")), 1e-5)
        expect.close({ 4.946164, 118.224898 }, gradient_of_sum(kernel, gpu.array({ 0.5, 2 }, "bfloat16")), 1e-2)
    end)

    it("to 0 where a sigmoid saturates, and where abs turns", function()
        expect.close({ 0, 0.25 }, gradient_of_sum(unary "y = 1 / (1 + exp(-x)) + (x == 0) * abs(x)",
            gpu.array { -1000.0, 0 }))
    end)

    it("through loops, and the templates, macros and functions of a preamble", function()
        check(unary("y = 0; for (int k = 0; k < i + 2; k++) { if (k == 2) continue; "
            .. "y += TWICE(cube(x)) / scaled(x + k); }", [[
            #define TWICE(v) (2 * (v))
            template <class V> __device__ V cube(V v) { return v * v * v; }
            __device__ T scaled(const T &v) { return v > 1 ? v * 1.5 : 1 + v; }
        ]]))
    end)

    it("through every math function", function()
        check(unary [[
            T s, c; sincos(x, &s, &c);
            y = s * c + sqrt(x) + rsqrt(x) + cbrt(x) + rcbrt(x) + exp2(x) + exp10(x) + expm1(x) + std::log(x) + log2(x)
                + log10(x) + log1p(x) + tan(x) + sinpi(x) * cospi(x) + asin(x) * acos(x) + atan(x) + sinh(x) * cosh(x)
                + tanh(x) + asinh(x) + acosh(x + 1) + atanh(x) + erf(x) * erfc(x) + erfcx(x) + erfinv(x) * erfcinv(x)
                + normcdf(x) + normcdfinv(x) + pow(x, 3) + pow(2, x) + pow(x, x) + hypot(x, 2) + atan2(x, 1 - x)
                + fmod(x * 8, 1 + x) + remainder(7, x) + copysign(x, -1) * fdim(x, 0.4) + min(x, 0.5) * max(T(0.4), x)
                + fmin(x, 1 - x) + fma(x, x, 1) + ldexp(x, 2) + fabs(-x) * floor(x * 9 + 0.1) + int(x * 9) + isnan(x)
                + numeric_limits<T>::epsilon() + real_t<T>(x) * promote_t<T, float>(x) * sum_t<T>(x);
        ]])
    end)

    it("with fixed types, and the names for float", function()
        local kernel = gpu.ElementwiseKernel("float32 x, float32 k, int32 count", "float32 y",
            "y = expf(k * x) + __expf(x) * count + fmaxf(sinf(x), 0.f) + powf(x, 2.f) + fabsf(x)")
        local gradients = gpu.grad(function(p) return kernel(p.x, p.k, 2):sum() end) { x = gpu.array({ 1 }, "float32"),
            k = 0 }
        expect.close({ x = { 2 * math.exp(1) + math.cos(1) + 3 }, k = 1 }, gradients)
    end)

    it("for each input, broadcast, and from each output", function()
        local kernel = gpu.ElementwiseKernel("T a, T b, U c", "T s, int32 k, U d",
            "s = a * b; k = a > b; d = sin(a * c) - b")
        check(function(p)
            local s, k, d = kernel(p[1], p[2], p[3])
            return s * d + k
        end, { x, x:reshape(3, 1) * 1.1, 0.7 })
    end)

    it("when it adds to an output that it is given", function()
        local kernel = unary "y = y * x + 1"
        check(function(v)
            local total = gpu.sin(v)
            kernel(v, total)
            return kernel(gpu.ones(3) * 2, { out = total })
        end)
    end)

    it("for complex numbers", function()
        local z = gpu.make_complex(x, 1 - x)
        check(unary "y = x * conj(x + 1) / (x + 2) + exp(x) * abs(x) + x.real() + T(x.imag(), 2) * sqrt(x)", z)
        check(gpu.ElementwiseKernel("T x", "complex_t<T> y", "y = polar(x, x * x)"))
    end)

    it("twice", function()
        local kernel = gpu.ElementwiseKernel("T a, T b", "T y", "y = sin(a) * sin(a) * pow(b, 3)")
        check(gpu.grad(function(p) return kernel(p[1], p[2]):sum() end), { x, x })
        expect.close({ 2 }, gradient_of_sum(gpu.grad(function(v) return kernel(v, 1):sum() end), gpu.zeros(1)))
    end)

    it("beside a raw input that is constant", function()
        local kernel = unary("y = x * table[i]", nil, "T x, raw T table")
        expect.close({ 1, 2, 3 }, gradient_of_sum(function(v) return kernel(v, gpu.array { 1.0, 2, 3 }) end, x))
    end)

    it("in the kernel of its neighbours", function()
        local kernel, v = unary "y = x > 0 ? x * x : sin(x)", gpu.eval(gpu.linspace(-1, 1, 500000))
        local step = gpu.compile(gpu.grad(function(u) return gpu.exp(kernel(u * 2)):sum() end))
        step(v)
        assert.equal(1, counted(function() step(v) end).launches)
    end)
end)

describe("a reduction that adds is differentiated", function()
    local matrix = gpu.outer(x, x + 1)

    it("through its map, with its counters", function()
        local kernel = gpu.ReductionKernel("T p, T q", "T y", "(p - q) * (p - q) * (i + 1) / n", "a + b", "y = a", "0")
        check(function(v) return kernel(v, v[1]) + kernel(v, 2, { axis = 1 }) end, matrix)
    end)

    it("through its post_map_expr, and a number there", function()
        local kernel = gpu.ReductionKernel("T x, T power", "T y", "pow(x, power)", "a + b", "y = pow(a / n, 1 / power)",
            "0")
        check(function(p) return kernel(p.x, p.power, { axis = 2, keepdims = true }) end, { x = matrix, power = 2.5 })
    end)
end)

describe("a kernel that cannot be differentiated is an error that names custom_grad, and", function()
    local function check_refusal(fn, ...)
        expect.error(function() gradient_of_sum(fn, x) end, "kernels_spec.lua:", "custom_grad", ...)
    end

    for _, case in ipairs {
        { "a float local", "T s = x;\nfloat lost = s * 2;\ny = lost" },
        { "a cast to double", "T s = x;\ny = (double)s" },
        { "a function with no rule", "T s = x;\ny = j0(s)" },
        { "sizeof", "T s = x;\ny = s * sizeof(T)" },
        { "memcpy", "T s = x;\nmemcpy(&y, &s, 8)" },
        { "a cast of an address", "T s = x; // (int *)\ny = *(double *)&s" },
        { "reinterpret_cast", "T s = x;\ny = reinterpret_cast<double &>(s)" },
    } do
        it("the line of " .. case[1], function()
            check_refusal(unary(case[2]), "operation, line 2")
        end)
    end

    it("the line of a raw input", function()
        local kernel = unary("y = 0;\ny = x[i]", nil, "raw T x")
        check_refusal(function(v) return kernel(v, { size = 3 }) end, "operation, line 2", 'raw input "x"')
    end)

    it("the line of an overload that only floats would take", function()
        check_refusal(unary("y = f(x)", "template <class V> __device__ V f(V v) { return v; }\n"
            .. "__device__ double f(double v) { return 2 * v; }"), "preamble, line 2")
    end)

    it("what else is in the way", function()
        check_refusal(gpu.ReductionKernel("T x", "T y", "x", "a * b", "y = a", "1"), "a + b")
        check_refusal(gpu.ScanKernel("T", "a + b", "0"), "ScanKernel")
        check_refusal(unary "y = x":connect("x", gpu.transformations.mul_const(gpu.float64, 2)), "connect")
        check_refusal(function(v) return gpu.ElementwiseKernel("T *x", "x[i] = 1")(v * 1) end, "pointer")
    end)
end)
