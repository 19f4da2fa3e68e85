-- Adds the library to the core's module. Each file is loaded when one of its functions is first
-- called, so that start-up does not grow with the library.
local core = require "gpuops.core"
local own = require "gpuops.own"

local public_names = {
    ["arrays.assemble"] = { "concatenate", "stack", "tile", "repeat_", "roll", "diag", "tril", "triu" },
    ["arrays.pad"] = { "pad" },
    ["show.colours"] = { "imwrite" },
    compile = { "compile", "capture" },
    ["kernels.constant"] = { "c_constant" },
    ["arrays.elementwise"] = {
        "round", "isclose", "allclose", "array_equal", "divmod", "modf", "frexp", "float_power",
        "nan_to_num", "bitwise_count", "sinc", "isposinf", "isneginf", "rsqrt", "erfinv",
    },
    ["arrays.gather"] = {
        "take", "multi_take", "take_along_axis", "put", "put_along_axis", "scatter_add", "scatter_min", "scatter_max",
        "unravel_index",
    },
    ["grad.checking"] = { "check_grad" },
    ["grad.custom"] = { "stop_gradient", "checkpoint", "custom_grad" },
    ["grad.derivatives"] = { "grad", "vjp", "jvp" },
    ["statistics.histograms"] = { "bincount", "histogram", "histogram2d" },
    ["show.imshow"] = { "imshow" },
    ["arrays.limits"] = { "finfo", "iinfo", "isdtype" },
    ["primitives.compact"] = { "nonzero" },
    ["linalg.matmul"] = { "outer" },
    ["arrays.order"] = { "diff", "searchsorted", "unique", "interp" },
    ["show.plot"] = { "plot" },
    ["linalg.products"] = { "dot", "vdot", "vecdot", "cross", "kron", "trace" },
    ["show.progress"] = { "progress" },
    ["statistics.quantiles"] = { "median", "nanmedian", "quantile", "percentile" },
    ["arrays.ranges"] = { "arange", "linspace", "eye", "meshgrid" },
    ["arrays.series"] = { "convolve", "correlate", "cov", "corrcoef" },
    ["primitives.sort"] = { "sort", "argsort" },
    ["statistics.moments"] = {
        "var", "std", "count_nonzero", "nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmin",
        "nanmax",
    },
    ["kernels.template"] = { "template" },
    ["kernels.transformation"] = { "Transformation" },
    ["kernels.value_type"] = { "normalize_value" },
    ["arrays.rearrange"] = {
        "hstack", "vstack", "column_stack", "unstack", "split", "array_split", "append", "delete", "flatten",
        "atleast_1d", "atleast_2d", "broadcast_arrays", "permute_dims", "matrix_transpose", "rot90",
        "sliding_window_view",
    },
    ["arrays.grids"] = { "identity", "indices", "logspace", "geomspace", "hanning", "hamming", "blackman" },
    ["arrays.search"] = {
        "flatnonzero", "argwhere", "select", "digitize", "unique_values", "unique_counts", "unique_inverse",
        "unique_all",
    },
    ["arrays.ranking"] = { "topk", "partition", "argpartition", "lexsort" },
    ["arrays.running"] = { "cumulative_sum", "cumulative_prod", "cummax", "cummin" },
    ["arrays.calculus"] = { "gradient", "trapezoid", "unwrap", "polyval", "polyfit" },
    ["statistics.summaries"] = { "ptp", "average", "logsumexp", "nanargmax", "nanargmin" },
    ["linalg.contraction"] = { "einsum", "tensordot" },
    timing = { "timeit" },
}

local function on_first_call(file, name)
    local implementation
    return function(...)
        implementation = implementation or require("gpuops." .. file)[name]
        return implementation(...)
    end
end

local function exported(file, name, label)
    return core.export(label or name, on_first_call(file, name))
end

local function publish(name, value)
    core.gpu[name], own[name] = value, value
end

for file, names in pairs(public_names) do
    for _, name in ipairs(names) do
        publish(name, exported(file, name))
    end
end

local namespaces = {
    linalg = {
        ["linalg.decompose"] = { "cholesky", "qr", "svd", "eigh" },
        ["linalg.eigenvalues"] = { "eig", "eigvals", "eigvalsh", "svdvals", "matrix_rank", "cond" },
        ["linalg.norm"] = { "norm", "vector_norm", "matrix_norm" },
        ["linalg.powers"] = { "matrix_power", "expm" },
        ["linalg.solve"] = { "solve", "inv", "det", "slogdet", "pinv", "lstsq" },
        ["linalg.triangular"] = { "solve_triangular", "lu" },
    },
    fft = {
        ["fft.transforms"] = {
            "fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fft2", "ifft2", "rfft2", "irfft2", "fftn", "ifftn",
            "rfftn", "irfftn",
        },
        ["fft.cosine"] = { "dct", "idct" },
        ["fft.frequencies"] = { "fftfreq", "rfftfreq", "fftshift", "ifftshift" },
    },
    ndimage = {
        ["ndimage.linear"] = { "correlate", "convolve", "gaussian_filter", "uniform_filter", "sobel", "laplace" },
        ["ndimage.order"] = { "median_filter", "minimum_filter", "maximum_filter" },
        ["ndimage.geometry"] = { "map_coordinates", "affine_transform", "rotate", "zoom" },
    },
    nn = {
        ["nn.linear"] = { "linear", "embedding" },
        ["nn.convolution"] = { "conv1d", "conv2d", "conv3d", "conv_transpose2d" },
        ["nn.pooling"] = { "max_pool2d", "avg_pool2d" },
        ["nn.norms"] = { "layer_norm", "rms_norm", "batch_norm" },
        ["nn.softmax"] = { "softmax", "log_softmax" },
        ["nn.activations"] = { "relu", "gelu", "silu", "sigmoid", "dropout" },
        ["nn.losses"] = { "cross_entropy", "mse_loss" },
        ["nn.attention"] = { "attention" },
    },
    optim = { optim = { "sgd", "adamw" } },
    sparse = {
        ["sparse.make"] = { "coo", "csr", "diags", "eye", "kron", "from_dense" },
        ["sparse.solvers"] = { "cg", "bicgstab" },
        ["sparse.files"] = { "load", "save" },
    },
}

-- Rules for gradients are found by a function's label, so one whose name the module has too needs a prefix.
local prefixes = { ndimage = "ndimage.", sparse = "sparse." }

for namespace, files in pairs(namespaces) do
    own[namespace] = {}
    for file, names in pairs(files) do
        for _, name in ipairs(names) do
            own[namespace][name] = exported(file, name, (prefixes[namespace] or "") .. name)
        end
    end
end

publish("concat", own.concatenate)
for _, name in ipairs { "matmul", "matrix_transpose", "outer", "tensordot", "vecdot", "cross" } do
    own.linalg[name] = own[name]
end
own.linalg.trace = exported("linalg.products", "trace_of_matrices", "linalg.trace")
own.linalg.diagonal = exported("linalg.products", "diagonal_of_matrices", "linalg.diagonal")

for namespace in pairs(namespaces) do
    core.gpu[namespace] = {}
    for name, member in pairs(own[namespace]) do
        core.gpu[namespace][name] = member
    end
end

core.format = on_first_call("show.format", "value")
core.format_record = on_first_call("show.format", "record")
core.pack_format = on_first_call("arrays.records", "pack_format")
core.mend_mean = on_first_call("statistics.moments", "mend_mean")
core.general_matmul = on_first_call("linalg.matmul", "matmul")
core.sample_for_pack = function(...) return require "gpuops.pack_samples"(...) end
core.call_compiled = on_first_call("compile", "call")
core.explain_function = on_first_call("compile", "explain_call")
core.nonzero = on_first_call("primitives.compact", "nonzero")
core.select = on_first_call("arrays.subscripts", "select")
core.store_selected = on_first_call("arrays.subscripts", "store")
core.open_comm = function() return require "gpuops.ranks.module" end

core.kernel_methods.connect = exported("kernels.connect", "connect")

publish("Type", setmetatable({ from_value = exported("kernels.value_type", "from_value", "Type.from_value") },
    { __call = exported("kernels.value_type", "construct", "Type") }))

local transformations = {}
for _, name in ipairs {
    "copy", "cast", "add_const", "mul_const", "div_const", "add_param", "mul_param", "div_param",
    "split_complex", "combine_complex",
} do
    transformations[name] = exported("kernels.transformations", name)
end
publish("transformations", transformations)

publish("random", { default_rng = exported("random.generator", "default_rng") })
publish("pi", math.pi)
publish("e", math.exp(1))
publish("inf", math.huge)
publish("nan", math.abs(0.0 / 0.0))

-- A name that is missing is nil, as in any table. The command reads the last one here, to suggest a
-- spelling if an error follows.
local misses, check_for_dtype = {}, on_first_call("dtype_slips", "check")

function misses.__index(namespace, name)
    misses.last_namespace, misses.last_name = namespace, name
    if namespace == core.gpu and type(name) == "string" then
        check_for_dtype(name)
    end
end

for _, name in ipairs { "linalg", "fft", "ndimage", "sparse", "nn", "optim", "random", "memory", "transformations" } do
    setmetatable(core.gpu[name], misses)
end
setmetatable(core.gpu, misses)
