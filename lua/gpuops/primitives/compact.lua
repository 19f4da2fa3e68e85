-- Finds where a mask holds. The mask is packed into words of 32 bits and the words' counts are
-- scanned, after which each element can tell its own place among those selected.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local sample_for_pack = require "gpuops.pack_samples"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local masks = {}

local WORD_BITS = 32

-- Each element packs half a word. The multiplication gathers the lowest bits of eight bytes into
-- the highest byte.
local pack = core.ElementwiseKernel {
    in_params = "raw bool mask",
    out_params = "raw uint16 halves",
    operation = [[
        struct alignas(16) Flags { uint64_t eights[2]; };
        const long long first = 16 * i, left = mask.size() - first;
        unsigned bits = 0;
        if (left >= 16 && size_t(&mask[0]) % alignof(Flags) == 0) {
            const Flags flags = *(const Flags *)&mask[first];
            for (int part = 0; part < 2; ++part)
                bits |= unsigned(flags.eights[part] * 0x0102040810204080 >> 56) << 8 * part;
        } else {
            for (int bit = 0; bit < 16 && bit < left; ++bit)
                bits |= unsigned(mask[first + bit]) << bit;
        }
        halves[i] = bits]],
    name = "pack_mask",
}

local count_bits = core.ElementwiseKernel("uint32 word", "int32 count", "count = __popc(word)",
    "count_bits")

local function compaction(name, input, element)
    return core.ElementwiseKernel {
        in_params = "raw uint32 words, raw P ends" .. input,
        out_params = "raw T kept",
        operation = ([[
            const uint32_t from_here = words[i >> 5] >> (i & 31);
            const P place = ends[i >> 5] - __popc(from_here);
            if (from_here & 1)
                kept[place] = %s;]]):format(element),
        name = name,
    }
end

local keep_elements = compaction("select_by_mask", ", T element", "element")
local keep_positions = compaction("nonzero", "", "T(i + 1)")

local THREADS, LEAST_FOR_WARPS = 256, 1 << 16
local warp_module

-- Twice as quick on a GPU as keep_elements, whose loads each wait for the store before them.
local function keep_elements_by_warps(words, ends, array, kept)
    warp_module = warp_module or core.SourceModule '#include "gpuops/simt/compact.cuh"'
    local kernel = warp_module:get_function(("gpuops::compact<%s, %s>"):format(
        gpu.dtype_to_ctype(array.dtype), gpu.dtype_to_ctype(ends.dtype)))
    kernel(words, ends, array, kept, array.size,
        { grid = shapes.divide_up(#words, THREADS), block = THREADS })
end

local function suits_warps(array)
    return array.size >= LEAST_FOR_WARPS and not core.pack_role() and core.hardware(array.device) == "simt"
        and array.dtype.kind ~= "V" and array.dtype.itemsize <= 8 and core.is_contiguous(array)
end

local function position_dtype(mask)
    return mask.size < 1 << 31 and gpu.int32 or gpu.int64
end

-- A pending mask is stored in a copy that is freed at once, so that no collection is due just when
-- the device waits for the host to size the result.
local function pack_into(halves, mask)
    if core.is_pending(mask) or not core.is_contiguous(mask) then
        local copy <close> = gpu.copy(mask)
        pack(copy, halves, { size = #halves })
    else
        pack(mask, halves, { size = #halves })
    end
end

local function compact(kernel, mask, dtype, ...)
    if mask.size == 0 then
        return gpu.empty({ 0 }, { dtype = dtype, device = mask.device })
    end
    local words <close> =
        gpu.empty({ shapes.divide_up(mask.size, WORD_BITS) }, { dtype = gpu.uint32, device = mask.device })
    local halves <close> = gpu.view(words, gpu.uint16)
    pack_into(halves, mask)
    local counts <close> = count_bits(words)
    local ends <close> = gpu.cumsum(counts, { dtype = position_dtype(mask) })
    local kept = gpu.empty({ ends[-1] }, { dtype = dtype, device = mask.device })
    local arguments = { words, ends, ... }
    table.move({ kept, { size = mask.shape } }, 1, 2, #arguments + 1, arguments)
    kernel(table.unpack(arguments))
    return kept
end

local select_elements = core.primitive("compact", function(array, mask)
    return compact(suits_warps(array) and keep_elements_by_warps or keep_elements, mask, array.dtype, array)
end, "compact")

local select_positions = core.primitive("compact", function(mask, dtype)
    return compact(keep_positions, mask, dtype)
end)

---The elements, in row-major order, at which a mask of the array's shape holds.
---@param array gpuops.Array
---@param mask gpuops.Array
---@return gpuops.Array
function masks.select(array, mask)
    return select_elements(array, mask)
end

---The flat positions at which a mask holds: by default int32, where that can hold them all.
---@param mask gpuops.Array
---@param dtype? gpuops.Dtype
---@return gpuops.Array
function masks.positions(mask, dtype)
    local positions = select_positions(mask, dtype or position_dtype(mask))
    core.note_valid_indices(positions, mask.size)
    return positions
end

---The subscripts of the elements that are not zero, as one array for each axis.
---@param ... any a
---@return gpuops.Array ...
function masks.nonzero(...)
    local given = core.options(1, 0, {}, ...)
    core.warn_if_boolean(given)
    local mask = values.cast(values.array(given), gpu.bool)
    sample_for_pack("nonzero", mask)
    if mask.ndim == 0 then
        core.raise("a 0-d array has no subscripts: reshape it to one axis first")
    elseif mask.ndim == 1 then
        return masks.positions(mask, gpu.int64)
    end
    local offsets, subscripts = masks.positions(mask) - 1, {}
    for axis, extent in ipairs(mask.shape) do
        local offset = offsets // shapes.size(mask.shape, axis + 1) % extent
        subscripts[axis] = gpu.add(offset, 1, { dtype = gpu.int64 })
        core.note_valid_indices(subscripts[axis], extent)
    end
    return table.unpack(subscripts)
end

return masks
