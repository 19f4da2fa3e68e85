-- Layers that are large enough to go in blocks, or on a GPU to cuDNN, against their formulas in float64;
-- and what they cost in memory.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"

local nn, rng = gpu.nn, gpu.random.default_rng(5)

local function random(shape, dtype)
    return rng:normal(0, 1, shape, "float32"):astype(dtype):eval()
end

-- Compares f and its gradient with `formula`'s. The tolerance is relative to the largest element.
local function agree(formula, f, arguments, tolerance)
    local wide = {}
    for k, array in ipairs(arguments) do
        wide[k] = array:astype "float64"
    end
    local y, back = gpu.vjp(function(a) return formula(table.unpack(a)) end, wide)
    local cotangent = random(y.shape, arguments[1].dtype)
    local expected = back(cotangent:astype "float64")
    local function forward_and_back()
        local result, pull = gpu.vjp(function(a) return f(table.unpack(a)) end, arguments)
        local found = pull(cotangent)
        found.y, found.alone = result, f(table.unpack(arguments))
        return found
    end
    expected.y, expected.alone = y, y
    local compiled = gpu.compile(forward_and_back)
    for _, run in ipairs(only.on_gpu and { forward_and_back, compiled, compiled, compiled } or { forward_and_back }) do
        for key, array in pairs(run()) do
            expect.close(0, (array - expected[key]):abs():max() / expected[key]:abs():max(), 0, tolerance)
        end
    end
end

local function attention_formula(is_causal)
    return function(q, k, v)
        local times, queries, keys = q.shape[-3] // k.shape[-3], q.shape[-2], k.shape[-2]
        local scores = q:matmul(k:repeat_(times, -3).mT) / math.sqrt(q.shape[-1])
        local is_seen = gpu.arange(keys):le(gpu.arange(keys - queries, keys):reshape(-1, 1)) | not is_causal
        local weights = gpu.where(is_seen, gpu.exp(scores), 0)
        return (weights / weights:sum { axis = -1, keepdims = true }):matmul(v:repeat_(times, -3))
    end
end

local function check_attention(q, k, v, is_causal, tolerance)
    local function attend(queries, keys, held)
        return nn.attention(queries, keys, held, { is_causal = is_causal })
    end
    agree(attention_formula(is_causal), attend, { q, k, v }, tolerance)
end

describe("attention", function()
    it("is right across blocks of queries, with fewer keys' heads", function()
        local queries = only.on_gpu and 2100 or 530
        local shape = { 2, queries + 70, 8 }
        check_attention(random({ 4, queries, 8 }, "float32"), random(shape, "float32"), random(shape, "float32"), true,
            1e-5)
    end)

    for _, dtype in ipairs { "bfloat16", "float16" } do
        only.gpu("is right for many queries of " .. dtype, function()
            local function heads(count, length)
                return random({ 2, length, count, 64 }, dtype):swapaxes(2, 3)
            end
            local tolerance = gpu.finfo(dtype).eps * 2
            check_attention(heads(4, 1024), heads(4, 1024), heads(4, 1024), true, tolerance)
            check_attention(heads(4, 700):copy(), heads(2, 900), heads(2, 900), dtype == "bfloat16", tolerance)
        end)
    end

    it("is right for one query, on part of a cache or under a mask", function()
        local cases = { { "float32", 16, 1e-5 }, { "bfloat16", 64, 0x1p-7 }, { "float16", 256, 0x1p-10 } }
        for _, case in ipairs { table.unpack(cases, 1, only.on_gpu and 3 or 1) } do
            local q, cache = random({ 2, 4, 1, case[2] }, case[1]), random({ 2, 2, 2, 900, case[2] }, case[1])
            local seen = cache[{ {}, {}, {}, { 1, 701 } }]
            local expected = attention_formula(false)(q:astype "float64", seen[1]:astype "float64", seen[2]):eval()
            cache[{ {}, {}, {}, { 702, -1 } }] = gpu.nan
            expect.close(expected, nn.attention(q, seen[1], seen[2]), case[3], 1e-6)
            local mask = gpu.arange(900):lt(gpu.array { 701, 0 }:reshape(2, 1, 1, 1))
            expect.close({ expected[1], expected[2] * 0 }, nn.attention(q, cache[1], cache[2], { attn_mask = mask }),
                case[3], 1e-6)
            assert.is_true(gpu.isnan(nn.attention(q, cache[1], cache[2])):all())
        end
    end)

    it("leaves out hidden values when decoding, whatever they hold", function()
        local cache = gpu.array { { 1.0, 2 }, { 1, 2 }, { gpu.nan, gpu.inf } }
        expect.close({ { 1, 2 } }, nn.attention(gpu.ones { 1, 2 }, cache, cache, { attn_mask = { true, true, false } }))
    end)
end)

-- A sum over the kernel's elements, of products over the channels.
local function convolution_formula(stride)
    return function(x, weight, bias)
        local padded, y = x:pad { { 0, 0 }, { 0, 0 }, { 1, 1 }, { 1, 1 } }, bias:reshape(-1, 1, 1)
        for i = 1, 3 do
            for j = 1, 3 do
                local shifted = padded[{ {}, {}, { i, i - 4, stride }, { j, j - 4, stride } }]
                y = y + gpu.einsum("oc,nchw->nohw", weight[{ {}, {}, i, j }], shifted)
            end
        end
        return y
    end
end

describe("a convolution", function()
    local function check(shape, dtype, stride, precision, tolerance)
        local arguments = { random(shape, dtype), random({ shape[2], shape[2], 3, 3 }, dtype), random(shape[2], dtype) }
        agree(convolution_formula(stride), function(x, weight, bias)
            return nn.conv2d(x, weight, bias, stride, 1, { precision = precision })
        end, arguments, tolerance)
    end

    it("is right across blocks of one image's rows", function()
        check({ 1, 2, 1500, 1300 }, "float32", 2, nil, 1e-4)
    end)

    only.gpu("is right with many channels, in each precision", function()
        check({ 8, 64, 60, 48 }, "float32", 1, nil, 1e-4)
        check({ 8, 64, 60, 48 }, "float32", 2, "tf32", 2e-3)
        check({ 8, 64, 60, 48 }, "bfloat16", 1, nil, 0x1p-8)
        check({ 8, 64, 60, 48 }, "float64", 2, nil, 1e-12)
    end)

    only.gpu("is the same with cuDNN and without, along one axis or three, in groups and transposed", function()
        local script = [[
            local gpu = require "gpuops"
            local rng, nn = gpu.random.default_rng(1), gpu.nn
            local function x(...) return rng:normal(0, 1, { ... }, "float32") end
            for _, y in ipairs {
                nn.conv1d(x(8, 64, 2000), x(64, 32, 4), x(64), { padding = "same", groups = 2, dilation = 3 }),
                nn.conv3d(x(2, 32, 16, 20, 24), x(32, 32, 3, 2, 3), nil, 1, { 1, 0, 2 }),
                nn.conv_transpose2d(x(8, 64, 30, 30), x(64, 48, 3, 3), x(48), 2, 1, 1),
            } do
                print((y:ravel() * (gpu.arange(y.size) % 5)):abs():mean())
            end
        ]]
        local function figures(setting)
            local printed, list = process.output(process.lua(script, { env = { GPUOPS_CUDNN = setting } })), {}
            for line in printed:gmatch "%S+" do
                list[#list + 1] = tonumber(line)
            end
            return list
        end
        expect.close(figures "0", figures "1", 1e-5)
    end)
end)

describe("a product", function()
    only.gpu("is rounded once with its bias, by the GPU's library", function()
        local x, weight, bias = random({ 3, 100, 72 }, "bfloat16"), random({ 40, 72 }, "bfloat16"),
            random(41, "bfloat16")
        for _, part in ipairs { bias[{ { 1, 40 } }], bias[{ { 2, 41 } }] } do
            expect.close(x:astype "float64":matmul(weight.T) + part, nn.linear(x, weight, part), 0x1p-8 + 1e-5, 1e-5)
        end
    end)

    only.gpu("in TF32 is near the exact one, and only if asked for", function()
        local a = random({ 256, 256 }, "float32")
        local exact = a:astype "float64":matmul(a)
        assert.is_true((a:matmul(a) - exact):abs():max() < 2e-4)
        assert.is_true((a:matmul(a, { precision = "tf32" }) - exact):abs():max() < 0.1)
    end)

    it("is widened by dtype, in panels where the library cannot, with its gradient", function()
        for _, case in ipairs { { "bfloat16", "float32", 1e-6 }, { "float32", "float64", 1e-14 } } do
            local a, b = random({ 2, 301, 500 }, case[1]), random({ 500, 603 }, case[1])
            local y, back = gpu.vjp(function(x) return x:matmul(b, { dtype = case[2] }) end, a)
            assert.equal(gpu.dtype(case[2]), y.dtype)
            assert.is_true((y - a:astype "float64":matmul(b)):abs():max() < 100 * case[3])
            expect.close(b:astype "float64":sum(2), back(1)[2][7], gpu.finfo(case[1]).eps, 1e-4)
        end
        local bytes = gpu.full({ 2, 2 }, 100, "int8")
        expect.close({ 20000, 20000 }, bytes:matmul(bytes, { dtype = "int32" })[1])
    end)
end)

describe("memory", function()
    -- How far the peak rises while the work runs, in MB.
    local function rise(setup, work)
        return tonumber(process.output(process.lua(([[
            local gpu = require "gpuops"
            local nn = gpu.nn
            %s
            gpu.synchronize()
            local before = gpu.stats().bytes_peak
            %s
            print((gpu.stats().bytes_peak - before) / 1e6)
        ]]):format(setup, work))))
    end

    it("never holds the scores of attention whole, forward or back", function()
        local length = only.on_gpu and 1 << 15 or 1 << 13
        local setup = ([[
            local x = gpu.ones({ %d, 8 }, "float32"):eval()
            local function loss(q) return nn.attention(q, q, q, { is_causal = true }):sum() end
        ]]):format(length)
        local whole = length * length * 4 / 1e6
        assert.is_true(rise(setup, "loss(x); gpu.eval(gpu.grad(loss)(x))") < whole / 4)
        assert.is_true(rise(setup, "gpu.compile(gpu.grad(loss))(x)") < whole / 4)
    end)

    it("holds no converted copy of int8 or 16-bit weights that multiply a vector", function()
        assert.is_true(rise([[
            local bytes, halves = gpu.full({ 2048, 2048 }, 3, "int8"), gpu.full({ 2048, 2048 }, 3, "bfloat16")
            local x, by_row = gpu.ones(2048, "float32"), gpu.full({ 2048, 1 }, 0.5, "float32")
            local by_group = gpu.full({ 2048, 64, 1 }, 0.5, "float32")
            gpu.eval(bytes, halves, x, by_row, by_group)
        ]], [[
            local scaled, grouped = bytes * by_row, (bytes:reshape(2048, 64, 32) * by_group):reshape(2048, 2048)
            for _ = 1, 3 do
                assert(scaled:matmul(x)[9] == 3072 and nn.linear(x, grouped)[9] == 3072)
                assert(x:matmul(bytes * by_row)[9] == 3072 and nn.linear(x, halves, x)[9] == 6145)
                assert(halves:matmul(x:astype "bfloat16", { dtype = "float32" })[9] == 6144)
            end
        ]]) < 1)
    end)
end)
