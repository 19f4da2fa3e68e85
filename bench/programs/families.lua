-- A call or two from each family of composed functions. families.py has the same for CuPy and SciPy.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"

local ndimage, noise, size, sparse = gpu.ndimage, inputs.noise, inputs.size, gpu.sparse

local function length()
    return size(1 << 24, 1 << 20, 1003)
end

local function vector(seed)
    return noise({ length() }, seed, "float32")
end

local function image(seed)
    return noise({ size(4096, 1024, 37), size(4096, 1024, 43) }, seed or 1, "float32")
end

local function positions(count, extent, seed)
    return gpu.eval((noise({ count }, seed) * extent):astype "int64" + 1)
end

local function square(order)
    return gpu.eval(noise({ order, order }, 1) / order + gpu.eye(order))
end

-- `make` gives the arguments of `run`.
local function program(make, run)
    return function()
        local arguments = table.pack(make())
        return function() return run(table.unpack(arguments, 1, arguments.n)) end
    end
end

local function two_vectors()
    return vector(1), vector(2)
end

local function generator()
    return gpu.random.default_rng(1)
end

-- The Laplacian of a square grid.
local function stencil_matrix(side)
    local line, one = sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { side, side }), sparse.eye(side)
    return sparse.kron(line, one) + sparse.kron(one, line)
end

-- The lengths of its rows follow a power law, and its columns are at random.
local function power_law_entries(order)
    local count = 12 * order
    local rows = (noise({ count }, 1) ^ 4 * order):astype "int64" * 7919 % order + 1
    return noise({ count }, 3), gpu.eval(rows), positions(count, order, 2), { order, order }
end

local function with_dense(make, full, medium, small, width)
    return function()
        local matrix = make(size(full, medium, small))
        return matrix, noise({ matrix.shape[2], width }, 4)
    end
end

local function power_law_matrix(order)
    return sparse.coo(power_law_entries(order))
end

local function times_itself(matrix)
    return matrix:matmul(matrix).values:sum { keepdims = true }
end

local function product(matrix, dense)
    return matrix:matmul(dense)
end

return {
    einsum_chain = program(function()
        local n = size(4096, 512, 19)
        return noise({ n, n }, 1, "float32"), noise({ n, n }, 2, "float32"), noise({ n, 16 }, 3, "float32")
    end, function(a, b, c) return gpu.einsum("ij,jk,kl->il", a, b, c) end),
    einsum_batch = program(function() return noise({ 16, size(512, 64, 5), 16, 64 }, 1, "float32") end,
        function(q) return gpu.einsum("bqhd,bkhd->bhqk", q, q) end),
    einsum_rows = program(function() return image(1), image(2) end,
        function(a, b) return gpu.einsum("ij,ij->i", a, b) end),
    kron = program(function() return image()[{ { 1, 256 }, { 1, 256 } }], noise({ 32, 32 }, 2, "float32") end,
        gpu.kron),
    cross = program(function() return noise({ length() // 2, 3 }, 1, "float32"),
        noise({ length() // 2, 3 }, 2, "float32") end, gpu.cross),
    read_pairs = program(function()
        local m = image()
        return m, positions(length(), m.shape[1], 2), positions(length(), m.shape[2], 3)
    end, function(m, rows, columns) return m[{ rows, columns }] end),
    select = program(two_vectors, function(a, b) return gpu.select({ a:lt(0.25), a:lt(b) }, { a * a, b }) end),
    topk = program(image, function(a) return (a:topk(16)) end),
    partition = program(two_vectors, function(a) return a:partition(#a // 2)[{ { #a // 2, #a // 2 } }] end),
    lexsort = program(function() return gpu.eval(gpu.stack { vector(1), (vector(2) * 100):floor() }) end, gpu.lexsort),
    digitize = program(function() return vector(1), gpu.linspace(0, 1, 101, "float32") end, gpu.digitize),
    average = program(function() return image(1), image(2) end, function(a, w) return a:average(2, w) end),
    nanmedian = program(image, function(a) return gpu.where(a:lt(0.125), gpu.nan, a):nanmedian(2) end),
    nanargmax = program(image, function(a) return a:nanargmax(2) end),
    logsumexp = program(image, function(a) return a:logsumexp(2) end),
    histogram2d = program(two_vectors, function(x, y) return (gpu.histogram2d(x, y, 128, { { 0, 1 }, { 0, 1 } })) end),
    gradient = program(image, gpu.gradient),
    trapezoid = program(image, gpu.trapezoid),
    unwrap = program(image, function(a) return (a * 7):unwrap() end),
    polyval = program(function() return noise({ 8 }, 2, "float32"), vector(1) end, gpu.polyval),
    polyfit = program(function() return noise({ length() // 16 }, 1), noise({ length() // 16 }, 2) end,
        function(x, y) return gpu.polyfit(x, y, 3) end),
    scatter_max = program(function() return positions(length(), length() // 16, 1), vector(2) end,
        function(at, v) return gpu.zeros(#at // 16, "float32"):scatter_max(at, v) end),
    fft2 = program(function() return gpu.eval(image():astype "complex64") end,
        function(a) return gpu.fft.fft2(a):abs() end),
    dct = program(image, gpu.fft.dct),
    solve_triangular = program(function() return square(size(4096, 512, 9)), noise({ size(4096, 512, 9), 256 }, 2) end,
        gpu.linalg.solve_triangular),
    lu = program(function() return square(size(2048, 512, 9)) end, gpu.linalg.lu),
    expm = program(function() return square(size(1024, 256, 9)) end, gpu.linalg.expm),
    eig = program(function() return square(size(256, 128, 9)) end,
        function(a) return gpu.linalg.eig(a):abs():sort() end),

    exponential = program(generator, function(rng) return rng:exponential(2, length()) end),
    gamma = program(generator, function(rng) return rng:gamma(2.5, 1, length()) end),
    beta = program(generator, function(rng) return rng:beta(2, 3, length()) end),
    poisson = program(generator, function(rng) return rng:poisson(30, length()) end),
    binomial = program(generator, function(rng) return rng:binomial(100, 0.3, length()) end),
    choice = program(function()
        local weights = noise({ 1000 }, 1)
        return generator(), gpu.eval(weights / weights:sum())
    end, function(rng, p) return rng:choice(1000, length() // 16, { p = p }) end),

    correlate_5x5 = program(function() return image(), noise({ 5, 5 }, 2, "float32") end, ndimage.correlate),
    correlate_15x15 = program(function() return image(), noise({ 15, 15 }, 2, "float32") end, ndimage.correlate),
    gaussian_wide = program(image, function(a) return ndimage.gaussian_filter(a, 12) end),
    uniform_filter = program(image, function(a) return ndimage.uniform_filter(a, 9) end),
    maximum_filter = program(image, function(a) return ndimage.maximum_filter(a, 7) end),
    median_3x3 = program(image, function(a) return ndimage.median_filter(a, 3) end),
    median_9x9 = program(image, function(a) return ndimage.median_filter(a[{ { 1, 1024 } }], 9) end),
    sobel = program(image, ndimage.sobel),
    rotate = program(image, function(a) return ndimage.rotate(a, 31) end),
    zoom = program(image, function(a) return ndimage.zoom(a, 1.5, { order = 1, mode = "nearest" }) end),

    spmv_stencil = program(with_dense(stencil_matrix, 2048, 400, 12), product),
    spmv_power_law = program(with_dense(power_law_matrix, 1 << 21, 1 << 17, 101), product),
    spmm_stencil = program(with_dense(stencil_matrix, 1024, 200, 12, 32), product),
    spmm_power_law = program(with_dense(power_law_matrix, 1 << 19, 1 << 15, 101, 32), product),
    spgemm_stencil = program(with_dense(stencil_matrix, 1024, 200, 12), times_itself),
    spgemm_power_law = program(with_dense(power_law_matrix, 1 << 16, 1 << 13, 101), times_itself),
    sparse_add = program(with_dense(stencil_matrix, 1024, 200, 12), function(a) return (a + a).values end),
    sparse_coo = program(function() return power_law_entries(size(1 << 20, 1 << 16, 101)) end,
        function(...) return sparse.coo(...).values end),
    sparse_cg = program(with_dense(stencil_matrix, 1024, 200, 12),
        function(a, b) return (sparse.cg(a, b, { maxiter = 100 })) end),
}
