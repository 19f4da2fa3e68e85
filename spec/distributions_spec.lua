-- Each distribution's draws, against SciPy's distribution function. A right one fails once in 10^5 seeds.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local SAMPLES, LEAST_P = 100000, 1e-5

local rng = gpu.random.default_rng(7)
local CHANCES = { 0.1, 0, 0.6, 0.3 }

-- The first of each of many pairs is as one draw. The second is as the weights of those left say.
local function second_of_pairs()
    local seconds = {}
    for k = 1, 2000 do
        seconds[k] = rng:choice(4, 2, false, CHANCES)[2]
    end
    return gpu.array(seconds)
end

local function table_of(chances)
    return ("rv_discrete(values=([1, 2, 3, 4], [%s]))"):format(chances)
end

local pairs_of = rng:multivariate_normal({ 1, -2 }, { { 4, 3 }, { 3, 9 } }, SAMPLES)
local cases = {
    { "norm()", rng:standard_normal(SAMPLES) },
    { "expon(scale=3)", rng:exponential(3, SAMPLES, "float32") },
    { "lognorm(0.5, scale=np.exp(2))", rng:lognormal(2, 0.5, SAMPLES) },
    { "gamma(0.05)", rng:gamma(0.05, 1, SAMPLES) }, { "gamma(1, scale=2)", rng:gamma(1, 2, SAMPLES) },
    { "gamma(2.5)", rng:gamma(gpu.full(SAMPLES, 2.5), { dtype = "float32" }) },
        { "gamma(1e4)", rng:gamma(1e4, 1, SAMPLES) },
    { "beta(0.3, 0.4)", rng:beta(0.3, 0.4, SAMPLES) }, { "beta(2, 50)", rng:beta(2, 50, SAMPLES) },
    { "poisson(0.3)", rng:poisson(0.3, SAMPLES) }, { "poisson(9.9)", rng:poisson(9.9, SAMPLES) },
    { "poisson(10)", rng:poisson(10, SAMPLES) }, { "poisson(1e6)", rng:poisson(1e6, SAMPLES) },
    { "binom(12, 0.8)", rng:binomial(12, 0.8, SAMPLES) }, { "binom(20, 0.5)", rng:binomial(20, 0.5, SAMPLES) },
    { "binom(10**9, 5e-9)", rng:binomial(10 ^ 9, 5e-9, SAMPLES) },
        { "binom(5000, 0.93)", rng:binomial(5000, 0.93, SAMPLES) },
    { "norm(1, 2)", pairs_of[{ {}, 1 }] }, { "norm(3, 7 ** 0.5)", pairs_of[{ {}, 1 }] - pairs_of[{ {}, 2 }] },
    { "randint(1, 8)", rng:choice(7, SAMPLES) }, { table_of "0.1, 0, 0.6, 0.3",
        rng:choice(4, SAMPLES, { p = CHANCES }) },
    { table_of "0.1 * (0.6 / 0.4 + 0.3 / 0.7), 0, 0.6 * (0.1 / 0.9 + 0.3 / 0.7), 0.3 * (0.1 / 0.9 + 0.6 / 0.4)",
        second_of_pairs() },
    { "uniform()", rng:choice(10 ^ 12, SAMPLES, false) / 10 ^ 12 },
}

local function p_values()
    local arrays, names, path = {}, {}, temp.path "draws.npz"
    for k, case in ipairs(cases) do
        arrays[tostring(k)], names[k] = case[2], case[1]
    end
    gpu.save(path, arrays)
    -- A count is spread evenly over its own step of the distribution function, which makes it uniform.
    return python.run([[
        from scipy import stats
        draws = np.load(sys.argv[1])
        for k, name in enumerate(sys.argv[2:], 1):
            law, x = eval("stats." + name), draws[str(k)]
            shares = law.cdf(x.astype(float))
            if x.dtype.kind == "i":
                shares -= law.pmf(x) * np.random.default_rng(k).random(len(x))
            print(stats.kstest(shares, "uniform").pvalue)
    ]], path, table.unpack(names)):gmatch "%S+"
end

describe("draws", function()
    local next_p = p_values()
    for _, case in ipairs(cases) do
        local p = tonumber(next_p())
        it("follow " .. case[1], function() assert.is_true(p > LEAST_P, p) end)
    end

    it("are right at the ends of their parameters' ranges", function()
        assert.same({ 0.0, 0, 0, 9, 0 }, { rng:gamma(0), rng:poisson(0), rng:binomial(9, 0), rng:binomial(9, 1),
            rng:binomial(0, 0.5) })
        local ends = rng:beta(1e-4, 1e-4, 1000)
        assert.is_true(math.abs(ends:mean() - 0.5) < 0.1)
        local line = rng:multivariate_normal({ 0, 0 }, { { 1, 1 }, { 1, 1 } }, { 2, 3 })
        expect.close(line[{ "...", 1 }], line[{ "...", 2 }], 1e-6)
        assert.same({ 0, 3 }, rng:poisson({ 1, 2, 3 }, { 0, 3 }).shape)
    end)

    it("refuse parameters that are out of range, also in arrays", function()
        for message, draw in pairs {
            ["shape must not be negative"] = function() rng:gamma { shape = { 1, -1 } } end,
            ["a must be positive"] = function() rng:beta(0, 1) end, ["lam must be"] =
                function() rng:poisson(gpu.nan) end,
            ["p must be from 0 to 1"] = function() rng:binomial(3, 1.5) end, ["scale must"] =
                function() rng:exponential(-1) end,
            ["positive semidefinite"] = function() rng:multivariate_normal({ 0, 0 }, { { 1, 2 }, { 2, 1 } }) end,
            ["add up to 1"] = function() rng:choice(2, { p = { 0.5, 0.6 } }) end,
            ["with no repeat"] = function() rng:choice(3, 4, false) end, ["of 0 items"] = function() rng:choice(0) end,
            ["only 3 items"] = function() rng:choice(4, 4, false, CHANCES) end,
            ["no derivative"] = function() gpu.grad(function(k) return rng:gamma(k) end)(2) end,
        } do
            expect.error(draw, message)
        end
    end)
end)

describe("choice and shuffle", function()
    it("move whole items along an axis, and repeat none unless they may", function()
        local table_ = gpu.arange(40):reshape(4, 10)
        local chosen, shuffled = rng:choice(table_, 10, false, nil, 2), table_:copy()
        rng:shuffle(shuffled, 2)
        for _, moved in ipairs { chosen, shuffled } do
            assert.is_false(gpu.array_equal(moved, table_))
            assert.same(table_:totable(), moved[{ {}, moved[1]:argsort() }]:totable())
        end
        assert.equal(5000, #gpu.unique(rng:choice(1 << 21, 5000, false)))
    end)
end)
