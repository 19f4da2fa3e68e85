local gpu = require "gpuops"
local lfs = require "lfs"
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local with_nvrtc = only.when(native.has_nvrtc, "NVRTC")

local toolkit_headers = (os.getenv "CUDA_HOME" or "/usr/local/cuda") .. "/include"
local function has_header(name)
    return lfs.attributes(toolkit_headers .. "/" .. name) ~= nil
end

describe("our declarations of CUDA", function()
    local has_all = has_header "cuda.h" and has_header "nvrtc.h" and has_header "cublas_v2.h"
        and has_header "cusolverDn.h" and has_header "cufftXt.h"
    only.when(has_all, "the toolkit's headers")(
        "agree with the toolkit's", function()
            local function layouts(macro)
                local program = temp.path "declarations"
                process.output(process.run { "cc", "-Isrc", "-I" .. toolkit_headers, macro,
                    "spec/native/declarations.c", "-o", program })
                return process.output(process.run { program })
            end
            assert.equal(layouts "-DGPUOPS_TOOLKIT_TYPES", layouts "-UGPUOPS_TOOLKIT_TYPES")
        end)
end)

describe("NVRTC", function()
    local compile_one = [[
        gpuops.use "nvrtc"
        gpuops.eval(gpuops.ElementwiseKernel("T x", "T y", "y = -x")(gpuops.array { 1 }))
        assert(gpuops.stats().compiles > 0)
        io.write(io.open("/proc/self/maps"):read "a")
    ]]

    local function mapped_files(env)
        env.GPUOPS_CACHE_DIR = temp.path "cache"
        return process.output(process.lua(compile_one, { env = env }))
    end

    with_nvrtc("is taken from CUDA_HOME with its builtins, and needs no headers", function()
        local installed = mapped_files {}
        local library, major = installed:match "(/%S*/libnvrtc%.so%.(%d+)%S*)"
        local builtins, builtins_name = installed:match "(/%S*/(libnvrtc%-builtins%.so%.%d+%.%d+)%S*)"
        local toolkit = temp.folder()
        local folder = toolkit .. "/targets/some-linux/lib"
        process.output(process.run { "mkdir", "-p", folder })
        process.output(process.run { "cp", library, folder .. "/libnvrtc.so." .. major })
        process.output(process.run { "cp", builtins, folder .. "/" .. builtins_name })

        local moved = mapped_files { CUDA_HOME = toolkit }
        expect.contains(moved, folder .. "/libnvrtc.so", folder .. "/libnvrtc-builtins.so")
        assert.is_nil(moved:find(library, 1, true))
        assert.is_nil(moved:find(builtins, 1, true))
    end)

    with_nvrtc("declares the names of CUDA's runtime, to text that uses them or only asks for them", function()
        local output = process.output(process.lua([[
            local function compile(operation)
                return pcall(gpuops.ElementwiseKernel("T x", "T y", operation), gpuops.empty(3))
            end
            print((compile "cudaError_t error = cudaSuccess; y = x + error"))
            print(compile "y = x;\n#ifdef cudaTextureType2D\n#error it is defined\n#endif\n")
        ]], { env = { GPUOPS_DEVICE = "nvrtc", GPUOPS_CACHE_DIR = temp.path "cache" } }))
        assert.matches("^true\nfalse\t.*it is defined", output)
    end)

    only.when(native.has_nvrtc and has_header "math_constants.h", "NVRTC and its headers")(
        "finds the toolkit's headers, and such a kernel is cached", function()
            local code = [[
                gpuops.eval(gpuops.ElementwiseKernel{ in_params = "T x", out_params = "T y",
                    operation = "y = x * CUDART_PI", preamble = "#include <math_constants.h>"
                }(gpuops.array { 1.5 }))
                print(gpuops.stats().compiles > 0)
            ]]
            local options = { env = { GPUOPS_DEVICE = "nvrtc", GPUOPS_CACHE_DIR = temp.path "cache" } }
            assert.equal("true\n", process.output(process.lua(code, options)))
            assert.equal("false\n", process.output(process.lua(code, options)))
        end)
end)

describe("NVRTC compiles the GPU's kernel for", function()
    local previous

    before_each(function()
        previous = gpu.device()
        if native.has_nvrtc then
            gpu.use "nvrtc"
        end
    end)

    after_each(function()
        gpu.use(previous)
    end)

    -- A kernel that NVRTC rejects raises an error; one that was never built fails the count.
    local function case(name, work)
        with_nvrtc(name, function()
            local before = gpu.stats()
            local result = work()
            if type(result) == "userdata" and pcall(function() return result.shape[1] end) then
                gpu.eval(result)
            end
            local after = gpu.stats()
            assert.is_true(after.compiles + after.disk_hits > before.compiles + before.disk_hits)
            assert.is_true(after.launches > before.launches)
        end)
    end

    local function pick()
        return gpu.ElementwiseKernel("T x, T w", "T y", "y = x == w ? x : T(x * w)")
    end

    local function total()
        return gpu.ReductionKernel { in_params = "T x", out_params = "T y", map_expr = "x * x",
            reduce_expr = "a + b", neutral = "0" }
    end

    local function floats(shape)
        return gpu.empty(shape, "float32")
    end

    local dtypes = { "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
        "float16", "bfloat16", "float32", "float64", "complex64", "complex128" }

    for index, dtype in ipairs(dtypes) do
        case("a map of " .. dtype, function()
            return pick()(gpu.empty(5000, dtype), gpu.empty(5000, dtype))
        end)
        case("a tiled map of " .. dtype, function()
            return pick()(gpu.empty({ 300, 200 }, dtype), gpu.empty({ 200, 300 }, dtype).T)
        end)
        case("a whole reduction of " .. dtype, function()
            return total()(gpu.empty(1 << 20, dtype), { keepdims = true })
        end)
        case("a reduction down the columns of " .. dtype, function()
            return total()(gpu.empty({ 2000, 512 }, dtype), { axis = 1 })
        end)
        local target = dtypes[(index + 6) % 13 + 1]
        case(("a cast from %s to %s"):format(dtype, target), function()
            return gpu.empty(100, dtype):astype(target)
        end)
    end

    for _, layout in ipairs {
        { "a scalar", function() return floats(5000), 2 end },
        { "a broadcast row", function() return floats { 300, 200 }, floats(200) end },
        { "a broadcast column", function() return floats { 300, 200 }, floats { 300, 1 } end },
        { "a view one element in", function() return floats(5001)[{ { 2, -1 } }], floats(5000) end },
        { "a reversed view", function() return floats(5000)[{ { -1, 1, -1 } }], floats(5000) end },
        { "five axes", function() return floats { 3, 1, 5, 1, 7 }, floats { 3, 4, 1, 6, 1 } end },
    } do
        case("a map over " .. layout[1], function()
            return gpu.ElementwiseKernel("T x, T w", "T y", "y = x - w; // " .. layout[1])(layout[2]())
        end)
    end

    for _, reduction in ipairs {
        { "long rows", { 64, 20000 }, 2 },
        { "short rows", { 20000, 4 }, 2 },
        { "a few columns", { 100000, 3 }, 1 },
        { "a middle axis", { 30, 400, 50 }, 2 },
        { "two axes apart", { 30, 40, 50 }, { 1, 3 } },
    } do
        case("a reduction of " .. reduction[1], function()
            local norm = gpu.ReductionKernel { in_params = "T x", out_params = "T y",
                map_expr = "x * x + i", reduce_expr = "a + b", neutral = "0", reduce_type = "double",
                post_map_expr = "y = sqrt(a / n); // " .. reduction[1] }
            return norm(floats(reduction[2]), { axis = reduction[3] })
        end)
    end

    case("indices beyond 32 bits", function()
        local rows, columns = gpu.empty({ 1 << 17, 1 }, "int8"), gpu.empty(1 << 16, "int8")
        return gpu.ReductionKernel { in_params = "T x, T w", out_params = "int64 y",
            map_expr = "x * w", reduce_expr = "a + b", neutral = "0" }(rows, columns, { keepdims = true })
    end)

    case("pointer style with a range", function()
        gpu.ElementwiseKernel("T *to, const T *from", "to[i] = from[n - 1 - i]")(
            floats(100), floats(100), { range = { 0, 100, 2 } })
    end)

    case("a pointer-style reduction", function()
        return gpu.ReductionKernel { arguments = "const T *a, const U *b",
            dtype_out = "promote_t<T, U>", map_expr = "a[i] * b[i]", reduce_expr = "a + b",
            neutral = "0" }(floats(5000), gpu.empty(5000, "float64"))
    end)

    case("raw operands, several outputs and loop_prep", function()
        return gpu.ElementwiseKernel { in_params = "raw T x", out_params = "T low, T high",
            loop_prep = "T step = 2", operation = "low = x[i] - step; high = x[n - 1 - i] + step"
        }(floats { 20, 30 }.T, { size = 600 })
    end)
end)
