-- Functions of each element, and dropout.
local arguments = require "gpuops.nn.arguments"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local operation = require "gpuops.nn.operation"
local values = require "gpuops.values"

local activations = {}

local NONE = {}

local function kernel(name, inputs, text)
    return core.ElementwiseKernel {
        in_params = inputs, out_params = "T output", name = name, pure = true,
        preamble = "#include <gpuops/layers.cuh>",
        operation = "typedef sum_t<T> F; const F x = input; " .. text:gsub("logistic", "gpuops::layers::%0<T>"),
    }
end

-- `value` and `slope` are expressions in x, and in what `shared` declares.
local function activation(name, shared, value, slope)
    local backward = kernel(name .. "_slope", "T input, T cotangent",
        ("%s output = T(F(cotangent) * (%s))"):format(shared, slope))
    return operation {
        run = kernel(name, "T input", ("%s output = T(%s)"):format(shared, value)) --[[@as function]],
        pull = function(cotangent, call) return { backward(call[1], cotangent) } end,
        reads = "1",
    }
end

local sigmoid = activation("sigmoid", "const F s = logistic(x);", "s", "s * (1 - s)")
local silu = activation("silu", "const F s = logistic(x);", "x * s", "s + x * (s * (1 - s))")

local gelus = {
    none = activation("gelu", "const F below = (1 + erf(x * F(0.7071067811865476))) / 2;", "x * below",
        "below + x * exp(x * x / -2) * F(0.3989422804014327)"),
    -- (1 + tanh(u)) / 2 is the logistic function of 2u.
    tanh = activation("gelu_tanh",
        "const F rate = F(1.5957691216057308), cubic = F(0.07135481627260025), square = x * x;"
        .. "const F s = logistic(x * fma(cubic, square, rate));",
        "x * s", "s + (s * (1 - s) == 0 ? F(0) : x * s * (1 - s) * fma(3 * cubic, square, rate))"),
}

---1 / (1 + exp(-x)).
---@param ... any input
---@return gpuops.Array
function activations.sigmoid(...)
    return sigmoid((arguments.floats((core.options(1, 0, NONE, ...)))))
end

---x * sigmoid(x).
---@param ... any input
---@return gpuops.Array
function activations.silu(...)
    return silu((arguments.floats((core.options(1, 0, NONE, ...)))))
end

local GELU_OPTIONS, APPROXIMATIONS = { "approximate" }, { "none", "tanh" }

---x times the normal distribution's probability below x.
---@param ... any input [, approximate]
---@return gpuops.Array
function activations.gelu(...)
    local input, approximate = core.options(1, 1, GELU_OPTIONS, ...)
    return gelus[values.choice(approximate, "approximate", APPROXIMATIONS)]((arguments.floats(input)))
end

local rectified = operation {
    run = function(x) return gpu.maximum(x, 0) end,
    pull = function(cotangent, call) return { gpu.where(gpu.less_equal(call.y, 0), 0, cotangent) } end,
    reads = "y",
}

---The greater of x and 0. Its slope at 0 is 0.
---@param ... any input
---@return gpuops.Array
function activations.relu(...)
    local input = values.array((core.options(1, 0, NONE, ...)))
    return rectified(values.is_integer(input.dtype) and input or (arguments.floats(input)))
end

---Zeroes each element with probability `p`, and scales the others so as to keep the mean.
---@param ... any input, p, rng [, training]
---@return gpuops.Array
function activations.dropout(...)
    local given, p, rng = ...
    local is_generator = require("gpuops.random.draws").is_generator(rng)
    local options_at = type(rng) == "table" and not is_generator and 3 or 4
    local training = core.options(0, 1, { "training" }, select(options_at, ...))
    local input, dtype = arguments.floats(given)
    p = arguments.fraction(p, "p")
    if p == 0 or not values.flag(training, "training", true) then
        return gpu.copy(input)
    elseif not is_generator then
        core.raise("the third argument must be a generator from gpu.random.default_rng, not %s", core.describe(rng))
    end
    local is_kept = gpu.greater_equal(rng:random(input.shape, { dtype = gpu.float32, device = input.device }), p)
    return values.cast(gpu.where(is_kept, arguments.widened(input) * (p < 1 and 1 / (1 - p) or 0), 0), dtype)
end

return activations
