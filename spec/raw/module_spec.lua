local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local one = { block = 1 }

-- What a kernel with one `int *` parameter writes there.
local function result_of(module, name)
    local out = gpu.zeros(1, "int32")
    module:get_function(name)(out, one)
    return out[1]
end

local named_text = [=[
#include <pycuda/pycuda-complex.hpp>
typedef float real;
__global__ void plain(int *out);
__device__ int helper(int x) { return x + 1; }
__global__ void plain(int *out) { *out = helper(0); }
extern "C" __global__ void __launch_bounds__(64) unmangled(int *out) { *out = 2; }
extern "C" { __global__ void wrapped(int *out) { *out = 3; } }
namespace outer { namespace inner { __global__ void nested(int *out) { *out = 4; } } }
static __global__ void internal(int *out) { *out = 5; }
template <class T, int N = 1> __global__ void sized(int *out) { *out = N * sizeof(T); }
#define DEFINE(name, value) __global__ void from_##name(int *out) { *out = value; }
DEFINE(macro, 6)
__global__ void tile(real *x) {
    __shared__ real rows[32][33];
    rows[threadIdx.y][threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = rows[threadIdx.x][threadIdx.y];
}
]=]

describe("get_function", function()
    local module = gpu.SourceModule(named_text, { no_extern_c = true })

    it("finds kernels of any linkage with no further compile", function()
        gpu.zeros(1, "int32"):totable()
        local before = gpu.stats()
        for value, name in ipairs { "plain", "unmangled", "wrapped", "outer::inner::nested", "internal" } do
            assert.equal(value, result_of(module, name))
        end
        assert.equal(before.compiles + before.disk_hits, gpu.stats().compiles + gpu.stats().disk_hits)
    end)

    it("instantiates templates, and finds what a macro defines", function()
        assert.equal(8, result_of(module, "sized<double>"))
        assert.equal(48, result_of(module, "sized<complex<double>, 3>"))
        assert.equal(6, result_of(module, "from_macro"))
    end)

    it("is not misled by the preprocessor, or by a function of the same name", function()
        local awkward = gpu.SourceModule [[
            #if 0
            __global__ void absent(int *out) { *out = 0; }
            #endif
            __global__ void norm(int *out /* one */) { *out = 7; }
            __global__ void twice(int x) {}
            __global__ void twice(float x) {}]]
        assert.equal(7, result_of(awkward, "norm"))
        expect.error(function() awkward:get_function "absent" end, "absent")
        expect.error(function() awkward:get_function "twice" end, "overloaded")
    end)

    it("lists the kernels when a name is not one", function()
        for _, name in ipairs { "plane", "helper", "", "plain); int x = (0" } do
            expect.error(function() module:get_function(name) end, "module_spec.lua",
                ('no __global__ function named "%s"'):format(name), "plain, unmangled", "sized<...>")
        end
        expect.error(function() module:get_function "sized" end, "is a template", "sized<float>")
        expect.error(function() module:get_function "sized<void &>" end, "does not compile")
    end)

    it("gives the shared memory that each kernel declares", function()
        assert.equal(32 * 33 * 4, module:get_function "tile".shared_size_bytes)
        assert.equal(0, module:get_function "plain".shared_size_bytes)
    end)

    it("gives registers only on a GPU", function()
        assert.equal(only.on_gpu, module:get_function "tile".num_regs > 0)
    end)

    only.gpu("holds a launch to the kernel's __launch_bounds__", function()
        local out = gpu.zeros(1, "int32")
        expect.error(function() module:get_function "unmangled"(out, { block = 128 }) end, "at most 64")
    end)

    it("gives a function that outlives its module", function()
        local plain, out = gpu.SourceModule(named_text):get_function "plain", gpu.zeros(1, "int32")
        collectgarbage()
        plain(out, one)
        assert.equal(1, out[1])
    end)
end)

describe("SourceModule", function()
    it("takes a preamble, macros of any name, and folders of headers", function()
        local header = temp.file("__global__ void included(int *out) { *out = base + N * sizeof(T); }", "k.cuh")
        local module = gpu.SourceModule('#include "k.cuh"', {
            preamble = "constexpr int base = 100;",
            options = { "-DN=3", "-DT=double", "-lineinfo" },
            include_dirs = { header:match "^(.*)/" },
        })
        assert.equal(124, result_of(module, "included"))
    end)

    it("shows the user's line in a compile error", function()
        expect.error(function()
            gpu.SourceModule("__global__ void k(int *out) {\n    *out = misspelt;\n}", { name = "my module" })
        end, "module_spec.lua", "my module", "source, line 2", "*out = misspelt;")
    end)

    it("keeps the compiler's warnings as its log", function()
        expect.contains(gpu.SourceModule "#warning mind the gap\n".log, "mind the gap")
        assert.equal("", gpu.SourceModule(named_text).log)
    end)

    it("refuses bad options", function()
        expect.error(function() gpu.SourceModule("", { include = {} }) end, "include", "include_dirs")
        expect.error(function() gpu.SourceModule("", { include_dirs = "." }) end, "list of folders")
        expect.error(function() gpu.SourceModule(5) end, "the text")
    end)

    it("checks a struct that the text defines against its dtype", function()
        gpu.register_dtype(gpu.struct { { "lo", "int32" }, { "hi", "float64" } }, "limits_t")
        expect.error(function() gpu.SourceModule "typedef struct { double hi; int lo; } limits_t;" end,
            "layout of limits_t", "field lo")
    end)

    it("declares a named struct once, whether or not the text repeats it", function()
        local pair = gpu.struct("pair_t", { { "a", "int32" }, { "b", "int16" } })
        local kernel = "__global__ void size(int *out) { *out = sizeof(pair_t); }"
        assert.equal(8, result_of(gpu.SourceModule(kernel), "size"))
        assert.equal(8, result_of(gpu.SourceModule(pair:cdecl() .. kernel), "size"))
    end)

    it("leaves its source on disk if asked", function()
        local result = process.lua('gpuops.SourceModule("// kept text", { keep = true })',
            { env = { TMPDIR = temp.folder() } })
        expect.contains(temp.read(result.stderr:match "kept in (%S+)"), "// kept text")
    end)

    it("compiles nothing in a second process", function()
        local script = [=[
            local module = gpuops.SourceModule [[
                #warning still here
                template <class T> __global__ void late(T x) {}
                __global__ void norm(float x) {}]]
            module:get_function "late<int>"(1, { block = 1 })
            module:get_function "norm"(1, { block = 1 })
            assert(module.log:find "still here")
            io.write(gpuops.stats().compiles)]=]
        local options = { env = { GPUOPS_CACHE_DIR = temp.path "cache" } }
        assert.equal("3", process.output(process.lua(script, options)))
        assert.equal("0", process.output(process.lua(script, options)))
    end)
end)

local stateful_text = [=[
__device__ int counter = 5, spare;
static __constant__ float weights[2][3];
__device__ const short primes[] = {2, 3, 5};
namespace inner { __device__ float2 point = {1, 2}; }
struct Opaque { int a; };
__device__ Opaque opaque;
#define DECLARE(name) __device__ double name[4]
DECLARE(hidden);

__global__ void count(int *out) { *out = ++counter; }
template <int Step> __global__ void count_by(int *out) { *out = counter += Step; }
__global__ void weigh(int *out) { *out = weights[1][2] + hidden[3] + primes[*out]; }
template <class T> __global__ void weigh_as(T *out) { *out = weights[1][2] + hidden[3]; }
]=]

describe("get_global", function()
    it("gives each variable in its own dtype and shape", function()
        local module = gpu.SourceModule(stateful_text)
        local counter, weights = module:get_global "counter", module:get_global "weights"
        assert.same({ "int32", 0, 5 }, { counter.dtype.name, counter.ndim, counter:item() })
        assert.equal(gpu.float32, weights.dtype)
        assert.same({ { 0, 0, 0 }, { 0, 0, 0 } }, weights:totable())
        assert.same({ 2, 3, 5 }, module:get_global "primes":totable())
        assert.equal(2, module:get_global "inner::point":item().y)
    end)

    it("is the storage that all of the module's kernels use", function()
        local module = gpu.SourceModule(stateful_text)
        assert.same({ 6, 16, 116, 117 }, { result_of(module, "count"), result_of(module, "count_by<10>"),
            result_of(module, "count_by<100>"), (result_of(module, "count")) })
        assert.equal(117, module:get_global "counter":item())
        module:get_global "weights":assign { { 1, 2, 3 }, { 4, 5, 6 } }
        module:get_global "hidden"[4] = 30
        assert.same({ 38, 36 }, { result_of(module, "weigh"), (result_of(module, "weigh_as<int>")) })
    end)

    it("is told from constants of the same name", function()
        local module = gpu.SourceModule [[
            namespace fixed { constexpr int total = 1; }
            namespace running { __device__ int total; }
            #define DECLARE(name) __device__ int name
            DECLARE(calls);
            __device__ int hide() { const int calls = 2; return calls; }
            template <int> __global__ void add(int *out) { running::total += fixed::total; calls += hide(); }]]
        result_of(module, "add<0>")
        assert.same({ 1, 2 }, { module:get_global "running::total":item(), module:get_global "calls":item() })
    end)

    it("belongs to one module", function()
        local first, second = gpu.SourceModule(stateful_text), gpu.SourceModule(stateful_text)
        first:get_global "counter":fill(40)
        assert.same({ 41, 6 }, { result_of(first, "count"), (result_of(second, "count")) })
    end)

    it("is read at once, before a kernel can change it", function()
        local module = gpu.SourceModule(stateful_text)
        local counter = module:get_global "counter":reshape { 1 }
        local doubled, copy = counter * 2, counter:copy()
        result_of(module, "count")
        assert.same({ 10, 5, 6 }, { doubled[1], copy[1], counter[1] })
    end)

    it("stays in place when it is assigned from itself", function()
        local module = gpu.SourceModule(stateful_text)
        local weights = module:get_global "weights"
        weights:assign { { 1, 2, 3 }, { 4, 5, 6 } }
        weights:assign(module:get_global "::weights":flip())
        assert.same({ { 6, 5, 4 }, { 3, 2, 1 } }, weights:totable())
        assert.equal(3, result_of(module, "weigh"))
    end)

    it("is ordered between streams", function()
        local module = gpu.SourceModule(stateful_text)
        local counter, out = module:get_global "counter", gpu.zeros(1, "int32")
        for _ = 1, 20 do
            gpu.stream():run(function() module:get_function "count_by<10>"(out, one) end)
            counter:assign(counter + 1)
        end
        assert.equal(225, counter:item())
    end)

    it("outlives its module, and another array that is freed", function()
        local module = gpu.SourceModule(stateful_text)
        module:get_global "counter":free()
        local counter = gpu.SourceModule(stateful_text):get_global "counter"
        collectgarbage()
        assert.same({ 5, 5 }, { module:get_global "counter":item(), counter:item() })
    end)

    it("refuses a write to a const, a struct with no dtype, and other names", function()
        local module = gpu.SourceModule(stateful_text)
        expect.error(function() module:get_global "primes":fill(0) end, "read-only")
        expect.error(function() module:get_global "opaque" end, "register_dtype")
        for _, name in ipairs { "countr", "count" } do
            expect.error(function() module:get_global(name) end, name, "counter, spare, weights")
        end
    end)
end)
