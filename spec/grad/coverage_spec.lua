-- Every public function has a derivative that a spec checks, or is listed here as having none.
local cases = require "spec.grad.cases"
local gpu = require "gpuops"

-- Their results are booleans, integers or constants, so there is nothing to lose.
local FLAT = [[
    equal not_equal less less_equal greater greater_equal eq ne lt le gt ge isclose allclose array_equal
    logical_not logical_and logical_or logical_xor isnan isinf isposinf isneginf isfinite signbit
    argmin argmax any all count_nonzero nonzero argsort searchsorted histogram
    flatnonzero argwhere nanargmax nanargmin digitize linalg.matrix_rank
]]

-- Given a dependent value, these raise an error.
local REFUSING = "totable tobytes arange"

-- These take no floats, read them without their gradient on purpose, or work on something other than arrays.
local OTHERS = [[
    invert bitwise_not bitwise_invert bitwise_and bitwise_or bitwise_xor bitwise_count gcd lcm unravel_index
    left_shift right_shift bitwise_left_shift bitwise_right_shift field
    item save write_csv imwrite plot imshow stop_gradient
    complex dtype result_type can_cast detect_type dtype_to_ctype finfo iinfo c_constant
    empty ones frombytes free fft.fftfreq fft.rfftfreq load read_csv imread progress
    ElementwiseKernel ReductionKernel ScanKernel SourceModule struct register_dtype template normalize_value
    Transformation
    devices device use use_pack synchronize explain clock stats stream event compile capture timeit
    argpartition lexsort histogram2d isdtype identity indices hanning hamming blackman Texture
    sparse.eye sparse.load sparse.save optim.sgd optim.adamw
    grad vjp jvp checkpoint custom_grad check_grad
]]

local function words(text)
    local set = {}
    for word in text:gmatch "[%w_.]+" do
        set[word] = true
    end
    return set
end

local NAMESPACES = words "linalg fft ndimage sparse nn optim"

local function public_functions()
    local functions = {}
    for name, member in pairs(gpu) do
        functions[name] = type(member) == "function" and member or nil
        for inner, fn in pairs(NAMESPACES[name] and member or {}) do
            functions[name .. "." .. inner] = fn ~= rawget(gpu, inner) and fn or nil
        end
    end
    return functions
end

-- Whether the function can be called on a dependent vector, once or twice, and its first result.
local function try(fn)
    local succeeded, result
    gpu.grad(function(x)
        succeeded, result = pcall(fn, x)
        if not succeeded and not result:find "derivative" then
            succeeded, result = pcall(fn, x, x)
        end
        return x:sum()
    end)(gpu.array(1.0):reshape(1))
    return succeeded, result
end

describe("each public function", function()
    local functions = public_functions()

    it("is in a case of spec/grad/cases.lua or spec/nn, or in a list", function()
        local known, missing = words(FLAT .. REFUSING .. " " .. OTHERS), {}
        for _, case in ipairs(cases) do
            for name in case.text:gmatch "%f[%w_.]([%w_.]+)%s*[({]" do
                known[name:gsub("^gpu%.", "")] = true
            end
        end
        known["nn.dropout"] = true -- which has a test of its own
        for _, case in ipairs(require "spec.nn.cases") do
            known["nn." .. case.name] = next(case.gradients) ~= nil
        end
        for name in pairs(functions) do
            missing[#missing + 1] = not known[name] and name or nil
        end
        table.sort(missing)
        assert.equal("", table.concat(missing, " "))
    end)

    it("that is listed as flat takes dependent values, and gives no floats", function()
        for name in pairs(words(FLAT)) do
            local succeeded, result = try(functions[name])
            assert.is_true(succeeded, name)
            assert.truthy(gpu.detect_type(result).kind:find "[biu]", name)
        end
    end)

    it("that is listed as refusing says that it has no derivative", function()
        for name in pairs(words(REFUSING)) do
            local succeeded, message = try(function(x) return functions[name](name == "arange" and x[1] or x) end)
            assert.is_false(succeeded, name)
            assert.matches(name .. ": it has no derivative", message)
        end
    end)
end)
