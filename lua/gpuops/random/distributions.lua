-- A generator's distributions beyond the uniform and the normal.
local core = require "gpuops.core"
local draws = require "gpuops.random.draws"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

---@class gpuops.Generator
local Generator = {}

local function rejection_kernel(name, inputs, arguments)
    return draws.kernel(name, inputs, "T x", ("x = %s(Attempts{uint64_t(key), counter}, %s)"):format(name, arguments),
        "#include <gpuops/distributions.cuh>")
end

local draw_gamma = rejection_kernel("gamma", ", T shape", "shape")
local draw_beta = rejection_kernel("beta", ", T a, T b", "a, b")
local draw_poisson = rejection_kernel("poisson", ", float64 mean", "mean")
local draw_binomial = rejection_kernel("binomial", ", int64 trials, float64 p", "trials, p")
local draw_height = draws.kernel("exponential", "", "T height",
    "const Block bits = block(key, counter); height = positive_unit<T>(bits.a, bits.b)")

-- A capture cannot wait to see an array's values.
local function check_between(value, least, greatest, rule)
    if core.is_array(value) and (core.capturing()
        or gpu.all(gpu.greater_equal(value, least) & gpu.less_equal(value, greatest)))
        or not core.is_array(value) and value >= least and value <= greatest then
        return value
    end
    return core.raise("%s%s", rule, core.is_array(value) and "" or (", not %s"):format(value))
end

-- Where the number of attempts depends on a parameter, a draw's own slope is not the distribution's.
local function constant_parameter(value, what, default, dtype, device)
    if core.is_dependent(value) then
        core.raise("it has no derivative with respect to %s: use stop_gradient", what)
    end
    return draws.parameter(value, what, default, dtype, device) or core.raise("%s is required", what)
end

---Normally distributed floats with the mean 0 and the standard deviation 1.
---@param ... any [size [, dtype]] [, {device}]
---@return any
function Generator:standard_normal(...)
    local state, size, given, place = draws.state_of(self), core.options(0, 2, { "size", "dtype", "device" }, ...)
    local _, _, shape, dtype, device = draws.two_parameters("loc", "scale", 0, 1, size, given, { device = place })
    return draws.finish(draws.standard_normal(state, shape, dtype, device), shape, dtype)
end

---Floats whose logarithm is normal, with that `mean` (0) and standard deviation `sigma` (1).
---@param ... any [mean [, sigma [, size [, dtype]]]] [, {device}]
---@return any
function Generator:lognormal(...)
    local state = draws.state_of(self)
    local mean, sigma, shape, dtype, device = draws.two_parameters("mean", "sigma", ...)
    check_between(sigma, 0, math.huge, "sigma must not be negative")
    return draws.finish(gpu.exp(mean + sigma * draws.standard_normal(state, shape, dtype, device)), shape, dtype)
end

---Exponentially distributed floats with the mean `scale` (1).
---@param ... any [scale [, size [, dtype]]] [, {device}]
---@return any
function Generator:exponential(...)
    local state = draws.state_of(self)
    local scale, size, dtype, device = core.options(0, 3, { "scale", "size", "dtype", "device" }, ...)
    dtype, device = draws.float_dtype(dtype), device or values.device_among(scale)
    scale = check_between(draws.parameter(scale, "scale", 1.0, dtype, device), 0, math.huge,
        "scale must not be negative")
    local shape = draws.shape_for(size, scale)
    local height = draws.draw(state, draw_height, shape, values.working_dtype(dtype), device)
    return draws.finish(scale * (0 - gpu.log(height)), shape, dtype)
end

---Floats from the gamma distribution, whose mean is `shape` times `scale` (1).
---@param ... any shape [, scale [, size [, dtype]]] [, {device}]
---@return any
function Generator:gamma(...)
    local state = draws.state_of(self)
    local form, scale, size, dtype, device = core.options(0, 4, { "shape", "scale", "size", "dtype", "device" }, ...)
    dtype, device = draws.float_dtype(dtype), device or values.device_among(form, scale)
    form = check_between(constant_parameter(form, "shape", nil, dtype, device), 0, math.huge,
        "shape must not be negative")
    scale = check_between(draws.parameter(scale, "scale", 1.0, dtype, device), 0, math.huge,
        "scale must not be negative")
    local shape = draws.shape_for(size, form, scale)
    return draws.finish(scale * draws.draw(state, draw_gamma, shape, values.working_dtype(dtype), device, form), shape,
        dtype)
end

---Floats from 0 to 1 from the beta distribution, whose mean is `a / (a + b)`.
---@param ... any a, b [, size [, dtype]] [, {device}]
---@return any
function Generator:beta(...)
    local state = draws.state_of(self)
    local a, b, size, dtype, device = core.options(0, 4, { "a", "b", "size", "dtype", "device" }, ...)
    dtype, device = draws.float_dtype(dtype), device or values.device_among(a, b)
    local limits = gpu.finfo(values.working_dtype(dtype))
    a = check_between(constant_parameter(a, "a", nil, dtype, device), limits.tiny, limits.max, "a must be positive")
    b = check_between(constant_parameter(b, "b", nil, dtype, device), limits.tiny, limits.max, "b must be positive")
    local shape = draws.shape_for(size, a, b)
    return draws.finish(draws.draw(state, draw_beta, shape, values.working_dtype(dtype), device, a, b), shape, dtype)
end

---Counts, as int64, from the Poisson distribution with the mean `lam` (1).
---@param ... any [lam [, size]] [, {device}]
---@return any
function Generator:poisson(...)
    local state = draws.state_of(self)
    local mean, size, device = core.options(0, 2, { "lam", "size", "device" }, ...)
    device = device or values.device_among(mean)
    mean = check_between(draws.parameter(values.constant(mean), "lam", 1.0, gpu.float64, device), 0, 2.0 ^ 53,
        "lam must be from 0 to 2^53")
    local shape = draws.shape_for(size, mean)
    return draws.finish(draws.draw(state, draw_poisson, shape, gpu.int64, device, mean), shape, gpu.int64)
end

---How many of `n` trials succeed, as int64, if each has the chance `p`.
---@param ... any n, p [, size] [, {device}]
---@return any
function Generator:binomial(...)
    local state = draws.state_of(self)
    local trials, chance, size, device = core.options(0, 3, { "n", "p", "size", "device" }, ...)
    device = device or values.device_among(trials, chance)
    if type(trials) == "table" or core.is_array(trials) then
        trials = values.array(trials, device)
        values.check_same_kind(trials.dtype, gpu.int64)
    end
    trials = core.is_array(trials) and values.cast(trials, gpu.int64) or core.integer(trials, "n")
    check_between(trials, 0, 1 << 53, "n must be from 0 to 2^53")
    chance = check_between(constant_parameter(values.constant(chance), "p", nil, gpu.float64, device), 0, 1,
        "p must be from 0 to 1")
    local shape = draws.shape_for(size, trials, chance)
    return draws.finish(draws.draw(state, draw_binomial, shape, gpu.int64, device, trials, chance), shape, gpu.int64)
end

-- A matrix whose product with its own transpose is the covariance. Cholesky's factor, which is the smoother
-- function of it, exists only if no variance is 0 in any direction.
local function root_of(covariance)
    local constant = values.constant(covariance)
    local spectrum, basis = gpu.linalg.eigh(constant)
    local slack = 1e-6 * math.max(spectrum[-1], 0)
    if spectrum[1] < -slack or gpu.max(gpu.abs(constant - constant.T)) > slack then
        core.raise("cov must be symmetric and positive semidefinite")
    elseif spectrum[1] > 1e-6 * slack or core.is_dependent(covariance) then
        return gpu.linalg.cholesky(covariance)
    end
    return basis * gpu.sqrt(gpu.maximum(spectrum, 0))
end

---Normally distributed vectors with that mean and covariance, along a last axis after those of `size`.
---@param ... any mean, cov [, size [, dtype]] [, {device}]
---@return gpuops.Array
function Generator:multivariate_normal(...)
    local state = draws.state_of(self)
    local first, second, size, dtype, device = core.options(2, 2, { "size", "dtype", "device" }, ...)
    dtype, device = draws.float_dtype(dtype), device or values.device_among(first, second)
    local mean, covariance = values.array(first, device), values.array(second, device)
    shapes.check_vector(mean, "mean")
    values.check_same_kind(gpu.result_type(mean.dtype, covariance.dtype), gpu.float64)
    if #mean == 0 or not shapes.equal(covariance.shape, { #mean, #mean }) then
        core.raise("a mean of shape %s does not fit cov of shape %s", shapes.text(mean.shape),
            shapes.text(covariance.shape))
    end
    local shape, working = shapes.part(draws.shape_for(size)), values.working_dtype(dtype)
    shape[#shape + 1] = #mean
    local root = values.cast(root_of(values.cast(covariance, gpu.float64)), working)
    return values.cast(values.cast(mean, working) + gpu.matmul(draws.standard_normal(state, shape, dtype, device),
        root.T), dtype)
end

return Generator
