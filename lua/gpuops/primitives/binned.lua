-- Gathers many elements from an array that is larger than a GPU's cache, by the kernels of
-- device/simt/gather.cuh.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local indexed = require "gpuops.arrays.indices"
local instances = require "gpuops.primitives.instances"
local shapes = require "gpuops.shapes"

local binned = {}

-- As in the kernels.
local THREADS, TILE_BYTES, WINDOW, MOST_BINS, LINE_BYTES = 512, 1 << 15, 1 << 20, 128, 64
local READING_THREADS, WARP_THREADS = 256, 32

local divide_up = shapes.divide_up

-- No GPU has a smaller cache.
local LEAST_BYTES = 1 << 20

-- Each line must be wanted twice on average. Indices that are computed from a few small arrays are
-- regular enough for a plain gather, which also never stores them.
local function may_pay(array, indices)
    local bytes, dtype = array.nbytes, array.dtype
    return bytes > LEAST_BYTES and indices.size * LINE_BYTES >= 2 * bytes and array.size < 1 << 32
        and (dtype.itemsize == 4 or dtype.itemsize == 8) and dtype.kind ~= "V"
        and indices.device == array.device and core.is_contiguous(array) and not core.is_expansion(indices)
        and not core.pack_role() and not core.is_dependent(array)
end

local function kernels_for(word, index_dtype, mode_type)
    local ctype = gpu.dtype_to_ctype(word)
    return instances(([[
        #include "gpuops/indices.cuh"
        namespace gpuops::gather {
        typedef %s Element;
        typedef %s Index;
        typedef indices::%s Mode;
        }
        #include "gpuops/simt/gather.cuh"
    ]]):format(ctype, gpu.dtype_to_ctype(index_dtype), mode_type), "gpuops::gather::take_", ctype)
end

-- Longer runs in each bin read quicker, so all the bins are used only where half would be too large.
local function choose_bin_bits(array, cache_bytes)
    local bits = 0
    while (array.size - 1) >> bits >= MOST_BINS // 2 do
        bits = bits + 1
    end
    return 4 * (array.itemsize << bits) > cache_bytes and bits - 1 or bits
end

local function take(array, indices, mode_type)
    local family, _, cache_bytes = core.hardware(array.device)
    if family ~= "simt" or 4 * array.nbytes <= 5 * cache_bytes or 3 * array.nbytes >= MOST_BINS * cache_bytes then
        return nil
    end
    local function scratch(shape, dtype)
        return gpu.empty(shape, { dtype = dtype, device = array.device })
    end
    local word = array.itemsize == 4 and gpu.uint32 or gpu.uint64
    local kernels = kernels_for(word, indices.dtype, mode_type)
    local extent, count, bin_bits = array.size, indices.size, choose_bin_bits(array, cache_bytes)
    local tiles, bins = divide_up(count * word.itemsize, TILE_BYTES), divide_up(extent, 1 << bin_bits)
    local by_tiles = { grid = tiles, block = THREADS }

    local taken = scratch(indices.shape, array.dtype)
    local from <close> = gpu.view(array, word)
    local to <close> = gpu.view(taken, word)
    local flags <close> = scratch({ 2 }, gpu.bool)
    local is_local <close> = scratch({ divide_up(count, WINDOW) }, gpu.bool)
    local ranks <close> = scratch({ tiles * TILE_BYTES // word.itemsize }, gpu.uint16)
    local starts <close> = scratch({ (bins + 1) * tiles }, gpu.uint16)
    indices = gpu.contiguous(indices)
    kernels.probe(indices, count, extent, cache_bytes // 2 // LINE_BYTES, is_local, flags,
        { grid = #is_local, block = THREADS })
    kernels.sort_tiles(from, extent, indices, count, bin_bits, is_local, to, ranks, starts, flags,
        by_tiles)
    local has_bad_index, has_sorted_tiles = false, true
    if mode_type == "Raise" then
        has_bad_index, has_sorted_tiles = table.unpack(gpu.totable(flags))
    end
    if has_sorted_tiles then
        local grid = { divide_up(tiles * WARP_THREADS, READING_THREADS), bins }
        kernels.read_bins(from, is_local, starts, tiles, to, { grid = grid, block = READING_THREADS })
        kernels.restore_tiles(is_local, ranks, count, to, by_tiles)
    end
    return not has_bad_index and taken or nil
end

local take_by_bins = core.primitive("binned_gather", take)
local mode_types = { raise = "Raise", clip = "Clip", wrap = "Wrap", checked = "Checked" }

---The elements of the flattened array, if it is too large for the cache and a bin of it is not. Gives
---nil otherwise, or if an index is bad, which only the mode "raise" waits to see.
---@param array gpuops.Array
---@param indices gpuops.Array
---@param mode string
---@return gpuops.Array?
function binned.take(array, indices, mode)
    if not may_pay(array, indices) then
        return nil
    end
    if mode == "raise" and core.is_recording() then
        return take_by_bins(array, indices, mode_types[indexed.check(indices, array.size, mode)])
    end
    local is_checked = mode == "raise" and core.has_valid_indices(indices, array.size, true)
    local taken = take_by_bins(array, indices, mode_types[is_checked and "checked" or mode])
    if taken and mode == "raise" then
        core.note_valid_indices(indices, array.size, true)
    end
    return taken
end

return binned
