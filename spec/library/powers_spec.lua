-- Exponents that are multiples of a half, from -4 to 4, against C's pow as Lua calls it.
local gpu = require "gpuops"

local BASES = { 0.0, -0.0, math.huge, -math.huge, 0 / 0, 1, -1, 0.375, -2.5, 7, 2 ^ 30, 2 ^ -30, -2 ^ -140, 2 ^ 35 }

local function agrees(found, expected, limits)
    if expected ~= expected or found ~= found then
        return expected ~= expected and found ~= found
    elseif expected == 0 or math.abs(expected) == math.huge then
        return found == expected and 1 / found == 1 / expected
    end
    return math.abs(found - expected) <= 3 * limits.eps * math.abs(expected) + limits.smallest_subnormal
end

for _, dtype in ipairs { gpu.float32, gpu.float64 } do
    it(("a %s array to a multiple of a half gives what pow does, without calling it"):format(dtype.name), function()
        local bases, powers = gpu.array(BASES, dtype), {}
        for halves = -8, 8 do
            powers[halves + 9] = bases ^ (halves / 2)
            assert.is_nil(gpu.explain(powers[halves + 9]):find "lanewise::power")
        end
        assert.is_truthy(gpu.explain(bases ^ 4.5):find "lanewise::power")
        for row, results in ipairs(gpu.stack(powers):totable()) do
            for k, base in ipairs(BASES) do
                local exponent = (row - 9) / 2
                assert.is_true(agrees(results[k], dtype(base ^ exponent):item(), gpu.finfo(dtype)),
                    ("%g ^ %g gave %g"):format(base, exponent, results[k]))
            end
        end
    end)
end
