-- Stores, adds or compares values at an array of indices.
--
-- The kernels see the target as {outer, extent, inner}, with the indexed axis in the middle, and run
-- over {outer, count, inner}, to which the indices and the values are broadcast.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local scatter = {}

-- What `divided` needs to divide by `divisor`: floor(2^(63 + shift) / divisor) + 1, and shift.
local function reciprocal(divisor)
    local shift = 0
    while 1 << shift < divisor do
        shift = shift + 1
    end
    local multiplier, remainder = 1 // divisor, 1 % divisor
    for _ = 1, 63 + shift do
        multiplier, remainder = 2 * multiplier + 2 * remainder // divisor, 2 * remainder % divisor
    end
    return multiplier + 1, shift
end

-- How an element finds its place. Vectors need no division, and other arrays multiply instead.
local geometries = {
    vector = { parameters = "", prologue = "", place = "%s::position(index, extent)" },
    general = {
        parameters = ", int64 inner, int64 inner_multiplier, int32 inner_shift"
            .. ", int64 slab_multiplier, int32 slab_shift",
        prologue = [[
            const offset_t outer = divided(i, slab_multiplier, slab_shift);
            const offset_t within = i - divided(i, inner_multiplier, inner_shift) * inner;
        ]],
        place = "(%s::position(index, extent) + outer * extent) * inner + within",
    },
}

-- The geometry's name, and the arguments for its parameters. A pack has the one that suits every shape.
local function geometry_of(shape, axis, count)
    local inner = shapes.size(shape, axis + 1)
    if inner == 1 and shapes.size(shape, 1, axis - 1) == 1 and not core.pack_role() then
        return "vector", {}
    end
    local multiplier, shift = reciprocal(math.max(inner, 1))
    return "general", { inner, multiplier, shift, reciprocal(math.max(count * inner, 1)) }
end

-- Atomic additions to one address take turns. So where many values go to a small target, stretches of
-- them add to different copies of it, which are then summed.
local STRETCH, MOST_COPIES, MOST_COPIED_ELEMENTS, LEAST_VALUES_EACH = 1024, 1024, 1 << 19, 16

-- In these, @ is the element's place in the target.
local statements = {
    put = "target[@] = value",
    scatter_add = "atomicAdd(&target[@], value)",
    scatter_min = "atomic_keep<false>(&target[@], value)",
    scatter_max = "atomic_keep<true>(&target[@], value)",
    scatter_add_to_copies = ("atomicAdd(&target[(i / %d & copy_mask) * copy_size + @], value)"):format(STRETCH),
}

local mode_types = { checked = "Checked", clip = "Clip", wrap = "Wrap" }

local kernels = {}

local function kernel_for(action, mode, geometry_name)
    local key = table.concat({ action, mode, geometry_name }, " ")
    local geometry = geometries[geometry_name]
    kernels[key] = kernels[key] or core.ElementwiseKernel {
        in_params = "I index, T value, int64 failed, int64 extent, int64 copy_mask, int64 copy_size"
            .. geometry.parameters,
        out_params = "raw T target",
        operation = geometry.prologue .. "if (!failed) " .. statements[action]:gsub("@",
            geometry.place:format(mode_types[mode])),
        preamble = "#include <gpuops/indices.cuh>\nusing namespace gpuops::indices;",
        name = action,
    }
    return kernels[key]
end

---Where in an array a scatter writes.
---@class gpuops.Selection
---@field indices gpuops.Array which stand in place of the axis
---@field mode string what `check` of arrays/indices.lua gave for them
---@field shape integer[] the shape that the array is seen in
---@field axis integer

local function launch(action, selection, indices, value, target, copies)
    local shape, axis = selection.shape, selection.axis
    local geometry, arguments = geometry_of(shape, axis, selection.indices.size)
    arguments[#arguments + 1] = target
    -- After a bad index that has not been raised yet, an older array must stay as it is.
    local failed <close> = core.write_guard(target)
    kernel_for(action, selection.mode, geometry)(indices, value, failed or 0, shape[axis], copies - 1,
        shapes.size(shape),
        table.unpack(arguments))
end

local function count_copies(target, count)
    local size = math.max(target.size, 1)
    local copies, repaid = 1, math.min(count // STRETCH, count // size // LEAST_VALUES_EACH)
    local most = math.min(MOST_COPIES, MOST_COPIED_ELEMENTS // size, repaid)
    while 2 * copies <= most do
        copies = 2 * copies
    end
    return copies
end

local function write(action, target, selection, value)
    local indices, shape, axis = selection.indices, selection.shape, selection.axis
    if #shape > 1 then
        indices = gpu.broadcast_to(shapes.insert_axes(indices, indices.ndim + 1, #shape - axis),
            shapes.splice(shape, axis, 1, indices.shape))
    end
    value = values.fitted(values.assignable(value, target), indices.shape)
    local copies = action == "scatter_add" and not core.pack_role() and count_copies(target, indices.size) or 1
    if copies < 4 then
        return launch(action, selection, indices, value, target, 1)
    end
    local dtype = target.dtype
    local sums <close> = gpu.zeros(copies * target.size, { dtype = dtype, device = target.device })
    launch("scatter_add_to_copies", selection, indices, value, sums, copies)
    local total = gpu.sum(gpu.reshape(sums, { copies, target.size }), { axis = 1, dtype = dtype })
    local _ <close> = core.write_guard(target) -- which waits, if the write cannot be guarded
    gpu.assign(target, target + gpu.reshape(total, target.shape))
end

---Applies a value, which broadcasts to what is selected: "put", "scatter_add", "scatter_min" or "scatter_max".
---@type fun(action: string, target: gpuops.Array, selection: gpuops.Selection, value: any)
scatter.write = core.primitive("scatter", write, "scatter")

return scatter
