-- Arrays of indices: their dtype, their modes, and the check that they are in range.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local sample_for_pack = require "gpuops.pack_samples"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local indexed = {}

-- Gives `fine` if every index is, and otherwise a bad one. Less `fine`, and as unsigned numbers, bad
-- indices are not zero, so their maximum finds one: 0 before a negative one, and that before a high one.
local function bad_index_finder(bits)
    return core.ReductionKernel {
        in_params = "I index, I lowest, I highest, I fine",
        out_params = "I found",
        map_expr = ("(index < lowest) | (index > highest) | (index == 0 & fine == 1) ? uint%d_t(index) - fine : 0")
            :format(bits),
        reduce_type = "uint" .. bits,
        reduce_expr = "a > b ? a : b",
        post_map_expr = "found = I(a + fine)",
        neutral = "0",
        name = "check_indices",
    }
end

local narrow_finder, wide_finder = bad_index_finder(32), bad_index_finder(64)

-- The elements of a record are as src/graph/bad_indices.h lists them.
local note_bad_index = core.ElementwiseKernel("int64 old, int64 failed, I found, I fine, int64 origin, int64 extent",
    "int64 new_element", "new_element = failed || found == fine ? old : i == 0 ? origin : i == 1 ? found : extent",
    "note_bad_index")

local KEPT = { keepdims = true }

-- In a compiled call the check is pending work like any other, and a later wait raises the error.
local function check_later(indices, found, fine, extent)
    local record <close>, origin = core.begin_index_check(indices, fine == 0)
    local failed <close> = record[{ { 1, 1 } }]
    gpu.assign(record, note_bad_index(record, failed, gpu.reshape(found, { 1 }), fine, origin, extent))
end

-- `fine` is 1 for indices, and 0 for the numbers of bins.
local function check(indices, lowest, highest, fine, extent)
    if indices.size == 0 then
        return
    elseif extent == 0 then
        core.raise_bad_index(indices, gpu.ravel(indices)[1], extent, fine == 0)
    end
    sample_for_pack("indices", indices)
    local dtype = indices.dtype
    local bits, is_unsigned = 8 * dtype.itemsize, dtype.kind == "u"
    local most = bits < 64 and (1 << (is_unsigned and bits or bits - 1)) - 1 or math.maxinteger
    lowest, highest = math.max(lowest, is_unsigned and 0 or -most - 1), math.min(highest, most)
    local finder = bits < 64 and narrow_finder or wide_finder
    local found
    if core.is_recording() then
        return check_later(indices, finder(indices, lowest, highest, fine, KEPT), fine, extent)
    elseif not core.is_pending(indices) or core.is_expansion(indices) then
        found = finder(indices, lowest, highest, fine)
    else
        -- Whatever uses the indices reads them again, so the kernel that checks them stores them too.
        found = gpu.item((gpu.eval(finder(indices, lowest, highest, fine, KEPT), indices)))
    end
    if found ~= fine then
        core.raise_bad_index(indices, found, extent, fine == 0)
    end
end

---Raises an error unless every index is from 1 to `extent`, or from `lowest` to -1. In a compiled call,
---the error comes with a later wait.
---@param indices gpuops.Array
---@param extent integer
---@param lowest integer
function indexed.check_range(indices, extent, lowest)
    check(indices, lowest, extent, 1, extent)
end

---The same for integers from 0 to `bins - 1`.
---@param numbers gpuops.Array
---@param bins integer
function indexed.check_bins(numbers, bins)
    check(numbers, 0, bins - 1, 0, bins)
end

---Indices as an integer array on `device`. A list may hold floats with integer values.
---@param indices any
---@param device? string
---@return gpuops.Array
function indexed.integers(indices, device)
    local array = values.array(indices, device)
    if values.is_integer(array.dtype) then
        return array
    elseif array.size == 0 or (array ~= indices and array.dtype.kind == "f"
            and gpu.array_equal(gpu.floor(array), array)) then
        return gpu.astype(array, gpu.int64)
    end
    return core.raise('indices must be integers, not %s; :astype "int64" converts them', array.dtype.name)
end

---For checked indices along several axes, which broadcast, the indices into those axes merged as one.
---@param indices gpuops.Array[]
---@param extents integer[]
---@return gpuops.Array
function indexed.merged(indices, extents)
    local dtype, merged = shapes.size(extents) < 1 << 31 and gpu.int32 or gpu.int64, nil
    for k, extent in ipairs(extents) do
        local index = values.cast(indices[k], dtype)
        index = indices[k].dtype.kind == "u" and index or gpu.where(gpu.less(index, 0), index + (extent + 1), index)
        merged = merged and (merged - 1) * extent + index or index
    end
    return merged
end

---What to do about an index that is out of range: "raise", "wrap" or "clip".
---@param mode any
---@return string
function indexed.mode(mode)
    return values.choice(mode, "mode", { "raise", "wrap", "clip" })
end

---Checks the mode, and the indices as far as the mode asks. Indices that are known to be valid are
---not checked again. Returns the mode for a gather or a scatter: "checked", "wrap" or "clip".
---@param indices gpuops.Array
---@param extent integer
---@param mode? string
---@param lowest? integer 1, if negative indices are not allowed
---@return string
function indexed.check(indices, extent, mode, lowest)
    mode = indexed.mode(mode)
    if mode ~= "raise" and extent > 0 then
        return mode
    elseif not core.has_valid_indices(indices, extent, not lowest) then
        indexed.check_range(indices, extent, lowest or -extent)
        core.note_valid_indices(indices, extent, not lowest)
    end
    return "checked"
end

return indexed
