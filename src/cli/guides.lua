-- The subjects that `help` explains, in order. Each has its name, a page of the manual, some paragraphs, and
-- an example that is written as those of examples.lua are.
return {
    {
        name = "indexing", page = "arrays/indexing.md",
        "Positions count from 1, -1 is the last, and a range includes both of its ends. Inside the brackets, a list \z
        has one subscript for each axis: a position, or a range {first, last, step}, where {} is the whole axis.",
        "Positions and ranges give a view, which shares the array's memory. An array of indices or of booleans gives \z
        a copy. All of them can be assigned to.",
        example = [=[
m = gpu.array { {1, 2, 3}, {4, 5, 6} }
m[2]  --> {4, 5, 6}
m[{2, 3}]  --> 6
m[{ {}, -1 }]  --> {3, 6}
m[{ 1, {2, 3} }]  --> {2, 3}
m[1][gpu.array {3, 1}]  --> {3, 1}
m[m:gt(4)] = 0
m[2]  --> {4, 0, 0}]=],
    },
    {
        name = "broadcasting", page = "arrays/computing.md",
        "Operands of different shapes are lined up at their last axes. An axis that one of them lacks, or that has \z
        one element, is repeated to match the other. gpu.newaxis adds such an axis.",
        example = [=[
v = gpu.array {1, 2, 3}
v[{ {}, gpu.newaxis }] * gpu.array {1, 10}  --> { {1, 10}, {2, 20}, {3, 30} }]=],
    },
    {
        name = "dtypes", page = "arrays/arrays.md",
        "The dtypes are bool, int8 to int64, uint8 to uint64, float16, bfloat16, float32, float64, complex64 and \z
        complex128. Give one by its name, or as gpu.float32.",
        "Lua's integers make int64 arrays, and its floats float64. Beside an array, a Lua number takes the array's \z
        dtype if it is of the same kind. Most GPUs are much faster in float32 than in float64.",
        example = [[
(gpu.ones(2, "float32") * 2.5).dtype.name  --> "float32"
(gpu.arange(2) * 2.5).dtype.name  --> "float64"]],
    },
    {
        name = "comparing", page = "start/lua-for-numpy-users.md",
        "Lua cannot make == or < give an array, so comparisons are methods: eq, ne, lt, le, gt and ge. Combine their \z
        results with & and |, not with `and` and `or`.",
        "To Lua every array is true, so `if a:gt(5)` always takes its branch. Ask for any() or all().",
        example = [[
a = gpu.array {1, 4, 9}
a:gt(2) & a:lt(5)  --> {false, true, false}
a:gt(10):any()  --> false]],
    },
    {
        name = "kernels", page = "kernels/kernels.md",
        "A kernel of your own is a line of CUDA C++, with its parameters. T stands for the dtype of the arguments. \z
        The text counts from 0, and i is the element's position. It runs on the CPU too.",
        "See help for ElementwiseKernel, ReductionKernel, ScanKernel and SourceModule.",
        example = [[
ramp = gpu.ElementwiseKernel("T x", "T y", "y = x * i")
ramp(gpu.array {5, 5, 5})  --> {0, 5, 10}]],
    },
    {
        name = "fusion", page = "speed/fusion.md",
        "Array work is put off until its result is needed, and then runs as few kernels as possible, with no \z
        temporary arrays. Reading a value, or gpu.eval, makes it run. So time work with gpu.timeit, not with a clock.",
        "In a loop, wrap the step in gpu.compile, and read values only now and then: each read waits for the device.",
        example = [[
x = gpu.linspace(0, 1, 1000):eval()
before = gpu.stats().launches
total = (gpu.sin(x) ^ 2 + gpu.cos(x) ^ 2):sum()
gpu.stats().launches - before  --> 1]],
    },
    {
        name = "gradients", page = "models/gradients.md",
        "gpu.grad(f) gives a function that returns the gradient for f's first argument, and then what f returned. \z
        That argument may be nested tables of arrays and numbers. Kernels of your own are differentiated too.",
        "gpu.nn has the layers of neural networks, and gpu.optim the optimizers.",
        example = [[
function loss(p) return ((p.w - 3) ^ 2):sum() end
gradient, value = gpu.grad(loss) { w = gpu.array {1.0, 5} }
gradient.w  --> {-4, 4}
value:item()  --> 8]],
    },
    {
        name = "files", page = "arrays/files.md",
        "gpu.load and gpu.save read and write NumPy's .npy and .npz, and .safetensors. Tables of numbers go through \z
        read_csv and write_csv, and PNG images through imread and imwrite.",
        example = [[
gpu.imwrite("grey.png", gpu.full({2, 3}, 0.5))
gpu.imread "grey.png".shape  --> {2, 3}]],
    },
}
