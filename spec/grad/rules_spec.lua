-- Each of spec/grad/cases.lua, against finite differences and JAX.
local cases = require "spec.grad.cases"
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local from_jax = {}
for line in io.lines "spec/grad/jax_gradients.txt" do
    local text, numbers = line:match "(.*)\t(.*)"
    from_jax[text or ""] = numbers
end

local function inner_product(a, b)
    return gpu.real(gpu.sum(gpu.conj(a) * b))
end

local function loss_of(fn)
    return function(x)
        local y = gpu.asarray(fn(x))
        return inner_product(cases.pattern(y.shape, 3, y.dtype.kind == "c"), y)
    end
end

local function number(value)
    return gpu.item(value)
end

for _, case in ipairs(cases) do
    describe(case.text, function()
        local x, gradient = cases.input(case.input), gpu.grad(loss_of(case.fn))
        local direction = cases.pattern(x.shape, 4, x.dtype.kind == "c")

        it("has the gradient of finite differences, and its plain value", function()
            assert.is_true(gpu.check_grad(case.fn, x) < 1e-6, gpu.check_grad(case.fn, x))
            expect.close(gpu.asarray(case.fn(x)), (gpu.vjp(case.fn, x)), 1e-13)
        end)

        if case.in_jax then
            it("has JAX's gradient", function()
                local expected = {}
                for part in from_jax[case.in_jax]:gmatch "%S+" do
                    expected[#expected + 1] = tonumber(part)
                end
                expect.close(expected, gradient(x):astype "complex128":ravel():view "float64", 1e-9, 1e-10)
            end)
        end

        it("has a jvp that agrees with its vjp", function()
            local _, slope = gpu.jvp(loss_of(case.fn), x, direction)
            expect.close(number(inner_product(gradient(x), direction)), number(slope), 1e-10, 1e-12)
        end)

        it("has the second derivative of finite differences", function()
            local step = 1e-5
            local _, curvature = gpu.jvp(gradient, x, direction)
            local estimate = (gradient(x + step * direction) - gradient(x - step * direction)) / (2 * step)
            assert.is_true(gpu.linalg.norm(curvature - estimate) <= 1e-4 * gpu.linalg.norm(estimate) + 1e-7)
        end)

        it("has the same gradient through a checkpoint", function()
            local plain = gradient(x)
            expect.close(plain, gpu.grad(gpu.checkpoint(loss_of(case.fn)))(x), 1e-13, 1e-14)
        end)
    end)
end
