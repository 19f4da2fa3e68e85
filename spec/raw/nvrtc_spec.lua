-- What NVRTC records about a module, read back from the CUBIN with no GPU.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local native = require "spec.support.native"
local only = require "spec.support.only"

local with_nvrtc = only.when(native.has_nvrtc, "NVRTC")

local text = [=[
struct Incomplete;
enum class Mode : short { off, on };
static __constant__ float weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
namespace inner { __device__ const half halves[4] = {}; }
#define DECLARE(name) __device__ double name[5]
DECLARE(hidden);

extern "C" __global__ void mixed(const float *__restrict__ in, volatile int *out, Incomplete *any,
                                 float (*rows)[4], float3 v, Mode mode, bfloat16 b, size_t n) {
    printf("%d\n", *out = in[0] * weights[1][n] + sinf(v.x));
}
namespace { __global__ void unnamed(long x) {} }
template <class T> __global__ void late(T *out, complex<T> value) { *out = value.real(); }
__global__ void norm(float x, int n = 3) {}
]=]

describe("on the nvrtc device", function()
    local before = gpu.device()

    local function module(source)
        gpu.use "nvrtc"
        return gpu.SourceModule(source)
    end

    after_each(function() gpu.use(before) end)

    with_nvrtc("kernels have their signatures", function()
        local compiled = module((text:gsub("__global__ void norm.*", "")))
        local mixed = compiled:get_function "mixed"
        mixed:prepare { "P", "P", "P", "P", gpu.vec.float3, "int16", "bfloat16", "uint64" }
        compiled:get_function "unnamed":prepare "q"
        compiled:get_function "late<double>":prepare "PD"
        local frozen, out = gpu.empty(4, "float32"):broadcast_to { 4 }, gpu.empty(4, "int32")
        mixed(frozen, out, out, gpu.empty(4, "float32"), { 1, 2, 3 }, 1, 2, 3, { block = 1 })
        expect.error(function() mixed(frozen, out, out, frozen, { 1, 2, 3 }, 1, 2, 3, { block = 1 }) end,
            "argument 4", "read-only")
        expect.error(function() mixed(out, out, out, out, { 1, 2, 3 }, 1, 2, 3, { block = 1 }) end,
            "argument 1", "a pointer to float32")
    end)

    local has_headers = io.open((os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/include/cooperative_groups.h")

    only.when(native.has_nvrtc and has_headers, "the toolkit's headers")("CUDA's own headers compile", function()
        module [[
            #include <cooperative_groups.h>
            #include <cuda/std/limits>
            __global__ void fill(half *x) {
                x[cooperative_groups::this_thread_block().thread_rank()] = cuda::std::numeric_limits<short>::max();
            }]]:get_function "fill":prepare "P"
    end)

    with_nvrtc("a kernel is told from the functions that share its name", function()
        module(text):get_function "norm":prepare "fi"
    end)

    with_nvrtc("a module with only constants is loaded once", function()
        local source = [=[
            constexpr int side = 4 * 8, area = side * side;
            namespace inner { __device__ const float table[] = {1, 2}; }
            struct Limits { static constexpr int most = 3; };
            template <class T> __global__ void k(T *x) { atomicAdd(x, area + numeric_limits<T>::digits); }]=]
        module(source):get_function "k<bfloat16>"
        local first = gpu.stats()
        module(source):get_function "k<bfloat16>"
        assert.same({ first.compiles, first.disk_hits }, { gpu.stats().compiles, gpu.stats().disk_hits })
    end)

    with_nvrtc("variables have their dtypes, shapes and first values", function()
        local compiled = module((text:gsub("__global__ void norm.*", "")))
        assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, compiled:get_global "weights":totable())
        assert.equal(gpu.float16, compiled:get_global "inner::halves".dtype)
        assert.equal(40, compiled:get_global "hidden".nbytes)
    end)
end)
