-- Counting elements into bins.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local shapes = require "gpuops.shapes"
local sort = require "gpuops.primitives.sort"
local values = require "gpuops.values"

local histograms = {}

-- Stretches of the input add to different copies of the bins, so that few bins are no bottleneck.
local STRETCH, MOST_COPIES, MOST_TALLIES = 4096, 256, 1 << 18

local function tally_kernel(name, more_inputs, find_bin)
    return core.ElementwiseKernel {
        in_params = "X element, W weight, int64 bins, int64 copy_mask" .. more_inputs,
        out_params = "raw W tallies",
        -- A finalizer may have changed the input since the bins were counted.
        operation = ([[%s
            if (bin >= 0 && bin < bins)
                atomicAdd(&tallies[(i / %d & copy_mask) * bins + bin], weight)]]):format(find_bin, STRETCH),
        preamble = '#include <gpuops/sort_key.cuh>',
        name = name,
    }
end

local tally_values = tally_kernel("bincount", "", "const long long bin = element;")
-- The bin is first guessed as if the edges were even.
local FIND_BETWEEN_EDGES = [[
    const T x = gpuops::cast<T>(element);
    if (!(x >= edges[0] && x <= edges[bins]))
        continue;
    const float share = (float(x) - float(edges[0])) / (float(edges[bins]) - float(edges[0]));
    long long bin = share < 1 ? min((long long)(share * float(bins)), bins - 1) : bins - 1;
    if (!(x >= edges[bin] && x < edges[bin + 1]))
        bin = min(gpuops::count_before(edges, x, true), bins) - 1;]]
local tally_between_edges = tally_kernel("histogram", ", raw T edges", FIND_BETWEEN_EDGES)

-- The sum of the weights in each bin, in the weights' dtype; or with none the count.
local tally = core.primitive("scatter", function(kernel, array, weights, bins, ...)
    local copies, most = 1, math.min(MOST_COPIES, array.size // STRETCH, MOST_TALLIES // (bins + 1))
    while 2 * copies <= most do
        copies = 2 * copies
    end
    local tallies <close> = gpu.zeros({ copies, bins },
        { dtype = weights and weights.dtype or gpu.int64, device = array.device })
    local arguments = { array, weights or 1, bins, copies - 1, ... }
    arguments[#arguments + 1] = tallies
    kernel(table.unpack(arguments))
    return gpu.sum(tallies, 1)
end)

local function read_weights(weights, array)
    if weights ~= nil then
        weights = values.array(weights, array.device)
        shapes.check_same(weights, array, "weights")
    end
    return weights
end

---How often each integer from 0 up occurs, or the sum of its weights; element 1 is for the zeros.
---@param ... any x [, weights] [, {minlength, length}]
---@return gpuops.Array
function histograms.bincount(...)
    local array, weights, bins, length = core.options(1, 2, { "weights", "minlength", "length" }, ...)
    array = core.is_array(array) and array.dtype.kind == "b" and gpu.astype(array, gpu.uint8)
        or indexed.integers(array, values.device_among(weights))
    shapes.check_vector(array, "the values")
    if length and bins then
        core.raise("give length or minlength, not both")
    end
    weights, bins = read_weights(weights, array), values.count(length or bins or 0, length and "length" or "minlength")
    if length then
        indexed.check_bins(array, bins)
    elseif array.size > 0 and core.capturing() then
        core.raise("a capture cannot wait to find the number of bins: give it as the option length")
    elseif array.size > 0 then
        local bounds = gpu.concatenate { gpu.min(array, { keepdims = true }), gpu.max(array, { keepdims = true }) }
        local least, greatest = table.unpack(gpu.totable((values.stored(bounds, array))))
        if least < 0 and array.dtype.kind == "i" then
            core.raise("the values must not be negative, but one is %d", least)
        elseif greatest < 0 or greatest == math.maxinteger then
            core.raise("the greatest value would need more bins than an array can hold")
        end
        bins = math.max(bins, greatest + 1)
    end
    if weights then
        values.check_same_kind(weights.dtype, gpu.float64)
    end
    return tally(tally_values, array, weights and values.cast(weights, gpu.float64), bins)
end

local function outer_edges(array, dtype, range)
    local first, last = 0.0, 1.0
    if range ~= nil then
        range = values.plain_table(range) or {}
        if #range ~= 2 then
            core.raise("range must be a list of two numbers")
        end
        first, last = values.number(range[1], "range") + 0.0, values.number(range[2], "range") + 0.0
    elseif array.size > 0 then
        first, last = gpu.min(array, { dtype = dtype }), gpu.max(array, { dtype = dtype })
    end
    if not (first <= last and first > -math.huge and last < math.huge) then
        core.raise("the range of the bins must be finite and increasing, but is %s to %s", first, last)
    end
    local margin = first == last and 0.5 or 0
    return first - margin, last + margin
end

local function even_edges(array, bins, range)
    if bins < 1 then
        core.raise("bins must be at least 1, not %d", bins)
    end
    local dtype = gpu.result_type(array.dtype, 1.0)
    local first, last = outer_edges(array, dtype, range)
    if range == nil then
        first, last = dtype(first), dtype(last)
    end
    return gpu.linspace(first, last, shapes.add(bins, 1), { dtype = dtype, device = array.device })
end

local function given_edges(array, bins)
    local edges = values.array(bins, array.device)
    shapes.check_vector(edges, "bins")
    sort.check_ordered(edges.dtype)
    if #edges < 2 or not gpu.all(gpu.less_equal(edges[{ { 1, -2 } }], edges[{ { 2, -1 } }])) then
        core.raise("bins must hold at least two edges, in increasing order")
    end
    return edges
end

local function edges_for(array, bins, range)
    return (type(bins) == "table" or core.is_array(bins)) and given_edges(array, bins)
        or even_edges(values.stored(array), core.integer(bins or 10, "bins"), range)
end

-- Widths of integer edges are taken as uint64, which holds every one. Others are halved if they
-- overflow.
local function densities(counts, edges)
    local shares = counts / gpu.sum(counts, { keepdims = true })
    if values.is_integer(edges.dtype) then
        return shares / values.cast(gpu.diff(values.cast(edges, gpu.uint64)), gpu.float64)
    end
    edges = values.cast(edges, gpu.float64)
    local widths = gpu.diff(edges)
    return gpu.where(gpu.isinf(widths), shares / 2 / gpu.diff(edges / 2), shares / widths)
end

---The counts in some bins, and the bins' edges. Only the last bin includes its upper edge.
---@param ... any a [, bins [, range]] [, {density, weights}]
---@return gpuops.Array counts
---@return gpuops.Array edges
function histograms.histogram(...)
    local array, bins, range, density, weights =
        core.options(1, 2, { "bins", "range", "density", "weights" }, ...)
    array = values.array(array, values.device_among(bins, weights))
    sort.check_ordered(array.dtype)
    weights, density = read_weights(weights, array), values.flag(density, "density", false)
    local edges = edges_for(array, bins, range)
    local dtype = gpu.result_type(array.dtype, edges.dtype)
    local wide = weights and values.cast(weights, gpu.result_type(weights.dtype, gpu.int64))
    local counts = tally(tally_between_edges, array, wide, #edges - 1, values.cast(edges, dtype))
    if density then
        return densities(counts, edges), edges
    end
    return weights and values.cast(counts, weights.dtype) or counts, edges
end

-- From 0; or negative, for an element that is in no bin.
local locate = core.ElementwiseKernel {
    in_params = "X element, raw T edges, int64 bins",
    out_params = "int64 found",
    operation = "found = -1;\n" .. FIND_BETWEEN_EDGES .. "\nfound = bin;",
    preamble = "#include <gpuops/sort_key.cuh>",
    name = "histogram2d",
}

local function bins_along(array, bins, range)
    sort.check_ordered(array.dtype)
    local edges = edges_for(array, bins, range)
    return locate(array, values.cast(edges, gpu.result_type(array.dtype, edges.dtype)), #edges - 1), edges
end

---The counts of points in a grid of bins, with a row for each bin of `x`; and the edges along `x` and `y`.
---@param ... any x, y [, bins [, range]] [, {density, weights}]; `bins` and `range` may be a pair, for `x` and `y`
---@return gpuops.Array counts
---@return gpuops.Array x_edges
---@return gpuops.Array y_edges
function histograms.histogram2d(...)
    local first, second, bins, range, density, weights =
        core.options(2, 2, { "bins", "range", "density", "weights" }, ...)
    local x, y = table.unpack(values.arrays({ first, second }, 2))
    shapes.check_vector(x, "x")
    shapes.check_same(y, x, "y")
    local pair = type(bins) == "table" and rawlen(bins) == 2 and values.plain_list(bins, "bins") or { bins, bins }
    range = range == nil and {} or values.plain_list(range, "range") or core.raise("range must be a list of two ranges")
    local rows, x_edges = bins_along(x, pair[1], range[1])
    local columns, y_edges = bins_along(y, pair[2], range[2])
    local shape = { #x_edges - 1, #y_edges - 1 }
    local cells = gpu.where(gpu.less(rows | columns, 0), -1, rows * shape[2] + columns)
    weights = read_weights(weights, x)
    if core.is_dependent(weights, x_edges, y_edges) then
        core.raise("it has no derivative: use stop_gradient, or bincount for weights")
    end
    local sums = tally(tally_values, cells, weights and values.cast(weights, gpu.float64), shapes.size(shape))
    local counts = gpu.reshape(values.cast(sums, gpu.float64), shape)
    if values.flag(density, "density", false) then
        counts = counts / gpu.sum(counts, { keepdims = true }) / gpu.outer(gpu.diff(x_edges), gpu.diff(y_edges))
    end
    return counts, x_edges, y_edges
end

return histograms
