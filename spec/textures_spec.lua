-- gpu.Texture. The expected values follow the formulas of CUDA's programming guide, in plain Lua.
local expect = require "spec.support.expect"
local gpu = require "gpuops"

local sample_line = gpu.ElementwiseKernel("cudaTextureObject_t line, float32 x", "float32 y",
    "y = tex1D<float>(line, x)")
local fetch = gpu.ElementwiseKernel("U line, int32 at, T like", "T y", "y = tex1Dfetch<T>(line, at)")

local LINE = { 10, 20, 40, 80 }

local beyond = {
    clamp = function(k) return LINE[math.min(math.max(k, 0), 3) + 1] end,
    border = function(k) return LINE[k + 1] or 0 end,
    wrap = function(k) return LINE[k % 4 + 1] end,
    mirror = function(k) return LINE[math.min(k % 8, 7 - k % 8) + 1] end,
}

describe("a texture", function()
    for address, texel in pairs(beyond) do
        it("is read at a point and between points, with the address " .. address, function()
            local places, nearest, blended = {}, {}, {}
            for x = -9.125, 9, 0.375 do
                local first, share = (x - 0.5) // 1, (x - 0.5) % 1
                places[#places + 1], nearest[#places + 1] = x / 4, texel(math.floor(x))
                blended[#places] = (1 - share) * texel(first) + share * texel(first + 1)
            end
            for filter, expected in pairs { point = nearest, linear = blended } do
                local texture = gpu.Texture(gpu.array(LINE, "float32"),
                    { filter = filter, address = address, normalized = true })
                expect.close(expected, sample_line(texture, places))
            end
        end)
    end

    it("has x along its last axis, and is passed to a raw kernel", function()
        local read = gpu.SourceModule [=[
            __global__ void read(cudaTextureObject_t plane, cudaTextureObject_t volume,
                                 cudaTextureObject_t colours, float *out) {
                out[0] = tex2D<float>(plane, 2.0f, 1.0f);
                out[1] = tex3D<float>(volume, 3.5f, 1.5f, 1.0f);
                out[2] = tex2D<uchar4>(colours, 1, 0).z;
            }]=]:get_function "read"
        local out, linear = gpu.zeros(3, "float32"), { filter = "linear" }
        read(gpu.Texture(gpu.arange(6, "float16"):reshape(3, 2).T, linear),
            gpu.Texture(gpu.arange(24, "float32"):reshape(2, 3, 4), linear),
            gpu.Texture(gpu.arange(16, "uint8"):view(gpu.vec.uchar4):reshape(2, 2)), out, { block = 1 })
        assert.same({ (2 + 4 + 3 + 5) / 4, (7 + 19) / 2, 6 }, out:totable())
    end)

    it("is fetched from by position, however long it is", function()
        for _, length in ipairs { 5, 1 << 17, (1 << 17) + 1 } do
            local texture = gpu.Texture(gpu.arange(length, "int32") - 3)
            assert.same({ -3, -1, length - 4, 0, 0 },
                fetch(texture, { 0, 2, length - 1, length, -1 }, gpu.int32(0)):totable())
        end
    end)

    it("holds a copy, which lasts while a capture or pending work needs it", function()
        local source, places, y = gpu.array(LINE, "float32"), gpu.array({ 1.5 }, "float32"), gpu.zeros(1, "float32")
        local replay, pending
        do
            local texture = gpu.Texture(source)
            source:fill(0)
            replay = gpu.capture(function() y:assign(y + sample_line(texture, places)) end)
            y:fill(0)
            pending = gpu.compile(function() return sample_line(gpu.Texture(source + 7), places) end)
        end
        collectgarbage()
        collectgarbage()
        replay()
        assert.same({ 20 }, y:totable())
        for _ = 1, 4 do
            assert.same({ 7 }, pending():totable())
        end
    end)

    it("refuses what a GPU cannot hold or read", function()
        local floats = gpu.zeros(4, "float32")
        for message, arguments in pairs {
            ["cannot hold float64"] = { gpu.zeros(4) }, ["1 to 3 axes"] = { gpu.zeros({ 1, 1, 1, 1 }, "float32") },
            ["each extent runs from 1"] = { gpu.zeros(0, "float32") }, ["normalized = true"] =
                { floats, { address = "wrap" } },
            ["needs floats"] = { gpu.zeros(4, "int32"), { filter = "linear" } }, ["point, linear"] =
                { floats, { filter = "cubic" } },
            ["only for tex1Dfetch"] = { gpu.zeros(1 << 18, "float32"), { filter = "linear" } },
        } do
            expect.error(function() gpu.Texture(table.unpack(arguments)) end, message)
        end
        expect.error(function() sample_line(1, floats) end, "takes a gpu.Texture")
        expect.error(function() sample_line(gpu.Texture(floats), gpu.Texture(floats)) end, "takes no texture")
    end)
end)
