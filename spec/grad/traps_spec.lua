-- Where a gradient might be wrong or cut in silence, and how the functions are called.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local hosts = require "spec.support.hosts"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local function array(list)
    return gpu.array(list, "float64")
end

local function gradient_of_sum(fn, at)
    return (gpu.grad(function(x) return gpu.sum((fn(x))) end)(array(at)))
end

describe("the gradient", function()
    for _, case in ipairs {
        { "of the branch not taken is not NaN", function(x) return gpu.where(x:gt(0), gpu.sqrt(x), x) end, { -1, 4 },
            { 1, 0.25 } },
        { "of a saturated sigmoid is 0", function(x) return 1 / (1 + gpu.exp(-x)) end, { -1000 }, { 0 } },
        { "passes through a list", function(x) return gpu.array { x[1], x[2] } * 3 end, { 1, 1 }, { 3, 3 } },
        { "passes through a sum", function(x) return x * x:sum() end, { 2 }, { 4 } },
        { "passes through an element", function(x) return x * x[1] end, { 2, 3 }, { 7, 2 } },
        { "adds up for repeated indices", function(x) return x[gpu.array { 1, 1, 2 }] end, { 1, 1 }, { 2, 1 } },
        { "of a product with a zero is exact", gpu.prod, { 2, 0, 3 }, { 0, 6, 0 } },
        { "of a running product with zeros is exact", gpu.cumprod, { 2, 0, 3, 0 }, { 1, 8, 0, 0 } },
        { "of x ^ 0 is 0 at 0", function(x) return x ^ 0 + x ^ gpu.zeros(1) end, { 0 }, { 0 } },
        { "of a norm, of abs and of std is 0 at 0", function(x) return gpu.linalg.norm(x) + x:abs() + x:std() end,
            { 0 }, { 0 } },
        { "of a norm does not overflow", gpu.linalg.norm, { 3e200, 4e200 }, { 0.6, 0.8 } },
        { "of max is shared by ties", gpu.max, { 3, 3 }, { 0.5, 0.5 } },
        { "of minimum is shared by ties", function(x) return gpu.minimum(x, 1) end, { 0, 1, 2 }, { 1, 0.5, 0 } },
        { "of a singular determinant is its cofactors", gpu.linalg.det, { { 1, 2 }, { 2, 4 } },
            { { 4, -2 }, { -2, 1 } } },
        { "of pinv is finite at the identity", gpu.linalg.pinv, { { 1, 0 }, { 0, 1 } }, { { -1, -1 }, { -1, -1 } } },
        { "of a constant is zero", function() return gpu.ones(2) end, { 1 }, { 0 } },
        { "of nothing is nothing", function(x) return x * x end, {}, {} },
        { "ignores a later write", function(x)
            local y = x + 0
            local z = y * y
            y:fill(9)
            return z
        end, { 3 }, { 6 } },
        { "of an element ignores a later write", function(x)
            local y = x + 0
            local first = y[1]
            y[1] = 5
            return first * first + y
        end, { 3 }, { 6 } },
        { "ignores freeing", function(x)
            local y <close> = gpu.sin(x)
            return y * y
        end, { 1 }, { math.sin(2) } },
        { "follows a loop over elements", function(x)
            local total = 0
            for k, element in pairs(x) do
                total = total + k * element * element
            end
            return total
        end, { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 },
            { 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36 } },
        { "follows a branch on a dependent number", function(x) return x:sum() > 1 and x * 2 or x end, { 2 }, { 2 } },
        { "is cut by item and stop_gradient", function(x) return x * x:sum():item() + gpu.stop_gradient(x) * x end,
            { 2 }, { 4 } },
        { "moves between devices", function(x) return x:to "emulator" * 3 end, { 2 }, { 3 } },
    } do
        it(case[1], function()
            expect.close(case[4], gradient_of_sum(case[2], case[3]), 1e-12)
        end)
    end

    it("of a saturated sigmoid is 0 by jvp too", function()
        expect.close({ 0 }, select(2, gpu.jvp(function(x) return 1 / (1 + gpu.exp(-x)) end, array { -1000 },
            array { 1 })))
    end)

    it("of many overlapping windows adds up", function()
        local expected = {}
        for k = 1, 100 do
            expected[k] = math.min(k, 101 - k, 40)
        end
        expect.close(expected, gradient_of_sum(function(x) return gpu.convolve(x, gpu.ones(40), "valid") end,
            gpu.ones(100)))
    end)

    for _, dtype in ipairs { "float16", "bfloat16", "float32" } do
        it("has the dtype of a " .. dtype .. " argument", function()
            local gradient =
                gpu.grad(function(x) return (x * x + x[gpu.array { 2, 2 }]):mean() end)(gpu.array({ 1, 2 }, dtype))
            assert.equal(dtype, gradient.dtype.name)
            expect.close({ 1, 3 }, gradient)
        end)
    end
end)

describe("gradients nest", function()
    local function derivative(fn)
        return function(x) return (gpu.grad(fn)(x)) end
    end

    it("to any order", function()
        expect.close(2, derivative(derivative(function(x) return gpu.sin(x) ^ 2 end))(0))
        expect.close(24 * 3, derivative(derivative(derivative(function(x) return x * x * x * x end)))(3))
        expect.close(-2.4041138063191885, derivative(derivative(derivative(gpu.lgamma)))(1)) -- -2 zeta(3)
    end)

    it("and keep their levels apart", function()
        expect.close(1, derivative(function(x) return x * derivative(function(y) return x + y end)(1) end)(1))
        expect.close(4, derivative(function(x) return x * derivative(function(y) return x * y end)(x) end)(2))
    end)

    it("through a checkpoint, and around one", function()
        local cube = gpu.checkpoint(function(x) return x * x * x end)
        expect.close(12, derivative(derivative(cube))(2))
        expect.close(12, derivative(gpu.checkpoint(derivative(cube)))(2))
    end)
end)

describe("the argument", function()
    it("may be nested tables, which the gradient mirrors", function()
        local w, rng = array { 1, 2 }, gpu.random.default_rng(1)
        local parameters = { layers = { { w = w }, { w = w } }, rate = 3, steps = gpu.array { 1 }, name = "net",
            rng = rng }
        local gradients, loss, other = gpu.grad(function(p, scale)
            assert(p.name == "net" and p.rng == rng and p.steps[1] == 1)
            return (p.layers[1].w * p.layers[2].w * w):sum() * p.rate * scale, "other"
        end)(parameters, 2)
        expect.close({ layers = { { w = { 6, 24 } }, { w = { 6, 24 } } }, rate = 18 }, gradients)
        assert.same({ {}, 54, "other" }, { { table.unpack(loss.shape) }, loss:item(), other })
        assert.equal(w, parameters.layers[1].w)
    end)

    it("may be any view", function()
        local function squares(x) return (x * x):sum() end
        expect.close({ { 2, 4 }, { 2, 4 } }, (gpu.grad(squares)(array { 1, 2 }:broadcast_to { 2, 2 })))
        expect.close({ 6, 2 }, (gpu.grad(squares)(array { 1, 2, 3 }[{ { 3, 1, -2 } }])))
    end)

    it("cannot be written", function()
        expect.error(function() gradient_of_sum(function(x) x[1] = 0 return x end, { 1 }) end, "traps_spec.lua:",
            "read-only")
    end)

    it("gives gradients that share no memory", function()
        local gradients = gpu.grad(function(p) return gpu.sin(p[1] + p[2]):sum() end) { array { 0 }, array { 0 } }
        gradients[1]:fill(5)
        expect.close({ { 5 }, { 1 } }, gradients)
    end)
end)

describe("a dependent number", function()
    local single = gpu.array({ 1, 2 }, "float32")

    it("is weak, in operators and in kernels, and stays so afterwards", function()
        local scale = gpu.ElementwiseKernel("T x, T k", "T y", "y = x * k")
        local gradient = gpu.grad(function(k)
            for _, result in ipairs { single * k, scale(single, k), single * gpu.sqrt(k + 1), gpu.dot(single, k) } do
                assert.equal("float32", result.dtype.name)
            end
            return scale(single, k):sum()
        end)(2)
        expect.close(3, gradient)
        assert.equal("float32", (single * (2 - 0.1 * gradient)).dtype.name)
        assert.equal("float32", scale(single, gradient).dtype.name)
    end)

    it("gives the bits that the plain number does", function()
        local function fn(x) return (x * (x:sum() / 7) + gpu.sqrt(x[2])):sum() / 3 end
        assert.equal(fn(single), select(2, gpu.grad(fn)(single)):item())
    end)

    it("leaves booleans and positions as Lua values", function()
        gpu.grad(function(x)
            assert.same({ true, 2, false }, { x:gt(1):any(), x:argmax(), gpu.isnan(x:sum()) })
            return x:sum()
        end)(single)
    end)

    it("can be printed and saved", function()
        local path = temp.path "x.npy"
        expect.close({ 2 }, gradient_of_sum(function(x)
            gpu.save(path, x * 2)
            expect.contains(tostring(x * 2), "6.")
            return x * 2
        end, { 3 }))
        expect.close({ 6 }, gpu.load(path))
    end)
end)

describe("an error names", function()
    local interface = hosts.module "interface"
    local raw = gpu.SourceModule "__global__ void idle(double *x) {}":get_function "idle"
    for name, fn in pairs {
        totable = function(x) return x:totable()[1] end,
        tobytes = function(x) return #x:tobytes() end,
        histogram = function(x) return (gpu.histogram(x, { weights = x })) end,
        arange = function(x) return gpu.arange(x:sum()) end,
        ["a view of float64 as int64"] = function(x) return x:view "int64" + 1 end,
        ["raw kernel"] = function(x) raw(x * 1, { grid = 1, block = 1 }) end,
        ["capture"] = function(x) gpu.capture(function() return x end) end,
        ["no derivative"] = function(x) assert(interface.to_array(x * 1)) end,
        ["number expected"] = function(x) return math.sqrt(x:sum()) end,
        ["yield"] = function() coroutine.yield() end,
    } do
        it(name .. ", which cannot carry a gradient, and leaves the state as it was", function()
            expect.error(coroutine.wrap(function() gradient_of_sum(fn, { 1, 2 }) end), name)
            assert.equal(3, array { 1, 2 }:sum())
            expect.close({ 2 }, gradient_of_sum(gpu.square, { 1 }))
        end)
    end

    it("a result that is not one real number", function()
        expect.error(function() gpu.grad(gpu.sin)(array { 1, 2 }) end, "traps_spec.lua:", "grad", "one element", "{2}")
        expect.error(function() gpu.grad(gpu.argmax)(array { { 1, 2 } }, 2) end, "real number", "int64")
        expect.error(function() gpu.grad(function() end)(1) end, "real number", "nil")
        expect.error(function() gpu.grad(5) end, "expected a function")
    end)
end)

describe("an array from outside", function()
    it("carries a gradient while the function runs, and none afterwards", function()
        local work = gpu.zeros(2)
        for _ = 1, 2 do
            expect.close({ 2, 4 }, gradient_of_sum(function(x)
                work[{ { 1, 2 } }] = x
                return work * work
            end, { 1, 2 }))
        end
        assert.equal(3, work:sum())
    end)

    it("that a capture writes is refused", function()
        local work = gpu.zeros(2)
        local clear = gpu.capture(function() work:fill(0) end)
        expect.error(function() gradient_of_sum(function(x) work:assign(x); clear(); return work end, { 1, 2 }) end,
            "capture")
    end)
end)

describe("vjp", function()
    it("gives a function that can be called often, and ignores later writes", function()
        local x, scale = array { 1, 2 }, array { 3, 4 }
        local y, back = gpu.vjp(function(v) return gpu.exp(v * v * scale * 0) + v * v * scale end, x)
        x:fill(0); scale:fill(0); y:fill(0)
        expect.close({ 6, 0 }, back(array { 1, 0 }))
        expect.close({ 12, 32 }, back(2))
        expect.error(function() back(gpu.ones(3)) end, "dy has shape {3}", "{2}")
    end)

    it("takes tables of results, as jvp does", function()
        local function fn(p) return { sum = p.a + p.b, product = p.a * p.b } end
        expect.close({ a = 31, b = 21 }, select(2, gpu.vjp(fn, { a = 2, b = 3 })) { sum = 1, product = 10 })
        expect.close({ sum = 1, product = 3 }, select(2, gpu.jvp(fn, { a = 2, b = 3 }, { a = 1 })))
    end)
end)

describe("custom_grad", function()
    local softplus = gpu.custom_grad(function(x, k) return gpu.array(gpu.log1p(gpu.exp(x * k)):totable()) end,
        function(dy, _, x, k) return dy * k / (1 + gpu.exp(-x * k)) end)

    it("uses the given rule, and differentiates that in turn", function()
        expect.close({ 1 }, gradient_of_sum(function(x) return softplus(x, 2) end, { 0 }))
        expect.close({ 1 }, gradient_of_sum(gpu.grad(function(x) return softplus(x, 2):sum() end), { 0 }))
        expect.close({ math.log(2) }, softplus(array { 0 }, 2))
    end)

    it("takes tables, numbers, and a function that returns its argument", function()
        local reversed = gpu.custom_grad(function(p) return p.x end, function(dy) return { x = -dy } end)
        local total = gpu.custom_grad(gpu.sum, function(dy, y) return dy * y end)
        expect.close({ -3, -3 }, gradient_of_sum(function(x) return total(reversed { x = x }) end, { 1, 2 }))
    end)

    it("refuses a dependent value that is not an argument, a missing gradient, and jvp", function()
        for _, inner in ipairs { function(x, v) return v * x end, function(x) return x end } do
            expect.error(function()
                gradient_of_sum(function(x) return gpu.custom_grad(function(v) return inner(x, v) end, print)(x) end,
                    { 1 })
            end, "custom_grad", "not as an argument")
        end
        expect.error(function() gradient_of_sum(function(x) return softplus(x, x) end, { 1 }) end, "no gradient")
        expect.error(function() gpu.jvp(softplus, array { 0 }, 1, 2) end, "jvp", "custom_grad")
    end)
end)

describe("checkpoint", function()
    it("runs its Lua once, and its operations again on the values that they first read", function()
        local calls, rng, scale = 0, gpu.random.default_rng(1), array { 1, 1 }
        local function step(u)
            calls = calls + 1
            scale:assign(scale + 1)
            return gpu.where(u:gt(0) & u:lt(9), gpu.sin(u), u) * scale * rng:uniform(1, 2, 2)
        end
        local function gradient(each_step)
            calls, rng, scale = 0, gpu.random.default_rng(1), array { 1, 1 }
            return gradient_of_sum(function(x) return each_step(each_step(x)) end, { 0.5, -1 })
        end
        expect.close(gradient(step), gradient(gpu.checkpoint(step)), 1e-14)
        assert.equal(2, calls)
    end)

    it("sees a write to one of its masks", function()
        expect.close({ 0, 2 }, gradient_of_sum(gpu.checkpoint(function(x)
            local mask = x:gt(0)
            mask[1] = false
            return gpu.where(mask, x * x, 0)
        end), { 1, 1 }))
    end)

    it("keeps few arrays of a long loop", function()
        local peaks = process.output(process.lua [[
            local gpu = gpuops
            local function stretch(u)
                for _ = 1, 20 do u = gpu.eval(gpu.where(u:gt(0), gpu.sin(u), u)) end
                return u
            end
            gpu.memory.set_limit(100 * 80000)
            for _, each in ipairs { gpu.checkpoint(stretch), stretch } do
                print((pcall(function()
                    gpu.eval((gpu.grad(function(u)
                        for _ = 1, 20 do u = each(u) end
                        return u:sum()
                    end)(gpu.ones(10000))))
                end)))
            end
        ]])
        assert.equal("true\nfalse\n", peaks)
    end)
end)

describe("check_grad", function()
    it("is large for a wrong gradient, in one element of many too", function()
        local function wrong_at(position)
            return gpu.custom_grad(gpu.square, function(dy, _, x)
                return dy * x * gpu.where(gpu.arange(1, #x + 1):eq(position), 0, 2)
            end)
        end
        assert.is_true(gpu.check_grad(wrong_at(0), gpu.ones(100)) < 1e-6)
        assert.is_true(gpu.check_grad(wrong_at(2), gpu.ones(100)) > 1e-3)
        assert.is_true(gpu.check_grad(wrong_at(0), gpu.ones(3, "float32")) < 1e-2)
        assert.equal(math.huge, gpu.check_grad(gpu.sqrt, gpu.zeros(1)))
    end)
end)

describe("a compiled gradient", function()
    local x = gpu.eval(gpu.linspace(0.1, 2, 500000))
    local function loss(v, k)
        return (gpu.sin(v * k) * gpu.exp(-v)):sum()
    end

    it("is one kernel, with its value", function()
        local step = gpu.compile(gpu.grad(loss))
        step(x, 1)
        assert.equal(1, counted(function() step(x, 2) end).launches)
    end)

    it("works inside and around compiled functions, and in a capture", function()
        local expected, captured = gpu.grad(loss)(x, 2):tobytes(), gpu.zeros_like(x)
        local inner = gpu.compile(loss)
        for _ = 1, 3 do
            inner(x, 2)
            assert.is_true(expected == gpu.grad(inner)(x, 2):tobytes())
            assert.is_true(expected == gpu.compile(gpu.grad(inner))(x, 2):tobytes())
        end
        gpu.capture(function() captured:assign((gpu.grad(loss)(x, 2))) end)()
        assert.is_true(expected == captured:tobytes())
    end)
end)

describe("a script that takes no gradient", function()
    it("loads none of this", function()
        assert.equal("true\n", process.output(process.lua [[
            collectgarbage()
            local before = collectgarbage "count"
            gpuops.arange(3):sum()
            collectgarbage()
            local without = collectgarbage "count" - before
            gpuops.grad(gpuops.sin)
            collectgarbage()
            print(collectgarbage "count" - before > without + 100)
        ]]))
    end)
end)
