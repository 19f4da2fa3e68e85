local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"

describe("an array", function()
    local a = gpu.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "int16")

    it("describes itself", function()
        assert.same({ 2, 6, 12, 2, 2, 3 }, { a.ndim, a.size, a.nbytes, a.itemsize, #a, a.ld })
        assert.equal(gpu.device(), a.device)
        assert.equal("{2, 3} {6, 2}", a.shape .. " " .. a.strides)
        assert.is_true(a.shape == { 2, 3 } and { 2, 3 } == a.shape and a.shape == a.shape)
        assert.is_true(a.shape ~= { 2, 3, 1 } and a.shape ~= a.strides)
        assert.equal("a = " .. tostring(a), "a = " .. a)
        expect.error(function() return a.shap end, "no attribute or method 'shap'")
        expect.error(function() a.shape = { 6 } end, "cannot set 'shape'")
        expect.error(function() return #gpu.array(1) end, "0-d")
    end)

    it("is read back as Lua values", function()
        assert.equal("integer", math.type(a[1][1]))
        assert.equal("float", math.type(gpu.ones { 1, 1 }:item()))
        assert.equal(string.pack("i2i2i2i2i2i2", 1, 4, 2, 5, 3, 6), a.T:tobytes())
        assert.equal(-1, gpu.frombytes(("\255"):rep(8), "uint64")[1])
        expect.error(function() a:item() end, "one element", "{2, 3}")
    end)

    it("is walked by pairs, which ipairs recommends", function()
        local seen = {}
        for index, row in pairs(a) do
            seen[#seen + 1] = { index, row[1] }
        end
        assert.same({ { 1, 1 }, { 2, 4 } }, seen)
        expect.error(function()
            for index in ipairs(a) do
                seen[index] = nil
            end
        end, "use pairs")
    end)

    it("points comparisons to their methods", function()
        expect.error(function() return a < a end, ":lt")
        expect.error(function() return 1 >= a end, ":ge")
        assert.is_false(a == a:copy())
    end)

    it("hides its metatable", function()
        for _, value in ipairs { a, gpu.int8(1), gpu.int8, gpu.complex(1), gpu.newaxis } do
            assert.is_string(getmetatable(value))
        end
    end)
end)

describe("the module", function()
    it("puts the script's line and the function in errors", function()
        local result = process.lua [[
            print(select(2, pcall(function() local _ = gpuops.zeros(2)[3] end)))
            print(select(2, pcall(function() gpuops.zeros(2):reshape(3) end)))
            print(select(2, pcall(function() gpuops.eye(2, { dtype = "nonsense" }) end)))
        ]]
        expect.contains(process.output(result), "snippet.lua:1: index: ", "snippet.lua:2: reshape: ",
            "snippet.lua:3: eye: ")
    end)

    it("is opened once in a state", function()
        assert.equal("true\n", process.output(process.lua [[
            print(package.loadlib("", "luaopen_gpuops")() == gpuops)
        ]]))
    end)

    it("works for a script that overwrites the globals", function()
        assert.equal("3\n", process.output(process.lua [[
            table.concat, math.type, string.rep = nil
            type, ipairs, pairs, require, table = nil
            print(gpuops.concatenate { { 1 }, { 2, 3 } }[3])
        ]]))
    end)

    it("passes other values through eval", function()
        local pending = gpu.ones(3) + 1
        assert.is_true(#gpu.explain(pending) > 0)
        local results = table.pack(gpu.eval(1, pending, nil, "text"))
        assert.is_true(results.n == 4 and results[2] == pending and results[4] == "text")
        assert.equal("", gpu.explain(pending))
    end)

    it("survives any function being given any wrong values", function()
        assert.equal("survived\n", process.output(process.lua [[
            local gpu, freed, cycle = gpuops, gpuops.zeros(2), {}
            freed:free()
            cycle[1] = cycle
            local values = table.pack(nil, false, 0, -1, 0 / 0, math.mininteger, math.maxinteger, "int8", {},
                { 1, 1 }, { { math.mininteger, math.maxinteger, math.mininteger } }, cycle, io.stdout, freed,
                gpu.newaxis, gpu.int8, gpu.zeros { 0, 2 }, gpu.zeros { 2, 2 })
            local functions = { function(a, key) return a[key] end, pairs(gpu.zeros(2)), nil }
            for name in ([=[array asarray empty zeros empty_like frombytes reshape ravel transpose swapaxes
                    moveaxis flip squeeze expand_dims diagonal broadcast_to view item totable tobytes to dtype
                    result_type can_cast detect_type complex eval explain contiguous copy]=]):gmatch "%S+" do
                functions[#functions + 1] = assert(gpu[name])
            end
            for _, fn in ipairs(functions) do
                pcall(fn)
                for first = 1, values.n do
                    for second = 1, values.n do
                        pcall(fn, values[first], values[second])
                        pcall(fn, values[values.n], values[first], values[second])
                    end
                end
            end
            print "survived"
        ]]))
    end)
end)

describe("a shape", function()
    it("takes negative positions, which count from its end", function()
        local x = gpu.zeros { 4, 10 }
        assert.same({ 10, 4, 8 }, { x.shape[-1], x.shape[-2], x.strides[-1] })
        assert.same({}, { x.shape[-3], x.shape[0], x.shape[3], x.shape[-1.5] })
        assert.is_true(x:reshape(-1, x.shape[-1]).shape == { 4, 10 })
    end)
end)
