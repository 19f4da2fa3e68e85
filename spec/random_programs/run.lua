-- Runs a random program, checks it against the model, and prints a digest of all that it reads.
--
--   gpuops spec/random_programs/run.lua narrow|wide SEED STEPS [compiled]
--
-- The narrow vocabulary needs few kernels, so it affords many steps. The wide one has matrices,
-- several dtypes and inexact functions. With "compiled", stretches of steps are compiled calls.
local gpu = require "gpuops"
local model = require "spec.random_programs.model"

local wide, seed, step_count = arg[1] == "wide", math.tointeger(arg[2]), math.tointeger(arg[3])
local random, get = math.random, model.get
local MOST_LIVE, EPISODE_STEPS = 9, 120
local DTYPES = wide and { "float32", "float32", "float32", "float64", "int32" } or { "float64" }

local live, side = {}, 0

local function choose(list)
    return list[random(#list)]
end

local function keep(twin)
    table.insert(live, twin)
    if #live > MOST_LIVE then
        table.remove(live, random(MOST_LIVE))
    end
    return twin
end

-- Arrays ------------------------------------------------------------------------------------------

local function create(rows, columns, dtype)
    local values = {}
    for row = 1, rows do
        values[row] = {}
        for column = 1, columns do
            values[row][column] = dtype == "int32" and random(-9, 9) or random(-90, 90) / 37
        end
    end
    local array = gpu.array(values, { dtype = dtype, pitch = wide and random(8) == 1 })
    return model.new(array, function(row, column) return values[row][column] end)
end

local function random_range(extent, count)
    local step = (wide and 2 * count - 1 <= extent and random(4) == 1) and 2 or 1
    local reach = (count - 1) * step
    local first = random(extent - reach)
    return random(5) == 1 and { first + reach, first, -step } or { first, first + reach, step }
end

local function window(base, rows, columns)
    local down, across = random_range(base.rows, rows), random_range(base.columns, columns)
    return model.view(base, base.array[{ down, across }], function(row, column)
        return down[1] + (row - 1) * down[3], across[1] + (column - 1) * across[3]
    end)
end

local function transposed(base)
    return model.view(base, base.array.T, function(row, column) return column, row end)
end

-- Recent arrays are the likeliest to be pending, and so are preferred.
local function any_array()
    return live[math.max(random(#live), random(#live))]
end

-- An array of this shape, and of `dtype` if that is given: a live one, a view of one, or a new one.
local function array_like(rows, columns, dtype)
    for _ = 1, 6 do
        local base = any_array()
        if base.dtype == (dtype or base.dtype) and base.rows >= rows and base.columns >= columns then
            if base.rows == rows and base.columns == columns and random(6) > 1 then
                return base
            end
            local view = window(base, rows, columns)
            return wide and rows == columns and random(3) == 1 and transposed(view) or view
        end
    end
    return create(rows, columns, dtype or choose(DTYPES))
end

-- Something that broadcasts to the twin: a scalar, a row, a column or an array of its shape.
local function operand_for(twin, dtype)
    local kind = random(12)
    if kind <= 3 then
        return twin.dtype == "int32" and random(-3, 3) or model.cast[twin.dtype](random(-9, 9) / 7)
    end
    return array_like(kind == 4 and 1 or twin.rows, kind == 5 and wide and 1 or twin.columns,
        dtype or random(5) > 1 and twin.dtype or nil)
end

-- All of a live array, or a part.
local function any_target()
    local base = any_array()
    if random(3) == 1 then
        return base
    end
    local function some(extent) return random(2) == 1 and math.max(extent - 1, 1) or random(extent) end
    return window(base, some(base.rows), some(base.columns))
end

local function argument(operand)
    return type(operand) == "table" and operand.array or operand
end

-- Operations --------------------------------------------------------------------------------------

local function unknown()
    return false
end

local add = { gpu.add, function(x, y) return x + y end }
local multiply = { gpu.multiply, function(x, y) return x * y end }
local OPERATORS = not wide and { add, multiply } or {
    add, add, multiply,
    { gpu.subtract, function(x, y) return x - y end },
    { gpu.maximum, function(x, y) return (x ~= x or x > y) and x or y end },
}

local function pairwise(formula, a, b)
    return function(row, column)
        local x, y = get(a, row, column), get(b, row, column)
        return x and y and formula(x, y)
    end
end

local function promoted(a, b)
    return (type(b) == "number" or a.dtype == b.dtype) and a.dtype or "float64"
end

-- What `formula` gives when its operands and its result have the dtype of the operation.
local function computed(formula, a, b)
    local cast = model.cast[promoted(a, b)]
    return pairwise(function(x, y) return cast(formula(cast(x), cast(y))) end, a, b)
end

local butterfly = gpu.ElementwiseKernel("T x, T y", "T sum, T difference", "sum = x + y; difference = x - y")
local multiply_add = gpu.ElementwiseKernel("T x, T y", "T z", "z = x * y + T(i % 3)")
local accumulate = gpu.ElementwiseKernel("T x", "T total", "total += x")
local reverse = gpu.ElementwiseKernel("raw T x", "T y", "y = x[n - 1 - i]")
local add_pointers = gpu.ElementwiseKernel("T *total, const T *x", "total[i] += x[i]")
local count_positive = gpu.ReductionKernel("T x", "T y", "x > 0 ? i + 1 : 0", "a + b", "y = a", "0")

local function is_contiguous(twin)
    return twin.array:contiguous() == twin.array
end

local steps = {}

function steps.create()
    local margin = random(3) == 1 and 2 or 0
    keep(create(wide and side + margin or 1, side + margin, choose(DTYPES)))
end

function steps.operate()
    local a, operator = any_array(), choose(OPERATORS)
    local b = operand_for(a)
    keep(model.new(operator[1](a.array, argument(b)), computed(operator[2], a, b)))
end

-- A loop over two variables, long enough to be cut.
function steps.iterate()
    if random(8) > 1 then
        return
    end
    local a = any_array()
    local b = array_like(a.rows, a.columns, a.dtype)
    for _ = 1, random(2) * 35 do
        a = model.new(a.array * -1, computed(multiply[2], a, -1))
        b = model.new(b.array + a.array, computed(add[2], b, a))
    end
    keep(a)
    keep(b)
end

function steps.inexact()
    local a = any_array()
    keep(model.new(choose { gpu.sin, gpu.tanh }(a.array), unknown))
end

function steps.convert()
    local a = any_array()
    keep(model.new(a.array:astype(choose(DTYPES)), function(...) return get(a, ...) end))
end

function steps.view()
    local base = any_array()
    keep(wide and random(3) == 1 and transposed(base)
        or window(base, math.min(base.rows, side), math.min(base.columns, side)))
end

function steps.assign()
    local target = any_target()
    local source = operand_for(target)
    target.array:assign(argument(source))
    model.write(target, function(...) return get(source, ...) end)
end

function steps.assign_expression()
    local target, operator = any_target(), choose(OPERATORS)
    local a = array_like(target.rows, target.columns, target.dtype)
    local b = operand_for(a, a.dtype)
    if random(2) == 1 then
        target.array:assign(operator[1](a.array, argument(b)))
    else
        operator[1](a.array, argument(b), { out = target.array })
    end
    model.write(target, computed(operator[2], a, b))
end

function steps.assign_element()
    local base, value = any_array(), random(-9, 9)
    local row, column = random(base.rows), random(base.columns)
    base.array[{ row, column }] = value
    base.cells[base.at[(row - 1) * base.columns + column]] = model.cast[base.dtype](value)
end

function steps.two_outputs()
    local a = any_array()
    local b = operand_for(a, a.dtype)
    local sum, difference = butterfly(a.array, argument(b))
    keep(model.new(sum, computed(add[2], a, b)))
    keep(model.new(difference, computed(function(x, y) return x - y end, a, b)))
end

function steps.positional_kernel()
    local a = any_array()
    local b = operand_for(a, a.dtype)
    local product_at = computed(multiply[2], a, b)
    keep(model.new(multiply_add(a.array, argument(b)), function(row, column)
        local product = product_at(row, column)
        return product and product + ((row - 1) * a.columns + column - 1) % 3
    end))
end

function steps.given_output()
    local total = any_target()
    local x = operand_for(total, total.dtype)
    accumulate(argument(x), total.array)
    model.write(total, computed(add[2], total, x))
end

function steps.raw_kernel()
    local target = any_target()
    local x = array_like(target.rows, target.columns, target.dtype)
    reverse(x.array, target.array)
    model.write(target, function(row, column) return get(x, x.rows + 1 - row, x.columns + 1 - column) end)
end

-- Pointers alias as in C, so these two share no memory.
function steps.pointer_kernel()
    local total = any_target()
    local x = array_like(total.rows, total.columns, total.dtype)
    if total.cells ~= x.cells and is_contiguous(total) then
        add_pointers(total.array, x.array:contiguous())
        model.write(total, computed(add[2], total, x))
    end
end

local function positive_positions(a, axis)
    return function(row, column)
        local total = 0
        for k = 1, axis == 1 and a.rows or a.columns do
            local value = get(a, axis == 1 and k or row, axis == 2 and k or column)
            total = total and value and total + (value > 0 and k or 0)
        end
        return total
    end
end

local function read(twin)
    print(("%s {%d, %d} %016x"):format(twin.dtype, twin.rows, twin.columns, model.check(twin)))
end

function steps.reduce()
    local a, axis = any_array(), wide and random(2) or 2
    local options = { axis = axis, keepdims = true }
    if random(2) == 1 then
        read(model.new(count_positive(a.array, options), positive_positions(a, axis)))
    elseif a.dtype ~= "int32" then
        read(model.new(a.array:sum(options), unknown))
    end
end

function steps.reduce_into()
    local a = any_array()
    local target = array_like(a.rows, 1, a.dtype)
    count_positive(a.array, target.array, { axis = 2, keepdims = true })
    model.write(target, positive_positions(a, 2))
end

function steps.read()
    read(any_array())
end

function steps.evaluate()
    gpu.eval(any_array().array, any_array().array)
end

function steps.free()
    if #live > 2 then
        table.remove(live, random(#live)).array:free()
    end
end

function steps.collect()
    collectgarbage(random(2) == 1 and "collect" or "step")
end

-- The program -------------------------------------------------------------------------------------

local weighted_steps = {}
for name in pairs(steps) do
    local weight = ({ operate = 12, create = 3, view = 2, assign = 2, assign_expression = 2, read = 2, reduce = 2,
        free = 2, inexact = wide and 1 or 0, iterate = wide and 0 or 1 })[name] or 1
    for _ = 1, weight do
        table.insert(weighted_steps, name)
    end
end
table.sort(weighted_steps)

local function end_episode()
    for _, twin in ipairs(live) do
        read(twin)
    end
    live = {}
end

-- Some episodes have so little memory that collections fall in the middle of operations.
local function begin_episode()
    side = choose(wide and { 5, 18, 18 } or { 7, 70 })
    gpu.memory.set_limit(random(2) == 1 and (wide and 400e3 or 40e3) or nil)
    steps.create()
    steps.create()
end

local function stretch(first, last)
    for number = first, last do
        if number % EPISODE_STEPS == 1 then
            end_episode()
            begin_episode()
        end
        local name = choose(weighted_steps)
        print(("step %d: %s"):format(number, name))
        steps[name]()
    end
    local arrays = {}
    for k, twin in ipairs(live) do
        arrays[k] = twin.array
    end
    return arrays
end

local run, first = arg[4] == "compiled" and gpu.compile(stretch) or stretch, 1
math.randomseed(seed)
while first <= step_count do
    local last = math.min(first + random(0, 11), step_count)
    run(first, last)
    first = last + 1
end
end_episode()
