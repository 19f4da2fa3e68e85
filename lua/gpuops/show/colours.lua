-- Turns numbers into the samples of a picture.
local core = require "gpuops.core"
local extent = require "gpuops.show.extent"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local colours = {}

-- Evenly spaced stops. viridis, magma, inferno and plasma sample the maps of Stéfan van der Walt,
-- Nathaniel Smith and Eric Firing (CC0); coolwarm samples Kenneth Moreland's diverging map.
local maps = {
    viridis = "440154 472d7b 3b528b 2c728e 21908c 28ae80 5dc963 abdc32 fde725",
    magma = "000004 1d1146 50127c 822681 b63779 e65163 fb8761 fec387 fcfdbf",
    inferno = "000004 210c4a 57106d 89226a bb3755 e35932 f98d0a f9ca32 fcffa4",
    plasma = "0d0887 4c02a1 7e03a8 a92396 cb4778 e66c5c f89441 fdc328 f0f921",
    coolwarm = "3b4cc0 6282ea 8db0fe b8d0f9 dddddd f5c4ad f49a7b de604d b40426",
    hot = "000000 550000 aa0000 ff0000 ff5500 ffaa00 ffff00 ffff80 ffffff",
    jet = "000080 0000ff 0080ff 00ffff 80ff80 ffff00 ff8000 ff0000 800000",
    gray = "000000 ffffff",
    grey = "000000 ffffff",
}
local map_names = {
    "viridis", "magma", "inferno", "plasma", "coolwarm", "hot", "jet", "gray", "grey",
}

-- `stops` has a row for each stop and `channels` columns. Halves keep a wide range finite.
local interpolate = core.ElementwiseKernel {
    in_params = "T x, int64 channel, raw float64 stops, int64 channels, float64 low, float64 high",
    out_params = "uint8 sample",
    operation = [[
        const double fraction = (double(x) / 2 - low / 2) / (high / 2 - low / 2);
        const long long spans = stops.size() / channels - 1;
        const double position = fmin(fmax(fraction, 0.0), 1.0) * spans;
        const long long span = min((long long)position, spans - 1);
        const double from = stops[span * channels + channel];
        const double to = stops[(span + 1) * channels + channel];
        sample = isnan(fraction) ? 0 : int(from + (to - from) * (position - span) + 0.5);
    ]],
    name = "colour",
}

local function named_stops(name)
    local stops = {}
    for red, green, blue in maps[values.choice(name, "colormap", map_names)]:gmatch "(..)(..)(..) ?" do
        stops[#stops + 1] = { tonumber(red, 16), tonumber(green, 16), tonumber(blue, 16) }
    end
    return stops
end

local function stops_of(colormap, device)
    local given = type(colormap) == "table" or core.is_array(colormap)
    local stops = gpu.asarray(given and colormap or named_stops(colormap),
        { dtype = "float64", device = device })
    if stops.ndim ~= 2 or stops.shape[1] < 2 or stops.shape[2] ~= 3 then
        core.raise("a colormap must be a name, or two or more {red, green, blue}, not shape %s",
            shapes.text(stops.shape))
    end
    return stops
end

---The array's colours along a map, as uint8 with a last axis of 3. NaN is black.
---@param array gpuops.Array
---@param colormap any a name or a list of stops; nil is viridis
---@param low number
---@param high number
---@return gpuops.Array
function colours.mapped(array, colormap, low, high)
    local channels = gpu.array({ 0, 1, 2 }, { device = array.device })
    return interpolate(gpu.expand_dims(array, -1), channels, stops_of(colormap, array.device), 3,
        low, high)
end

---The array as uint8, from 0 at `low` to 255 at `high`. NaN is 0.
---@param array gpuops.Array
---@param low number
---@param high number
---@return gpuops.Array
function colours.levels(array, low, high)
    return interpolate(array, 0, gpu.array({ 0.0, 255.0 }, { device = array.device }), 1, low, high)
end

---The value that is white in a picture of this dtype.
---@param dtype gpuops.Dtype
---@return number
function colours.white(dtype)
    return dtype == gpu.uint16 and 65535 or values.is_integer(dtype) and 255 or 1
end

---The value as a picture: a matrix, or an array with a last axis of 2 to 4 channels.
---@param value any
---@param colormap any
---@return gpuops.Array
function colours.picture(value, colormap)
    local array = extent.real_array(value)
    if array.ndim == 3 and array.shape[3] == 1 then
        array = gpu.squeeze(array, 3)
    end
    if array.ndim ~= 2 and (array.ndim ~= 3 or array.shape[3] > 4 or array.shape[3] == 0) then
        core.raise("a picture has shape {rows, columns} or {rows, columns, 1 to 4 channels}, not %s",
            shapes.text(array.shape))
    elseif array.ndim == 3 and colormap ~= nil then
        core.raise("a colormap takes a matrix, not shape %s", shapes.text(array.shape))
    end
    return array
end

local OTHER_FORMATS = " jpg jpeg gif bmp tif tiff webp svg pdf ppm pgm "

local function check_suffix(path)
    local suffix = type(path) == "string" and path:match "%.(%a+)$"
    if suffix and OTHER_FORMATS:find(" " .. suffix:lower() .. " ") then
        core.raise("'%s': only PNG can be written, so end the name with .png", path)
    end
end

---Writes an array as a PNG file: grey, grey and alpha, RGB, RGBA, or through a colour map.
---@param ... any path, a [, colormap] [, {vmin, vmax}]
function colours.imwrite(...)
    local path, value, colormap, vmin, vmax =
        core.options(2, 1, { "colormap", "vmin", "vmax" }, ...)
    check_suffix(path)
    local array = colours.picture(value, colormap)
    if colormap ~= nil then
        array = colours.mapped(array, colormap, extent.scale(array, vmin, vmax))
    elseif vmin or vmax or (array.dtype ~= gpu.uint8 and array.dtype ~= gpu.uint16) then
        array = colours.levels(array, extent.scale(array, vmin, vmax, colours.white(array.dtype)))
    end
    core.write_png(path, array)
end

return colours
