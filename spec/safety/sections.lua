-- A broad script, in sections that are short enough to rerun for each of their allocations.
--
-- A section takes the module and a table that lasts from a failed run to the next, in which
-- `kept.x` is the array 1, 2, 3, 4 and `kept.pending` is twice that. It returns a list of Lua values,
-- which must flatten to its answer.
local interface = require "interface"

local sections = {}

local function section(name, answer, run)
    sections[#sections + 1] = name
    sections[name] = { answer = answer, run = run }
end

-- A run that fails may leave an object half used, so the next takes up the same one.
local function keep(kept, name, make, ...)
    kept[name] = kept[name] or make(...)
    return kept[name]
end

local function fails_with(phrase, fn, ...)
    local succeeded, message = pcall(fn, ...)
    return not succeeded and (message:find(phrase) ~= nil or error(message, 0))
end

section("require", "cpu 1 2", function()
    local gpu = require "gpuops"
    local devices = gpu.devices()
    return { devices[#devices - 1], gpu.array { 1, 2 }:totable() }
end)

section("one kernel", "2 4 6 8", function(_, kept)
    return kept.pending:totable()
end)

section("arrays", "1 2 3 4 0 0 7 7 2 4 float32 0.5 8 3 5", function(gpu, kept)
    local nested = gpu.array { kept.x[{ { 1, 2 } }], { 3, 4 } }
    return { nested:totable(), gpu.zeros(2):totable(), gpu.full(2, 7.0):totable(), nested.T[2]:totable(),
        tostring(gpu.float32(1).dtype), gpu.frombytes(("d"):pack(0.5)):item(), #kept.x[{ { 1, 1 } }]:tobytes(),
        kept.x:to "emulator":to(kept.x.device)[3], (gpu.complex(1, 2) * gpu.complex(1, -2)).re }
end)

section("sizes", "1000 100000 3000000", function(gpu)
    return { #gpu.empty(1e3), #gpu.empty(1e5), #gpu.empty(3e6) }
end)

section("views and writes", "2 4 6 8 9 1 2 3 3 2 1 9", function(gpu)
    local a = gpu.array { 1.0, 2, 3, 4 }
    local before = a * 2
    a[{ { 2, 4 } }] = a[{ { 1, 3 } }]
    a[1] = 9
    local pitched = a:reshape(2, 2):copy { pitch = true }
    return { before:totable(), pitched:totable(), a:flip():totable() }
end)

section("fusion", "5 9 13 17 151 152 153 154 true", function(gpu, kept)
    local sum, chain = kept.pending * 2 + 1, kept.x
    local source = gpu.explain(sum)
    for _ = 1, 30 do
        chain = gpu.eval(chain + 5)
    end
    return { sum:totable(), chain:totable(), source == "" or source:find "gpuops" ~= nil }
end)

section("reductions", "20 4 3 7 1 3 6 10 1.25", function(_, kept)
    local x = kept.x
    return { kept.pending:sum(), x:argmax(), x:reshape(2, 2):sum(2):totable(), x:cumsum():totable(), x:var() }
end)

section("selections", "3 4 4 1 1 2 3 4 1 2 3 4", function(gpu, kept)
    local x = kept.x
    return { x[x:gt(2)]:totable(), x:take { 4, 1 }:totable(), gpu.concatenate { x, x }:totable() }
end)

-- Several steps, with a snapshot, a join in pieces, and a write that must leave its readers the old value.
section("schedules", "10 6 10 14 4 3 2 0 1 2 3 4 4 11", function(gpu, kept)
    local grid = kept.x:copy()
    local reader = grid:pad({ 0, 1 }, "edge")
    grid[{ { 2, 4 } }] = grid[{ { 1, 3 } }] + 1
    grid[1] = 0
    local rolled, joined = kept.pending:roll(1) + kept.pending, gpu.stack { grid, grid + 1 }
    gpu.eval(rolled, joined)
    return { rolled:totable(), grid:flip():totable(), reader:totable(), joined[2]:sum() - 2 }
end)

section("elementwise kernels", "2 3 4 5 0 1 2 3 3 6 9 12", function(gpu, kept)
    local around = keep(kept, "around", gpu.ElementwiseKernel, "T x", "T a, T b", "a = x + 1; b = x - 1")
    local triple = keep(kept, "triple", gpu.ElementwiseKernel, "double *y, const double *x", "y[i] = 3 * x[i]")
    local above, below = gpu.eval(around(kept.x))
    local tripled = gpu.zeros(4)
    triple(tripled, kept.x)
    return { above:totable(), below:totable(), tripled:totable() }
end)

section("reduction and scan kernels", "30 1 2 6 24", function(gpu, kept)
    local squares = keep(kept, "squares", gpu.ReductionKernel, "T x", "T y", "x * x", "a + b", "y = a", "0")
    local product = keep(kept, "product", gpu.ScanKernel, { dtype = "T", scan_expr = "a * b", neutral = 1 })
    return { squares(kept.x), product(kept.x):totable() }
end)

local module_text = [[
    __device__ double factor;
    __global__ void reverse(double *y, const double *x) {
        __shared__ double held[4];
        held[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        y[threadIdx.x] = factor * held[3 - threadIdx.x];
    }
    template <class T> __global__ void shift(T *y, T by) { y[threadIdx.x] += by * T(factor); }
]]

section("raw modules", "18 16 14 12", function(gpu, kept)
    local module, y = keep(kept, "module", gpu.SourceModule, module_text), gpu.zeros(4)
    module:get_global "factor":fill(2)
    module:get_function "reverse"(y, kept.x, { block = 4 })
    module:get_function "shift<double>":prepare "Pd":prepared_call(1, 4, y, 5)
    return y:totable()
end)

section("structs", "3 4.5 2 4.5 true 2", function(gpu, kept)
    local pair = gpu.struct("pair_t", { { "id", "int32" }, { "w", "float64", 2 } })
    local records = gpu.array({ { id = 1, w = { 1.5, 2 } }, { id = 3, w = { 2.5, 4.5 } } }, pair)
    local last = keep(kept, "last", gpu.ElementwiseKernel, "pair_t p", "double w", "w = p.w[1]")
    return { records[2].id, records[2].w[2], last(records):totable(), pair:cdecl():find "pair_t" ~= nil,
        gpu.vec.make_float2(1, 2).y }
end)

section("first uses", "true 2 3", function(gpu, kept)
    local pair = gpu.struct("pair_t", { { "id", "int32" }, { "w", "float64", 2 } })
    gpu.save("a.npy", kept.x)
    return { gpu.dtype "pair_t" == pair, gpu.vec.make_float2(1, 2):item().s1, gpu.load "a.npy"[3] }
end)

section("transformations", "11 22 33 44", function(gpu, kept)
    local plus = keep(kept, "plus", gpu.ElementwiseKernel, "T p, T q", "T r", "r = p + q")
    local scale = gpu.transformations.mul_param(gpu.Type.from_value(kept.x), gpu.float64)
    return plus:connect("p", scale)(kept.x, 10, kept.x):totable()
end)

section("sorting", "1 2 3 2 3 1", function(gpu)
    local a = gpu.array { 3.0, 1, 2 }
    return { a:sort():totable(), a:argsort():totable() }
end)

section("random", "true true", function(gpu)
    local first, second = gpu.random.default_rng(5):random(4), gpu.random.default_rng(5):random(4)
    return { first:tobytes() == second:tobytes(), first[1] ~= first[2] and first[1] < 1 }
end)

section("linear algebra", "7 10 15 22 0.5 0.25", function(gpu, kept)
    local m = kept.x:reshape(2, 2)
    return { gpu.matmul(m, m):totable(), gpu.linalg.solve({ { 2.0, 0 }, { 0, 4 } }, { 1.0, 1 }):totable() }
end)

section("fft", "10 -2 2", function(gpu, kept)
    local spectrum = gpu.fft.rfft(kept.x):totable()
    return { spectrum[1].re, spectrum[2].re, spectrum[2].im }
end)

section("npy and npz", "2 4 6 8 1 2 3 4", function(gpu, kept)
    gpu.save("a.npy", kept.pending)
    gpu.save("a.npz", { x = kept.x, y = { 1 } }, { compressed = true })
    return { gpu.load "a.npy":totable(), gpu.load "a.npz".x:totable() }
end)

section("csv and png", "2 4 b 1 2", function(gpu, kept)
    gpu.write_csv("a.csv", kept.x:reshape(2, 2), { names = { "a", "b" } })
    local column, names = gpu.read_csv("a.csv", { usecols = { "b" } })
    gpu.imwrite("a.png", gpu.array({ { 1, 2 } }, "uint8"))
    return { column:totable(), names, gpu.imread "a.png":totable() }
end)

section("streams", "20", function(gpu, kept)
    local first, second = keep(kept, "first", gpu.stream), keep(kept, "second", gpu.stream)
    local doubled, done = first:run(function() return kept.x * 2, gpu.event() end)
    second:wait(done)
    local sum = second:run(gpu.sum, doubled)
    gpu.synchronize()
    return { sum }
end)

section("captures", "33 36 39 42", function(gpu, kept)
    local total = gpu.zeros(4)
    local step = gpu.capture(function()
        total:assign(total + gpu.array { 1.0, 2, 3, 4 } + kept.x:sum { keepdims = true })
    end)
    local twice = gpu.capture(function() step() step() end)
    step()
    twice()
    return total:totable()
end)

-- The first call learns and plans, the second makes a graph, and the third patches it.
section("compiled functions", "9 15 21 27 27 21 28", function(gpu, kept)
    local total, at, results = gpu.zeros(4), gpu.array { 4, 3 }, nil
    local step = keep(kept, "step", gpu.compile, function(k, into, indices)
        into:assign(into + kept.pending + k)
        return into:take(indices, { mode = "clip" }), into:max { keepdims = true } + 1
    end)
    for k = 0, 2 do
        results = { step(k, total, at) }
    end
    return { total:totable(), results[1]:totable(), results[2]:totable() }
end)

section("libraries and checks in compiled functions", "28 40 60 88 4 3", function(gpu, kept)
    local step = keep(kept, "squaring", gpu.compile, function(m)
        return (m * 2):matmul(m * 2), gpu.sort(m:ravel():flip())[gpu.array { 3, 2 } + 1]
    end)
    step(kept.x:reshape(2, 2))
    local product, sorted = step(kept.x:reshape(2, 2))
    return { product:totable(), sorted:totable() }
end)

section("loans", "3 4 1 2 3 4 2 4 6 8 true", function(gpu, kept)
    local address, memory = interface.allocate(("dd"):pack(3, 4))
    kept[memory] = true
    local lent = assert(interface.push_array {
        data = address, dtype = "float64", device = "cpu", shape = { 2 }, strides = { 8 } })
    local seen = lent:totable()
    assert(interface.to_array(kept.x))
    local again = assert(interface.through_dlpack(kept.pending))
    assert(interface.revoke(lent))
    return { seen, kept.x:totable(), again:totable(), fails_with("revoked", gpu.item, lent) }
end)

section("printing and errors", "[2., 4., 6., 8.] {4} true 0.5f", function(gpu, kept)
    return { tostring(kept.pending):match "%[.*%]", tostring(kept.x.shape),
        fails_with("do not broadcast", gpu.add, kept.x, { 1, 2 }),
        gpu.template("${k}", { k = gpu.float32(0.5) }) }
end)

return sections
