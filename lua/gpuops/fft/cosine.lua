-- Discrete cosine transforms, by Fourier transforms. Each kind is written for the last axis, unscaled.
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local cosine = {}

local function part(array, first, last, step)
    return array[{ "...", { first, last, step } }]
end

-- exp(i * step * (k + start)) for k from 0, in the precision of `like`. The angles are found in double.
local function turns(count, start, step, like)
    local angles = (gpu.arange(count, { device = like.device }) + start) * step
    return values.stored(values.cast(gpu.polar(1.0, angles), gpu.result_type(like.dtype, gpu.complex64)))
end

local function first_kind(x)
    return gpu.real(gpu.fft.rfft(gpu.concatenate({ x, gpu.flip(part(x, 2, -2), -1) }, -1)))
end

-- Makhoul's method: the even terms and then the odd ones reversed have a Fourier transform that needs only
-- turning. Term k of half of it gives the results k and n - k.
local function second_kind(x, count)
    local folded = gpu.concatenate({ part(x, 1, -1, 2), gpu.flip(part(x, 2, -1, 2), -1) }, -1)
    local turned = gpu.fft.rfft(folded) * turns(count // 2 + 1, 0, -math.pi / (2 * count), x)
    return gpu.concatenate({ 2 * gpu.real(turned), -2 * gpu.flip(gpu.imag(part(turned, 2, (count + 1) // 2)), -1) }, -1)
end

local function third_kind(x, count)
    local half = count // 2 + 1
    local mirrored = gpu.concatenate({ gpu.zeros_like(part(x, 1, 1)), gpu.flip(part(x, count - half + 2, count), -1) },
        -1)
    local spectrum = gpu.make_complex(part(x, 1, half), -mirrored) * turns(half, 0, math.pi / (2 * count), x)
    local places = gpu.arange(count, { device = x.device })
    local sources = gpu.where(gpu.equal(places % 2, 0), places // 2 + 1, count - places // 2)
    return core.gather(gpu.fft.irfft(spectrum, count, { norm = "forward" }), sources, x.ndim, "clip")
end

local function fourth_kind(x, count)
    local step = -math.pi / (2 * count)
    local spectrum = part(gpu.fft.fft(x * turns(count, 0, step, x), 2 * count), 1, count)
    return 2 * gpu.real(spectrum * turns(count, 0.5, step, x))
end

local kinds, INVERSES = { first_kind, second_kind, third_kind, fourth_kind }, { 1, 3, 2, 4 }

-- The first term, and the last too for the first kind, times a factor.
local function with_ends_scaled(x, kind, factor)
    local count = x.shape[-1]
    local places = gpu.arange(count, { device = x.device })
    return gpu.where(gpu.equal(places, 0) | gpu.equal(places, kind == 1 and count - 1 or 0), x * factor, x)
end

local function transform_real(x, kind, norm, is_inverse)
    local count = x.shape[-1]
    local period = 2 * (kind == 1 and count - 1 or count)
    if norm ~= "ortho" then
        local result = kinds[kind](x, count)
        return (norm == "backward") == is_inverse and result / period or result
    end
    local result = kinds[kind](kind % 2 == 1 and with_ends_scaled(x, kind, math.sqrt(2)) or x,
        count) / math.sqrt(period)
    return kind <= 2 and with_ends_scaled(result, kind, math.sqrt(0.5)) or result
end

local function transform(is_inverse, ...)
    local given, kind, count, axis, norm = core.options(1, 4, { "type", "n", "axis", "norm" }, ...)
    local array = values.array(given)
    kind, axis = core.integer(kind or 2, "type"), core.axis(axis or -1, array.ndim)
    count = core.integer(count or array.shape[axis], "n")
    norm = values.choice(norm, "norm", { "backward", "ortho", "forward" })
    if not kinds[kind] then
        core.raise("type must be 1, 2, 3 or 4, not %d", kind)
    elseif count < (kind == 1 and 2 or 1) then
        core.raise("cannot transform %d points, along axis %d of shape %s", count, axis, shapes.text(array.shape))
    end
    array = values.cast(array, values.working_dtype(gpu.result_type(values.numeric(array.dtype), 1.0)))
    local lines = gpu.moveaxis(shapes.resized(array, axis, count), axis, -1)
    local result = values.by_parts(lines, transform_real, is_inverse and INVERSES[kind] or kind, norm, is_inverse)
    return gpu.contiguous(gpu.moveaxis(result, -1, axis))
end

---The discrete cosine transform of that `type` (2) along an axis (the last), as SciPy's.
---@param ... any a [, type [, n [, axis [, norm]]]]
---@return gpuops.Array
function cosine.dct(...)
    return transform(false, ...)
end

---The inverse of `dct`.
---@param ... any a [, type [, n [, axis [, norm]]]]
---@return gpuops.Array
function cosine.idct(...)
    return transform(true, ...)
end

return cosine
