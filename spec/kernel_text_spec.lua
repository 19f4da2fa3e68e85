local expect = require "spec.support.expect"
local gpu = require "gpuops"

-- Checks C expressions against numbers, all in one kernel. Each row is { text, expected }, and sees
-- `one`, a 1.0f that the compiler cannot know.
local function evaluate(rows, options)
    options = options or {}
    local lines = { "float one = ones[0];", options.setup or "" }
    for k, row in ipairs(rows) do
        lines[#lines + 1] = ("out[%d] = (%s);"):format(k - 1, row[1])
    end
    local out = gpu.zeros(#rows)
    gpu.ElementwiseKernel {
        arguments = "const float *ones, double *out",
        operation = table.concat(lines, "\n"),
        preamble = options.preamble,
    }(gpu.array({ 1 }, "float32"), out)
    local expected, actual = {}, {}
    for k, value in ipairs(out:totable()) do
        expected[rows[k][1]], actual[rows[k][1]] = rows[k][2], value
    end
    expect.close(expected, actual, options.tolerance or 0)
end

describe("math in kernel text", function()
    it("has CUDA's functions beyond C's", function()
        -- Expected values are mpmath's.
        evaluate({
            { "rsqrt(3.0 * one)", 0.5773502691896257 },
            { "rcbrt(5.0 * one)", 0.5848035476425733 },
            { "sinpi(100.75 * one)", 0.7071067811865476 },
            { "cospi(0.4375 * one)", 0.19509032201612828 },
            { "erfinv(1e-09 * one)", 8.86226925452758e-10 },
            { "erfinv(-0.3 * one)", -0.2724627147267543 },
            { "erfinv(0.999 * one)", 2.3267537655135246 },
            { "erfcinv(1e-100 * one)", 15.065574702592645 },
            { "erfcinv(1.25 * one)", -0.2253120550121781 },
            { "normcdf(-1.5 * one)", 0.06680720126885807 },
            { "normcdfinv(0.975 * one)", 1.9599639845400538 },
            { "erfcx(-1.0 * one)", 5.008980080762283 },
            { "erfcx(10.1 * one)", 0.055590487009239874 },
            { "erfcx(40.0 * one)", 0.014100335983377814 },
            { "cyl_bessel_i0(2.0 * one)", 2.2795853023360673 },
            { "cyl_bessel_i0(30.0 * one)", 781672297823.9775 },
            { "cyl_bessel_i1(-2.0 * one)", -1.590636854637329 },
            { "cyl_bessel_i1(30.0 * one)", 768532038938.957 },
            { "sinpi(3.0 * one)", 0 },
            { "cospi(2.5 * one)", 0 },
            { "erfinv(1.0 * one)", math.huge },
            { "erfcinv(2.0 * one)", -math.huge },
            { "erfinv(2.0 * one)", 0 / 0 },
            { "norm3d(2.0 * one, 3.0, 6.0)", 7 },
            { "rhypot(3.0 * one, 4.0)", 0.2 },
        }, { tolerance = 1e-14 })
    end)

    it("takes integers, 16-bit floats and mixed arguments", function()
        evaluate {
            { "sqrt(int(2 * one))", math.sqrt(2) },
            { "sizeof(sqrt(one))", 4 },
            { "sizeof(sqrt(half(one)))", 2 },
            { "sizeof(pow(one, 2))", 4 },
            { "sizeof(pow(one, 2.0))", 8 },
            { "fabs(bfloat16(-one))", 1 },
            { "max(half(-one), 0)", 0 },
            { "max(3LL * int(one), 2)", 3 },
            { "min(2, 2.5f * one)", 2 },
            { "max(NAN * one, 2.0)", 2 },
            { "fma(one, 2, 0.5)", 2.5 },
            { "abs(3u * int(one))", 3 },
            { "abs(-2.5 * one)", 2.5 },
            { "isnan(half(NAN * one)) && !isnan(int(one))", 1 },
        }
    end)

    it("has CUDA's intrinsics", function()
        evaluate({
            { "__popc(0xf0f * k)", 8 },
            { "__clz(k - 1) + __clzll(k)", 32 + 63 },
            { "__ffs(8 * k)", 4 },
            { "__brev(3 * k)", 0xc0000000 },
            { "__umulhi(0x80000000u * k, 6)", 3 },
            { "__umul64hi(~0ULL * k, 5)", 4 },
            { "__mul24(-3 * k, 5)", -15 },
            { "__byte_perm(0x33221100 * k, 0x77665544, 0x1740)", 0x11774400 },
            { "__float_as_int(one)", 0x3f800000 },
            { "__longlong_as_double(0x4000000000000000LL * k)", 2 },
            { "__float2int_rn(2.5f * one) + 10 * __float2int_rd(-0.5f * one)", -8 },
            { "__saturatef(3 * one)", 1 },
            { "__fmul_rn(one, 3) + __ldg(ones)", 4 },
            { "__ldca(ones) + __ldcg(ones) + __ldcs(ones) + __ldlu(ones)", 4 },
            { "__fdividef(one, 4)", 0.25 },
            { "__expf(one - 1)", 1 },
        }, { setup = "int k = one;" })
    end)

    it("has C's constants and numeric_limits", function()
        evaluate {
            { "M_PI", math.pi },
            { "-INFINITY", -math.huge },
            { "FLT_MAX", 0x1.fffffep127 },
            { "INT_MIN", -2 ^ 31 },
            { "sizeof(int64_t) + sizeof(size_t)", 16 },
            { "numeric_limits<half>::max()", 65504 },
            { "numeric_limits<half>::denorm_min()", 2 ^ -24 },
            { "numeric_limits<bfloat16>::epsilon()", 2 ^ -7 },
            { "numeric_limits<float>::min()", 2 ^ -126 },
            { "numeric_limits<double>::lowest()", -0x1.fffffffffffffp1023 },
            { "numeric_limits<double>::quiet_NaN()", 0 / 0 },
            { "std::numeric_limits<short>::min()", -32768 },
            { "numeric_limits<unsigned long long>::max()", 2 ^ 64 },
        }
    end)
end)

describe("types in kernel text", function()
    it("include the names of dtypes, unless the text has its own", function()
        evaluate({
            { "int64(one) << 40", 2 ^ 40 },
            { "uint8(257 * int(one))", 1 },
            { "sizeof(float32) + 10 * sizeof(float16) + 100 * sizeof(complex64)", 824 },
            { "uint64(3 * one)", 3 },
            { "int32", 7 },
        }, { preamble = "typedef unsigned long uint64;", setup = "int int32 = 7;" })
        local cell = gpu.zeros(1, "int64")
        gpu.SourceModule [[
            using namespace vec;
            __global__ void measure(int64 *cell) { *cell = sizeof(float16) + sizeof(float64); }
        ]]:get_function "measure"(cell, { grid = 1, block = 1 })
        assert.equal(72, cell[1])
    end)

    it("let a conditional choose between a 16-bit float and a number", function()
        local choose = gpu.ElementwiseKernel {
            in_params = "T x",
            out_params = "T plain, T leaky, T clamped, T called",
            preamble = [[
                #define SIGN(v) v < 0 ? -1 : 1
                template <class U> U rectified(U v) { return v < 0 ? 0 : v; }
            ]],
            operation = [[
                const T *found = x > 0 ? &x : 0;
                plain = x > 0 ? x : 0; // or not?
                leaky = found ? *found : 0.25 * x;
                clamped = x < -1 ? -1.0f : x > 1 ? 1 : ::fabs(x);
                called = max(x > 9 ? 9 : rectified(x), T(SIGN(x)))
            ]],
        }
        for _, dtype in ipairs { "float16", "bfloat16" } do
            expect.close({ { 0, 0.5, 3 }, { -0.5, 0.5, 3 }, { -1, 0.5, 1 }, { 0, 1, 3 } },
                { choose(gpu.array({ -2, 0.5, 3 }, dtype)) })
        end
        local misspelt = gpu.ElementwiseKernel("T x", "T y", "y = x > 0 ? xx : 0")
        expect.error(function() misspelt(gpu.ones(1, "float16")) end, "y = x > 0 ? xx : 0")
    end)

    it("mixes complex numbers with reals and with each other", function()
        evaluate({
            { "(2 * z + 0.5).real()", 6.5 },
            { "imag(1 / z)", -0.16 },
            { "real(z * conj(z))", 25 },
            { "sizeof(z * 2.0) + 100 * sizeof(z * complex<double>(2))", 1608 },
            { "norm(z - half(3))", 16 },
            { "arg(polar(2.0f, 0.5f * one))", 0.5 },
            { "abs(z * 1e25f)", 5e25 },
            { "abs(z * 1e-25f)", 5e-25 },
            { "real(z * 1e30f / (z * 1e29f))", 10 },
            { "imag(sqrt(complex<float>(-4 * one, -0.0f)))", -2 },
            { "real(pow(z, 2))", -7 },
            { "imag(exp(log(z)))", 4 },
            { "z != 3 && complex<float>{} == 0", 1 },
            { "real(one) + imag(one) + conj(one)", 2 },
            { "alignof(complex<double>)", 16 },
        }, { setup = "complex<float> z(3 * one, 4);", tolerance = 1e-6 })
    end)

    it("rounds 16-bit floats once, and computes with other numbers in float", function()
        evaluate({
            { "half(one + 0x1p-11 + 0x1p-40)", 1 + 2 ^ -10 },
            { "bfloat16((1LL << 62) + (1LL << 54) + int(one))", 2 ^ 62 + 2 ^ 55 },
            { "half(65520 * one)", math.huge },
            { "big + half(one)", 2048 },
            { "big + 1", 2049 },
            { "big + bfloat16(one)", 2049 },
            { "big > 0 ? -big : big * big", -2048 },
            { "big < 0 ? big : half(0)", 0 },
            { "big /= 4", 512 },
        }, { setup = "half big = 2048 * one;" })
    end)

    it("lays vectors out as CUDA does", function()
        evaluate {
            { "sizeof(float3) + 100 * alignof(float3)", 412 },
            { "sizeof(double4) + 100 * alignof(double4)", 1632 },
            { "alignof(char2) + 100 * alignof(ushort4)", 802 },
            { "sizeof(vec::uchar8) + 100 * alignof(vec::uchar8)", 808 },
            { "sizeof(vec::long16) + 1000 * alignof(vec::long16)", 16128 },
            { "make_int2(3, 4 * one).y", 4 },
            { "vec::make_float4(1, 2 * one).y + vec::make_float4(1, 2).w", 2 },
            { "vec::make_float8(1, 2, 3 * one).z + vec::make_int16(5).s0", 8 },
        }
    end)

    it("derives types as NumPy does", function()
        local rows = {}
        for derived, expected in pairs {
            ["promote_t<signed char, unsigned char>"] = "short",
            ["promote_t<unsigned long long, int>"] = "double",
            ["promote_t<int, float>"] = "double",
            ["promote_t<short, half>"] = "float",
            ["promote_t<unsigned char, bfloat16>"] = "bfloat16",
            ["promote_t<half, bfloat16>"] = "float",
            ["promote_t<double, complex<float>>"] = "complex<double>",
            ["real_t<complex<float>>"] = "float",
            ["complex_t<half>"] = "complex<float>",
            ["sum_t<bool>"] = "long long",
            ["sum_t<unsigned short>"] = "unsigned long long",
            ["sum_t<half>"] = "float",
        } do
            rows[#rows + 1] = { ("same<%s, %s>"):format(derived, expected), 1 }
        end
        table.sort(rows, function(a, b) return a[1] < b[1] end)
        evaluate(rows, { preamble = [[
            template <class A, class B> constexpr bool same = false;
            template <class A> constexpr bool same<A, A> = true;]] })
    end)
end)

describe("atomics in kernel text", function()
    -- Runs the statement for many values of `i` at once.
    local function contend(cells, count, statement)
        gpu.ElementwiseKernel("const bool *range, T *cells", statement)(
            gpu.empty(count, "bool"), cells)
        return cells
    end

    for dtype, case in pairs {
        bool = { 1000, true },
        uint8 = { 1000, 1000 % 256 },
        int16 = { 30000, 30000 },
        int64 = { 100000, 100000 },
        float16 = { 2000, 2000 },
        bfloat16 = { 250, 250 },
        float64 = { 100000, 100000 },
        complex64 = { 100000, { re = 100000, im = 0 } },
    } do
        it("lose no addition to neighbouring " .. dtype, function()
            local additions, total = table.unpack(case)
            local cells = contend(gpu.zeros(3, dtype), 3 * additions, "atomicAdd(cells + i % 3, 1)")
            expect.close({ total, total, total }, cells, 0)
        end)
    end

    it("write a raw input as they would an output, and no const pointer", function()
        local tally = gpu.ElementwiseKernel("I bin, raw T counts", "", "atomicAdd(&counts[bin], 1)")
        for _, dtype in ipairs { "int32", "float32" } do
            local counts = gpu.zeros(3, dtype)
            local before = counts + 1
            tally({ 1, 2, 2 }, counts)
            expect.close({ { 0, 1, 2 }, { 1, 1, 1 } }, { counts, before })
        end
        expect.error(function() gpu.ElementwiseKernel("const T *x", "atomicMax(x, 1)")(gpu.zeros(1)) end,
            "an atomic cannot change")
    end)

    it("include CUDA's others", function()
        local cells = gpu.array({ 0, 500, 0, 0, 0xff, 0, 0, 1000, 0, 0, 0 }, "uint32")
        contend(cells, 1000, [[
            T k = i;
            atomicMax(cells, k);
            atomicMin(cells + 1, k + 7);
            atomicOr(cells + 2, 1u << k % 5);
            atomicXor(cells + 3, k + 1);
            atomicAnd(cells + 4, ~(1u << k % 4));
            atomicInc(cells + 5, 299u);
            atomicDec(cells + 6, 299u);
            atomicSub(cells + 7, 1u);
            if (atomicCAS(cells + 8, 0u, 5u) == 0) atomicAdd(cells + 9, 1u);
            atomicExch(cells + 10, 9u);]])
        assert.same({ 999, 7, 31, 1000, 0xf0, 100, 200, 0, 5, 1, 9 }, cells:totable())
    end)

    it("find the extremes of floats", function()
        local cells = contend(gpu.zeros(2, "float32"), 1000,
            "atomicMax(cells, i / 2.0f); atomicMin(cells + 1, -i)")
        assert.same({ 499.5, -999 }, cells:totable())
    end)
end)

describe("headers in kernel text", function()
    it("give PyCUDA's, CuPy's and CUDA's spellings", function()
        evaluate({
            { "pycuda::real(pycuda::conj(z) * z) + pycuda::abs(z)", 30 },
            { "imag(thrust::complex<float>(z))", 4 },
            { "__half2float(__hadd(__float2half(one), hsqrt(__half(4))))", 3 },
            { "__high2float(__hmul2(__floats2half2_rn(one, 2), __float2half2_rn(3)))", 6 },
            { "__bfloat16_as_ushort(__float2bfloat16(one))", 0x3f80 },
            { "std::sqrt(4 * one) + sizeof(std::uint16_t)", 4 },
            { "isinf(CUDART_INF_F * one) + isnan(CUDART_NAN * one) + rint(100 * CUDART_PIO2_F)", 159 },
            { "cuCabsf(cuCfmaf(make_cuComplex(one, 2), make_cuComplex(2, 1), make_cuComplex(3, -1)))", 5 },
            { "cuCimag(cuCdiv(make_cuDoubleComplex(0, 4 * one), cuConj(make_cuDoubleComplex(1, 1))))", 2 },
        }, {
            setup = "pycuda::complex<float> z(3 * one, 4);",
            preamble = [[
                #include <pycuda-complex.hpp>
                #include <cupy/complex.cuh>
                #include <cupy/math_constants.h>
                #include <cuComplex.h>
                #include <cuda_fp16.h>
                #include <cuda_bf16.h>
                #include <cuda_runtime.h>
                #include <cmath>
                #include <cstdint>
                #include <math.h>
                #include <stdio.h>
                using namespace pycuda;]],
        })
    end)

    it("are not needed for the names that nvcc and PyCUDA include", function()
        evaluate({
            { "pycuda::abs(pycuda::conj(pycuda::complex<float>(3 * one, 4)))", 5 },
            { "std::sqrt(4 * one) + std::max(one, 3.0f) + llmax(-1, 2) + (clock64() != -1) + (clock() != -1)", 9 },
        })
    end)

    it("compile under an older standard, and with flags that only nvcc has", function()
        local twice = gpu.ElementwiseKernel("T x", "T y", "y = x + x", "twice", { options = {
            "--std=c++11", "-std", "c++14", "-Xcompiler", "-fPIC", "--expt-relaxed-constexpr",
            "-gencode=arch=compute_80,code=sm_80",
        } })
        assert.equal(6, twice(3))
    end)

    it("leave room for a program's own helpers", function()
        evaluate({ { "square(max(one, 2.0f)) + sign(min<short>(-3, 1)) + cast(one)", 4 } }, {
            preamble = [[
                typedef unsigned int uint;
                template <class T> __device__ T min(T a, T b) { return a < b ? a : b; }
                template <class T> __host__ __device__ T square(T x) { return x * x; }
                __device__ __forceinline__ int sign(int x) { return (x > 0) - (x < 0); }
                int cast(float x) { return x; }]],
        })
    end)
end)
