-- What a release's files hold, as plain Lua values. Each array is { values, dtype }.
local gpu = require "gpuops"

local point = gpu.struct("point_t", { { "tag", "uint8" }, { "at", "float64", 2 } })
local body = gpu.struct("body_t", { { "centre", point }, { "mass", "bfloat16" }, { "alive", "bool" } })

local contents = {}

contents.arrays = {
    bool = { { true, false, true }, "bool" },
    int8 = { { -128, 0, 127 }, "int8" },
    int16 = { { -32768, 1, 32767 }, "int16" },
    int32 = { { { -2147483648, 2 }, { 3, 2147483647 } }, "int32" },
    int64 = { { math.mininteger, 3, math.maxinteger }, "int64" },
    uint8 = { { 0, 255 }, "uint8" },
    uint16 = { { 0, 65535 }, "uint16" },
    uint32 = { { 0, 4294967295 }, "uint32" },
    uint64 = { { 0, math.maxinteger }, "uint64" },
    float16 = { { 65504, -2 ^ -24, math.huge }, "float16" },
    bfloat16 = { { { 1.5, -2 ^ 100 }, { 0.0078125, 0 / 0 } }, "bfloat16" },
    float32 = { { { { 0.25, -2 ^ -149 } }, { { 2 ^ 127, -math.huge } } }, "float32" },
    float64 = { { 0.1, 5e-324, 1.7976931348623157e308 }, "float64" },
    complex64 = { { gpu.complex(1, -2), gpu.complex(0.5, 8) }, "complex64" },
    complex128 = { { gpu.complex(0.1, 1e300) }, "complex128" },
    no_axes = { 2.5, "float64" },
    empty = { { {}, {} }, "float32" },
    structs = { {
        { centre = { tag = 7, at = { 0.1, -3 } }, mass = 1.5, alive = true },
        { centre = { tag = 255, at = { 1e300, 0 } }, mass = -256, alive = false },
    }, body },
}

-- The arrays that are also saved alone, as .npy.
contents.alone = { "bfloat16", "float32", "structs" }

local readings = { { 0.1, -1e300, 0 / 0 }, { 1 / 3, math.huge, 5e-324 } }

contents.tables = {
    ["named.csv"] = { readings, "float64", { names = { "time, s", "=total", 'the "µ"' } } },
    ["decimal_comma.csv"] = { readings, "float64", { names = { "a", "b", "c" }, decimal = "," } },
    ["tabs.csv"] = { { { math.mininteger, 2 }, { 3, math.maxinteger } }, "int64", { delimiter = "\t" } },
    ["missing_row.csv"] = { { { 1, 2 }, { 0 / 0, 0 / 0 }, { 3, 4 } }, "float32", { names = { "a", "b" } } },
    ["one_column.csv"] = { { { 1.5 }, { 0 / 0 }, { -2 } }, "float64", {} },
}

contents.pictures = {
    ["grey.png"] = { { { 0, 128, 255 }, { 1, 2, 3 } }, "uint8" },
    ["grey_alpha.png"] = { { { { 10, 0 }, { 20, 255 } } }, "uint8" },
    ["rgb_16.png"] = { { { { 0, 258, 65535 } }, { { 1, 2, 40000 } } }, "uint16" },
    ["rgba.png"] = { { { { 1, 2, 3, 4 }, { 250, 251, 252, 0 } } }, "uint8" },
}

return contents
