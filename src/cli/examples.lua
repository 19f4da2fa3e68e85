-- What `help` shows below the common functions, by name. Each runs by itself, with `gpu` defined. What follows
-- an arrow is the value of the line's expression, as Lua would write it; spec/help_spec.lua checks that.
return {
    array = [[
gpu.array { {1, 2}, {3, 4} }.shape  --> {2, 2}
gpu.array({1, 2}, "float32").dtype.name  --> "float32"]],
    zeros = [[
gpu.zeros(3)  --> {0, 0, 0}
gpu.zeros({2, 1}, "int8")  --> { {0}, {0} }]],
    ones = 'gpu.ones({1, 2}, "float32")  --> { {1, 1} }',
    full = "gpu.full(3, 7)  --> {7, 7, 7}",
    arange = [[
gpu.arange(4)  --> {0, 1, 2, 3}
gpu.arange(1, 10, 4)  --> {1, 5, 9}]],
    linspace = "gpu.linspace(0, 1, 5)  --> {0, 0.25, 0.5, 0.75, 1}",
    eye = "gpu.eye(2)  --> { {1, 0}, {0, 1} }",
    reshape = "gpu.arange(6):reshape(2, -1)  --> { {0, 1, 2}, {3, 4, 5} }",
    transpose = "gpu.zeros { 2, 3, 4 }:transpose(3, 1, 2).shape  --> {4, 2, 3}",
    astype = 'gpu.array {1.9, -1.9}:astype "int32"  --> {1, -1}',
    totable = "gpu.arange(3):totable()[3]  --> 2",
    assign = [[
a = gpu.array {1, 2}
a:assign(a * 10)  -- in place, as a *= 10 is in NumPy
a  --> {10, 20}]],
    concatenate = "gpu.concatenate { {1, 2}, {3} }  --> {1, 2, 3}",
    stack = "gpu.stack({ {1, 2}, {3, 4} }, 2)  --> { {1, 3}, {2, 4} }",
    roll = "gpu.arange(4):roll(1)  --> {3, 0, 1, 2}",
    pad = 'gpu.array {1, 2, 3}:pad(1, "edge")  --> {1, 1, 2, 3, 3}',
    where = [[
a = gpu.array {-1, 2, -3}
gpu.where(a:gt(0), a, 0)  --> {0, 2, 0}]],
    clip = "gpu.arange(5):clip(1, 3)  --> {1, 1, 2, 3, 3}",
    sum = [[
m = gpu.array { {1, 2}, {3, 4} }
m:sum()  --> 10
m:sum(1)  --> {4, 6}
m:sum { axis = 2, keepdims = true }  --> { {3}, {7} }]],
    mean = "gpu.array { {1, 2}, {3, 6} }:mean(2)  --> {1.5, 4.5}",
    std = "gpu.array {1, 2, 3}:std { ddof = 1 }  --> 1",
    min = "gpu.array { {1, 9}, {5, 3} }:min(1)  --> {1, 3}",
    max = "gpu.array { {1, 9}, {5, 3} }:max(1)  --> {5, 9}",
    argmax = "gpu.array {4, 9, 2}:argmax()  --> 2",
    any = "gpu.array {4, 9, 2}:gt(5):any()  --> true",
    cumsum = "gpu.array {1, 2, 3}:cumsum()  --> {1, 3, 6}",
    sort = "gpu.array {3, 1, 2}:sort()  --> {1, 2, 3}",
    argsort = "gpu.array {30, 10, 20}:argsort()  --> {2, 3, 1}",
    topk = [[
values, positions = gpu.array {30, 10, 20}:topk(2)
values  --> {30, 20}
positions  --> {1, 3}]],
    unique = "gpu.array {3, 1, 3}:unique()  --> {1, 3}",
    histogram = "(gpu.array {0.1, 0.2, 0.9}:histogram(2, {0, 1}))  --> {2, 1}",
    take = "gpu.array {10, 20, 30}:take {3, 1}  --> {30, 10}",
    scatter_add = "gpu.zeros(3):scatter_add({1, 1, 3}, 1)  --> {2, 0, 1}",
    matmul = "gpu.array { {1, 2}, {3, 4} }:matmul {1, 1}  --> {3, 7}",
    einsum = 'gpu.einsum("ij,ij->i", { {1, 2}, {3, 4} }, { {1, 1}, {2, 2} })  --> {3, 14}',
    ["linalg.solve"] = "gpu.linalg.solve({ {2, 0}, {0, 4} }, {2, 2})  --> {1, 0.5}",
    ["linalg.norm"] = "gpu.linalg.norm {3, 4}  --> 5",
    ["fft.rfft"] = "gpu.fft.rfft {1, 0, -1, 0}:abs()  --> {0, 2, 0}",
    ["random.default_rng"] = [[
rng = gpu.random.default_rng(42)
rng:normal(0, 1, {2, 3}, "float32").shape  --> {2, 3}]],
    ElementwiseKernel = [[
blend = gpu.ElementwiseKernel("T x, T y, T k", "T z", "z = x + k * (y - x)")
blend(gpu.array {0.0, 10}, 20, 0.5)  --> {10, 15}]],
    ReductionKernel = [[
length = gpu.ReductionKernel {
    in_params = "T x", out_params = "T y", map_expr = "x * x",
    reduce_expr = "a + b", post_map_expr = "y = sqrt(a)", neutral = "0" }
length(gpu.array {3.0, 4})  --> 5]],
    SourceModule = [[
text = "__global__ void count(int *x) { x[threadIdx.x] = threadIdx.x; }"
x = gpu.zeros(3, "int32")
gpu.SourceModule(text):get_function "count"(x, { grid = 1, block = 3 })
x  --> {0, 1, 2}]],
    compile = [[
halve = gpu.compile(function(u) u:assign(u / 2) end)
u = gpu.array {8.0, 16}
for _ = 1, 3 do halve(u) end
u  --> {1, 2}]],
    capture = [[
u = gpu.array {8.0, 16}
replay = gpu.capture(function() u:assign(u / 2) end)
for _ = 1, 3 do replay() end
u  --> {1, 2}]],
    grad = [[
slope = gpu.grad(function(x) return (x * x):sum() end)
(slope(gpu.array {1.0, 3}))  --> {2, 6}]],
    save = [[
gpu.save("run.npz", { x = gpu.arange(3) })
gpu.load "run.npz".x  --> {0, 1, 2}]],
    load = [[
gpu.save("x.npy", gpu.arange(3))
gpu.load "x.npy"  --> {0, 1, 2}]],
    read_csv = [[
gpu.write_csv("trial.csv", { {0, 20.5} }, { names = {"time", "heat"} })
data, names = gpu.read_csv "trial.csv"
data  --> { {0, 20.5} }
names  --> {"time", "heat"}]],
    plot = [[
x = gpu.linspace(0, 10, 500)
gpu.plot(x, gpu.sin(x), { title = "a wave" })]],
    ["nn.linear"] = "gpu.nn.linear({1.0, 2}, { {1, 1}, {0, 1} }, {10, 20})  --> {13, 22}",
    ["nn.softmax"] = "gpu.nn.softmax {0, math.log(3)}  --> {0.25, 0.75}",
    ["optim.sgd"] = [[
params = { w = gpu.array {1.0, 2} }
gpu.optim.sgd { lr = 0.5 }:step(params, { w = gpu.array {2.0, 2} })
params.w  --> {0, 1}]],
}
