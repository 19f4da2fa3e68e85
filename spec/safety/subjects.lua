-- Finds everything that a script can call: the module's functions, and the methods, operators and
-- visible metamethods of each kind of object. A subject has a `title`; `call`; `receiver`, the recipe
-- of its first argument, if it has one; and `accepted`, lists of recipes with which it has succeeded.
local gpu = require "gpuops"
local recipes = require "spec.safety.recipes"

local subjects = {}

local operators = {
    "a + b", "b - a", "a * b", "b / a", "a // b", "a % b", "a ^ b", "-a", "a & b", "b | a", "a ~ b", "~a",
    "a << b", "b >> a", "a .. b", "#a", "a == b", "a < b", "b <= a", "a[b]", "a(b, ...)", "a()", "tostring(a)",
}
local statements = { "a[b] = ...", "for _ in pairs(a) do break end", "local _ <close> = a" }

local vector, matrix = recipes.arrays[1], recipes.arrays[3]
local m = recipes.maker

-- Arguments that chance would not find.
local examples = {
    ["gpu.ElementwiseKernel"] = {
        { "T x", "T y", "y = x" }, { { arguments = "T *x", operation = "", options = { "-DA" } } } },
    ["gpu.ReductionKernel"] = {
        { { in_params = "T x", out_params = "T y", reduce_expr = "a + b", neutral = 0 } } },
    ["gpu.ScanKernel"] = { { { dtype = m "gpu.int64", scan_expr = "a + b", neutral = 0 } } },
    ["gpu.SourceModule"] = { { m "stateless_text", { include_dirs = {} } } },
    ["gpu.struct"] = { { { { "a", "int32" }, { "b", "float64", 2 } }, { aligned_prime_to = { 2 } } } },
    ["gpu.Transformation"] = { { { code = "${y.store_same}(${x.load_same})", render_kwds = { k = 1 },
        parameters = { { "y", "float64", "o" }, { "x", m "gpu.Type('float64')", "i" } } } } },
    ["gpu.template"] = { { "${x} ${y.x}", { x = 1, y = { x = m "gpu.float64" } } } },
    ["gpu.save"] = { { "a.npy", vector }, { "a.npz", { x = vector } } },
    ["gpu.load"] = { { "a.npy" }, { "a.npz", { names = { "x" } } } },
    ["gpu.write_csv"] = { { "a.csv", matrix, { names = { "x", "y" } } } },
    ["gpu.read_csv"] = { { "a.csv", { usecols = { "x", 2 } } } },
    ["gpu.imwrite"] = { { "a.png", matrix } },
    ["gpu.imread"] = { { "a.png" } },
    ["gpu.astype"] = { { vector, "int64" } },
    ["gpu.dtype"] = { { "bool" } },
    ["gpu.dtype_to_ctype"] = { { "bool" } },
    ["gpu.register_dtype"] = { { m "gpu.struct { { 'a', 'int8' } }", "struct a_t", { alias_ok = true } } },
    ["gpu.field"] = { { m "gpu.zeros(4, gpu.vec.float2)", "x" } },
    ["gpu.frombytes"] = { { "12345678", "int64" } },
    ["gpu.reshape"] = { { vector, { 2, -1 } }, { matrix, 1, 4 } },
    ["gpu.broadcast_to"] = { { vector, { 2, 4 } } },
    ["gpu.view"] = { { matrix, "int64" } },
    ["gpu.swapaxes"] = { { matrix, 1, 2 } },
    ["gpu.moveaxis"] = { { matrix, { 1 }, { 2 } } },
    ["gpu.take_along_axis"] = { { matrix, { { 1 }, { 2 } }, 2 } },
    ["gpu.to"] = { { matrix, "emulator" } },
    ["gpu.use"] = { { "cpu" } },
    ["gpu.linalg.solve"] = { { matrix, { 1, 2 } }, { matrix, matrix } },
    ["gpu.linalg.lstsq"] = { { matrix, { 1, 2 } } },
    ["gpu.transformations.cast"] = { { "float64", "int64" } },
    ["gpu.transformations.combine_complex"] = { { "complex128" } },
    ["gpu.transformations.split_complex"] = { { "complex128" } },
    ["gpu.multi_take"] = { { { vector, vector }, { 1, 2 } } },
    ["gpu.concatenate"] = { { { vector, vector } } },
    ["gpu.stack"] = { { { matrix, matrix }, 2 } },
    ["gpu.put"] = { { vector, { 1, 2 }, 5 } },
    ["gpu.scatter_add"] = { { vector, { 1, 2 }, 5 } },
    ["gpu.pad"] = { { matrix, { { 1, 2 }, { 0, 1 } } } },
    ["gpu.interp"] = { { vector, vector, vector } },
    ["gpu.histogram"] = { { vector, 2, { range = { 0, 4 } } } },
    ["gpu.timeit"] = { { m "callback", 2 } },
    ["a[b]"] = { { { { 1, 2, 1 }, 1 } }, { { { 1, 2 }, m "gpu.newaxis" } }, { { m "gpu.array { 1, 2 }", {} } } },
    ["a[b] = ..."] = { { { { 1, 2, 1 } }, 1 }, { { m "gpu.array { 1, 2 }" }, 1 } },
    ["a(b, ...)"] = {
        { vector, 2, { 1, 2 }, { block = { 1 } } }, { vector, { block = 1 } }, { vector, 1, { range = { 0, 2, 1 } } },
        { { 1, 2 }, 2, { 1, 2 }, { block = 1 } }, { { a = 1, b = { 1, 2 } } } },
    ["a:connect"] = { { "x", m "gpu.transformations.add_param(gpu.float64, 'int64')", { rename = { param = "k" } } } },
    ["a:get_function"] = { { "idle" } },
    ["a:get_global"] = { { "total" } },
    ["a:prepare"] = { { { "P" } }, { { "P", "int32", m "gpu.vec.float2" } } },
    ["a:prepared_call"] = { { 1, { 1 }, vector, { shared = 0 } }, { 1, 1, vector, 2, { 1, 2 } } },
    ["a:wait"] = { { m "gpu.event()" } },
}

local function add(name, call, receiver)
    local accepted = table.move(examples[name] or {}, 1, #(examples[name] or {}), 1, {})
    local title = receiver and ("%s with a = %s"):format(name, receiver.text) or name
    subjects[#subjects + 1] = { title = title, call = call, receiver = receiver, accepted = accepted }
end

local function sorted_keys(members)
    local keys = {}
    for key in next, members do
        keys[#keys + 1] = type(key) == "string" and key or nil
    end
    table.sort(keys)
    return keys
end

local function add_members(path, members)
    for _, key in ipairs(sorted_keys(members)) do
        local member = members[key]
        local is_repetitive = key:find "^make_%a+%d+$" and not key:find "float"
        if type(member) == "function" and not is_repetitive or type(member) == "table" and getmetatable(member) then
            add(path .. "." .. key, member)
        end
        if type(member) == "table" then
            add_members(path .. "." .. key, member)
        end
    end
end

-- An __index function cannot be listed, so it is asked for every name in the annotations.
local function annotated_names()
    local host, names = require "host", {}
    local folder = package.searchpath("types.gpuops", package.path):match ".*/"
    for _, file in ipairs(host.list(folder)) do
        for line in io.lines(folder .. file) do
            names[line:match "^function [%w_]+:([%w_]+)" or line:match "^%-%-%-@field ([%w_]+)" or ""] = true
        end
    end
    return sorted_keys(names)
end

local function add_code(name, code, receiver)
    add(name, assert(load("return function(a, b, ...) " .. code .. " end", "=operator"))(), receiver)
end

local function add_object(receiver, names)
    local object = receiver.make()
    for _, operator in ipairs(operators) do
        local succeeded, message = pcall(load("local a, b = ... return " .. operator, "=operator"), object, object)
        if succeeded or not message:find "^operator:1: attempt to" then
            add_code(operator, "return " .. operator, receiver)
        end
    end
    for _, statement in ipairs(statements) do
        add_code(statement, statement, receiver)
    end
    for _, name in ipairs(names) do
        local found, member = pcall(function() return object[name] end)
        if found and type(member) == "function" and member ~= gpu[name] then
            add("a:" .. name, member, receiver)
        elseif found and member ~= nil and member ~= gpu[name] then
            add_code("a." .. name, "return a." .. name, receiver)
        end
    end
    local metatable = getmetatable(object)
    if type(metatable) == "table" then
        add_members(("getmetatable(%s)"):format(receiver.text), metatable)
    end
end

add_members("gpu", gpu)
add_members("getmetatable(gpu.Type)", getmetatable(gpu.Type))
local names = annotated_names()
for _, receiver in ipairs(table.move(recipes.objects, 1, #recipes.objects, 3, { vector, matrix })) do
    add_object(receiver, names)
end

return subjects
