-- The same matrix in several layouts, and the plain Lua that checks results over it.
--
--   layouts.each                       a list of { name =, make = }; make(m) gives a new writable
--                                      array with the shape, dtype and values of the matrix m
--   layouts.sample(count[, seed])      a list of whole numbers from -50 to 50, with no short period
--   layouts.matrix(list, rows, dtype)  the list as a contiguous matrix
--   layouts.expect_flat(array, fn)     element k of the array, in row-major order, equals fn(k)
local gpu = require "gpuops"

local layouts = {}

local function through(view_of)
    return function(matrix)
        local view = view_of(matrix.shape[1], matrix.shape[2], matrix.dtype)
        view:assign(matrix)
        return view
    end
end

layouts.each = {
    { name = "contiguous", make = function(matrix) return gpu.eval(matrix:copy()) end },
    { name = "pitched", make = function(matrix) return matrix:copy { pitch = true } end },
    { name = "transposed", make = through(function(rows, columns, dtype)
        return gpu.zeros({ columns, rows }, dtype).T
    end) },
    { name = "reversed and stepped", make = through(function(rows, columns, dtype)
        return gpu.zeros({ rows, 2 * columns }, dtype)[{ { -1, 1, -1 }, { -1, 1, -2 } }]
    end) },
    { name = "unaligned", make = through(function(rows, columns, dtype)
        return gpu.zeros(rows * columns + 1, dtype)[{ { 2, -1 } }]:reshape { rows, columns }
    end) },
}

function layouts.sample(count, seed)
    local list, state = {}, seed or 1
    for k = 1, count do
        state = state * 48271 % 2147483647
        list[k] = state % 101 - 50
    end
    return list
end

function layouts.matrix(list, rows, dtype)
    return gpu.array(list, dtype):reshape { rows, #list // rows }
end

function layouts.expect_flat(array, expected_at)
    local values = array:ravel():totable()
    assert(#values > 0, "the array is empty")
    for k, value in ipairs(values) do
        if value ~= expected_at(k) then
            error(("element %d of %s is %s, expected %s"):format(k, array.shape, value, expected_at(k)), 2)
        end
    end
end

return layouts
