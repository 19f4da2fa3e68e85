-- Functions of neighbouring elements, and of sorted arrays.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local sort = require "gpuops.primitives.sort"
local values = require "gpuops.values"

local order = {}

local SORT_KEYS = '#include <gpuops/sort_key.cuh>'

-- All but the last element along an axis, and all but the first.
local function neighbours(array, axis)
    local count = math.max(array.shape[axis] - 1, 0)
    return shapes.slab(array, axis, 1, count), shapes.slab(array, axis, 2, count)
end

local function extended(array, axis, before, after)
    local parts, given = {}, { before, array, after }
    for position = 1, 3 do
        local part = given[position] ~= nil and values.operand(given[position], array.dtype, array.device) or nil
        if part and part.ndim == 0 then
            part = gpu.broadcast_to(part, shapes.splice(array.shape, axis, 1, { 1 }))
        end
        parts[#parts + 1] = part
    end
    return #parts > 1 and gpu.concatenate(parts, axis) or array
end

---Each element less the one before it along an axis (the last), `n` times over.
---@param ... any a [, n [, axis]] [, {prepend, append}]
---@return gpuops.Array
function order.diff(...)
    local array, times, axis, prepend, append =
        core.options(1, 2, { "n", "axis", "prepend", "append" }, ...)
    array, times = values.array(array), values.count(times or 1, "n")
    axis = core.axis(axis or -1, array.ndim)
    if times > 0 then
        array = extended(array, axis, prepend, append)
    end
    for _ = 1, math.min(times, array.shape[axis] + 1) do
        local earlier, later = neighbours(array, axis)
        array = array.dtype.kind == "b" and gpu.not_equal(later, earlier) or later - earlier
    end
    return array
end

local search = core.ElementwiseKernel {
    in_params = "raw S sorted, T value, bool right",
    out_params = "int64 position",
    operation = "position = 1 + gpuops::count_before(sorted, value, right)",
    preamble = SORT_KEYS,
    name = "searchsorted",
}

-- No dtype holds both uint64 and a signed integer. A value that the array's dtype cannot hold lies
-- beyond one of its ends.
local function search_across_signs(sorted, sought, right)
    local converted = gpu.astype(sought, sorted.dtype)
    return gpu.where(gpu.equal(converted, sought), search(sorted, converted, right),
        gpu.where(gpu.less(sought, 0), 1, #sorted + 1))
end

---For each value, the position from 1 at which inserting it would keep a sorted vector sorted.
---@param ... any a, v [, side] [, {sorter}]
---@return any
function order.searchsorted(...)
    local sorted, sought, side, sorter = core.options(2, 1, { "side", "sorter" }, ...)
    sorted, sought = table.unpack(values.operands({ sorted, sought }, 2))
    side = values.choice(side, "side", { "left", "right" })
    shapes.check_vector(sorted, "the sorted array")
    if sorter ~= nil then
        sorter = values.array(sorter, sorted.device)
        shapes.check_same(sorter, sorted, "sorter")
        sorted = gpu.take(sorted, sorter)
    end
    local dtype = gpu.result_type(sorted.dtype, sought.dtype)
    sort.check_ordered(dtype)
    if dtype.kind == "f" and values.is_integer(sorted.dtype) and values.is_integer(sought.dtype) then
        return values.unwrap(search_across_signs(sorted, sought, side == "right"))
    end
    return values.unwrap(search(sorted, values.cast(sought, dtype), side == "right"))
end

local starts_run = core.ElementwiseKernel("raw T sorted, bool equal_nan", "bool starts", [[
    starts = i == 0 || (sorted[i] != sorted[i - 1] && !(equal_nan && sorted[i - 1] != sorted[i - 1]))
]], "unique")

local function inverse_of(starts, positions, shape)
    local inverse = gpu.zeros(shape, { dtype = gpu.int64, device = starts.device })
    gpu.put(inverse, positions, gpu.cumsum(starts), "clip")
    return inverse
end

-- The next two give what is distinct, the sorting order, where its runs start, and the inverse's shape.
local function distinct_elements(array, wants_positions, equal_nan)
    local flat = gpu.ravel(array)
    local positions = wants_positions and gpu.argsort(flat)
    local sorted = positions and gpu.take(flat, positions, { mode = "clip" }) or gpu.sort(flat)
    local starts = starts_run(sorted, equal_nan, { size = #flat })
    return sorted[starts], positions, starts, array.shape
end

-- Stable sorts by each element of the slices, from the last to the first, put them in order.
local function distinct_slices(array, axis)
    local count = array.shape[axis]
    local rows = gpu.reshape(gpu.moveaxis(array, axis, 1), { count, array.size // math.max(count, 1) })
    local positions = gpu.arange(1, count + 1, { device = array.device })
    for column = rows.shape[2], 1, -1 do
        local keys = gpu.take(rows[{ {}, column }], positions, { mode = "clip" })
        positions = gpu.take(positions, gpu.argsort(keys), { mode = "clip" })
    end
    local earlier, later = neighbours(gpu.take(rows, positions, 1, { mode = "clip" }), 1)
    local starts = extended(gpu.any(gpu.not_equal(later, earlier), 2), 1, count > 0 or nil)
    return gpu.take(array, positions[starts], axis, { mode = "clip" }), positions, starts, { count }
end

---The distinct elements, or slices along an axis, sorted; then as asked their first positions, the
---inverse, and the counts.
---@param ... any a [, return_index [, return_inverse [, return_counts [, axis]]]] [, {equal_nan}]
---@return gpuops.Array ...
function order.unique(...)
    local array, index, inverse, counts, axis, equal_nan = core.options(1, 4,
        { "return_index", "return_inverse", "return_counts", "axis", "equal_nan" }, ...)
    array = values.array(array)
    index = values.flag(index, "return_index", false)
    inverse = values.flag(inverse, "return_inverse", false)
    counts = values.flag(counts, "return_counts", false)
    equal_nan, axis = values.flag(equal_nan, "equal_nan", true), axis and core.axis(axis, array.ndim)
    local distinct, positions, starts, shape
    if axis and array.ndim > 1 then
        distinct, positions, starts, shape = distinct_slices(array, axis)
    else
        distinct, positions, starts, shape = distinct_elements(array, index or inverse, equal_nan)
    end
    local results = { distinct }
    results[#results + 1] = index and positions and positions[starts] or nil
    results[#results + 1] = inverse and inverse_of(starts, positions, shape) or nil
    results[#results + 1] = counts and order.diff(gpu.nonzero(starts), { append = #starts + 1 }) or nil
    return table.unpack(results)
end

-- Where the slope overflows or underflows, the two values are weighted by distance instead. Where
-- the line from one end gives NaN, as with an infinite point, the other end is tried.
local interpolation = core.ElementwiseKernel {
    in_params = "float64 x, raw float64 xp, raw T fp, T left, T right",
    out_params = "T y",
    operation = [[
        const long long next = gpuops::count_before(xp, x, true), last = xp.size() - 1;
        if (x != x && last > 0) {
            y = x;
        } else if (next == 0) {
            y = left;
        } else if (next > last || x == xp[next - 1]) {
            y = x > xp[last] ? right : fp[next - 1];
        } else {
            const double x0 = xp[next - 1], x1 = xp[next];
            const T y0 = fp[next - 1], y1 = fp[next], slope = (y1 - y0) / (x1 - x0);
            const double steepness = abs(slope);
            y = slope * (x - x0) + y0;
            if (!(steepness >= 0x1p-1022 && steepness < INFINITY) && y0 != y1 && isfinite(x0) && isfinite(x1)) {
                const double shrink = isfinite(x1 - x0) ? 1 : 0.5, width = x1 * shrink - x0 * shrink;
                y = y0 * ((x1 * shrink - x * shrink) / width) + y1 * ((x * shrink - x0 * shrink) / width);
            }
            if (y != y)
                y = slope * (x - x1) + y1;
            if (y != y && y0 == y1)
                y = y1;
        }]],
    preamble = SORT_KEYS,
    name = "interp",
}

local interpolate = core.export("interpolate", function(...) return interpolation(...) end)

-- The points brought into one period and sorted, with one more from each neighbouring period.
local function over_one_period(xp, fp, period)
    xp = xp % period
    local positions = gpu.argsort(xp)
    xp, fp = xp[positions], fp[positions]
    local first, last = { { 1, 1 } }, { { -1, -1 } }
    return gpu.concatenate { xp[last] - period, xp, xp[first] + period },
        gpu.concatenate { fp[last], fp, fp[first] }
end

---The piecewise linear function through the points (`xp`, `fp`), at `x`; `xp` must increase.
---@param ... any x, xp, fp [, left [, right]] [, {period}]
---@return any
function order.interp(...)
    local x, xp, fp, left, right, period = core.options(3, 2, { "left", "right", "period" }, ...)
    x, xp, fp = table.unpack(values.arrays({ x, xp, fp }, 3))
    shapes.check_vector(xp, "xp")
    shapes.check_same(fp, xp, "fp")
    sort.check_ordered(gpu.result_type(x.dtype, xp.dtype))
    if #xp == 0 then
        core.raise("xp and fp are empty")
    end
    local dtype = gpu.result_type(fp.dtype, gpu.float64)
    x, xp, fp = values.cast(x, gpu.float64), values.cast(xp, gpu.float64), values.cast(fp, dtype)
    if period ~= nil then
        period = math.abs(values.number(period, "period"))
        x = period > 0 and x % period or core.raise("period must not be %s", period)
        xp, fp = over_one_period(xp, fp, period)
    end
    local function edge(value, position)
        return value ~= nil and dtype(value) or gpu.reshape(shapes.slab(fp, 1, position, 1), {})
    end
    return values.unwrap(interpolate(x, xp, fp, edge(left, 1), edge(right, #fp)))
end

return order
