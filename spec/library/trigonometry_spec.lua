-- A GPU has its own code for the sines and cosines of doubles. Lua's are the C library's.
local gpu = require "gpuops"

local angles = { 0.0, -0.0, 5e-324, 1e-200, 2 ^ 20 - 0.25, 2 ^ 20, -1e15, 1e300 }
for k = 1, 2000 do
    -- Near multiples of pi / 2, the most bits cancel.
    angles[#angles + 1] = k ^ 1.75 // 1 * (math.pi / 2)
    angles[#angles + 1] = (-1.0069) ^ k
    angles[#angles + 1] = k / 300
end

for _, name in ipairs { "sin", "cos" } do
    it(name .. " of float64 is within a few units in the last place, at any angle", function()
        for k, found in ipairs(gpu[name](gpu.array(angles)):totable()) do
            local expected = math[name](angles[k])
            assert.is_true(math.abs(found - expected) <= 2 ^ -51 * math.abs(expected), ("at %a"):format(angles[k]))
        end
        assert.is_true(gpu[name](gpu.array { math.huge, -math.huge, 0 / 0 }):isnan():all())
    end)
end

it("the sine of -0 is -0", function()
    assert.equal(-math.huge, 1 / gpu.sin(gpu.array { -0.0 })[1])
end)
