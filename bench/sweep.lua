-- The rows that look for cliffs, and the whole programs. sweep_work.lua and sweep_work.py have
-- their work, named "function/argument".
local PEERS = { "cupy", "torch" }
local N = 1 << 26

local sweep = {}

local function add(work, dtype, ...)
    local inputs, size = {}, 1
    for index, shape in ipairs { ... } do
        inputs[index] = dtype .. ":" .. table.concat(shape, "x")
    end
    for _, extent in ipairs((...)) do
        size = size * extent
    end
    sweep[#sweep + 1] = {
        name = work .. " " .. inputs[1], work = work, inputs = inputs, peers = PEERS,
        batch = size < 2e6 and 200 or size <= 1e7 and 20 or 3,
    }
end

for _, size in ipairs { 1000, 100000, 1000003, 10000000, 100000007, 1000000000 } do
    add("add", "float32", { size }, { size })
    add("sum", "float32", { size })
end

for _, dtype in ipairs { "uint8", "float16", "float64", "complex128" } do
    add("add", dtype, { N + 1 }, { N + 1 })
    add("sum", dtype, { N + 1 })
    add("shifted_add", dtype, { N })
    add("add", dtype, { 8191, 8191 }, { 8191 })
    add("permuted_add/1,0", dtype, { 8192, 8192 }, { 8192, 8192 })
    add("sum_over/0", dtype, { 8192, 8192 })
    add("sum_over/1", dtype, { 8192, 8192 })
end
add("mixed_add", "float16", { N })
add("add", "float32", { N // 3, 3 }, { 3 })
add("add", "float32", { 8192, 8192 }, { 8192, 1 })
add("pointer_add", "float32", { N }, { N })
add("pointer_add", "float64", { N }, { N })

for _, case in ipairs {
    { { 8191, 8193 }, { 1, 0 } },
    { { N // 4, 4 }, { 1, 0 } },
    { { 4, N // 4 }, { 1, 0 } },
    { { 400, 400, 400 }, { 2, 0, 1 } },
    { { 400, 400, 400 }, { 1, 0, 2 } },
    { { 64, 128, 128, 64 }, { 0, 3, 1, 2 } },
    { { 256, 3, 224, 224 }, { 0, 2, 3, 1 } },
    { { 256, 224, 224, 3 }, { 0, 3, 1, 2 } },
    { { 36, 36, 36, 36, 36 }, { 4, 3, 2, 1, 0 } },
    { { 32, 64, 32, 128, 8 }, { 3, 0, 2, 1, 4 } },
} do
    local shape, order, permuted = case[1], case[2], {}
    for index, axis in ipairs(order) do
        permuted[index] = shape[axis + 1]
    end
    add("permuted_add/" .. table.concat(order, ","), "float32", shape, permuted)
end

for _, shape in ipairs {
    { N // 3, 3 }, { N // 32, 32 }, { N // 100, 100 }, { 8191, 8193 }, { 32, N // 32 }, { 3, N // 3 },
    { 400, 400, 400 }, { 1001, 9001, 7 },
} do
    for _, axes in ipairs(#shape == 2 and { "0", "1" } or { "0", "1", "2", "0,2" }) do
        add("sum_over/" .. axes, "float32", shape)
    end
end
for _, axis in ipairs { 0, 1 } do
    add("argmax_over/" .. axis, "float32", { 8192, 8192 })
    add("cumsum_over/" .. axis, "float32", { 8192, 8192 })
end

for _, dtype in ipairs { "float16", "float32", "float64" } do
    add("stencil", dtype, { 8191, 8193 })
end
add("sort", "float32", { 10000 })
add("sort", "float32", { 1000000 })
add("stack_columns", "float32", { N // 4 })
add("box_sum", "float32", { 8192, 8192 })
add("cube_stencil", "float32", { 400, 400, 400 })

for _, case in ipairs {
    { "float32", N // 16, "int32", N // 4 }, { "float32", N // 2, "int32", N // 2 },
    { "float32", N // 2, "int32", N // 16 }, { "float32", N, "ordered", N // 2 },
    { "float64", N, "int32", N // 2 }, { "float32", 4 * N, "int32", N },
} do
    local array, indices = ("%s:%d"):format(table.unpack(case, 1, 2)), ("%s:%d"):format(table.unpack(case, 3))
    sweep[#sweep + 1] = {
        name = ("take %s %s"):format(array, indices), work = "take", inputs = { array, indices },
        peers = PEERS, batch = 3,
    }
end

local function program(name, work, input)
    return {
        name = name, work = work, inputs = { "float32:" .. input }, peers = { "cupy" },
        batch = 1,
    }
end

return {
    sweep = sweep,
    programs = {
        program("heat_small", "heat/200", "256x256"),
        program("heat_large", "heat/20", "8192x8192"),
        program("gradients_small", "conjugate_gradients/100", "256x256"),
        program("gradients_large", "conjugate_gradients/20", "8192x8192"),
        program("k_means_small", "k_means/20", "10000x8"),
        program("k_means_large", "k_means/5", "4000000x8"),
    },
}
