local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"

local numpy_dtypes = {
    "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
    "float16", "float32", "float64", "complex64", "complex128",
}

local function bits(scalar)
    return (string.unpack("<I2", scalar:tobytes()))
end

describe("dtypes", function()
    it("are interned, and named by tostring", function()
        assert.is_true(rawequal(gpu.float32, gpu.dtype "float32"))
        assert.is_true(rawequal(gpu.int8, gpu.dtype(gpu.int8)))
        assert.equal("is bfloat16", "is " .. gpu.bfloat16)
        assert.equal("complex<float>", gpu.dtype_to_ctype "complex64")
        expect.error(function() gpu.dtype "float33" end, "unknown dtype 'float33'", "float32")
        expect.error(function() gpu.dtype(3) end, "a number")
    end)

    it("have NumPy's attributes, promotions and casts", function()
        local lines = {}
        for _, a in ipairs(numpy_dtypes) do
            local dtype = gpu[a]
            local weak = {}
            for index, value in ipairs { true, 1, 1.0, gpu.complex(0, 1) } do
                weak[index] = gpu.result_type(value, a).name
            end
            lines[#lines + 1] = ("%s %d %s %s %s\n"):format(dtype.name, dtype.itemsize, dtype.kind,
                dtype.char, table.concat(weak, " "))
            for _, b in ipairs(numpy_dtypes) do
                lines[#lines + 1] = ("%s %s %s %s %s %s\n"):format(a, b, gpu.result_type(a, b),
                    gpu.can_cast(a, b), gpu.can_cast(a, b, "same_kind"), gpu.can_cast(a, b, { casting = "no" }))
            end
        end
        assert.equal(python.run([[
            dtypes = [np.dtype(name) for name in sys.argv[1:] ]
            for a in dtypes:
                print(a.name, a.itemsize, a.kind, a.char, *[np.result_type(v, a) for v in (True, 1, 1.0, 1j)])
                for b in dtypes:
                    casts = [str(np.can_cast(a, b, rule)).lower() for rule in ("safe", "same_kind", "no")]
                    print(a, b, np.result_type(a, b), *casts)
        ]], table.unpack(numpy_dtypes)), table.concat(lines))
    end)

    it("promote bfloat16 to the least float that holds both", function()
        local results = { bool = "bfloat16", int8 = "bfloat16", uint8 = "bfloat16", float16 = "float32",
            int16 = "float32", uint16 = "float32", int32 = "float64", complex64 = "complex64" }
        for other, result in pairs(results) do
            assert.equal(gpu[result], gpu.result_type("bfloat16", other))
            assert.equal(gpu[result], gpu.result_type(other, "bfloat16"))
        end
    end)

    it("are detected from values", function()
        assert.equal(gpu.int64, gpu.detect_type(1))
        assert.equal(gpu.float64, gpu.detect_type { 1, 2.0 })
        assert.equal(gpu.float64, gpu.detect_type {})
        assert.equal(gpu.bool, gpu.detect_type { { true }, { false } })
        assert.equal(gpu.complex128, gpu.detect_type { 1, gpu.complex(0, 1) })
        assert.equal(gpu.int16, gpu.detect_type { gpu.int8(1), gpu.uint8(1) })
        expect.error(function() gpu.detect_type "text" end, "a string")
    end)
end)

describe("typed scalars", function()
    it("act as 0-d arrays", function()
        local tenth = gpu.float32(0.1)
        assert.equal(string.unpack("f", string.pack("f", 0.1)), tenth:item())
        assert.same({ {}, 0, 1, 4 }, { tenth.shape, tenth.ndim, tenth.size, tenth.nbytes })
        assert.equal(gpu.float32, tenth.dtype)
        assert.same({ 1, 1 }, tenth:reshape(1, 1).shape)
        assert.equal(-1, gpu.uint8(255):astype "int8":item())
        expect.error(function() tenth:fill(1) end, "a typed scalar")
    end)

    it("truncate and saturate floats, and refuse integers out of range", function()
        assert.equal(-2, gpu.int32(-2.7):item())
        assert.same({ 0, 0, 4294967295 }, gpu.uint32 { -1.5, 0 / 0, 1e20 }:totable())
        assert.same({ -1, 0, 2147483647 }, gpu.int32 { -1.5, 0 / 0, 1e20 }:totable())
        assert.same({ math.mininteger, math.maxinteger }, gpu.int64 { -1e30, 2.0 ^ 63 }:totable())
        assert.equal(-1, gpu.uint64(1e30):item())
        expect.error(function() gpu.uint8(300) end, "300 does not fit in uint8")
        expect.error(function() gpu.uint64(-1) end, "-1 does not fit in uint64")
        expect.error(function() gpu.float32(gpu.complex(1, 2)) end, "1+2i does not fit in float32")
    end)

    it("round to float16 as NumPy does, at and beside every tie", function()
        local count = 0
        for text, expected in python.run [[
            steps = np.arange(0x7c00, dtype=np.uint16).view(np.float16).astype(np.float64)
            ties = (steps + np.append(steps[1:], 65536.0)) / 2
            values = np.concatenate([steps, -ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
            np.seterr(over="ignore")
            for value, bits in zip(values, values.astype(np.float16).view(np.uint16)):
                print(float(value).hex(), bits)
        ]]:gmatch "(%S+) (%d+)" do
            if bits(gpu.float16(tonumber(text))) ~= tonumber(expected) then
                error(text .. " rounds wrongly")
            end
            count = count + 1
        end
        assert.equal(4 * 0x7c00, count)
    end)

    it("round once to narrow floats", function()
        assert.equal(1 + 2 ^ -7, gpu.bfloat16(1 + 2 ^ -8 + 2 ^ -40):item())
        assert.equal(1.0, gpu.bfloat16(1 + 2 ^ -8):item())
        assert.equal(2 ^ 60 + 2 ^ 53, gpu.bfloat16((1 << 60) + (1 << 52) + 1):item())
        assert.equal(-2 ^ 60 - 2 ^ 37, gpu.float32(-(1 << 60) - (1 << 36) - 1):item())
        assert.equal(2 ^ -133, gpu.bfloat16(2 ^ -133):item())
        assert.equal(2 ^ -24, gpu.float16(2 ^ -24):item())
        expect.close({ math.huge, -math.huge, 0 / 0 }, gpu.bfloat16 { 1e39, -math.huge, 0 / 0 })
    end)
end)

describe("complex values", function()
    local z = gpu.complex(3, 4)

    it("do arithmetic with each other and with numbers", function()
        assert.equal(gpu.complex(4, 4), 1 + z)
        assert.equal(gpu.complex(2.5, 4), z - 0.5)
        assert.equal(gpu.complex(-7, 24), z * z)
        assert.equal(gpu.complex(3, -4), 25 / z)
        assert.equal(gpu.complex(-3, -4), -z)
        assert.equal(gpu.complex(-1, 0), gpu.complex(0, 1) ^ 2)
        expect.close({ re = 2, im = 1 }, z ^ 0.5, 1e-15)
        assert.not_equal(z, gpu.complex(3, 5))
        assert.equal("3+4i 0-0.5i", z .. " " .. gpu.complex(0, -0.5))
    end)

    it("leave arrays to the arrays' operators", function()
        local product = z * gpu.array({ 1, 2 }, "float32")
        assert.equal(gpu.complex64, product.dtype)
        assert.equal(gpu.complex(6, 8), product[2])
        expect.error(function() return z + print end, "a function")
        expect.error(function() gpu.complex("1", 2) end, "a string")
    end)
end)
