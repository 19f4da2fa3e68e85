-- gpu.nn, forward and backward, against PyTorch.
local cases = require "spec.nn.cases"
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local nn, recorded = gpu.nn, cases.recorded

-- The case as a function of those arguments that have a gradient, and those.
local function differentiable(case, dtype)
    local all, chosen = case.arguments(dtype), {}
    for position in pairs(case.gradients) do
        chosen[position] = all[position]
    end
    return function(given) return case.call(setmetatable(given, { __index = all })) end, chosen
end

local function check_gradients(case, dtype, tolerance)
    local y, back = gpu.vjp(differentiable(case, dtype))
    local gradients = back(case.dy:astype(dtype))
    expect.close(case.y, y, tolerance, tolerance)
    for position, expected in pairs(case.gradients) do
        assert.equal(gpu.dtype(dtype), gradients[position].dtype)
        expect.close(expected, gradients[position], tolerance, tolerance * math.max(expected:abs():max(), 1))
    end
end

describe("as in PyTorch,", function()
    for _, case in ipairs(cases) do
        it(case.text, function()
            expect.close(case.y, case.call(case.arguments "float64"), 1e-11, 1e-13)
            check_gradients(case, "float64", 1e-11)
        end)
    end

    it("batch_norm moves its running statistics, also while a gradient is taken", function()
        local function train(x, mean, variance)
            return nn.batch_norm(x, mean, variance, { training = true, momentum = 0.25 }):sum()
        end
        for _, run in ipairs { train, gpu.grad(train) } do
            local mean, variance = recorded["running.mean"]:copy(), recorded["running.var"]:copy()
            run(recorded["running.x"], mean, variance)
            expect.close({ recorded["running.new_mean"], recorded["running.new_var"] }, { mean, variance }, 1e-12)
        end
    end)

    it("max_pool2d gives its positions, counting from 1", function()
        local _, positions = nn.max_pool2d(recorded["pooled.x"], 3, 2, 1, { return_indices = true })
        expect.close(recorded["pooled.positions"], positions, 0)
    end)
end)

describe("the first case of each function", function()
    local seen = {}
    for number, case in ipairs(cases) do
        if not seen[case.name] or number == 2 then
            seen[case.name] = true

            -- Half a unit in the last place, and a little for float32. Attention may round its probabilities too.
            it("is rounded once in bfloat16: " .. case.text, function()
                local y = case.call(case.arguments "bfloat16")
                assert.is_true(type(y) == "number" or y.dtype == gpu.bfloat16)
                expect.close(case.y, y, 0x1p-8 + 1e-5, case.name == "attention" and 0x1p-7 or 1e-6)
            end)
        end
    end

    it("covers the whole of gpu.nn", function()
        for name in pairs(nn) do
            assert.is_true(seen[name] or name == "dropout", name)
        end
    end)
end)

describe("a layer", function()
    local function first_of(name)
        for _, case in ipairs(cases) do
            if case.name == name then
                return case
            end
        end
    end

    for name in ("linear layer_norm gelu attention"):gmatch "%S+" do
        it("has gradients of its own dtype in float16: " .. name, function()
            check_gradients(first_of(name), "float16", 3e-3)
        end)
    end

    for name in ("linear conv1d layer_norm silu cross_entropy attention"):gmatch "%S+" do
        it("has a second derivative that finite differences confirm: " .. name, function()
            local f, x = differentiable(first_of(name), "float64")
            local gradient = gpu.grad(function(given) return gpu.sum(gpu.sin(f(given))) end)
            local step, ahead, behind, direction = 1e-5, {}, {}, {}
            for position, array in pairs(x) do
                direction[position] = gpu.cos(array * 100):eval()
                ahead[position], behind[position] =
                    array + step * direction[position], array - step * direction[position]
            end
            local _, change = gpu.jvp(function(given) return (gradient(given)) end, x, direction)
            ahead, behind = gradient(ahead), gradient(behind)
            for position in pairs(x) do
                expect.close((ahead[position] - behind[position]) / (2 * step), change[position], 1e-5, 1e-5)
            end
        end)
    end
end)

describe("dropout", function()
    it("zeroes a share p, scales the rest, and passes a gradient through the same elements", function()
        local rng = gpu.random.default_rng(3)
        local y, back = gpu.vjp(function(x) return nn.dropout(x, 0.25, rng) end, gpu.full(40000, 3.0))
        expect.close({ 0, 4 }, gpu.unique(y))
        expect.close(0.25, y:eq(0):mean(), 0, 0.01)
        assert.is_true(gpu.allclose(back(3), y))
    end)

    it("changes nothing at 0 or outside training, and leaves nothing at 1", function()
        local x, rng = gpu.array { 1.0, gpu.inf }, gpu.random.default_rng(3)
        expect.close({ x, x, { 0, 0 } },
            { nn.dropout(x, 0), nn.dropout(x, 0.5, nil, { training = false }), nn.dropout(x, 1, rng) })
    end)
end)

describe("gpu.nn", function()
    local ones = gpu.ones

    it("takes empty batches", function()
        assert.same({ 0, 4 }, { table.unpack(nn.linear(ones { 0, 3 }, ones { 4, 3 }, ones(4)).shape) })
        assert.same({ 0, 2, 3, 3 }, { table.unpack(nn.conv2d(ones { 0, 1, 4, 4 }, ones { 2, 1, 2, 2 }).shape) })
        assert.equal(0, nn.softmax(ones { 2, 0 }).size + nn.layer_norm(ones { 0, 3 }, 3).size)
        expect.close({ { 0, 0 } }, nn.attention(ones { 1, 3 }, ones { 0, 3 }, ones { 0, 2 }))
    end)

    it("gives a gradient of 0 when every label is ignored", function()
        expect.close(gpu.zeros { 2, 3 }, (gpu.grad(nn.cross_entropy)(ones { 2, 3 }, { -100, -100 })))
    end)

    it("sums the gradient of a float32 bias in float32, for 16-bit inputs", function()
        local x, weight = ones({ 1001, 2 }, "bfloat16"), ones({ 1, 2 }, "bfloat16")
        local slope = gpu.grad(function(bias) return nn.linear(x, weight, bias):sum() end)(ones(1, "float32"))
        assert.equal(1001, slope[1])
    end)

    it("keeps a loss on the device in a capture", function()
        local loss, x = gpu.zeros {}, gpu.array { 1.0, 3.0 }
        gpu.capture(function() loss:assign(nn.mse_loss(x, 0.0)) end)()
        assert.equal(5, loss:item())
    end)

    it("attends evenly where there are no features", function()
        expect.close({ { 2 }, { 2 } }, nn.attention(ones { 2, 0 }, ones { 2, 0 }, gpu.array { { 1.0 }, { 3.0 } }))
    end)

    it("refuses to update running statistics that are being differentiated", function()
        expect.error(function()
            gpu.grad(function(mean) return nn.batch_norm(ones { 2, 3 }, mean, ones(3), nil, nil, true):sum() end)(
                ones(3))
        end, "keep it out of the table that is being differentiated")
    end)

    it("refuses a negative id, even one that `take` has accepted", function()
        local ids, weight = gpu.array { 1, -1 }, ones { 4, 3 }
        weight:take(ids, 1)
        expect.error(function() nn.embedding(ids, weight) end, "index -1 is out of range")
    end)

    for text, complaint in pairs {
        ["linear(ones {2, 3}, ones {3, 4})"] = "shapes {3, 4} and {2, 3}",
        ["linear(ones {2, 3}, ones {4, 3}, ones(3))"] = "the bias must have shape {4}, not {3}",
        ["linear(ones {2, 3}, ones {4, 3}, {precision = 'fast'})"] = "one of exact, tf32",
        ["embedding({0}, ones {4, 3})"] = "index 0 is out of range",
        ["embedding({-1}, ones {4, 3})"] = "index -1 is out of range",
        ["embedding(ones {4, 3}, {1})"] = "the weight comes second",
        ["cross_entropy(ones {2, 3}, {0, 1})"] = "index 0 is out of range",
        ["cross_entropy(ones {2, 5, 3}, ones({2, 5}, 'int64'))"] = "the labels must have shape {2, 3}",
        ["mse_loss(ones {3, 1}, ones(3))"] = "the target must have shape {3, 1}",
        ["conv2d(ones {1, 3, 4, 4}, ones {2, 2, 3, 3})"] = "the input has 3 channels",
        ["conv2d(ones {1, 1, 2, 2}, ones {1, 1, 3, 3})"] = "does not fit",
        ["conv2d(ones {1, 1, 4, 4}, ones {1, 1, 3, 3}, {stride = 0})"] = "stride must be from 1",
        ["conv2d(ones {1, 1, 4, 4}, ones {1, 1, 3, 3}, {stride = 2, padding = 'same'})"] = "needs a stride of 1",
        ["conv_transpose2d(ones {1, 1, 4, 4}, ones {1, 1, 3, 3}, {output_padding = 1})"] = "less than the stride",
        ["max_pool2d(ones {1, 4, 4}, 2, 2, 2)"] = "at most half",
        ["layer_norm(ones {2, 3}, 2)"] = "not how the input's shape {2, 3} ends",
        ["batch_norm(ones {2, 3})"] = "running_mean and running_var are needed",
        ["batch_norm(ones {1, 3}, {training = true})"] = "more than one value",
        ["softmax(ones(3, 'complex64'))"] = "not defined for complex64",
        ["batch_norm(ones {2, 3}, ones(3, 'int64'), {training = true})"] = "must be an array of floats, not int64",
        ["softmax(ones(3), {dim = 1})"] = "axis",
        ["dropout(ones(3), 0.5)"] = "must be a generator",
        ["dropout(ones(3), 2)"] = "p must be from 0 to 1",
        ["attention(ones {3, 2, 4}, ones {2, 2, 4}, ones {2, 2, 4})"] = "must divide",
        ["attention(ones {2, 4}, ones {3, 4}, ones {2, 4})"] = "the length of values",
        ["attention(ones {2, 4}, ones {3, 4}, ones {3, 4}, {attn_mask = ones {3, 2}})"] = "does not broadcast",
        ["attention(ones {2, 4}, ones {3, 4}, ones {3, 4}, {attn_mask = ones(3, 'int8')})"] = "must hold booleans",
    } do
        it("refuses " .. text, function()
            expect.error(function()
                return load("local nn, ones = ... return nn." .. text)(nn, ones)
            end, text:match "[%w_]+" .. ": ", complaint)
        end)
    end
end)
