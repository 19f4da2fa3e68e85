-- Gathers from arrays that are larger than the device's cache, which sort their indices into bins.
-- Element p of each array is p - 1, so what is taken shows where it came from.
local gpu = require "gpuops"
local only = require "spec.support.only"

local device = gpu.device()
local emulated = device == "emulator"
local it = only.when(emulated or only.on_gpu, "a GPU or the emulator")

-- The emulator's cache holds 1 MB, and no GPU's over 128.
local EXTENT = emulated and 340007 or 43000007
local COUNT = emulated and 90001 or 12000001

-- The indices and what is expected of them are worked out on the CPU.
gpu.use "cpu"

-- Indices that the cache can serve take two kernels, and others four.
local function assert_binned(launches, expected, array, indices, options)
    array, indices = array:to(device), indices:to(device)
    local before = gpu.stats().launches
    local taken = array:take(indices, options or {})
    assert.equal(launches, gpu.stats().launches - before)
    assert.equal(array.dtype, taken.dtype)
    assert.is_true(gpu.array_equal(taken:to "cpu", expected))
end

describe("a gather from a large array", function()
    local function random_indices(low, high)
        return gpu.random.default_rng(7):integers(low, high, { COUNT })
    end

    for _, dtype in ipairs { "int32", "float64" } do
        it("takes " .. dtype .. " at random, in order, and from a few places", function()
            local array, scattered = gpu.arange(0, EXTENT, dtype), random_indices(1, EXTENT)
            for indices, launches in pairs {
                [scattered:reshape { 1, -1 }] = 4,
                [gpu.arange(COUNT) // 4 + 1] = 2,
                [scattered % 5 * (EXTENT // 5) + 1] = 2,
            } do
                assert_binned(launches, indices - 1, array, indices)
            end
        end)
    end

    it("takes indices of which only some windows are local", function()
        local indices = gpu.concatenate { gpu.full({ 1 << 20 }, EXTENT), random_indices(1, EXTENT) }
        assert_binned(4, indices - 1, gpu.arange(0, EXTENT, "int32"), indices)
    end)

    it("counts from the end, clips and wraps", function()
        local array, indices = gpu.arange(0, EXTENT, "int32"), random_indices(-EXTENT, 2 * EXTENT)
        local negative = -random_indices(1, EXTENT):astype "int32"
        assert_binned(4, negative + EXTENT, array, negative)
        assert_binned(4, indices:clip(1, EXTENT) - 1, array, indices, { mode = "clip" })
        assert_binned(4, (indices - 1) % EXTENT, array, indices, { mode = "wrap" })
    end)

    it("refuses one bad index, and then works again #huge", function()
        local array, indices = gpu.arange(0, EXTENT, "int32"), random_indices(1, EXTENT)
        for _, bad in ipairs { 0, EXTENT + 1, -EXTENT - 1, math.mininteger, 1 << 32 | 1 } do
            indices[COUNT] = bad
            assert.error_matches(function() return array:to(device)[indices:to(device)] end,
                ("index %d is out of range"):format(bad), 1, true)
        end
        indices[COUNT] = EXTENT
        assert_binned(4, indices - 1, array, indices)
    end)
end)
