local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local function body(array)
    return tostring(array):match "^array%((.*),%s+shape="
end

describe("tostring", function()
    it("shows the elements, the shape and the dtype", function()
        assert.equal("array([[ 1, -2],\n       [30,  4]], shape={2, 2}, dtype=int64)",
            tostring(gpu.array { { 1, -2 }, { 30, 4 } }))
        assert.equal("array([ true, false], shape={2}, dtype=bool)",
            tostring(gpu.array { true, false }))
        assert.equal("array(false, shape={}, dtype=bool)", tostring(gpu.array(false)))
        assert.equal("array([], shape={0, 3}, dtype=float64)", tostring(gpu.zeros { 0, 3 }))
    end)

    it("lays out numbers as NumPy does", function()
        local folder = temp.folder()
        local count = python.run([=[
            rng = np.random.default_rng(1)
            arrays = [
                np.array([0.1, 25, -3.125]), np.array([1 / 3, 2e-5]), np.array([1e100, -1.5, 0]),
                np.array([np.nan, -np.inf, 1.5]), np.array([np.nan, 1e-9]), np.array([-0.0]),
                np.float32([0.1, 1 / 3, 17]), np.float32([3e7, 1]), np.float16([0.1, 3.14, 100]),
                np.array([1.5 + 2j, -3 - 0.25j]), np.complex64([np.nan, 1e-7j]),
                np.uint64([2**64 - 1, 0]), np.arange(100), np.arange(24.0).reshape(2, 3, 4),
                rng.normal(size=2000), rng.integers(-99, 99, (40, 3, 50)), rng.random((3, 9)),
            ]
            for number, array in enumerate(arrays, 1):
                np.save(f"{sys.argv[1]}/{number}.npy", array)
                text = np.array2string(array, separator=", ", prefix="array(", suffix=",")
                open(f"{sys.argv[1]}/{number}.txt", "w").write(text.replace("j", "i"))
            print(len(arrays))
        ]=], folder)
        for number = 1, tonumber(count) do
            local path = folder .. "/" .. number
            assert.equal(temp.read(path .. ".txt"), body(gpu.load(path .. ".npy")))
        end
    end)

    it("fetches only what it shows", function()
        local huge = gpu.array { 7 }:broadcast_to { 1 << 25, 1 << 25 }
        expect.contains(tostring(huge), "[7, 7, 7, ..., 7, 7, 7],\n       ...,")
    end)

    it("shows a typed scalar by the fewest digits that identify it", function()
        assert.equal("float32(0.1)", tostring(gpu.float32(0.1)))
        assert.equal("float64(0.30000000000000004)", tostring(gpu.float64(0.1 + 0.2)))
        assert.equal("bfloat16(3.14)", tostring(gpu.bfloat16(gpu.pi)))
        assert.equal("float32(1e+20)", tostring(gpu.float32(1e20)))
        assert.equal("complex64(1.0-0.1i)", tostring(gpu.complex64(gpu.complex(1, -0.1))))
        assert.equal("int8(-3)", tostring(gpu.int8(-3)))
    end)
end)
