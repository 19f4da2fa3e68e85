-- Kernel text as CuPy's and PyCUDA's users write it.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

local Kernel, Reduction = gpu.ElementwiseKernel, gpu.ReductionKernel

local function block()
    return gpu.arange(24):reshape(2, 3, 4)
end

describe("a raw array", function()
    it("has its shape, strides and data, and takes a list of positions", function()
        local turn = Kernel("raw T x", "T y", [[
            typedef decltype(x)::index_t position;
            const position at[] = {_ind.get()[2], _ind.get()[1], _ind.get()[0]};
            const index_t last = x.shape()[x.ndim - 1];
            y = x[at] + 100 * last + 1000 * (x.strides()[0] / sizeof(T)) + 100000 * (x.data() == &x[0]);
        ]], { reduce_dims = false })
        assert.same((block().T + 400 + 12000 + 100000):totable(), turn(block(), { size = { 4, 3, 2 } }):totable())
        assert.same((block() + 200 + 1000 + 100000):totable(), turn(block().T, { size = { 2, 3, 4 } }):totable())
    end)

    it("is written by a list, and passed to a preamble as a CArray", function()
        local transpose = Kernel("T x", "raw T y", "const int at[] = {int(i % width(y)), int(i / width(y))}; y[at] = x",
            {
            preamble =
                "template <class T, bool C> __device__ int width(const CArray<T, 2, C> &a) { return a.shape()[0]; }",
        })
        local y = gpu.zeros({ 3, 2 }, "int64")
        transpose({ { 1, 2, 3 }, { 4, 5, 6 } }, y)
        assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, y:totable())
    end)

    it("may be given a scalar instead", function()
        assert.same({ 3, 6 }, Kernel("T x, raw T k", "T y", "y = x * k")({ 1, 2 }, 3):totable())
    end)
end)

describe("_ind", function()
    it("can be set elsewhere, and i assigned, for any number of axes", function()
        local reverse = Kernel("raw T x", "T y", "i = _ind.size() - 1 - i; _ind.set(i); y = x[_ind.get()] * _ind.ndim",
            { pure = true })
        assert.same((block():flip() * 3):totable(), reverse(block(), { size = { 2, 3, 4 } }):totable())
        assert.same({ 2, 1 }, reverse({ 1, 2 }, { size = 2 }):totable())
    end)

    it("has its shape in loop_prep, as _raw_y does", function()
        local kernel = Kernel("T x", "T y", "y = n + _raw_y.shape()[0]",
            { loop_prep = "const int n = _ind.shape()[1]" })
        assert.equal(5 * 24, kernel(block()):sum())
    end)
end)

describe("a reduction", function()
    it("has the sizes of its input and output, in its gradient too", function()
        local mean = Reduction("T x", "T y", "x", "a + b", "y = a / _type_reduce(_in_ind.size() / _out_ind.size())",
            "0")
        assert.same({ 2, 5 }, mean({ { 1.0, 2, 3 }, { 4, 5, 6 } }, 2):totable())
        assert.same({ { 0.5, 0.5 } }, gpu.grad(function(x) return mean(x,
            2):sum() end)(gpu.array { { 1.0, 2 } }):totable())
    end)

    it("numbers its elements as CuPy does, with the reduced axes first", function()
        local sums = Reduction("T x", "T y", "_j + 1000 * _i + 1000000 * _J * _in_ind.get()[0]", "a + b", "y = a + _i",
            "0")
        local expected = {}
        for output = 0, 7 do
            expected[output + 1] = (0 + 8 + 16 + 3 * output) + 3000 * output + 1000000 * (1 + 4) + output
        end
        assert.same(expected, sums(block(), 2):ravel():totable())
        expect.error(function() sums(gpu.zeros({ 2, 0 }, "int64"), 2) end, "empty axis")
    end)
end)

describe("names", function()
    it("of parameters may be n, or start with _", function()
        assert.same({ 21, 22 }, Kernel("T _k, T n, T _ind", "T _y", "_y = _k + n * _ind")({ 1, 2 }, 5, 4):totable())
        assert.equal(21, Reduction("T _i, T n", "T y", "_i * n", "a + b", "y = a", "0")({ 1, 2 }, 7))
        local y = gpu.zeros(2)
        Kernel("T *y, int n", "y[i] = n")(y, 9)
        assert.same({ 9, 9 }, y:totable())
    end)

    it("that the text declares hide the built-in ones", function()
        local kernel = Kernel("T x", "T y",
            "y = n + sizeof(index_t) + tex2D(x) + std::is_same<T, T>::value + std::is_signed<T>::value", {
            preamble = [[
                const int n = 10;
                typedef char index_t;
                __device__ int tex2D(int x) { return 100 * x; }
                namespace std { template <class A, class B> struct is_same { static const int value = 1000; }; }]],
        })
        assert.same({ 1112, 1212 }, kernel { 1, 2 }:totable())
    end)

    it("that only start with atomic let a kernel fuse", function()
        local weigh, x = Kernel("T atomic_mass", "T y", "y = 2 * atomic_mass"), gpu.eval(gpu.ones(8))
        assert.equal(1, counted(function() gpu.compile(function() return weigh(x + 1) + 1 end)() end).launches)
    end)

    it("may number 64", function()
        local names, numbers = {}, {}
        for k = 1, 63 do
            names[k], numbers[k] = "x" .. k, k % 2 == 0 and k or gpu.array { k }
        end
        assert.same({ 2016 }, Kernel("T " .. table.concat(names, ", T "), "T y", "y = " .. table.concat(names, " + "))(
            table.unpack(numbers)):totable())
    end)
end)

describe("headers", function()
    it("of thrust and PyCUDA need no include", function()
        local kernel = Kernel("complex64 z", "float32 y",
            "thrust::complex<float> w = thrust::conj(z); y = w._M_re - w._M_im")
        assert.same({ 7 }, kernel(gpu.array({ gpu.complex(3, 4) }, "complex64")):totable())
    end)

    it("of CuPy and of type traits work in a module", function()
        local module = gpu.SourceModule [=[
            #include <type_traits>
            #include <cupy/carray.cuh>
            #include <cupy/complex.cuh>
            #include <cupy/float16.cuh>
            template <> struct std::is_floating_point<float16> : std::true_type {};
            template <class T> __device__ std::enable_if_t<std::is_floating_point<T>::value, int> kind(T) { return 1; }
            template <class T> __device__ std::enable_if_t<std::is_integral_v<T>, int> kind(T) { return 2; }
            __global__ void classify(const float16 *h, short1 *out) {
                CUPY_FOR(i, 3) out[i].x = kind(h[i]) + 10 * kind(std::make_unsigned_t<int>(i))
                    + 100 * _floor_divide(-1, 2);
            }]=]
        local out = gpu.zeros(3, gpu.vec.short1)
        module:get_function "classify"(gpu.zeros(3, "float16"), out, { block = 2 })
        assert.same({ -79, -79, -79 }, out:field "x":totable())
    end)

    only.gpu("for 16-bit floats are the toolkit's where ours will not do", function()
        local round = Kernel("T x", "T y",
            "__half_raw bits = __half(x); bits.x &= 0x7fff; y = float(__nv_fp8_e4m3(__half(bits)))",
            { preamble = "#include <cuda_fp8.h>" })
        assert.same({ 1.125, 3 }, round(gpu.array({ -1.1, 3 }, "float16")):totable())
        local x = gpu.array({ -2, 0 }, "float16")
        gpu.SourceModule [=[
            #include <cuda_fp16.h>
            __global__ void copy(half *x) { __half_raw bits = x[0]; x[1] = bits; }]=]:get_function "copy"(x,
                { block = 1 })
        assert.same({ -2, -2 }, x:totable())
    end)
end)

describe("a texture reference", function()
    it("is an error that shows gpu.Texture", function()
        expect.error(function()
            gpu.SourceModule "texture<float, 2> image;\n__global__ void read(float *x) { *x = tex2D(image, 0, 0); }"
        end, "gpu.Texture", "cudaTextureObject_t")
    end)
end)

describe("a cooperative launch", function()
    only.gpu("has a barrier across its grid, compiled and captured too", function()
        local turn = gpu.SourceModule [=[
            #include <cooperative_groups.h>
            __global__ void turn(int *x) {
                const int n = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x;
                const int next = x[(i + 300) % n];
                cooperative_groups::this_grid().sync();
                x[i] = next;
            }]=]:get_function "turn"
        local x = gpu.eval(gpu.arange(4096, "int32"))
        local function step() turn(x, { grid = 32, block = 128, cooperative = true }) end
        local compiled, captured = gpu.compile(step), gpu.capture(step)
        local before = x[1]
        for _ = 1, 4 do
            step()
            compiled()
            captured()
        end
        assert.same(((gpu.arange(4096) + before + 3600) % 4096):totable(), x:totable())
        expect.error(function() turn(x, { grid = 1 << 20, block = 128, cooperative = true }) end, "cooperative")
    end)

    only.cpu("of several blocks needs a GPU", function()
        local idle = gpu.SourceModule "__global__ void idle() {}":get_function "idle"
        idle { block = 4, cooperative = true }
        expect.error(function() idle { grid = 2, block = 4, cooperative = true } end, "needs a GPU")
    end)
end)
