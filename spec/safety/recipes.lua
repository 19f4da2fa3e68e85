-- The values that the misuse test passes around. A call may free or change its arguments, so they
-- are described by recipes, and made afresh each time. A recipe is a string, number or boolean; a
-- table of recipes; or a Maker, which holds a Lua expression.
local gpu = require "gpuops"
local host = require "host"
local interface = require "interface"

local recipes = {}

local Maker = {}

local lent_address, lent_memory = interface.allocate(("dddd"):pack(1, 2, 3, 4))

-- What the expressions see. The test adds `hostile`, `callback` and `meddle`.
local names = setmetatable({ gpu = gpu, host = host, lent_memory = lent_memory }, { __index = _G })
recipes.names = names

function names.loan()
    return assert(interface.push_array {
        data = lent_address, dtype = "float64", device = "cpu", shape = { 4 }, strides = { 8 } })
end

function names.revoked(array)
    assert(interface.revoke(array))
    return array
end

function names.freed(array)
    array:free()
    return array
end

function names.outlived_capture()
    local array
    gpu.capture(function() array = gpu.empty(4) end)
    return array
end

function names.holding_itself()
    local list = {}
    list[1] = list
    return list
end

-- Every kernel here is harmless whatever it is given, since its text is outside the promise.
names.module_text = [[
    __device__ double total[2];
    __global__ void idle(const double *x, int count, float2 point) {}
]]
names.stateless_text = "__global__ void idle(double *x) {}"

function names.once(key, make, ...)
    names[key] = rawget(names, key) or make(...)
    return names[key]
end

function recipes.maker(text)
    return setmetatable({ text = text, make = assert(load("return " .. text, "=recipe", "t", names)) }, Maker)
end

local function makers(lines)
    local list = {}
    for line in lines:gmatch "%S[^\n]*" do
        list[#list + 1] = recipes.maker(line)
    end
    return list
end

recipes.arrays = makers [[
    gpu.array { 1.0, 2, 3, 4 }
    gpu.array { 1.0, 2, 3, 4 } + 1
    gpu.array { { 2.0, 1 }, { 1, 3 } }
    gpu.array { { 2.0, 1 }, { 1, 3 } }.T
    gpu.array { 2, 1, 4, 3 }
    gpu.array { true, false, true, true }
    gpu.zeros { 2, 2, 2 }
]]

recipes.odd_arrays = makers [[
    freed(gpu.zeros(4))
    freed(gpu.zeros { 2, 2 } + 1)
    revoked(loan())
    revoked(loan():reshape(2, 2))
    loan()
    outlived_capture()
    gpu.zeros {}
    gpu.zeros(0)
    gpu.zeros { 0, 2 }
    gpu.zeros({ 2, 0 }, "int64")
    gpu.zeros { 0, 1 << 40 }
    gpu.zeros { 1 << 40, 0 }
    gpu.zeros { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2 }
    gpu.zeros(1):broadcast_to { 2, 2 }
    gpu.zeros({ 2, 2 }, { pitch = true })
    gpu.zeros(4, { device = "emulator" })
    gpu.zeros(4, "complex128")
    gpu.zeros(4, gpu.vec.float2)
    gpu.array { 0 / 0, math.huge, -math.huge, -0.0 }
    gpu.array { { 0 / 0, math.huge }, { 1e308, 0 } }
    gpu.array { math.mininteger, math.maxinteger, 0, 1 << 31 }
    gpu.array({ 255, 2, 0, 128 }, "uint8"):view "bool"
    gpu.array { 1.0, 2, 3, 4 }:flip()
]]

recipes.objects = makers [[
    gpu.float64
    gpu.int64
    gpu.vec.float2
    gpu.struct { { "a", "int32" }, { "b", "float64", 2 } }
    gpu.float64(2)
    gpu.int64(math.mininteger)
    gpu.uint64(2.0 ^ 63)
    gpu.vec.make_float2(1, 2)
    gpu.vec.make_float2(1, 2):item()
    gpu.complex(1, -2)
    gpu.newaxis
    gpu.zeros { 2, 2 }.shape
    gpu.ElementwiseKernel("T x, T y", "T z", "z = x + y")
    gpu.ElementwiseKernel("T *x, int32 k", "x[i] = x[i]")
    gpu.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0")
    gpu.ScanKernel("T", "a + b", "0")
    once("module", gpu.SourceModule, module_text)
    once("module", gpu.SourceModule, module_text):get_function "idle"
    gpu.SourceModule(stateless_text)
    gpu.SourceModule(stateless_text):get_function "idle":prepare "P"
    gpu.Texture(gpu.ones(2, "float32"))
    gpu.sparse.eye(2)
    gpu.stream()
    gpu.event()
    gpu.capture(function() gpu.zeros(4) end)
    gpu.random.default_rng(1)
    gpu.Type("float64", 4)
    gpu.transformations.copy(gpu.float64)
    gpu.finfo "float32"
    (pairs(gpu.zeros(4)))
    (gpu.progress(2))
    (select(4, gpu.progress(2)))
]]

recipes.foreign = makers [[
    nil
    io.stdout
    host.light_userdata
    coroutine.create(print)
    holding_itself()
    setmetatable({}, { __metatable = 1 })
    ("x"):rep(5000)
    callback
    hostile {}
    hostile { 2, 2 }
    hostile { axis = 1 }
    { [hostile {}] = 1 }
]]

recipes.small = { 1, 2, 4, -1, 0, 3, 0.5, 2.0, true, false, { 2, 2 }, { 4 }, {}, { 1, 2 }, { { 1, 2 } } }

recipes.extremes = {
    math.mininteger, math.maxinteger, math.mininteger + 1, math.maxinteger - 1, 1 << 62, 1 << 53, 2.0 ^ 53,
    2.0 ^ 63, 1 << 31, -(1 << 31), 1 << 32, 0 / 0, math.huge, -math.huge, -0.0, 1e308, 5e-324, 17, -17,
    { 1 << 31, 1 << 31, 1 << 31 }, { 0, math.maxinteger }, { 1, 4, math.mininteger },
    { { math.mininteger, math.maxinteger, math.maxinteger } }, { [math.maxinteger] = 1 },
}

-- Some name files, and none of those is outside the working folder.
recipes.words = {
    "", "a\0b", "%s%n", "1", "float64", "int64", "bool", "cpu", "clip", "wrap", "edge", "reflect", "same",
    "ortho", "right", "fro", "ij", "idle", "total", "x", "T x", "P", "${x}", "a.npy", "a.npz", "a.csv", "a.png",
}

local function is_plain_table(recipe)
    return type(recipe) == "table" and getmetatable(recipe) ~= Maker
end
recipes.is_table = is_plain_table

-- Appends every value that it makes to `made`.
function recipes.make(recipe, made)
    local value = recipe
    if is_plain_table(recipe) then
        value = {}
        for key, part in pairs(recipe) do
            value[key] = recipes.make(part, made)
        end
    elseif type(recipe) == "table" then
        value = recipe.make()
    end
    made[#made + 1] = value
    return value
end

function recipes.text(recipe)
    if not is_plain_table(recipe) then
        return type(recipe) == "table" and recipe.text or ("%q"):format(recipe)
    end
    local parts = {}
    for key, part in pairs(recipe) do
        local in_order = math.type(key) and key <= #recipe
        parts[#parts + 1] = (in_order and "" or ("[%q] = "):format(key)) .. recipes.text(part)
    end
    return "{" .. table.concat(parts, ", ") .. "}"
end

return recipes
