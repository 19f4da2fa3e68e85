-- The tables of programs, each named for the files beside this one that hold its programs.
--
--   rows          the programs, in order
--   group         a table of calls that brings this one with it, if any does
--   gpu, cpu      the peers on each kind of device; `able` are all that --peers may name
--   gpu_batch     runs between two waits for a GPU
--   tolerances    how far a checksum may differ from a peer's, relatively, if not by 1e-5
--   forms         the rows that have each form other than the plain one
local science = {
    "jacobi_2d", "fdtd_2d", "hdiff", "cavity_flow", "nbody", "mandelbrot", "cg_csr", "lbm_d2q9",
    "gaussian", "median_5x5", "warp", "kmeans", "fit_gradient", "floyd_warshall",
}

local models = {
    "gpt2_decode", "gpt2_prefill", "gpt2_train_step", "mlp_train_step", "mlp_train_step_tf32", "small_mlp_train_step",
    "layernorm_gelu_residual", "attention", "conv_block", "conv_block_tf32", "topk_search",
}

return {
    {
        name = "science",
        rows = science,
        gpu = { "cupy", "jax.jit" }, cpu = { "numpy", "jax.jit" }, able = { "cupy", "numpy", "jax.jit" },
        gpu_batch = 1,
        -- A last bit can decide when a point escapes.
        tolerances = { mandelbrot = 1e-4 },
        forms = { compile = science, capture = { "jacobi_2d", "cavity_flow", "lbm_d2q9" } },
    },
    {
        name = "formulas",
        rows = {
            "periodic_laplacian", "nearest_point", "rotary_embedding", "mean_std_max", "embedding_sum", "wide_softmax",
        },
        gpu = { "torch.compile" }, cpu = { "numpy", "jax.jit" }, able = { "torch.compile", "numpy", "jax.jit" },
        gpu_batch = 10,
        -- A last bit can decide which point is nearest, and compilers skip roundings to bfloat16.
        tolerances = { nearest_point = 1e-3, rotary_embedding = 1e-3 },
        forms = {},
    },
    {
        name = "gradients",
        rows = { "grad_formula", "grad_kernel", "grad_softmax_loss", "grad_stencil_loop" },
        gpu = { "jax.jit" }, cpu = { "jax.jit" }, able = { "jax.jit" },
        gpu_batch = 10,
        tolerances = {},
        forms = {},
    },
    {
        name = "models",
        rows = models,
        gpu = { "torch", "torch.compile" }, cpu = { "torch" }, able = { "torch", "torch.compile" },
        gpu_batch = 10,
        -- Each library rounds to bfloat16, or to TF32, in places of its own.
        tolerances = {
            gpt2_decode = 1e-2, gpt2_prefill = 1e-2, gpt2_train_step = 1e-2, layernorm_gelu_residual = 1e-3,
            attention = 1e-3, mlp_train_step = 1e-3, mlp_train_step_tf32 = 1e-2, conv_block_tf32 = 1e-3,
        },
        forms = { compile = models, capture = { "gpt2_decode", "small_mlp_train_step" } },
    },
    {
        name = "families",
        group = "sweep",
        rows = {
            "einsum_chain", "einsum_batch", "einsum_rows", "kron", "cross", "read_pairs", "select", "topk",
            "partition", "lexsort", "digitize", "average", "nanmedian", "nanargmax", "logsumexp", "histogram2d",
            "gradient", "trapezoid", "unwrap", "polyval", "polyfit", "scatter_max", "fft2", "dct", "solve_triangular",
            "lu", "expm", "eig", "exponential", "gamma", "beta", "poisson", "binomial", "choice", "correlate_5x5",
            "correlate_15x15", "gaussian_wide", "uniform_filter", "maximum_filter", "median_3x3", "median_9x9",
            "sobel", "rotate", "zoom", "spmv_stencil", "spmv_power_law", "spmm_stencil", "spmm_power_law",
            "spgemm_stencil", "spgemm_power_law", "sparse_add", "sparse_coo", "sparse_cg",
        },
        gpu = { "cupy" }, cpu = { "numpy" }, able = { "cupy", "numpy" },
        gpu_batch = 3,
        -- Only the distributions of draws can agree, and a last bit can decide which bin a point is in.
        tolerances = {
            exponential = 0.1, gamma = 0.1, beta = 0.1, poisson = 0.1, binomial = 0.1, choice = 0.3, histogram2d = 1e-3,
            unwrap = 1e-3, dct = 1e-4, fft2 = 1e-4, sparse_cg = 1e-4,
        },
        forms = {},
    },
    {
        name = "routines",
        rows = {
            "normal_float64", "random_float64", "nanmean", "interp", "searchsorted", "argmax_whole", "argmax_rows",
            "divide_integers", "transpose_float32", "transpose_float64",
        },
        gpu = { "cupy" }, cpu = { "numpy", "jax.jit" }, able = { "cupy", "numpy", "jax.jit" },
        gpu_batch = 10,
        -- Each library has a generator of its own, so only the distributions agree.
        tolerances = { normal_float64 = 2e-2, random_float64 = 2e-2 },
        forms = {},
    },
}
