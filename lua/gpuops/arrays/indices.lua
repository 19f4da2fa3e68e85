-- Arrays of indices: their dtype, their modes, and the check that they are in range.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local values = require "gpuops.values"

local indexed = {}

local any_outside = core.ReductionKernel {
    in_params = "I index, int64 extent, int64 lowest",
    out_params = "bool found",
    map_expr = [[index > 0 ? (unsigned long long)index > (unsigned long long)extent
                           : index == 0 || (long long)index < lowest]],
    reduce_type = "int32",
    reduce_expr = "a | b",
    neutral = "0",
    name = "check_indices",
}

-- Whatever uses the indices reads them again, so pending ones are stored by the kernel that checks
-- them. Those that are cheap to compute again are not.
local function has_index_outside(indices, extent, lowest)
    if not core.is_pending(indices) or core.is_expansion(indices) then
        return any_outside(indices, extent, lowest)
    end
    local found = any_outside(indices, extent, lowest, { keepdims = true })
    gpu.eval(found, indices)
    return gpu.item(found)
end

---Raises an error unless every index is from 1 to `extent`, or from `lowest` to -1.
---@param indices gpuops.Array
---@param extent integer
---@param lowest integer
function indexed.check_range(indices, extent, lowest)
    if indices.size == 0 or not has_index_outside(indices, extent, lowest) then
        return
    elseif gpu.any(gpu.equal(indices, 0)) then
        core.raise("index 0 is out of range: indices count from 1")
    end
    local too_high = gpu.any(gpu.greater(indices, extent))
    local index = too_high and gpu.max(indices) or gpu.min(indices)
    core.raise("index %s is out of range for %d elements",
        require("gpuops.show.digits").integer(index, indices.dtype), extent)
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
---@return string
function indexed.check(indices, extent, mode)
    mode = indexed.mode(mode)
    if mode ~= "raise" and extent > 0 then
        return mode
    elseif not core.has_valid_indices(indices, extent) then
        indexed.check_range(indices, extent, -extent)
        core.note_valid_indices(indices, extent)
    end
    return "checked"
end

return indexed
