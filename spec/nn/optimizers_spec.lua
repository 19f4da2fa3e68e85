-- gpu.optim, against PyTorch, in each way that a step can be run.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local recorded = require "spec.nn.cases".recorded
local temp = require "spec.support.temp"

local start, gradients = recorded["descent.start"], recorded["descent.gradients"]

local makers = {
    sgd = function() return gpu.optim.sgd { lr = 0.1, weight_decay = 0.2 } end,
    momentum = function() return gpu.optim.sgd { lr = 0.1, momentum = 0.9, weight_decay = 0.2 } end,
    adamw = gpu.optim.adamw,
    tuned = function() return gpu.optim.adamw { lr = 0.1, betas = { 0.5, 0.75 }, eps = 0.01, weight_decay = 0.3 } end,
}

local function nested(array)
    return { layers = { { weight = array } }, name = "a model", count = gpu.array { 1 } }
end

-- The rate is halved after the third step, as it was in PyTorch.
local function descend(optimizer, step, first, last)
    for number = first, last do
        step(gradients[number])
        optimizer.lr = number == 3 and optimizer.lr / 2 or optimizer.lr
    end
end

local function stepper(optimizer, weights)
    return function(gradient) optimizer:step(nested(weights), nested(gradient)) end
end

describe("an optimizer", function()
    for name, make in pairs(makers) do
        local expected = recorded["descent." .. name]

        it("follows PyTorch, plainly and compiled: " .. name, function()
            for _, compile in ipairs { function(f) return f end, gpu.compile } do
                local optimizer, weights = make(), start:copy()
                descend(optimizer, compile(stepper(optimizer, weights)), 1, 6)
                expect.close(expected, weights, 1e-12)
                assert.equal(6, optimizer.state.step:item())
            end
        end)

        it("follows it in a capture that makes the state, with the rate in an array: " .. name, function()
            local optimizer, weights, gradient = make(), start:copy(), gpu.zeros(7)
            optimizer.lr = gpu.array(optimizer.lr)
            local replay = gpu.capture(function() stepper(optimizer, weights)(gradient) end)
            for number = 1, 6 do
                gradient:assign(gradients[number])
                replay()
                optimizer.lr:assign(optimizer.lr / (number == 3 and 2 or 1))
            end
            expect.close(expected, weights, 1e-12)
        end)

        it("resumes from a saved state: " .. name, function()
            for _, file in ipairs { temp.path "state.npz", temp.path "state.safetensors" } do
                local optimizer, resumed, weights = make(), make(), start:copy()
                descend(optimizer, stepper(optimizer, weights), 1, 2)
                gpu.save(file, optimizer.state)
                resumed.state = gpu.load(file)
                descend(resumed, stepper(resumed, weights), 3, 6)
                expect.close(expected, weights, 1e-12)
            end
        end)
    end

    it("names its state by paths, and keeps it in float32 for 16-bit parameters", function()
        local optimizer, weights = makers.tuned(), start:astype "bfloat16"
        descend(optimizer, stepper(optimizer, weights), 1, 6)
        expect.close(recorded["descent.tuned"], weights, 0.02, 0.01)
        local dtypes = {}
        for key, array in pairs(optimizer.state) do
            dtypes[key] = array.dtype.name
        end
        assert.same({
            step = "int64", ["layers.1.weight.exp_avg"] = "float32", ["layers.1.weight.exp_avg_sq"] = "float32",
        }, dtypes)
    end)

    it("adds up the gradients of an array that stands in two places, and skips one that has none", function()
        local optimizer, tied, frozen = makers.tuned(), start:copy(), start:copy()
        descend(optimizer, function(gradient)
            optimizer:step({ a = tied, b = tied, c = frozen }, { a = gradient * 0.25, b = gradient * 0.75 })
        end, 1, 6)
        expect.close({ recorded["descent.tuned"], start }, { tied, frozen }, 1e-12)
    end)

    it("counts only the steps at which a parameter had a gradient", function()
        local optimizer, early, late = makers.tuned(), start:copy(), start:copy()
        for _ = 1, 5 do
            optimizer:step({ early = early, late = late }, { early = gradients[1] })
        end
        descend(optimizer, function(gradient)
            optimizer:step({ early = early, late = late }, { late = gradient })
        end, 1, 6)
        expect.close(recorded["descent.tuned"], late, 1e-12)
    end)

    for name, make in pairs(makers) do
        for _, form in ipairs { "compile", "capture" } do
            it(("changes nothing in a step with a bad label: %s, by %s"):format(name, form), function()
                local optimizer, weights, label = make(), gpu.ones { 1, 2 }, gpu.array { 1 }
                local gradient = gpu.grad(function(w) return gpu.nn.cross_entropy(w, label) end)
                local step = gpu[form](function() optimizer:step(weights, (gradient(weights))) end)
                local function everything()
                    local lists = { weights = weights:totable() }
                    for key, array in pairs(optimizer.state) do
                        lists[key] = array:tobytes()
                    end
                    return lists
                end
                step()
                local before = everything()
                label[1] = 9
                expect.error(function() return step(), weights:sum() end, "index 9 is out of range")
                assert.same(before, everything())
            end)
        end
    end

    it("changes nothing when a gradient or its state does not fit", function()
        local optimizer, params = gpu.optim.adamw(), { a = gpu.ones(2), b = gpu.ones(3) }
        expect.error(function() optimizer:step(params, { a = gpu.ones(2), b = gpu.ones(4) }) end,
            "'b' has shape {3}, but its gradient {4}")
        expect.error(function() optimizer:step(params, { gpu.ones(2) }) end, "no parameter has a gradient")
        expect.error(function() optimizer.step(params, params) end, "with a colon")
        optimizer.state = { step = gpu.array(4) }
        expect.error(function() optimizer:step(params, params) end, "the state has no 'a.exp_avg'")
        expect.close({ { 1, 1 }, 4 }, { params.a, optimizer.state.step:item() })
    end)

    it("refuses settings that make no sense", function()
        expect.error(function() gpu.optim.sgd { lr = -1 } end, "lr must not be negative")
        expect.error(function() gpu.optim.adamw { betas = { 0.9, 1 } } end, "betas must be two numbers")
        expect.error(function() gpu.optim.sgd().momentum = 0.9 end, "momentum is fixed")
        expect.error(function() gpu.optim.adamw { momentum = 0.9 } end, "'momentum'")
    end)
end)
