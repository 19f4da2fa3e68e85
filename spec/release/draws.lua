-- Seeded draws of every distribution and dtype, as a table of arrays by name.
local gpu = require "gpuops"

local SEEDS = { 0, 42, -1, math.maxinteger }
local COUNT = 37

local FLOATS = { "float16", "bfloat16", "float32", "float64" }
local INTEGER_RANGES = {
    bool = { 0, 1 }, int8 = { -128, 127 }, uint8 = { 3, 200 }, int16 = { -30000, 5 }, uint16 = { 0, 65535 },
    int32 = { -7, 2000000000 }, uint32 = { 0, 4000000000 }, uint64 = { 5, math.maxinteger },
    int64 = { math.mininteger, math.maxinteger },
}

local methods = {
    ["permutation"] = function(rng) return rng:permutation(COUNT) end,
    ["permutation of rows"] = function(rng) return rng:permutation(gpu.arange(24):reshape(8, 3)) end,
    ["uniform between arrays"] = function(rng) return rng:uniform({ 0, 10 }, { 1, 30 }, { 5, 2 }) end,
    ["normal about arrays"] = function(rng) return rng:normal({ 0, 3 }, { 1, 0.5 }, { 5, 2 }) end,
    ["numbers"] = function(rng) return gpu.array { rng:random(), rng:uniform(2, 3), rng:integers(6) } end,
    ["random, far into a large draw"] = function(rng) return rng:random(100003)[{ { -COUNT, -1 } }] end,
}
for _, dtype in ipairs(FLOATS) do
    methods["random " .. dtype] = function(rng) return rng:random(COUNT, dtype) end
    methods["uniform " .. dtype] = function(rng) return rng:uniform(-3, 0.1, COUNT, dtype) end
    methods["normal " .. dtype] = function(rng) return rng:normal(1, 2, COUNT, dtype) end
end
for dtype, range in pairs(INTEGER_RANGES) do
    methods["integers " .. dtype] = function(rng) return rng:integers(range[1], range[2], COUNT, dtype) end
end

-- Each generator draws twice, which shows how far the first draw moved it.
return function()
    local draws = {}
    for name, method in pairs(methods) do
        local rows = {}
        for _, seed in ipairs(SEEDS) do
            local rng = gpu.random.default_rng(seed)
            for _ = 1, 2 do
                rows[#rows + 1] = gpu.eval(method(rng))
            end
        end
        local bytes = {}
        for index, row in ipairs(rows) do
            bytes[index] = row:tobytes()
        end
        draws[name] = gpu.frombytes(table.concat(bytes), rows[1].dtype):reshape(#rows, -1)
    end
    return draws
end
