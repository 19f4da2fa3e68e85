-- Discrete Fourier transforms. Each is a list of steps { axis =, length = }, taken a few at once.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local fft = {}

local MOST_AXES_AT_ONCE = 3

-- The first and, for an even length, the last plane of a half spectrum mirror themselves. NumPy
-- ignores whatever in them does not, while cuFFT's result would be undefined.
local function make_hermitian(spectra, length)
    local last, mirrored_axes = spectra.ndim, {}
    for axis = 2, last - 1 do
        mirrored_axes[axis - 1] = axis
    end
    local planes = shapes.slab(spectra, last, 1, 1)
    if length % 2 == 0 then
        planes = core.as_strided(spectra, shapes.splice(spectra.shape, last, 1, { 2 }),
            shapes.splice(spectra.strides, last, 1, { length // 2 * spectra.dtype.itemsize }), 0)
    end
    if last == 2 then
        gpu.assign(planes, gpu.real(planes))
    else
        local mirrored = gpu.roll(gpu.flip(planes, mirrored_axes), 1, mirrored_axes)
        gpu.assign(planes, (planes + gpu.conj(mirrored)) * 0.5)
    end
end

local transform_batch = core.primitive("fft", function(kind, input, shape, dtype, batched_shape)
    local output = gpu.empty(shape, { dtype = dtype, device = input.device })
    if output.size > 0 then
        core.transform(kind, input, gpu.reshape(output, batched_shape))
    end
    return output
end, "transform_batch")

-- Transforms a contiguous array along its last axes, which the steps name in order.
local function transform_last(input, kind, steps)
    local shape, length, dtype = shapes.part(input.shape), steps[#steps].length, input.dtype
    local batch_axes = #shape - #steps
    local batch = { shapes.size(shape, 1, batch_axes) }
    input = gpu.reshape(input, shapes.splice(shape, 1, batch_axes, batch))
    if kind == "from_real" then
        shape[#shape], dtype = length // 2 + 1, gpu.result_type(dtype, gpu.complex64)
    elseif kind == "to_real" then
        shape[#shape], dtype = length, values.real_dtype(dtype)
        make_hermitian(input, length)
    end
    return transform_batch(kind, input, shape, dtype, shapes.splice(shape, 1, batch_axes, batch))
end

-- One call of the library. A transform to real numbers overwrites its input, so it gets a copy,
-- and `scale` is applied on the way there.
local function transform_group(array, kind, steps, scale)
    local axes, last_axes, in_order = {}, {}, true
    for position, step in ipairs(steps) do
        local halved = kind == "to_real" and position == #steps
        array = shapes.resized(array, step.axis, halved and step.length // 2 + 1 or step.length)
        axes[position], last_axes[position] = step.axis, array.ndim - #steps + position
        in_order = in_order and axes[position] == last_axes[position]
    end
    array = in_order and array or gpu.moveaxis(array, axes, last_axes)
    local result = transform_last(kind == "to_real" and array * scale or gpu.contiguous(array),
        kind, steps)
    return in_order and result or gpu.moveaxis(result, last_axes, axes)
end

local function by_axis(first, second)
    return first.axis < second.axis
end

-- Takes from the end of the list as many steps as one call can do. Its last step stays last if it
-- is along the real axis. One of length 1 goes alone, since it needs no library.
local function take_group(steps, ends_real)
    local group, taken = {}, {}
    repeat
        local step = table.remove(steps)
        group[#group + 1], taken[step.axis] = step, true
        local following = steps[#steps]
    until not following or #group == MOST_AXES_AT_ONCE or taken[following.axis]
        or step.length == 1 or following.length == 1
    local real_step = ends_real and table.remove(group, 1) or nil
    table.sort(group, by_axis)
    group[#group + 1] = real_step
    return group
end

local function run_group(array, kind, group, scale)
    if group[1].length > 1 then
        return transform_group(array, kind, group, scale)
    end
    array = shapes.resized(array, group[1].axis, 1)
    return kind == "to_real" and gpu.real(array) * scale
        or gpu.astype(array, gpu.result_type(array.dtype, gpu.complex64))
end

local function scale_of(steps, norm, is_inverse)
    local size = 1.0
    for _, step in ipairs(steps) do
        size = size * step.length
    end
    norm = values.choice(norm, "norm", { "backward", "ortho", "forward" })
    if norm == "ortho" then
        return 1 / math.sqrt(size)
    end
    return (norm == "backward") == is_inverse and 1 / size or 1
end

local function run_steps(array, kind, steps, norm)
    local is_inverse = kind == "backward" or kind == "to_real"
    local scale = scale_of(steps, norm, is_inverse)
    local real_group = (kind == "from_real" or kind == "to_real") and take_group(steps, true)
    if kind == "from_real" then
        array = run_group(array, kind, real_group)
    end
    while #steps > 0 do
        array = run_group(array, is_inverse and "backward" or "forward", take_group(steps))
    end
    if kind == "to_real" then
        return gpu.contiguous(run_group(array, kind, real_group, scale))
    end
    return scale == 1 and gpu.contiguous(array) or array * scale
end

local function transform(array, kind, steps, norm, out)
    local dtype = gpu.result_type(array.dtype, 1.0)
    if kind == "from_real" and dtype.kind == "c" then
        core.raise("expected real numbers, not %s", dtype.name)
    elseif #steps == 0 and (kind == "from_real" or kind == "to_real") then
        core.raise("a real transform needs an axis")
    elseif #steps == 0 then
        return values.deliver(gpu.copy(array), out)
    end
    local working = gpu.result_type(dtype, kind == "from_real" and gpu.float32 or gpu.complex64)
    local result = run_steps(values.cast(array, working), kind, steps, norm)
    return values.deliver(kind == "to_real" and values.cast(result, values.real_dtype(dtype))
        or result, out)
end

local function make_step(array, axis, length, is_half)
    axis = core.axis(axis, array.ndim)
    local extent = array.shape[axis]
    length = length and core.integer(length, "a length") or is_half and 2 * (extent - 1) or extent
    if length < 1 then
        core.raise("cannot transform %d points, along axis %d of shape %s", length, axis,
            shapes.text(array.shape))
    end
    return { axis = axis, length = length }
end

local function along_one_axis(kind, ...)
    local given, length, axis, norm, out = core.options(1, 3, { "n", "axis", "norm", "out" }, ...)
    local array = values.array(given)
    return transform(array, kind, { make_step(array, axis or -1, length, kind == "to_real") }, norm,
        out)
end

local function along_axes(kind, ...)
    local given, lengths, axes, norm, out = core.options(1, 3, { "s", "axes", "norm", "out" }, ...)
    local array, steps = values.array(given), {}
    lengths = lengths ~= nil and values.one_or_list(lengths, "lengths") or nil
    axes = axes ~= nil and values.one_or_list(axes, "axes") or nil
    if lengths and axes and #lengths ~= #axes then
        core.raise("s has %d lengths for %d axes", #lengths, #axes)
    end
    local count = #(axes or lengths or array.shape)
    for position = 1, count do
        local axis = axes and axes[position] or position - count - 1
        local length = lengths and lengths[position]
        steps[position] = make_step(array, axis, length ~= -1 and length or nil,
            kind == "to_real" and position == count and not length)
    end
    return transform(array, kind, steps, norm, out)
end

---The discrete Fourier transform along one axis, by default the last.
---@param ... any a [, n [, axis [, norm]]] [, {out}]
---@return gpuops.Array
function fft.fft(...)
    return along_one_axis("forward", ...)
end

---The inverse of `fft`.
---@param ... any a [, n [, axis [, norm]]] [, {out}]
---@return gpuops.Array
function fft.ifft(...)
    return along_one_axis("backward", ...)
end

---The first n // 2 + 1 terms of the transform of real numbers.
---@param ... any a [, n [, axis [, norm]]] [, {out}]
---@return gpuops.Array
function fft.rfft(...)
    return along_one_axis("from_real", ...)
end

---The inverse of `rfft`: n real numbers, by default an even count of them.
---@param ... any a [, n [, axis [, norm]]] [, {out}]
---@return gpuops.Array
function fft.irfft(...)
    return along_one_axis("to_real", ...)
end

---The discrete Fourier transform along several axes, by default all.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.fftn(...)
    return along_axes("forward", ...)
end

---The inverse of `fftn`.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.ifftn(...)
    return along_axes("backward", ...)
end

---The transform of real numbers along several axes, of which the last is halved.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.rfftn(...)
    return along_axes("from_real", ...)
end

---The inverse of `rfftn`.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.irfftn(...)
    return along_axes("to_real", ...)
end

local function over_planes(kind, ...)
    local given, lengths, axes, norm, out = core.options(1, 3, { "s", "axes", "norm", "out" }, ...)
    return along_axes(kind, given, { s = lengths, axes = axes or { -2, -1 }, norm = norm, out = out })
end

---`fftn` along the last two axes.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.fft2(...)
    return over_planes("forward", ...)
end

---The inverse of `fft2`.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.ifft2(...)
    return over_planes("backward", ...)
end

---`rfftn` along the last two axes.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.rfft2(...)
    return over_planes("from_real", ...)
end

---The inverse of `rfft2`.
---@param ... any a [, s [, axes [, norm]]] [, {out}]
---@return gpuops.Array
function fft.irfft2(...)
    return over_planes("to_real", ...)
end

local function opposite(norm)
    norm = values.choice(norm, "norm", { "backward", "ortho", "forward" })
    return ({ backward = "forward", forward = "backward" })[norm] or norm
end

---The transform, which is real, of a Hermitian signal that is given by its first half.
---@param ... any a [, n [, axis [, norm]]] [, {out}]
---@return gpuops.Array
function fft.hfft(...)
    local given, length, axis, norm, out = core.options(1, 3, { "n", "axis", "norm", "out" }, ...)
    return fft.irfft(values.conjugated(values.array(given)),
        { n = length, axis = axis, norm = opposite(norm), out = out })
end

---The inverse of `hfft`.
---@param ... any a [, n [, axis [, norm]]] [, {out}]
---@return gpuops.Array
function fft.ihfft(...)
    local given, length, axis, norm, out = core.options(1, 3, { "n", "axis", "norm", "out" }, ...)
    return values.deliver(gpu.conj(fft.rfft(given, { n = length, axis = axis, norm = opposite(norm) })), out)
end

return fft
