-- Every public function is a primitive, or is composed of primitives.
--
-- The core counts the calls of each primitive, but for those made by another's implementation. Three
-- rows of its table are ways around the others: uninitialised memory, kernels with effects, and raw
-- launches. They are there for scripts, and a function of the library must not be seen to take them.
local counted = require "spec.support.counted"
local gpu = require "gpuops"
local temp = require "spec.support.temp"

local BYPASSES = { "allocate", "effect", "raw_launch" }

-- No script can require the core, but the debug library can reach it through any closure of ours.
local function find_core()
    local _, binding = debug.getupvalue(gpu.add, 1)
    for slot = 1, math.huge do
        local value, exists = debug.getuservalue(binding, slot)
        assert(exists, "the binding has no table with primitive_calls")
        if rawget(value, "primitive_calls") then
            return value
        end
    end
end

local core = find_core()

local function vector() return gpu.array { 3.0, 1, 2, 4 } end
local function integers() return gpu.array { 2, 1, 2, 1 } end
local function matrix() return gpu.array { { 2.0, 1 }, { 1, 3 } } end
local function triple() return gpu.array { 1.0, 2, 4 } end
local function sparse_matrix() return gpu.sparse.from_dense(matrix()) end
local function rng() return gpu.random.default_rng(1) end

local function ones(ndim)
    return function() return gpu.ones { table.unpack({ 2, 2, 2, 2, 2 }, 1, ndim) } end
end

local function arguments(...)
    local makers = table.pack(...)
    return function()
        local list = {}
        for k = 1, makers.n do
            list[k] = type(makers[k]) == "function" and makers[k]() or makers[k]
        end
        return table.unpack(list)
    end
end

local usual_arguments = {
    arguments(matrix), arguments(vector), arguments(integers), arguments(vector, vector),
    arguments(integers, integers), arguments(vector, integers), arguments(matrix, matrix), arguments(matrix, 1),
    arguments(vector, integers, vector), arguments(matrix, 1, 2), arguments(4), arguments(4, 2), arguments(),
    arguments "float32", arguments(matrix, "float64"), arguments(function() return { vector(), vector() } end),
    arguments(rng, 4), arguments(sparse_matrix), arguments(sparse_matrix, sparse_matrix),
    arguments(sparse_matrix, function() return gpu.ones(2) end),
}

local npy, csv, png = temp.path "a.npy", temp.path "a.csv", temp.path "a.png"
gpu.save(npy, vector())
gpu.write_csv(csv, matrix())
gpu.imwrite(png, matrix())
local market = temp.path "a.mtx"
gpu.sparse.save(market, sparse_matrix())

local large = function() return gpu.zeros(1 << 19, "float32") end

-- For the functions that those do not suit, or that take another road for other arguments.
local own_arguments = {
    ["Generator:beta"] = { arguments(rng, 2, 3, 4) },
    ["Generator:binomial"] = { arguments(rng, 5, 0.5, 4) },
    ["Generator:multivariate_normal"] = { arguments(rng, { 0, 1 }, matrix, 3) },
    ["Generator:shuffle"] = { arguments(rng, vector) },
    ["linalg.cross"] = { arguments(triple, triple) },
    ["nn.attention"] = { arguments(matrix, matrix, matrix) },
    ["nn.avg_pool2d"] = { arguments(ones(3), 1) },
    ["nn.batch_norm"] = { arguments(matrix, ones(1), ones(1)) },
    ["nn.conv1d"] = { arguments(ones(3), ones(3)) },
    ["nn.conv2d"] = { arguments(ones(4), ones(4)) },
    ["nn.conv3d"] = { arguments(ones(5), ones(5)) },
    ["nn.conv_transpose2d"] = { arguments(ones(4), ones(4)) },
    ["nn.dropout"] = { arguments(vector, 0.5, rng) },
    ["nn.embedding"] = { arguments(integers, matrix) },
    ["nn.layer_norm"] = { arguments(matrix, 2) },
    ["nn.max_pool2d"] = { arguments(ones(3), 2) },
    ["nn.rms_norm"] = { arguments(matrix, 2) },
    ["sparse.coo"] = { arguments(vector, integers, integers, { 2, 2 }) },
    ["sparse.csr"] = { arguments(vector, integers, { 1, 3, 5 }, { 2, 2 }) },
    ["sparse.load"] = { arguments(market) },
    ["sparse.save"] = { arguments(market, sparse_matrix) },
    cross = { arguments(triple, triple) },
    digitize = { arguments(vector, triple) },
    einsum = { arguments("ij,jk->k", matrix, matrix) },
    permute_dims = { arguments(matrix, { 2, 1 }) },
    polyfit = { arguments(vector, vector, 1) },
    select = { arguments(function() return { vector():gt(2) } end, function() return { vector() } end) },
    ["Generator:uniform"] = { arguments(rng, 0, 1, 4) },
    broadcast_to = { arguments(vector, { 2, 4 }) },
    field = { arguments(function() return gpu.zeros(2, gpu.vec.float2) end, "x") },
    frombytes = { arguments "12345678" },
    imread = { arguments(png) },
    imwrite = { arguments(png, matrix) },
    linspace = { arguments(0, 1, 5) },
    load = { arguments(npy) },
    median = { arguments(vector), arguments(function() return gpu.zeros { 2000, 3 } end, 2) },
    multi_take = { arguments(function() return { vector() } end, integers) },
    pad = { arguments(matrix, 1), arguments(matrix, 5, "wrap"), arguments(matrix, 1, "mean") },
    read_csv = { arguments(csv) },
    repeat_ = { arguments(vector, 2), arguments(vector, { 1, 2, 0, 1 }) },
    reshape = { arguments(vector, 2, 2) },
    save = { arguments(npy, vector) },
    take = { arguments(vector, integers), arguments(large, function() return gpu.ones(1 << 17, "int32") end) },
    take_along_axis = { arguments(vector, integers) },
    to = { arguments(vector, gpu.device() == "emulator" and "cpu" or "emulator") },
    unique = { arguments(vector, true, true, true) },
    unravel_index = { arguments(integers, { 2, 2 }) },
    view = { arguments(vector, "int64") },
    where = { arguments(integers), arguments(integers, vector, vector) },
    write_csv = { arguments(csv, matrix) },
}

local function set_of(words)
    local set = {}
    for word in words:gmatch "%S+" do
        set[word] = true
    end
    return set
end

-- These make kernels, types and other things that are not arrays, or work on the runtime itself.
local no_array_functions = set_of [[
    ElementwiseKernel ReductionKernel ScanKernel SourceModule Transformation c_constant can_cast capture compile
    complex dtype_to_ctype iinfo progress register_dtype struct template timeit use use_pack
    grad vjp jvp checkpoint custom_grad check_grad Texture isdtype
]]

local are_bypasses = { empty = "allocate", empty_like = "allocate" }

local function array_functions()
    local functions = {}
    local generator_methods = getmetatable(rng()).__index
    for prefix, members in pairs { [""] = gpu, ["linalg."] = gpu.linalg, ["fft."] = gpu.fft,
        ["ndimage."] = gpu.ndimage, ["sparse."] = gpu.sparse, ["nn."] = gpu.nn, ["Generator:"] = generator_methods } do
        for name, member in next, members do
            functions[prefix .. name] = type(member) == "function" and not no_array_functions[name] and member or nil
        end
    end
    return functions
end

-- The set of primitives that a call uses, and whether it launches anything; or nil if it fails.
local function primitives_of(fn, ...)
    gpu.synchronize() -- or an earlier call's write might be launched by this one
    local given, before, succeeded = table.pack(...), core.primitive_calls(), nil
    local work = counted(function() succeeded = pcall(fn, table.unpack(given, 1, given.n)) end)
    local used = {}
    for name, count in pairs(core.primitive_calls()) do
        used[name] = count > before[name] or nil
    end
    return succeeded and used or nil, work.launches > 0
end

local function faults_of(name, used, launches)
    local faults = {}
    for _, bypass in ipairs(BYPASSES) do
        faults[#faults + 1] = used[bypass] and are_bypasses[name] ~= bypass and name .. " uses " .. bypass or nil
    end
    faults[#faults + 1] = launches and not next(used) and name .. " launches with no primitive" or nil
    return faults
end

describe("the table of primitives", function()
    local reached = {}

    local function check(name, fn, make_arguments, faults)
        local used, launches = primitives_of(fn, make_arguments())
        for primitive in pairs(used or {}) do
            reached[primitive] = true
        end
        for _, fault in ipairs(used and faults_of(name, used, launches) or {}) do
            faults[#faults + 1] = fault
        end
        return used ~= nil
    end

    it("is under every public function", function()
        local faults = {}
        io.output(temp.path "pictures")
        finally(function() io.output(io.stdout) end)
        for name, fn in pairs(array_functions()) do
            local was_called = own_arguments[name] ~= nil
            for _, make in ipairs(own_arguments[name] or {}) do
                was_called = check(name, fn, make, faults) and was_called
            end
            for _, make in ipairs(own_arguments[name] and {} or usual_arguments) do
                was_called = was_called or check(name, fn, make, faults)
            end
            faults[#faults + 1] = not was_called and name .. " needs arguments in this spec" or nil
        end
        table.sort(faults)
        assert.equal("", table.concat(faults, "\n"))
    end)

    it("is under subscripts", function()
        local faults = {}
        local function mask() return vector():gt(2) end
        for _, key in ipairs { 1, { { 2, 3 } }, integers, mask } do
            assert.is_true(check("a[k]", function(a, k) return a[k] end, arguments(vector, key), faults))
            assert.is_true(check("a[k] = v", function(a, k) a[k] = 0 end, arguments(vector, key), faults))
        end
        assert.same({}, faults)
    end)

    it("is under sums and products of sparse matrices", function()
        local faults = {}
        assert.is_true(check("a + a", function(a) return a + a end, arguments(sparse_matrix), faults))
        assert.is_true(check("a:matmul(a)", function(a) return a:matmul(a) end, arguments(sparse_matrix), faults))
        assert.same({}, faults)
    end)

    it("shows a function that takes another road", function()
        local fill = gpu.ElementwiseKernel("T *x", "x[i] = 1")
        local idle = gpu.SourceModule "__global__ void idle() {}":get_function "idle"
        local faults = {}
        check("f", function() fill(gpu.empty(4)); idle { grid = 1, block = 1 } end, arguments(), faults)
        assert.same({ "f uses allocate", "f uses effect", "f uses raw_launch" }, faults)
    end)

    it("has no row that nothing uses", function()
        local unused = {}
        for name in pairs(core.primitive_calls()) do
            unused[#unused + 1] = not reached[name] and name or nil
        end
        assert.same({}, unused)
    end)
end)
