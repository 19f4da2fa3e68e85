-- What the differential test cannot show of matmul, linalg and fft.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local linalg, fft = gpu.linalg, gpu.fft

local function refuses(fn, arguments, ...)
    expect.error(function() fn(table.unpack(arguments)) end, "algebra_spec.lua", ...)
end

describe("matmul", function()
    it("names the shapes that do not fit", function()
        refuses(gpu.matmul, { gpu.ones { 2, 3 }, gpu.ones { 4, 5 } }, "matmul", "{2, 3}", "{4, 5}")
        refuses(gpu.matmul, { gpu.ones { 2, 3, 3 }, gpu.ones { 4, 3, 3 } }, "broadcast")
        refuses(gpu.matmul, { 2, gpu.ones { 3, 3 } }, "scalar")
    end)

    it("reads transposed and pitched operands where they lie", function()
        local a, b = gpu.eval(gpu.ones({ 3, 5 }, { pitch = true }), gpu.ones { 4, 5 })
        local before = gpu.stats().launches
        local product = gpu.eval(gpu.matmul(a, b.T))
        assert.equal(1, gpu.stats().launches - before)
        assert.same({ 5, 5, 5, 5 }, product[3]:totable())
    end)

    it("keeps every bit of float32", function()
        local value = 1 + 2.0 ^ -22
        local product = gpu.matmul(gpu.full({ 256, 256 }, value, "float32"), gpu.eye(256, "float32"))
        assert.equal(value, product[{ 200, 100 }])
    end)

    it("sums 16-bit floats in float32", function()
        local ones = gpu.ones({ 8, 8192 }, "float16")
        assert.equal(8192, gpu.matmul(ones, ones.T)[{ 1, 2 }])
    end)

    it("may write over an operand that pending work still reads", function()
        local a = gpu.array { { 1.0, 2.0 }, { 3.0, 4.0 } }
        local doubled = a * 2
        assert.equal(a, gpu.matmul(a, a, { out = a }))
        assert.same({ { 7, 10 }, { 15, 22 } }, a:totable())
        assert.same({ { 2, 4 }, { 6, 8 } }, doubled:totable())
    end)

    it("is recorded by a capture, which refuses factorizations", function()
        local a = gpu.array { { 1.0, 1.0 }, { 0.0, 1.0 } }
        local step = gpu.capture(function() a:assign(gpu.matmul(a, a)) end)
        assert.same({ { 1, 1 }, { 0, 1 } }, a:totable())
        step()
        step()
        assert.same({ { 1, 4 }, { 0, 1 } }, a:totable())
        expect.error(function() gpu.capture(function() linalg.inv(a) end) end, "inv", "capture")
    end)

    it("is ordered with work on other streams", function()
        local a = gpu.stream():run(function() return gpu.ones { 300, 300 } * 2 end)
        local square = gpu.stream():run(gpu.matmul, a, a)
        assert.equal(1200 * 300 * 300, square:sum())
    end)

    only.gpu("refuses operands on two devices", function()
        refuses(gpu.matmul, { gpu.ones { 2, 2 }, gpu.ones({ 2, 2 }):to "cpu" }, ":to")
    end)

    only.gpu("takes a matrix of more than 2^31 elements #huge", function()
        local a <close> = gpu.zeros({ (1 << 28) + 8, 8 }, "float16")
        a[-1] = 3
        local product <close> = gpu.matmul(a, gpu.ones({ 8, 2 }, "float16"))
        assert.same({ { 0, 0 }, { 24, 24 } }, product[{ { -2, -1 } }]:totable())
    end)
end)

describe("linalg", function()
    local singular, regular = { { 1, 2 }, { 2, 4 } }, { { 2, 1 }, { 1, 2 } }

    it("says that a matrix is singular, and which of a stack", function()
        refuses(linalg.solve, { singular, { 1, 1 } }, "solve", "the matrix is singular")
        refuses(linalg.inv, { { regular, singular, singular } }, "matrix 2 of 3 is singular")
        assert.equal("0.0", tostring(linalg.det(singular)))
    end)

    it("says that a matrix is not positive definite", function()
        refuses(linalg.cholesky, { { { 1, 2 }, { 2, 1 } } }, "cholesky", "not positive definite")
        refuses(linalg.cholesky, { { regular, singular } }, "matrix 2 of 2 is not positive")
    end)

    it("refuses shapes that do not fit", function()
        for _, name in ipairs { "inv", "det", "cholesky", "eigh" } do
            refuses(linalg[name], { gpu.ones { 2, 3 } }, name, "square", "{2, 3}")
        end
        refuses(linalg.svd, { { 1, 2 } }, "expected a matrix", "{2}")
        refuses(linalg.solve, { regular, { 1, 2, 3 } }, "{2, 2}", "{3}")
        refuses(linalg.lstsq, { regular, { 1, 2, 3 } }, "{2, 2}", "{3}")
        refuses(linalg.qr, { regular, "raw" }, "mode", "complete")
    end)

    it("refuses a matrix that is not finite", function()
        for _, name in ipairs { "inv", "det", "cholesky", "eigh", "qr", "svd", "pinv" } do
            refuses(linalg[name], { { { 1, 0 }, { gpu.nan, 1 } } }, name, "not finite")
        end
        refuses(linalg.lstsq, { { { gpu.inf } }, { 1 } }, "not finite")
    end)

    it("does not read the other triangle of a Hermitian matrix", function()
        expect.close({ 1, 3 }, (linalg.eigh { { 2, gpu.nan }, { 1, 2 } }))
    end)

    it("finds a determinant whose partial products overflow", function()
        expect.close(-1, linalg.det(gpu.diag { 1e200, 1e200, -1e-200, 1e-200 }), 1e-12)
    end)

    it("factors a long stack of small matrices", function()
        local scales = gpu.arange(1.0, 70001.0)
        local stack = scales:reshape { -1, 1, 1 } * gpu.array(regular)
        assert.is_true(gpu.allclose(linalg.inv(stack)[{ {}, 1, 1 }] * scales, 2 / 3))
        assert.is_true(gpu.allclose(linalg.cholesky(stack)[{ {}, 1, 1 }] ^ 2 / scales, 2))
        assert.is_true(gpu.allclose(linalg.eigh(stack)[{ {}, 2 }] / scales, 3))
        assert.is_true(gpu.allclose(linalg.svd(stack, false, false)[{ {}, 1 }] / scales, 3))
    end)

    it("fits a line to a million points", function()
        local x = gpu.linspace(0, 1, 1000000, "float32")
        local line, _, rank = linalg.lstsq(gpu.stack({ x, gpu.ones_like(x) }, 2), 3 * x + 2)
        expect.close({ 3, 2 }, line)
        assert.equal(2, rank)
    end)
end)

describe("fft", function()
    it("names what is wrong", function()
        refuses(fft.fft, { { 1, 2 }, 0 }, "fft", "0 points")
        refuses(fft.fft, { { 1, 2 }, { norm = "unit" } }, "norm", "ortho")
        refuses(fft.rfft, { { gpu.complex(1, 1) } }, "real numbers", "complex128")
        refuses(fft.fftn, { { 1, 2 }, { s = { 2, 2 }, axes = { 1 } } }, "2 lengths for 1 axes")
        refuses(fft.fftn, { { 1, 2 }, { axes = { 2 } } }, "axis 2")
        refuses(fft.fftfreq, { 0 }, "positive")
    end)

    it("is right, in a capture too, after more sizes than it keeps plans for", function()
        local a = gpu.arange(1.0, 1 + 6 * 10007):reshape { 6, 10007 }
        local step = gpu.capture(function() a:assign(fft.irfftn(fft.rfftn(a) * 2, a.shape)) end)
        step()
        for round = 0, 79 do
            local length = 2 + round % 40
            expect.close({ re = length, im = 0 }, fft.rfft(gpu.ones(length))[1], 1e-12, 1e-12)
        end
        step()
        assert.is_true(gpu.allclose(a:ravel(), 4 * gpu.arange(1.0, 1 + a.size)))
    end)
end)

describe("the CPU's libraries", function()
    local function on_cpu(code, env)
        env.GPUOPS_DEVICE = "cpu"
        return process.lua(code, { env = env })
    end

    it("are not opened until they are needed", function()
        local maps = process.output(on_cpu('io.write(io.open("/proc/self/maps"):read "a")', {}))
        expect.contains(maps, "libc")
        assert.is_nil(maps:find "openblas" or maps:find "fftw")
    end)

    it("are named by their packages when they cannot be opened", function()
        local folder = temp.folder()
        temp.write(folder .. "/libopenblas.so.0", "")
        temp.write(folder .. "/libfftw3.so.3", "")
        expect.contains(process.output(on_cpu([[
            local a = gpuops.array { { 1.0, 2.0 }, { 3.0, 4.0 } }
            print(select(2, pcall(gpuops.matmul, a, a)), select(2, pcall(gpuops.fft.rfft, a)))
        ]], { LD_LIBRARY_PATH = folder })), "libopenblas0-pthread", "libfftw3-double3")
    end)
end)

describe("a stack of thin matrices that share an operand", function()
    it("gives what the integers' own kernel gives", function()
        local matrix, stack = gpu.arange(12):reshape(3, 4), gpu.arange(30):reshape(5, 2, 3)
        for _, pair in ipairs {
            { stack, matrix }, { stack:reshape(2, 5, 1, 3), matrix:reshape(1, 3, 4) },
            { stack:swapaxes(1, 2), matrix }, { matrix.T, stack:reshape(5, 2, 3, 1) },
        } do
            local exact, product = pair[1]:matmul(pair[2]), gpu.matmul(pair[1] * 1.0, pair[2] * 1.0)
            assert.same(exact:totable(), product:totable())
        end
    end)
end)
