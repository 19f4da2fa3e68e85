-- The rows of the benchmark table, for a GPU and for the CPU.
--
--   work      the function of workloads.lua and workloads.py, if not the row's name
--   inputs    each as "dtype:shape"; int32 stands for random indices into the first input,
--             and ordered for the same, sorted
--   batch     calls between two waits for the device
--   bytes     the least traffic: every input read once, every output written once
--   peers     those that can run the row, if not all
--   process   marks a row that times processes: "warm", "cold" or "compile"
local N, ROWS, SMALL, CPU_N = 1 << 27, 8192, 1024, 10000000

local function several(count, dtype, ...)
    local inputs = {}
    for index = 1, count do
        inputs[index] = dtype .. ":" .. table.concat({ ... }, "x")
    end
    return inputs
end

local function floats(count, ...)
    return several(count, "float32", ...)
end

local function large(name, bytes_an_element, inputs, more)
    local row = more or {}
    row.name, row.inputs = name, inputs
    row.bytes, row.batch = bytes_an_element * N, row.batch or 10
    return row
end

local function small(work, input_count, batch, peers)
    return {
        name = "small_" .. work, work = work, inputs = floats(input_count, SMALL), batch = batch, peers = peers,
    }
end

-- CuPy calls the same libraries.
local function library(name, batch, inputs, work)
    return { name = name, work = work, inputs = inputs, batch = batch, peers = { "cupy" } }
end

local function on_cpu(name, input_count, batch)
    return { name = name, inputs = floats(input_count, CPU_N), batch = batch }
end

local function process(name, kind, peers)
    return { name = name, process = kind, peers = peers }
end

-- 512 MB, to or from ordinary host memory.
local function transfer(name, dtype)
    return { name = name, inputs = several(1, dtype, N), batch = 1, peers = { "cupy", "torch" } }
end

local function graph_kernel()
    local row = small("captured_pointer_add", 2, 1000, {})
    row.name = "graph_kernel"
    return row
end

local matrix = floats(1, ROWS, 2 * ROWS)
local tall_matrix = floats(1, N // 4, 4)

local gpu_rows = {
    large("add", 12, floats(2, N)),
    large("add_u8", 12, several(2, "uint8", 4 * N), { work = "add" }),
    large("div_c64", 12, several(2, "complex64", N // 2), { work = "divide" }),
    large("chain", 16, floats(3, N)),
    large("black_scholes", 16, floats(3, N), { batch = 3 }),
    large("broadcast_row", 8, { matrix[1], floats(1, 2 * ROWS)[1] }, { work = "add" }),
    large("add_transposed", 12, { matrix[1], floats(1, 2 * ROWS, ROWS)[1] }),
    large("transpose", 8, matrix),
    large("stencil", 8, matrix),
    large("sum", 4, floats(1, N)),
    large("minmax", 4, floats(1, N)),
    large("argmax", 4, floats(1, N)),
    large("sq_dist", 8, floats(2, N)),
    large("sum_rows", 4, matrix),
    large("sum_cols", 4, matrix),
    large("sum_short_rows", 5, tall_matrix, { work = "sum_rows" }),
    large("sum_few_cols", 4, tall_matrix, { work = "sum_cols", batch = 5 }),
    large("softmax", 8, floats(1, N // 4096, 4096)),
    large("cumsum", 8, floats(1, N)),
    large("take", 3, { floats(1, N)[1], several(1, "int32", N // 4)[1] }, { batch = 5 }),
    large("mask", 6, floats(1, N), { batch = 5, peers = { "cupy", "torch" } }),
    large("sort", 2, floats(1, N // 4), { batch = 3 }),
    small("add", 2, 2000),
    small("compiled_add", 2, 2000, {}),
    small("chain", 3, 1000),
    small("sum_to_host", 1, 1000, { "cupy", "torch" }),
    large("user_elementwise", 12, floats(3, N), { peers = { "cupy" } }),
    large("user_reduction", 4, floats(1, N), { peers = { "cupy" } }),
    small("user_elementwise", 3, 2000, { "cupy" }),
    {
        name = "small_user_reduction", work = "user_reduction_to_host",
        inputs = floats(1, SMALL), batch = 2000, peers = { "cupy" },
    },
    graph_kernel(),
    transfer("upload", "host"),
    transfer("download", "float32"),
    library("matmul", 2, floats(2, ROWS, ROWS)),
    library("matmul_batched", 10, floats(2, 1024, 128, 128), "matmul"),
    library("fft", 10, several(1, "complex64", N // 2)),
    library("rfft_rows", 10, matrix, "rfft"),
    library("fft_2d", 10, several(1, "complex64", ROWS, ROWS), "fftn"),
    library("solve", 1, { floats(1, ROWS, ROWS)[1], floats(1, ROWS, 16)[1] }),
    library("eigh", 1, floats(1, ROWS // 2, ROWS // 2)),
    process("start_warm", "warm", { "cupy" }),
    process("start_cold", "cold", { "cupy" }),
    process("one_more_kernel", "compile", { "cupy" }),
}

local cpu_rows = {
    on_cpu("chain", 3, 5),
    on_cpu("black_scholes", 3, 1),
    on_cpu("sum", 1, 10),
    { name = "read_csv", inputs = { "csv:100000x10" }, batch = 1, peers = { "numpy" } },
    { name = "sort", inputs = floats(1, CPU_N), batch = 1, peers = { "numpy" } },
    small("add", 2, 2000, { "numpy" }),
    small("compiled_add", 2, 2000, {}),
    small("chain", 3, 1000, { "numpy" }),
    small("sum_to_host", 1, 1000, { "numpy" }),
    small("user_elementwise", 3, 2000, {}),
    graph_kernel(),
    process("start_warm", "warm", { "numpy" }),
    process("start_cold", "cold", {}),
    process("one_more_kernel", "compile", {}),
}

return {
    gpu = { rows = gpu_rows, peers = { "cupy", "torch", "torch.compile", "jax.jit" } },
    cpu = { rows = cpu_rows, peers = { "numpy", "numexpr" } },
}
