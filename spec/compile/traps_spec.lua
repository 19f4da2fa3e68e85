-- What users of tracing compilers run into. Each program is run plainly and compiled, and must give the same.
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local CALLS = 5

local function plainly(fn)
    return fn
end

local function bits(value)
    if type(value) == "table" then
        local items = {}
        for key, item in pairs(value) do
            items[key] = bits(item)
        end
        return items
    end
    return type(value) == "userdata" and { value.dtype.name, tostring(value.shape), value:tobytes() } or value
end

local function vector()
    return gpu.array { 1.0, 2, 3, 4, 5, 6 }
end

-- `program(compile)` gives a function to call with 1, 2, 3 and so on. Its results are only read at the end.
local function agrees(name, program)
    it(name, function()
        local outcomes = {}
        for form, compile in ipairs { plainly, gpu.compile } do
            local turn, results = program(compile), {}
            for call = 1, CALLS do
                results[call] = { turn(call) }
            end
            outcomes[form] = bits(results)
        end
        assert.is_not_nil(next(outcomes[1][CALLS]))
        assert.same(outcomes[1], outcomes[2])
    end)
end

describe("a compiled function does what the plain one does when", function()
    agrees("an upvalue, a flag and a field change between calls", function(compile)
        local x, scale, negates, settings = vector(), 0, false, {}
        local f = compile(function() return (negates and -x or x) * scale + settings.shift end)
        return function(call)
            scale, negates, settings.shift = call / 3, call % 2 == 0, call * 7.0
            return f()
        end
    end)

    agrees("a counter goes up inside", function(compile)
        local x, count = vector(), 0.0
        return compile(function()
            count = count + 1
            return x * count, count
        end)
    end)

    agrees("two upvalue arrays are swapped inside", function(compile)
        local a, b = vector(), vector() * 2
        return compile(function()
            b:assign(a + b)
            a, b = b, a
            return a + 0
        end)
    end)

    agrees("an upvalue is replaced by a new array", function(compile)
        local state = { u = vector() }
        local f = compile(function() state.u = state.u * 2 + 1 end)
        return function()
            f()
            return state.u
        end
    end)

    agrees("an argument is written", function(compile)
        local x, f = vector(), compile(function(a) a[{ { 2 } }] = a[{ { 1, -2 } }] + 1 end)
        return function()
            local before = x + 0
            f(x)
            return before, x + 0
        end
    end)

    agrees("two arguments overlap in a later call only", function(compile)
        local x, y = vector(), vector()
        local f = compile(function(a, b)
            a:assign(a + b)
            return b + 1
        end)
        return function(call)
            return f(x, call < 3 and y or call == 3 and x or x:flip()), x + 0
        end
    end)

    agrees("the result is a view of an argument", function(compile)
        local x, f = vector(), compile(function(a) return a:flip() end)
        return function(call)
            f(x)[call] = -1
            return x + 0
        end
    end)

    agrees("it draws random numbers", function(compile)
        local rng = gpu.random.default_rng(7)
        local f = compile(function() return rng:random(5) end)
        return function() return f(), rng:random(3) end
    end)

    agrees("it branches on a sum", function(compile)
        local x = vector()
        return compile(function()
            x:assign(x + 1)
            return x:sum() > 35 and x * 2.0 or x + 1
        end)
    end)

    agrees("it meets a new length", function(compile)
        local f = compile(function(x) return x / #x end)
        return function(call) return f(vector()[{ { 1, call + 1 } }]) end
    end)

    agrees("a scalar is 0.0 and then -0.0, or NaN", function(compile)
        local x, f = vector(), compile(function(a, k) return a * k end)
        return function(call) return f(x, ({ 0.0, -0.0, 0.0, gpu.nan, -0.0 })[call]) end
    end)

    agrees("a scalar is 1 and then 1.0", function(compile)
        local x, f = gpu.array { 1, 2 }, compile(function(a, k) return a * k end)
        return function(call) return f(x, call % 2 == 0 and 1 or 1.0) end
    end)

    agrees("an array is appended to an outer list", function(compile)
        local x, history = vector(), {}
        local f = compile(function(call) history[#history + 1] = x * call + 1 end)
        return function(call)
            f(call)
            return history
        end
    end)

    agrees("an array goes through gpu.eval, and is appended on some calls", function(compile)
        local x, history = vector(), {}
        local f = compile(function(call)
            local y = x * call
            if call % 4 == 0 then
                history[#history + 1] = gpu.eval(y)
            end
            return y + 1
        end)
        return function(call) return f(call), history end
    end)

    agrees("an error comes after a write", function(compile)
        local x, fault = vector(), {}
        local f = compile(function()
            x:assign(x + 1)
            error(fault)
        end)
        return function() return select(2, pcall(f)) == fault, x + 0 end
    end)

    agrees("it yields, and other code uses its arrays meanwhile", function(compile)
        local x = vector()
        local f = compile(function()
            local doubled = x * 2.0
            x:assign(x + 1)
            coroutine.yield(doubled + 1)
            return doubled + x
        end)
        return function()
            local resume = coroutine.wrap(f)
            local yielded = resume()
            local seen = x + 0
            x:assign(x + 1)
            return yielded, seen, resume()
        end
    end)

    agrees("its coroutine is abandoned", function(compile)
        local x = vector()
        return function()
            coroutine.wrap(compile(function()
                x:assign(x + 1)
                coroutine.yield()
            end))()
            collectgarbage()
            return x + 0
        end
    end)

    agrees("a slice grows by one at every call", function(compile)
        local cache = gpu.zeros { 6, 2 }
        return compile(function(call)
            cache[call] = call
            return cache[{ { 1, call } }]:sum(1)
        end)
    end)

    agrees("results lie in tables, which refer to themselves", function(compile)
        local x = vector()
        local f = compile(function(call)
            local results = { inner = { x * call } }
            results.inner.outer = results
            return nil, results
        end)
        return function(call) return select(2, f(call)).inner[1] end
    end)

    agrees("it nests, and runs on a stream", function(compile)
        local x, stream = vector(), gpu.stream()
        local inner = compile(function(a) return a + 1 end)
        local outer = compile(function(call) return stream:run(inner, inner(x) * call) + 1 end)
        return function(call) return outer(call), stream:run(outer, call) end
    end)

    agrees("it calls libraries, and kernels with effects", function(compile)
        local x, m = vector(), gpu.array { { 2.0, 1 }, { 1, 3 } }
        local add = gpu.ElementwiseKernel("T *total, const T *x", "total[i] += x[i]")
        local first = gpu.SourceModule "__global__ void first(double *x, double k) { x[0] += k; }":get_function "first"
        return compile(function(call)
            local before = x + 0
            add(x, x + 1)
            first(x, call, { block = 1 })
            local product = (m * call):matmul(m)
            return before, x + 0, product, gpu.linalg.solve(product, m), gpu.fft.rfft(x + 1), gpu.sort(-x)
        end)
    end)
end)

describe("an array that a compiled function leaves behind on only some calls", function()
    it("has the right values, or is an error that names its line and the cure", function()
        local x, history = vector(), {}
        local f = gpu.compile(function(call)
            local y = x * call
            history[call] = call % 10 == 0 and y or nil
            return y + 1
        end)
        local line = debug.getinfo(1, "l").currentline - 4
        for call = 1, 10 do
            f(call)
        end
        expect.error(function() return history[10][1] end, "traps_spec.lua:" .. line, "gpu.eval")
    end)
end)

describe("gpu.compile", function()
    it("takes one function", function()
        expect.error(function() gpu.compile(3) end, "traps_spec.lua", "compile: ", "a function", "a number")
    end)

    it("leaves an error's own line in its message", function()
        local f = gpu.compile(function(x) return (x + gpu.zeros(2)) end)
        expect.error(function() f(vector()) end, "traps_spec.lua:" .. debug.getinfo(1, "l").currentline - 1)
    end)
end)
