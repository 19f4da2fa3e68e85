-- Removes regular stripes from a PNG image by cutting their peaks out of its spectrum.
--
--   gpuops examples/image_filter.lua [striped.png [clean.png [comparison.png]]]
--
-- With no arguments it first draws a striped sample. The comparison has the image, its spectrum
-- and the result side by side.
local gpu = require "gpuops"

local path, output, comparison = arg[1], arg[2] or "clean.png", arg[3] or "comparison.png"
local SCENE_FREQUENCY, PEAK_FACTOR = 0.06, 12

-- A Julia set, as seen through interference.
local function write_sample(sample_path)
    local rows, columns = 160, 240
    local across, down = gpu.arange(columns) / columns, gpu.arange(rows):expand_dims(2) / rows
    local z = gpu.make_complex(3.2 * (across - 0.5), 2.1 * (down - 0.5))
    local lifetime = gpu.zeros(z.shape)
    for _ = 1, 60 do
        local bounded = z:abs():lt(2)
        z, lifetime = gpu.where(bounded, z * z + gpu.complex(-0.8, 0.156), z), lifetime + bounded
    end
    gpu.imwrite(sample_path, lifetime:sqrt(), { colormap = "magma" })
    local stripes = gpu.sin(2 * gpu.pi * (40 * across + 10 * down))
        + gpu.sin(2 * gpu.pi * (12 * across - 24 * down))
    gpu.imwrite(sample_path, 0.6 * gpu.imread(sample_path) / 255 + 0.2 + 0.1 * stripes:expand_dims(3))
    return sample_path
end

local function mean_of_neighbours(matrix)
    return (matrix:roll(2, 1) + matrix:roll(-2, 1) + matrix:roll(2, 2) + matrix:roll(-2, 2)) / 4
end

local samples = gpu.imread(path or write_sample "striped.png")
local rows, columns = table.unpack(samples.shape)
local image = samples:reshape { rows, columns, -1 }:astype "float32" / gpu.iinfo(samples.dtype).max

local spectrum = gpu.fft.fftn(image, { axes = { 1, 2 } })
local strength = spectrum:abs():mean(3)
local frequency = gpu.hypot(gpu.fft.fftfreq(rows):expand_dims(2), gpu.fft.fftfreq(columns))
local is_peak = strength:gt(PEAK_FACTOR * mean_of_neighbours(strength)) & frequency:gt(SCENE_FREQUENCY)
local clean = gpu.fft.ifftn(gpu.where(is_peak:expand_dims(3), 0, spectrum), { axes = { 1, 2 } }):real()

local range = { vmin = 0, vmax = 1 }
gpu.imwrite(output, clean, range)

local shown = gpu.fft.fftshift(strength:log1p())
shown = (shown / shown:max()):expand_dims(3):broadcast_to(image.shape)
gpu.imwrite(comparison, gpu.concatenate({ image, shown, clean }, 2), range)
print(("cut %d peaks; saved %s and %s"):format(is_peak:sum(), output, comparison))
