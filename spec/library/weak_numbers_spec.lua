local gpu = require "gpuops"

describe("a Lua number is weak", function()
    it("in searchsorted", function()
        local large = gpu.arange(8, "uint64") + (1 << 60)
        assert.equal(6, large:searchsorted((1 << 60) + 5))
        assert.same({ 1, 6 }, large:searchsorted { -1, (1 << 60) + 5 }:totable())
        assert.equal(2, gpu.array({ 0.7, 0.8 }, "float32"):searchsorted(0.7, "right"))
        local signed = gpu.array { -5, math.maxinteger - 1, math.maxinteger }
        local sought = gpu.array({ math.maxinteger, math.maxinteger }, "uint64") + gpu.uint64 { 0, 1 }
        assert.same({ 3, 4 }, signed:searchsorted(sought):totable())
    end)

    it("but keeps a value that the array's dtype cannot hold", function()
        local bytes = gpu.array({ 0, 1, 255 }, "uint8")
        assert.same({ 1, 2, 4 }, { bytes:searchsorted(-1), bytes:searchsorted(0.5), bytes:searchsorted(256) })
        assert.same({ 1, 1, 254 }, bytes:diff { prepend = -1 }:totable())
    end)

    it("in products, joins and comparisons", function()
        local x = gpu.array({ 0.1, 0.2 }, "float32")
        for _, result in ipairs {
            x:dot(2), gpu.outer(2.5, x), x:convolve(2), x:diff { prepend = 0, append = 1.5 },
            gpu.stack { gpu.float32(1), 2.5 },
        } do
            assert.equal(gpu.float32, result.dtype)
        end
        assert.is_true(gpu.array_equal(gpu.float32(0.1), 0.1))
    end)
end)

describe("searchsorted and histogram", function()
    it("make no wider copy of the array", function()
        local bytes = gpu.eval(gpu.ones(1 << 22, "uint8"))
        local in_use = gpu.stats().bytes_in_use
        finally(gpu.memory.set_limit)
        gpu.memory.set_limit(in_use + bytes.nbytes)
        assert.same({ 1, #bytes + 1 }, { bytes:searchsorted(1), bytes:searchsorted(1.5) })
        assert.same({ 0, #bytes }, bytes:histogram(2):totable())
    end)
end)
