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
        "nan_to_num", "bitwise_count", "sinc", "isposinf", "isneginf",
    },
    ["arrays.gather"] = { "take", "multi_take", "take_along_axis", "put", "scatter_add", "unravel_index" },
    ["grad.checking"] = { "check_grad" },
    ["grad.custom"] = { "stop_gradient", "checkpoint", "custom_grad" },
    ["grad.derivatives"] = { "grad", "vjp", "jvp" },
    ["statistics.histograms"] = { "bincount", "histogram" },
    ["show.imshow"] = { "imshow" },
    ["arrays.limits"] = { "finfo", "iinfo" },
    ["primitives.compact"] = { "nonzero" },
    ["linalg.matmul"] = { "outer" },
    ["arrays.order"] = { "diff", "searchsorted", "unique", "interp" },
    ["show.plot"] = { "plot" },
    ["linalg.products"] = { "dot", "vdot", "trace" },
    ["show.progress"] = { "progress" },
    ["statistics.quantiles"] = { "median", "quantile" },
    ["arrays.ranges"] = { "arange", "linspace", "eye", "meshgrid" },
    ["arrays.series"] = { "convolve", "cov", "corrcoef" },
    ["primitives.sort"] = { "sort", "argsort" },
    ["statistics.moments"] = {
        "var", "std", "count_nonzero", "nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmin",
        "nanmax",
    },
    ["kernels.template"] = { "template" },
    ["kernels.transformation"] = { "Transformation" },
    ["kernels.value_type"] = { "normalize_value" },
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
        ["linalg.norm"] = { "norm" },
        ["linalg.solve"] = { "solve", "inv", "det", "pinv", "lstsq" },
    },
    fft = {
        ["fft.transforms"] = { "fft", "ifft", "rfft", "irfft", "fftn", "ifftn", "rfftn", "irfftn" },
        ["fft.frequencies"] = { "fftfreq", "rfftfreq", "fftshift", "ifftshift" },
    },
}

for namespace, files in pairs(namespaces) do
    core.gpu[namespace], own[namespace] = {}, {}
    for file, names in pairs(files) do
        for _, name in ipairs(names) do
            own[namespace][name] = exported(file, name)
            core.gpu[namespace][name] = own[namespace][name]
        end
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

publish("random", { default_rng = exported("arrays.random", "default_rng") })
publish("pi", math.pi)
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

for _, name in ipairs { "linalg", "fft", "random", "memory", "transformations" } do
    setmetatable(core.gpu[name], misses)
end
setmetatable(core.gpu, misses)
