-- What fuses through views, joins, gathers, writes and reductions: how many launches a formula takes,
-- and that it needs no temporary. Each result is also checked against plain Lua.
local counted = require "spec.support.counted"
local gpu = require "gpuops"
local only = require "spec.support.only"

local ROWS, COLUMNS = 200, 300
local ALL, NEW = {}, gpu.newaxis
local on_gpu_skeletons = only.when(gpu.device() ~= "cpu", "a GPU or the emulator")

-- Small integers, so that every sum is exact in any order.
local function element(row, column)
    return (row * 7 + column * 13) % 11 - 5
end

local function tabulate(rows, columns, value_at)
    local list = {}
    for row = 1, rows do
        list[row] = {}
        for column = 1, columns do
            list[row][column] = value_at(row, column)
        end
    end
    return list
end

local function total(count, term)
    local sum = 0
    for k = 1, count do
        sum = sum + term(k)
    end
    return sum
end

local a = gpu.array(tabulate(ROWS, COLUMNS, element), "float32")
local x = gpu.array(tabulate(1, COLUMNS, element)[1], "float32")
local m = gpu.array(tabulate(2, COLUMNS, element)[2], "float32")

-- Evaluates what `make` returns, which must take so many launches and no memory but its own.
local function in_launches(launches, make)
    collectgarbage()
    collectgarbage "stop"
    local results, bytes = nil, 0
    local work = counted(function() results = { gpu.eval(make()) } end)
    collectgarbage "restart"
    for _, result in ipairs(results) do
        bytes = bytes + result.nbytes
    end
    assert.equal(launches, work.launches)
    assert.is_true(work.bytes_in_use < bytes + a.nbytes / 4)
    return table.unpack(results)
end

local function expect_matrix(array, value_at)
    assert.same(tabulate(array.shape[1], array.shape[2], value_at), array:totable())
end

local function expect_vector(array, value_at)
    expect_matrix(array[{ ALL, NEW }], value_at)
end

local function wrapped(position, extent)
    return (position - 1) % extent + 1
end

describe("one launch computes", function()
    it("a transposed result", function()
        expect_matrix(in_launches(1, function() return (a * 2).T + 1 end),
            function(row, column) return element(column, row) * 2 + 1 end)
    end)

    it("the sums of a reshaped result", function()
        expect_vector(in_launches(1, function() return (a * 2):reshape(-1, 10):sum(2) end), function(row)
            return total(10, function(k) return 2 * element((row - 1) // 30 + 1, (row - 1) % 30 * 10 + k) end)
        end)
    end)

    it("the differences of a result", function()
        expect_matrix(in_launches(1, function() return (a * a):diff() end),
            function(row, column) return element(row, column + 1) ^ 2 - element(row, column) ^ 2 end)
    end)

    it("a formula of a range", function()
        local doubled = in_launches(1, function() return gpu.arange(1e6) * 2 end)
        assert.same({ 0, 1999998 }, { doubled[1], doubled[-1] })
    end)

    it("four rolls, added", function()
        expect_matrix(in_launches(1, function() return a:roll(1, 1) + a:roll(-1, 1) + a:roll(1, 2) + a:roll(-1, 2) end),
            function(row, column)
                return element(wrapped(row - 1, ROWS), column) + element(wrapped(row + 1, ROWS), column)
                    + element(row, wrapped(column - 1, COLUMNS)) + element(row, wrapped(column + 1, COLUMNS))
            end)
    end)

    for mode, source in pairs {
        constant = function(position, extent) return position >= 1 and position <= extent and position end,
        wrap = wrapped,
        edge = function(position, extent) return math.max(1, math.min(position, extent)) end,
        reflect = function(position, extent)
            return position < 1 and 2 or position > extent and extent - 1 or position
        end,
    } do
        it("a pad in mode " .. mode, function()
            expect_matrix(in_launches(1, function() return a:pad(1, mode) end), function(row, column)
                row, column = source(row - 1, ROWS), source(column - 1, COLUMNS)
                return row and column and element(row, column) or 0
            end)
        end)
    end

    it("a stack of results", function()
        local stacked = in_launches(1, function() return gpu.stack { a + 1, a + 2, a + 3 } end)
        for layer = 1, 3 do
            expect_matrix(stacked[layer], function(row, column) return element(row, column) + layer end)
        end
    end)

    it("27 slices, added", function()
        local function sum_of_slices()
            local sum = 0
            for k = 0, 26 do
                sum = sum + a[{ { 1 + k // 9, k // 9 - 3 }, { 1 + k % 9, k % 9 - 9 } }]
            end
            return sum
        end
        expect_matrix(in_launches(1, sum_of_slices), function(row, column)
            return total(27, function(k) return element(row + (k - 1) // 9, column + (k - 1) % 9) end)
        end)
    end)

    it("a formula of a gather", function()
        local at = gpu.array { 0, 2, COLUMNS + 1, 1 << 40 }
        local function term(row, column) return 2 * element(row, column) + 1 end
        assert.same({ term(1, 1), term(1, 2), term(2, 1), term(ROWS, COLUMNS) },
            in_launches(1, function() return 2 * a:take(at, { mode = "clip" }) + 1 end):totable())
    end)

    it("the sums of gathered rows", function()
        local at = gpu.array { { 1, 5, 9 }, { 2, 2, 7 } }
        gpu.eval(a[at])
        expect_matrix(in_launches(1, function() return a[at]:sum(2) end), function(row, column)
            return total(3, function(k) return element(at[{ row, k }], column) end)
        end)
    end)

    it("a matrix of all pairs times a vector", function()
        expect_vector(in_launches(1, function() return ((x[{ ALL, NEW }] - x) ^ 2):matmul(m) end), function(row)
            return total(COLUMNS, function(k) return (element(1, row) - element(1, k)) ^ 2 * element(2, k) end)
        end)
    end)

    it("a formula of a matrix times a vector", function()
        local bias = m[{ { 1, ROWS } }]
        local result = in_launches(1, function() return gpu.tanh(a:matmul(x) / 1024 + bias) end)
        for row = 1, ROWS do
            local sum = total(COLUMNS, function(k) return element(row, k) * element(1, k) end) / 1024 + element(2, row)
            assert.near(1 - 2 / (math.exp(2 * sum) + 1), result[row], 1e-6)
        end
    end)

    it("the sum, the minimum and the maximum", function()
        local kept = { keepdims = true }
        local sum, least, greatest = in_launches(1, function() return a:sum(kept), a:min(kept), a:max(kept) end)
        local expected = total(ROWS, function(row) return total(COLUMNS, function(k) return element(row, k) end) end)
        assert.same({ expected, -5, 5 }, { sum:item(), least:item(), greatest:item() })
    end)

    it("the lengths of rows", function()
        local lengths = in_launches(1, function() return gpu.sqrt((a * a):sum(2)) end)
        for row = 1, ROWS do
            assert.near(math.sqrt(total(COLUMNS, function(k) return element(row, k) ^ 2 end)), lengths[row], 1e-5)
        end
    end)

    it("the nearest of some points to each of others", function()
        local points, queries = a[{ { 1, 11 }, { 1, 3 } }], a[{ ALL, { 1, 3 } }]
        expect_vector(in_launches(1, function() return ((queries[{ ALL, NEW }] - points) ^ 2):sum(3):argmin(2) end),
            function(row) return wrapped(row, 11) end)
    end)

    for name, shape in pairs { ["a vector"] = { 768 }, ["one row"] = { 1, 768 }, ["one column"] = { 768, 1 } } do
        it("the layer norm of " .. name, function()
            local row = gpu.array(tabulate(1, 768, function(_, k) return k % 2 * 4 + 1 end), "float32"):reshape(shape)
            local along = { axis = shape[1] == 1 and 2 or 1, keepdims = true }
            local normal = in_launches(1, function()
                local centred = row - row:sum(along) / 768
                return centred / gpu.sqrt((centred * centred):sum(along) / 768)
            end)
            expect_vector(normal:ravel(), function(k) return k % 2 * 2 - 1 end)
        end)
    end

    on_gpu_skeletons("a layer norm that is written with mean and var", function()
        local along = { axis = -1, keepdims = true }
        local row = gpu.array(tabulate(1, 768, function(_, k) return k % 2 * 4 + 1 end), "float32")
        expect_matrix(in_launches(1, function() return (row - row:mean(along)) / gpu.sqrt(row:var(along)) end),
            function(_, k) return k % 2 * 2 - 1 end)
    end)

    it("a user's kernel through a view, a roll and a reduction", function()
        local affine = gpu.ElementwiseKernel("T x", "T y", "y = 2 * x + 1")
        expect_vector(in_launches(1, function() return affine(affine(a):roll(1, 1)):sum(2) end), function(row)
            return total(COLUMNS, function(k) return 4 * element(wrapped(row - 1, ROWS), k) + 3 end)
        end)
    end)

    on_gpu_skeletons("the four edges of a grid", function()
        local grid = gpu.eval(a:copy())
        in_launches(1, function()
            grid[1], grid[-1] = 9, 9
            grid[{ { 2, -2 }, 1 }], grid[{ { 2, -2 }, -1 }] = 9, 9
            return grid
        end)
        expect_matrix(grid, function(row, column)
            return (row == 1 or row == ROWS or column == 1 or column == COLUMNS) and 9 or element(row, column)
        end)
    end)
end)

describe("a reduction's order", function()
    on_gpu_skeletons("does not depend on a plan that was made for other shapes of its arguments", function()
        local weighted = gpu.ReductionKernel("float32 x, float64 w", "float32 y", "x * float(w)", "a + b", "y = a", "0")
        local terms, column = gpu.sin(a):eval(), gpu.ones { ROWS, 1 }
        local function sums(weights) return weighted(terms, weights, { axis = 2 }):tobytes() end
        local first = sums(column:broadcast_to(terms.shape))
        for _ = 1, 3 do
            sums(column)
        end
        assert.is_true(first == sums(column:broadcast_to(terms.shape)))
    end)
end)

describe("a layer", function()
    it("normalises 16-bit rows in one launch", function()
        local rows = a:astype "bfloat16":eval()
        local y = in_launches(1, function() return gpu.nn.layer_norm(rows, COLUMNS) end)
        assert.is_true(math.abs(y:astype "float64":var() - 1) < 0.01)
    end)

    it("has its activation computed once, with its product, and not by each row of the next", function()
        local weight = gpu.ones({ 512, 512 }, "float32"):eval()
        local steps = gpu.explain(function() return weight:matmul(gpu.tanh(weight:matmul(weight[1]))) end)
        assert.matches("^[^\n]*sum, tanh[^\n]*\n[^\n]*multiply, sum |[^\n]*\n$", steps)
    end)
end)

describe("the host does not wait", function()
    local function is_deferred(fn)
        local result
        return counted(function() result = fn() end).launches == 0 and result
    end

    it("for indices that have been checked before", function()
        local at = gpu.array { 3, 1 }
        assert.is_false(is_deferred(function() return x[at] end))
        assert.same({ element(2, 3), element(2, 1) }, is_deferred(function() return m[at] end):totable())
    end)

    it("but does if they have been written since, or the axis is shorter", function()
        local at = gpu.array { 3, 1 }
        gpu.eval(x[at])
        assert.error_matches(function() return x[{ { 1, 2 } }][at] end, "index 3 is out of range")
        at[1] = COLUMNS + 1
        assert.error_matches(function() return x[at] end, "index 301 is out of range")
        at[1] = 1
        gpu.eval(x[at])
        gpu.ElementwiseKernel("int64 *at", "at[i] = 0")(at)
        assert.error_matches(function() return x[at] end, "index 0 is out of range")
    end)

    it("for indices that argsort or argmin made", function()
        local values = gpu.array { 3, 1, 2 }
        local order, rows = values:argsort(), gpu.array { { 2, 1, 3 }, { 5, 6, 4 } }
        assert.same({ 1, 2, 3 }, is_deferred(function() return values[order] end):totable())
        assert.same({ 1, 2 }, is_deferred(function() return values[rows:argmin(2)] end):totable())
    end)

    it("to assign a scalar through a mask", function()
        local values = gpu.array { 3, -1, 2 }
        assert.same({ 3, 0, 2 }, is_deferred(function()
            values[values:lt(0)] = 0
            return values
        end):totable())
    end)
end)
