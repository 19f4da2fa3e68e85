-- The map, tiled, reduce and scan skeletons against plain Lua, at shapes that cross the edges of
-- lanes, warps, blocks, tiles and splits. Elements are small integers, so every sum is exact.
local gpu = require "gpuops"
local only = require "spec.support.only"

local function element(flat)
    return (flat * 7919 + flat // 13) % 23 - 11
end

local function size_of(shape)
    local size = 1
    for _, extent in ipairs(shape) do
        size = size * extent
    end
    return size
end

local function make(shape, dtype)
    local values = {}
    for flat = 1, size_of(shape) do
        values[flat] = element(flat)
    end
    return gpu.array(values, dtype):reshape(shape)
end

-- Read by the host alone when the array is small, and through a contiguous copy otherwise.
local function flatten(array)
    local flat = {}
    local function add(value)
        if type(value) ~= "table" then
            flat[#flat + 1] = value
            return
        end
        for _, inner in ipairs(value) do
            add(inner)
        end
    end
    add(type(array) == "number" and array or array:totable())
    return flat
end

local function assert_elements(expected, array)
    local actual = flatten(array)
    assert.are.equal(#expected, #actual)
    for at = 1, #expected do
        if expected[at] ~= actual[at] then
            error(("element %d is %s, expected %s"):format(at, actual[at], expected[at]), 2)
        end
    end
end

local function name_of(shape)
    return table.concat(shape, "x")
end

-- Calls visit(line, position, flat) for each element, where a line runs along the axis.
local function each_along(shape, axis, visit)
    local inner = size_of { table.unpack(shape, axis + 1) }
    for flat = 0, size_of(shape) - 1 do
        visit(flat // (inner * shape[axis]) * inner + flat % inner + 1, flat // inner % shape[axis] + 1, flat + 1)
    end
end

describe("the map skeleton", function()
    local function check(left, right)
        local expected, rights = flatten(left), flatten(gpu.broadcast_to(right, left.shape))
        for at = 1, #expected do
            expected[at] = expected[at] * 2 + rights[at]
        end
        assert_elements(expected, left * 2 + right)
    end

    for _, dtype in ipairs { "int8", "float32", "float64" } do
        it("takes contiguous " .. dtype .. " of any length and alignment", function()
            for _, length in ipairs { 1, 3, 64, 1023, 4099, 40001 } do
                local array = make({ length + 1 }, dtype)
                check(array, array)
                check(array[{ { 2, -1 } }], array[{ { 1, -2 } }])
            end
        end)
    end

    it("takes rows that are broadcast, shifted, stepped and reversed", function()
        for _, shape in ipairs { { 9, 256 }, { 7, 250 }, { 301, 5 }, { 9001, 3 }, { 35, 302 } } do
            local matrix = make(shape, "float32")
            check(matrix, make({ shape[2] }, "float32"))
            check(matrix[{ { 2, -1 }, { 2, -1 } }], matrix[{ { 1, -2 }, { 1, -2 } }])
            check(matrix[{ {}, { 1, -1, 2 } }], matrix:flip()[{ {}, { 1, -1, 2 } }])
        end
    end)

    it("takes a stencil's rows in groups, the last of them short", function()
        for _, shape in ipairs { { 1, 35, 302 }, { 3, 38, 515 }, { 1, 2, 300 } } do
            local planes = make(shape, "float32")
            check(planes[{ {}, { 2, -1 }, { 2, -1 } }], planes[{ {}, { 1, -2 }, { 1, -2 } }])
        end
    end)

    it("takes an operand whose fast axis is too short to tile", function()
        check(make({ 2, 3, 700 }, "float32"), make({ 2, 700, 3 }, "float32"):swapaxes(2, 3))
        check(make({ 4, 1000 }, "float32"), make({ 1000, 4 }, "float32").T)
    end)

    it("interleaves long columns of different dtypes", function()
        local length, expected = 70001, {}
        for flat = 1, length do
            table.move({ element(flat), element(flat) + 0.5, element(length + 1 - flat) }, 1, 3,
                3 * flat - 2, expected)
        end
        local column = make({ length }, "int8")
        assert_elements(expected, gpu.stack({ column, column + 0.5, column:flip() }, 2))
    end)

    it("writes no element outside a view", function()
        local array = gpu.zeros({ 5, 301 }, "float32")
        array[{ { 2, 4 }, { 3, 299 } }] = 1
        local expected = {}
        each_along({ 5, 301 }, 2, function(row, column, flat)
            expected[flat] = row >= 2 and row <= 4 and column >= 3 and column <= 299 and 1 or 0
        end)
        assert_elements(expected, array)
    end)
end)

describe("the tiled skeleton", function()
    for _, case in ipairs { { 70, 130, "float32" }, { 128, 64, "int8" }, { 17, 45, "float64" } } do
        local rows, columns, dtype = table.unpack(case)
        it(("turns two %dx%d %s operands"):format(rows, columns, dtype), function()
            local count = rows * columns
            local planes, straight = make({ 2, rows, columns }, dtype), make({ columns, rows }, dtype)
            local expected = {}
            each_along({ columns, rows }, 2, function(column, row, flat)
                local across = (row - 1) * columns + column
                expected[flat] = element(across) + 2 * element(count + across) - element(flat)
            end)
            assert_elements(expected, planes[1].T + 2 * planes[2].T - straight)
        end)
    end

    it("takes each plane of a permuted cube", function()
        local expected = {}
        for a = 0, 19 do
            for b = 0, 2 do
                for c = 0, 39 do
                    expected[#expected + 1] = element(c * 60 + b * 20 + a + 1)
                end
            end
        end
        assert_elements(expected, make({ 40, 3, 20 }, "int32").T:copy())
    end)
end)

local shapes_and_axes = {
    { { 1 }, 1 }, { { 1000 }, 1 }, { { 150001 }, 1 },
    { { 300, 4 }, 2 }, { { 50, 37 }, 2 }, { { 3, 20000 }, 2 }, { { 40, 1024 }, 2 },
    { { 4, 300 }, 1 }, { { 20000, 4 }, 1 }, { { 9001, 3 }, 1 }, { { 1100, 132 }, 1 }, { { 6000, 33 }, 1 },
        { { 3000, 15 }, 1 },
    { { 5, 70, 6 }, 2 }, { { 1301, 3 }, 2 }, { { 3, 5, 433 }, 2 },
}

describe("the reduce skeleton", function()
    for _, case in ipairs(shapes_and_axes) do
        local shape, axis = table.unpack(case)
        it(("sums %s along axis %d, twice running"):format(name_of(shape), axis), function()
            local expected, array = {}, make(shape, "float32")
            each_along(shape, axis, function(line, _, flat)
                expected[line] = (expected[line] or 0) + element(flat)
            end)
            assert_elements(expected, array:sum(axis))
            assert_elements(expected, array:sum(axis))
        end)
    end

    for _, case in ipairs { { { 70001 }, 1 }, { { 5000, 8 }, 1 } } do
        local shape, axis = table.unpack(case)
        it("finds the first maximum of " .. name_of(shape), function()
            local best, expected = {}, {}
            each_along(shape, axis, function(line, position, flat)
                local value = element(flat) * (flat % 1009)
                if value > (best[line] or -math.huge) then
                    best[line], expected[line] = value, position
                end
            end)
            local weights = gpu.arange(1, size_of(shape) + 1):reshape(shape) % 1009
            assert_elements(expected, gpu.eval(make(shape, "int64") * weights):argmax(axis))
        end)
    end

    it("sums a pending operand in the order of a stored one", function()
        local matrix = gpu.eval(make({ 203, 301 }, "float32") / 7)
        local function pending()
            return matrix[{ { 2, -1 }, { 2, -1 } }] * matrix[{ { 1, -2 }, { 1, -2 } }]
        end
        assert.are.equal(gpu.eval(pending()):sum(), pending():sum())
        assert.are.equal(gpu.eval(pending()):sum(1):tobytes(), pending():sum(1):tobytes())
    end)
end)

describe("a filter along the last axis", function()
    for _, case in ipairs { { "float32", 0 }, { "float32", 3 }, { "float64", 1 }, { "int16", 5 } } do
        local dtype, skipped = table.unpack(case)
        it(("reads each tap's own elements of %s, from %d in"):format(dtype, skipped), function()
            local rows, columns, taps = 260, 256, 7
            local x, sum = make({ rows, columns + 16 }, dtype), 0
            for tap = 1, taps do
                sum = sum + tap * x[{ {}, { skipped + tap, skipped + tap + columns - 1 } }]
            end
            assert.equal(gpu.device() ~= "cpu", gpu.explain(sum):find "InWindow" ~= nil)
            local expected = {}
            for k = 1, rows * columns do
                expected[k] = 0
                for tap = 1, taps do
                    expected[k] = expected[k] + tap * element(k + (k - 1) // columns * 16 + skipped + tap - 1)
                end
            end
            assert_elements(expected, sum)
        end)
    end
end)

it("a filter down whole rows reads each tap's own row", function()
    local rows, columns, taps = 270, 260, 11
    local x, sum, expected = make({ rows + taps, columns }, "int32"), 0, {}
    for tap = 1, taps do
        sum = sum + tap * x[{ { tap, tap + rows - 1 } }]
    end
    for k = 1, rows * columns do
        expected[k] = 0
        for tap = 1, taps do
            expected[k] = expected[k] + tap * element(k + (tap - 1) * columns)
        end
    end
    assert.equal(gpu.device() ~= "cpu", gpu.explain(sum):find "turn_chunks = 8" ~= nil)
    assert_elements(expected, sum)
end)

describe("the row skeleton", function()
    local along_rows = { axis = -1, keepdims = true }

    -- `step` is given each intermediate result, to store it or not.
    local function softmax(x, step)
        local powers = step(gpu.exp(x - step(x:max(along_rows))))
        return powers / step(powers:sum(along_rows))
    end

    local function standardize(x, step)
        local centred = step(x - step(x:mean(along_rows)))
        return centred / step(gpu.sqrt(step((centred * centred):mean(along_rows)) + 1e-5))
    end

    local function leave(array)
        return array
    end

    for _, shape in ipairs {
        { 70, 40 }, { 3, 5, 333 }, { 37, 2048 }, { 1100, 12 }, { 17, 12000 }, { 2, 70000 }, { 2, 30000 }, { 200, 3 },
    } do
        it("gives " .. name_of(shape) .. " the bits of separate kernels", function()
            local x = gpu.eval(make(shape, "float32") / 7)
            assert.is_true(softmax(x, gpu.eval):tobytes() == softmax(x, leave):tobytes())
            assert.is_true(standardize(x, gpu.eval):tobytes() == standardize(x, leave):tobytes())
        end)
    end

    only.gpu("gives many long rows of odd length the bits of separate kernels #huge", function()
        for _, dtype in ipairs { "float32", "float16" } do
            local x = gpu.random.default_rng(1):random({ 2000, 40001 }, dtype):eval()
            local fused = softmax(x, leave)
            assert.is_truthy(gpu.explain(fused):find "_block_threads = 1024")
            assert.is_true(gpu.array_equal(softmax(x, gpu.eval), fused))
            assert.near(2000, fused:sum { dtype = "float64" }, 10)
        end
    end)

    it("subtracts each row's total in one kernel", function()
        local shape, totals, expected = { 37, 512 }, {}, {}
        each_along(shape, 2, function(line, _, flat)
            totals[line] = (totals[line] or 0) + element(flat)
        end)
        each_along(shape, 2, function(line, _, flat)
            expected[flat] = element(flat) - 2 * totals[line]
        end)
        local x = make(shape, "int32")
        local centred = x - 2 * x:sum(along_rows)
        assert.is_truthy(gpu.explain(centred):find("gpuops::rows", 1, true))
        assert_elements(expected, centred)
        assert_elements(totals, x:sum(along_rows))
    end)
end)

describe("the scan skeleton", function()
    for _, case in ipairs(shapes_and_axes) do
        local shape, axis = table.unpack(case)
        it(("runs along axis %d of %s"):format(axis, name_of(shape)), function()
            local totals, expected = {}, {}
            each_along(shape, axis, function(line, _, flat)
                totals[line] = (totals[line] or 0) + element(flat)
                expected[flat] = totals[line]
            end)
            assert_elements(expected, make(shape, "float32"):cumsum(axis))
        end)
    end

    it("keeps the operands' order, and can leave each element out of its own total", function()
        -- Composes the maps x -> high * x + low, modulo 2^16.
        local compose = gpu.ScanKernel {
            dtype = "uint32", neutral = "1 << 16",
            scan_expr = [[(a >> 16) * (b >> 16) << 16
                | ((a & 0xffff) * (b >> 16) + (b & 0xffff) & 0xffff)]],
        }
        local maps, before, high, low = {}, {}, 1, 0
        for at = 1, 40000 do
            local scale, shift = 2 * element(at) + 23, at % 251
            maps[at], before[at] = scale << 16 | shift, high << 16 | low
            high, low = high * scale & 0xffff, (low * scale + shift) & 0xffff
        end
        assert_elements(before, compose(gpu.array(maps, "uint32"), { exclusive = true }))
    end)
end)

describe("lanes that cross the ends of rows", function()
    -- Rows of `width` elements, `step` apart, in a view whose axes cannot be merged.
    local function window(width, step, dtype)
        local shape = { 23, 4, width * step + 1 }
        local whole, places = make(shape, dtype), {}
        for flat = 0, 23 * 3 * width - 1 do
            local row = flat // width
            places[flat + 1] = (row // 3 * 4 + row % 3) * shape[3] + flat % width * step + 1
        end
        return whole[{ {}, { 1, 3 }, { 1, width * step, step } }], places, whole
    end

    for _, width in ipairs { 2, 5, 15, 63, 65, 200 } do
        for step, dtype in ipairs { "int32", "float64" } do
            local name = ("%s rows of %d, with a step of %d"):format(dtype, width, step)

            it("load, number and gather in " .. name, function()
                local view, places = window(width, step, dtype)
                local per_row = make({ 23, 3, 1 }, dtype)
                local products, rolled, highest = 0, 0, 1
                for flat, place in ipairs(places) do
                    local before = (flat - 1) % width == 0 and flat + width - 1 or flat - 1
                    products = products + element(place) * element((flat - 1) // width + 1)
                    rolled = rolled + element(place) * element(places[before])
                    highest = element(place) > element(places[highest]) and flat or highest
                end
                assert.are.equal(products, (view * per_row):sum())
                assert.are.equal(rolled, (view * view:roll(1, 3)):sum())
                assert.are.equal(highest, view:argmax())
            end)

            it("store in " .. name .. ", and nowhere else", function()
                local view, places, whole = window(width, step, dtype)
                local expected = flatten(whole)
                for flat, place in ipairs(places) do
                    expected[place] = element(flat)
                end
                view:assign(make(view.shape, dtype))
                assert_elements(expected, whole)
            end)
        end
    end
end)
