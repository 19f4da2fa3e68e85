-- Matrices kept twice: as a gpuops array, and eagerly in plain Lua.
--
-- A twin is { array =, dtype =, rows =, columns =, cells =, at = }: element k of the array, in
-- row-major order, is cells[at[k]], and views share their cells. A cell is false where plain Lua
-- cannot know the last bits, as after a sine or a sum.
local gpu = require "gpuops"

local model = {}

local function to_int32(value)
    if math.type(value) == "integer" then
        return (value + (1 << 31)) % (1 << 32) - (1 << 31)
    end
    return value ~= value and 0 or math.tointeger((math.modf(math.max(-2 ^ 31, math.min(2 ^ 31 - 1, value)))))
end

model.cast = {
    int32 = to_int32,
    float32 = function(value) return (("f"):unpack(("f"):pack(value))) end,
    float64 = function(value) return value * 1.0 end,
}

-- A twin for a new array, whose element at (row, column) is value_at(row, column).
function model.new(array, value_at)
    local twin = { array = array, dtype = array.dtype.name, rows = array.shape[1], columns = array.shape[2],
        cells = {}, at = {} }
    local cast = model.cast[twin.dtype]
    for k = 1, array.size do
        local value = value_at((k - 1) // twin.columns + 1, (k - 1) % twin.columns + 1)
        twin.cells[k], twin.at[k] = value and cast(value), k
    end
    return twin
end

local function place(twin, row, column)
    return twin.at[(math.min(row, twin.rows) - 1) * twin.columns + math.min(column, twin.columns)]
end

-- Broadcasts. A number stands for itself.
function model.get(twin, row, column)
    return type(twin) == "number" and twin or twin.cells[place(twin, row, column)]
end

-- A twin for `array`, a view whose (row, column) is the base's origin(row, column).
function model.view(base, array, origin)
    local twin = { array = array, dtype = base.dtype, rows = array.shape[1], columns = array.shape[2],
        cells = base.cells, at = {} }
    for k = 1, array.size do
        twin.at[k] = place(base, origin((k - 1) // twin.columns + 1, (k - 1) % twin.columns + 1))
    end
    return twin
end

-- Reads everything before it writes anything.
function model.write(twin, value_at)
    for k, value in ipairs(model.new(twin.array, value_at).cells) do
        twin.cells[twin.at[k]] = value
    end
end

-- Reads the array, raises an error if it differs from the model, and returns a digest of its bits
-- in which all NaNs are alike.
function model.check(twin)
    local bytes, format, digest = twin.array:tobytes(), gpu.dtype(twin.dtype).char, 0
    local position = 1
    for k, at in ipairs(twin.at) do
        local value
        value, position = format:unpack(bytes, position)
        local expected = twin.cells[at]
        if expected and value ~= expected and (value == value or expected == expected) then
            error(("element %d is %.17g, but the model has %.17g"):format(k, value, expected))
        end
        digest = (digest ~ (value == value and ("i8"):unpack(("d"):pack(value)) or 1)) * 0x9e3779b97f4a7c15
        digest = digest ~ digest >> 29
    end
    return digest
end

return model
