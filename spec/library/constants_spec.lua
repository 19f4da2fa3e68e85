local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"

describe("finfo and iinfo", function()
    it("agree with NumPy", function()
        local lines = python.run [[
            import ml_dtypes
            for name in "float16", "bfloat16", "float32", "float64", "complex64":
                info = ml_dtypes.finfo(name)
                for key in ("bits eps epsneg max min tiny smallest_subnormal nmant nexp maxexp "
                            "minexp precision resolution").split():
                    print("finfo", name, key, float(getattr(info, key)).hex())
            for name in "int8", "uint8", "int32", "uint32", "int64":
                for key in "bits", "min", "max":
                    print("iinfo", name, key, hex(getattr(np.iinfo(name), key)))
        ]]
        local count = 0
        for info, name, key, value in lines:gmatch "(%S+) (%S+) (%S+) (%S+)" do
            assert.equal(tonumber(value), gpu[info](name)[key], name .. " " .. key)
            count = count + 1
        end
        assert.equal(80, count)
    end)

    it("refuse a dtype of the other kind", function()
        expect.error(function() gpu.finfo "int32" end, "constants_spec.lua", "finfo", "int32")
        expect.error(function() gpu.iinfo(gpu.float32) end, "iinfo", "float32")
    end)
end)

describe("c_constant", function()
    it("writes literals of the right type", function()
        assert.equal("0.1f", gpu.c_constant(0.1, "float32"))
        assert.equal("2.0", gpu.c_constant(2, "float64"))
        assert.equal("(-5LL)", gpu.c_constant(-5))
        assert.equal("7U", gpu.c_constant(gpu.uint32(7)))
        expect.error(function() gpu.c_constant(300, "uint8") end, "c_constant", "300")
        expect.error(function() gpu.c_constant { 1 } end, "scalar")
    end)

    it("round-trips through the compiler", function()
        local scalars = {
            gpu.bool(true), gpu.int8(-128), gpu.int32(-1 << 31), gpu.int64(math.mininteger),
            gpu.uint64(2 ^ 64), gpu.float16(0.1), gpu.bfloat16(-gpu.inf), gpu.float32(1 / 3),
            gpu.float32(2 ^ -149), gpu.float32(gpu.nan), gpu.float64(-0.0), gpu.float64(0.1 + 0.2),
            gpu.float64(1e300), gpu.complex64(gpu.complex(-0.1, gpu.inf)),
        }
        local outputs, statements = {}, {}
        for number, scalar in ipairs(scalars) do
            outputs[number] = ("%s y%d"):format(scalar.dtype, number)
            statements[number] = ("y%d = %s;"):format(number, gpu.c_constant(scalar))
        end
        local kernel =
            gpu.ElementwiseKernel("", table.concat(outputs, ", "), table.concat(statements))
        local results = { kernel { size = 1 } }
        for number, scalar in ipairs(scalars) do
            assert.equal(gpu.array(scalar):tobytes(), results[number]:tobytes(), statements[number])
        end
    end)
end)
