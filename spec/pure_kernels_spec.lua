-- A kernel that is declared pure is deferred, and shares a launch with others, whatever its text.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local x = gpu.array({ 1, 2, 3 }, "float32")

local function pure(operation, preamble, in_params)
    return gpu.ElementwiseKernel {
        in_params = in_params or "T x", out_params = "T y", operation = operation, preamble = preamble, pure = true,
    }
end

local function in_one_launch(make)
    local result
    assert.equal(1, counted(function() result = gpu.eval(make()) end).launches)
    return result:totable()
end

describe("a pure kernel fuses", function()
    it("with a loop", function()
        local cube = pure "y = 1; for (int k = 0; k < 3; k++) y *= x"
        assert.same({ 9, 28, 65 }, in_one_launch(function() return cube(x + 1) + 1 end))
    end)

    it("with a raw input, which it reads as it was at the call", function()
        local look_up, list = pure("y = list[int(x) - 1]", nil, "T x, raw T list"), gpu.array({ 10, 20, 30 }, "float32")
        assert.same({ 31, 21, 11 }, in_one_launch(function() return look_up(4 - x, list) + 1 end))
        local pending = look_up(x, list)
        list:fill(0)
        assert.same({ 10, 20, 30 }, pending:totable())
    end)

    it("with others whose preambles use the same names", function()
        local first = pure("y = step(x) + BIAS", "#define BIAS 1\n__device__ T step(T v) { return 2 * v; }")
        local second = pure("y = step(x) + BIAS", "#define BIAS 100\n__device__ T step(T v) { return -v; }")
        local plain = gpu.ElementwiseKernel("T BIAS", "T y", "y = BIAS")
        assert.same({ 97, 95, 93 }, in_one_launch(function() return plain(second(first(x))) end))
    end)

    it("with a preamble that overloads a built-in function, or includes a header", function()
        local greatest = pure("y = max(x, T(2), T(0))", [[
            #include <stdint.h>
            __device__ T max(T a, T b, T c) { return max(max(a, b), c); }]])
        assert.same({ 4, 4, 6 }, in_one_launch(function() return greatest(x) * 2 end))
    end)

    it("as a reduction", function()
        local sum_of_cubes = gpu.ReductionKernel {
            in_params = "T x", out_params = "T y", map_expr = "cube(x)", reduce_expr = "plus(a, b)", neutral = "0",
            preamble = "__device__ T cube(T v) { return v * v * v; }\n__device__ T plus(T a, T b) { return a + b; }",
            pure = true,
        }
        assert.same({ 100 }, in_one_launch(function() return sum_of_cubes(x + 1, { keepdims = true }) + 1 end))
    end)

    it("after a transformation is connected to it", function()
        local shifted = pure("y = twice(x)", "__device__ T twice(T v) { return 2 * v; }")
            :connect("x", gpu.transformations.add_const(gpu.float32, 1))
        assert.same({ 5, 7, 9 }, in_one_launch(function() return shifted(x) + 1 end))
    end)
end)

describe("a pure kernel", function()
    it("has a fault in its text raised at the call", function()
        expect.error(function() pure("y = twice(x)", "__device__ T twice(T v) { return 2 * w; }")(x) end,
            "preamble", "does not compile")
    end)

    it("runs by itself if its preamble must be at file scope", function()
        local scoped = pure("y = mine::twice(x)", "namespace mine { __device__ T twice(T v) { return 2 * v; } }")
        assert.same({ 2, 4, 6 }, scoped(x):totable())
    end)

    it("cannot be one that writes by hand", function()
        expect.error(function()
            gpu.ElementwiseKernel { in_params = "T x", out_params = "raw T y", operation = "y[i] = x", pure = true }
        end, "pure", '"y"')
        expect.error(function() gpu.ElementwiseKernel { arguments = "T *x", operation = "x[i] = 0", pure = true } end,
            "pure", "in_params")
    end)
end)
