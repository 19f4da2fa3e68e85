-- The released interface: each name exists and is described, and there are no others.
local gpu = require "gpuops"
local interface = require "spec.support.interface"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local module_names = [[
    bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128
    complex dtype result_type can_cast detect_type dtype_to_ctype finfo iinfo c_constant
    array asarray empty zeros ones full empty_like zeros_like ones_like full_like frombytes
    arange linspace eye meshgrid newaxis item totable tobytes free
    reshape ravel transpose swapaxes moveaxis flip squeeze expand_dims diagonal broadcast_to view
    copy contiguous astype to fill assign concatenate stack tile repeat_ roll pad diag tril triu
    add subtract multiply divide true_divide floor_divide remainder mod fmod divmod power pow float_power
    negative positive sign square reciprocal abs absolute fabs gcd lcm
    invert bitwise_not bitwise_invert bitwise_and bitwise_or bitwise_xor bitwise_count
    left_shift right_shift bitwise_left_shift bitwise_right_shift
    equal not_equal less less_equal greater greater_equal eq ne lt le gt ge isclose allclose array_equal
    logical_not logical_and logical_or logical_xor isnan isinf isposinf isneginf isfinite signbit
    where clip minimum maximum fmin fmax nan_to_num floor ceil trunc rint round modf frexp ldexp
    sqrt cbrt exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 hypot
    sin cos tan sinc arcsin arccos arctan arctan2 asin acos atan atan2 deg2rad rad2deg radians degrees
    sinh cosh tanh arcsinh arccosh arctanh asinh acosh atanh
    erf erfc lgamma heaviside copysign nextafter spacing real imag conj conjugate angle make_complex polar
    sum prod mean var std min max argmin argmax any all count_nonzero cumsum cumprod
    nansum nanprod nanmean nanvar nanstd nanmin nanmax
    take multi_take take_along_axis put scatter_add unravel_index nonzero
    sort argsort diff searchsorted unique interp median quantile bincount histogram
    dot vdot trace matmul outer convolve cov corrcoef
    ElementwiseKernel ReductionKernel ScanKernel SourceModule
    struct register_dtype field vec template normalize_value Transformation
    load save read_csv write_csv imread imwrite plot imshow progress
    devices device use use_pack eval synchronize explain clock stats stream event compile capture timeit
    grad vjp jvp stop_gradient checkpoint custom_grad check_grad
    half single double isdtype identity indices logspace geomspace hanning hamming blackman
    concat hstack vstack column_stack unstack split array_split append delete flatten atleast_1d atleast_2d
    broadcast_arrays permute_dims matrix_transpose rot90 sliding_window_view
    flatnonzero argwhere select digitize unique_values unique_counts unique_inverse unique_all
    put_along_axis scatter_min scatter_max topk partition argpartition lexsort percentile nanmedian histogram2d
    cumulative_sum cumulative_prod cummax cummin ptp average logsumexp nanargmax nanargmin rsqrt erfinv
    einsum tensordot vecdot cross kron correlate gradient trapezoid unwrap polyval polyfit Texture
    e pi inf nan _VERSION linalg fft ndimage sparse nn optim random memory Type transformations
]]

local table_names = {
    linalg = [[
        norm solve inv det cholesky qr svd eigh pinv lstsq eig eigvals eigvalsh svdvals matrix_rank cond slogdet
        vector_norm matrix_norm matrix_power expm solve_triangular lu matmul matrix_transpose outer tensordot vecdot
        cross trace diagonal]],
    fft = [[
        fft ifft rfft irfft fftn ifftn rfftn irfftn fftfreq rfftfreq fftshift ifftshift fft2 ifft2 rfft2 irfft2 hfft
        ihfft dct idct]],
    ndimage = [[
        correlate convolve gaussian_filter uniform_filter median_filter minimum_filter maximum_filter sobel laplace
        map_coordinates affine_transform rotate zoom]],
    sparse = "coo csr diags eye kron from_dense cg bicgstab load save",
    nn = [[
        linear embedding conv1d conv2d conv3d conv_transpose2d max_pool2d avg_pool2d layer_norm rms_norm batch_norm
        softmax log_softmax relu gelu silu sigmoid cross_entropy mse_loss dropout attention]],
    optim = "sgd adamw",
    random = "default_rng",
    memory = "set_limit trim",
    Type = "from_value",
    transformations = [[
        copy cast add_const mul_const div_const add_param mul_param div_param split_complex combine_complex]],
}

local class_members = {
    Array = "shape strides ndim size dtype itemsize nbytes device ld T H mT",
    Dtype = "name itemsize alignment kind char fields cdecl format",
    Complex = "re im",
    Generator = [[
        random uniform normal integers permutation standard_normal exponential lognormal gamma beta poisson binomial
        multivariate_normal choice shuffle]],
    Sparse = "shape nnz dtype device T values columns row_starts matmul todense diagonal",
    Optimizer = "lr state step",
    Kernel = "name connect",
    SourceModule = "name log get_function get_global",
    RawKernel = "name num_regs shared_size_bytes prepare prepared_call",
    Type = "dtype shape strides offset nbytes",
    Stream = "run synchronize wait",
    Event = "synchronize done",
    Stats = "launches compiles disk_hits copied_bytes bytes_in_use bytes_peak bytes_pooled",
}

local words = interface.words

local function keys(members)
    local set = {}
    for key in pairs(members) do
        set[key] = true
    end
    return set
end

-- The rows under the headings that match, by name.
local function described(page, heading)
    local rows, wanted = {}, false
    for line in page:gmatch "[^\n]+" do
        if line:find "^#" then
            wanted = line:find(heading) or wanted and heading == "^## The module" and line:find "^###"
        end
        local name = wanted and line:match "^| `:?([%w_]+)"
        if name then
            rows[name] = line
        end
    end
    return rows
end

describe("the public names", function()
    local page = temp.read "docs/reference/reference.md"

    it("of the module are these, as are the reference's", function()
        assert.same(words(module_names), keys(gpu))
        assert.same(words(module_names .. " comm"), keys(described(page, "^## The module")))
    end)

    for name, listed in pairs(table_names) do
        it("of " .. name .. " are these, as are the reference's", function()
            assert.same(words(listed), keys(gpu[name]))
            assert.same(words(listed), keys(described(page, "^### gpuops%." .. name .. "$")))
        end)
    end

    it("of vec are a dtype and its maker for each element and width", function()
        local expected = {}
        for element in ("char uchar short ushort int uint long ulong float double"):gmatch "%a+" do
            for _, width in ipairs { 1, 2, 3, 4, 8, 16 } do
                expected[element .. width], expected["make_" .. element .. width] = true, true
            end
        end
        assert.same(expected, keys(gpu.vec))
    end)

    for name, listed in pairs(class_members) do
        it("of a " .. name .. " exist, and are the reference's", function()
            local object, members = interface.makers[name](), words(listed)
            for member in pairs(members) do
                assert(object[member] ~= nil, member)
            end
            assert.same(members, keys(described(page, "^### " .. name .. "$")))
        end)
    end

    it("leave no other global or module behind", function()
        assert.equal("gpuops gpuops.comm ", process.output(process.lua [[
            for _, names in ipairs { _G, package.preload } do
                for name in pairs(names) do
                    io.write(name:find "gpu" and name .. " " or "")
                end
            end
            assert(not pcall(require, "gpuops.core") and not pcall(require, "gpuops.values"))
        ]]))
    end)

    it("have each of their options in the reference", function()
        local lacking = {}
        for heading, owner in pairs {
            ["^## The module"] = gpu, ["^### gpuops.linalg"] = gpu.linalg, ["^### gpuops.fft"] = gpu.fft,
            ["^### gpuops.ndimage"] = gpu.ndimage, ["^### gpuops.sparse"] = gpu.sparse,
            ["^### gpuops.nn"] = gpu.nn, ["^### gpuops.optim"] = gpu.optim,
        } do
            for name, row in pairs(described(page, heading)) do
                local class = row:match "See %[(%w+)%]"
                local further = class and described(page, "^### " .. class .. "$") or {}
                for option in pairs(interface.options_of(owner[name])) do
                    local is_described = words(row)[option] or further[option]
                    lacking[#lacking + 1] = not is_described and name .. ": " .. option or nil
                end
            end
        end
        assert.same({}, lacking)
    end)
end)
