-- sort and argsort. The axis is made the last, and the rows go to the kernels of
-- device/simt/sort.cuh or device/vector/sort.cuh, whichever suit the device.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local instances = require "gpuops.primitives.instances"
local sample_for_pack = require "gpuops.pack_samples"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local sort = {}

---One sort of the rows of a contiguous array.
---@class gpuops.SortJob
---@field source gpuops.Array
---@field device string
---@field sorted gpuops.Array
---@field order gpuops.Array empty unless `with_positions`
---@field with_positions boolean
---@field rows integer
---@field length integer
---@field processors integer

local divide_up = shapes.divide_up

local function scratch(job, size, dtype)
    return gpu.empty(size, { dtype = dtype, device = job.device })
end

-- A table of the header's kernels by name, which are compiled for the job's types.
local function kernels_of(family, job, definitions)
    local ctype = gpu.dtype_to_ctype(job.source.dtype)
    -- Joined, since this runs at every call, and `format` copies a character at a time.
    local text = "namespace gpuops::sort {\ntypedef " .. ctype .. " Element;\n"
        .. "constexpr bool with_positions = " .. tostring(job.with_positions) .. ";\n"
        .. definitions .. '\n}\n#include "gpuops/' .. family .. '/sort.cuh"\n'
    return instances(text, "gpuops::sort::sort_", ctype)
end

-- A thread holds its part of a tile in registers, which are at least four bytes wide.
local THREADS, LONGEST_COUNTED, THREAD_BYTES, MOST_ITEMS = 256, 160, 144, 32

local function sweep(job, kernels, tile, count_dtype)
    local source, rows, passes = job.source, job.rows, job.source.dtype.itemsize
    local tiles = divide_up(job.length, tile)
    local ledger <close> = gpu.zeros((1 + rows * (passes + tiles)) * THREADS,
        { dtype = count_dtype, device = job.device })
    local spare <close> = scratch(job, passes > 1 and source.size or 0, source.dtype)
    local spare_positions <close> = scratch(job, passes > 1 and job.order.size or 0, count_dtype)
    local parts = math.min(tiles, divide_up(8 * job.processors, rows))
    kernels.count_digits(source, ledger, job.length, parts, { grid = rows * parts, block = THREADS })
    for pass = 0, passes - 1 do
        kernels.sweep(source, job.sorted, job.order, spare, spare_positions, ledger, job.length,
            rows, pass, { grid = rows * tiles, block = THREADS })
    end
end

local function sort_on_simt(job)
    local source, length = job.source, job.length
    local count_dtype = length < 1 << 30 and gpu.uint32 or gpu.uint64
    local item_bytes = math.max(source.dtype.itemsize, 4)
        + (job.with_positions and count_dtype.itemsize or 0)
    local items = math.min(THREAD_BYTES // item_bytes, MOST_ITEMS)
    local kernels = kernels_of("simt", job, ("typedef %s Count; constexpr int items = %d;"):format(
        gpu.dtype_to_ctype(count_dtype), items))
    if length <= LONGEST_COUNTED then
        kernels.by_counting(source, job.sorted, job.order, source.size, length,
            { grid = divide_up(job.rows, THREADS // length), block = THREADS })
    elseif length <= items * THREADS then
        kernels.in_tile(source, job.sorted, job.order, length, { grid = job.rows, block = THREADS })
    else
        sweep(job, kernels, items * THREADS, count_dtype)
    end
end

local BUCKET_BITS, TASK_ELEMENTS, TASKS_PER_THREAD = 11, 1 << 16, 8

local function tasks_for(job, size)
    return math.min(divide_up(size, TASK_ELEMENTS), TASKS_PER_THREAD * job.processors)
end

local function sort_long_row(job, kernels, row, spare, spare_order)
    local length, tasks = job.length, tasks_for(job, job.length)
    local range, launch = { { (row - 1) * length + 1, row * length } }, { grid = tasks, block = 1 }
    local source, sorted, order = gpu.ravel(job.source)[range], job.sorted[range], job.order[range]
    local extremes <close> = scratch(job, 2 * tasks, gpu.uint64)
    local counts <close> = scratch(job, tasks << BUCKET_BITS, gpu.int64)
    kernels.find_extremes(source, extremes, length, launch)
    kernels.count_buckets(source, extremes, counts, length, launch)
    local ends <close> = gpu.cumsum(counts)
    kernels.split(source, sorted, order, extremes, ends, length, launch)
    kernels.buckets(sorted, order, spare, spare_order, ends, length, launch)
end

local function sort_on_vector(job)
    local kernels = kernels_of("vector", job, ("constexpr int bucket_bits = %d;"):format(BUCKET_BITS))
    local spare <close> = scratch(job, job.source.size, job.source.dtype)
    local spare_order <close> = scratch(job, job.order.size, gpu.int64)
    if job.length < 4 * TASK_ELEMENTS then
        kernels.rows(job.source, job.sorted, job.order, spare, spare_order, job.length, job.rows,
            { grid = math.min(job.rows, tasks_for(job, job.source.size)), block = 1 })
        return
    end
    for row = 1, job.rows do
        sort_long_row(job, kernels, row, spare, spare_order)
    end
end

local sorters = { simt = sort_on_simt, vector = sort_on_vector }

-- The sorted rows, or their order, in the source's shape.
local function sorted_rows(source, with_positions)
    local shape, device = source.shape, source.device
    local length, family, processors = shape[#shape], core.hardware(device)
    local job = {
        source = source, device = device, with_positions = with_positions, processors = processors,
        length = length, rows = source.size // math.max(length, 1),
    }
    job.sorted = scratch(job, source.size, source.dtype)
    job.order = scratch(job, with_positions and source.size or 0, gpu.int64)
    if source.size > 0 then
        -- A pass writes where an earlier one has counted, so the source must not change between them.
        local snapshot <close> = core.snapshot(source)
        job.source = snapshot
        sorters[family](job)
    end
    local sorted <close>, order = job.sorted, job.order
    local result = gpu.reshape(with_positions and order or sorted, shape)
    order:free()
    return result
end

-- A length for each of a family's methods, all of which a pack must hold.
local SAMPLE_LENGTHS = {
    simt = { 2, LONGEST_COUNTED + 1, MOST_ITEMS * THREADS + 1 }, vector = { 2, 4 * TASK_ELEMENTS },
}

local sort_rows = core.primitive("sort", function(source, with_positions)
    sample_for_pack("sort", source, tostring(with_positions), function(ones)
        for _, length in ipairs(SAMPLE_LENGTHS[core.hardware(source.device)]) do
            gpu.eval(sorted_rows(gpu.eval(gpu.copy(ones(length))), with_positions))
        end
    end)
    return sorted_rows(source, with_positions)
end, "sort_rows")

---Raises an error unless the elements of the dtype have an order.
---@param dtype gpuops.Dtype
function sort.check_ordered(dtype)
    if not ("biuf"):find(dtype.kind, 1, true) then
        core.raise("only real numbers and booleans have an order, not %s", dtype.name)
    end
end

local function sort_along(with_positions, ...)
    local array, axis, kind, stable, is_descending = core.options(1, 1, { "axis", "kind", "stable", "descending" }, ...)
    -- Every sort is stable, which satisfies any choice.
    values.choice(kind, "kind", { "stable", "quicksort", "mergesort", "heapsort" })
    values.flag(stable, "stable", true)
    array = values.array(array)
    sort.check_ordered(array.dtype)
    axis = core.axis(axis or -1, array.ndim)
    local result
    if values.flag(is_descending, "descending", false) then
        -- Reversing before and after keeps equal elements in their order.
        result = gpu.flip(sort_along(with_positions, gpu.flip(array, axis), axis), axis)
        result = with_positions and array.shape[axis] + 1 - result or gpu.copy(result)
    elseif axis == array.ndim then
        result = sort_rows(gpu.contiguous(array), with_positions)
    else
        local rows <close> = sort_rows(gpu.contiguous(gpu.moveaxis(array, axis, -1)), with_positions)
        result = gpu.copy(gpu.moveaxis(rows, -1, axis))
    end
    if with_positions then
        core.note_valid_indices(result, array.shape[axis])
    end
    return result
end

---A copy sorted along an axis, by default the last. The sort is stable, and NaN comes last.
---@param ... any a [, axis] [, {kind, stable, descending}]
---@return gpuops.Array
function sort.sort(...)
    return sort_along(false, ...)
end

---The positions, from 1, that would sort each line along an axis, by default the last.
---@param ... any a [, axis] [, {kind, stable, descending}]
---@return gpuops.Array
function sort.argsort(...)
    return sort_along(true, ...)
end

return sort
