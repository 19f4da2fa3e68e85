-- Pictures in the terminal. The device shrinks the array, and only the small result is read.
local colours = require "gpuops.show.colours"
local core = require "gpuops.core"
local extent = require "gpuops.show.extent"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local terminal = require "gpuops.show.terminal"

local imshow = {}

local SHADES, MISSING, SCALE_CELLS = " .:-=+*#%@", "?", 20

-- Each pixel is the mean of the elements under it that are not NaN. Rows are averaged first and
-- columns then, which gives the device many short loops.
local shrink_axis = core.ElementwiseKernel {
    in_params = "raw T x, int64 before, int64 after, int64 inner",
    out_params = "float64 mean",
    operation = [[
        const long long outer = i / inner / after, pixel = i / inner % after;
        const long long first = pixel * before / after;
        const long long end = max((pixel + 1) * before / after, first + 1);
        const double weight = 0x1p-32; // keeps a sum of huge values finite
        double sum = 0, count = 0;
        for (long long k = first; k < end; k++) {
            const double value = double(x[(outer * before + k) * inner + i % inner]);
            if (!isnan(value)) sum += value * weight, count += 1;
        }
        mean = sum / count / weight;
    ]],
    name = "shrink",
}

local function resized(array, axis, size)
    return shrink_axis(array, array.shape[axis], size, shapes.size(array.shape, axis + 1),
        { size = shapes.splice(array.shape, axis, 1, { size }) })
end

-- A cell is twice as tall as it is wide. Pixels stay square unless the picture would be a sliver.
local function fit(screen, rows, columns)
    local zoom = math.min(screen.width / columns, 2 * screen.height / rows)
    zoom = zoom >= 2 and zoom // 2 * 2 or zoom
    local function cells(exact, room)
        return math.min(math.max(math.floor(exact + 0.5), 4), room)
    end
    screen.width, screen.height = cells(columns * zoom, screen.width), cells(rows * zoom / 2, screen.height)
end

local function colour_code(pixel, is_exact)
    local red, green, blue = pixel[1], pixel[2] or pixel[1], pixel[3] or pixel[1]
    if is_exact then
        return ("2;%d;%d;%d"):format(red, green, blue)
    elseif red == green and green == blue and red > 3 and red < 243 then
        return ("5;%d"):format(232 + (red - 3) // 10)
    end
    local index = 0
    for _, sample in ipairs { red, green, blue } do
        index = 6 * index + (sample < 48 and 0 or math.max((sample - 35) // 40, 1))
    end
    return ("5;%d"):format(16 + index)
end

-- Two rows of pixels make a row of cells.
local function coloured_rows(pixels)
    local announced = os and os.getenv "COLORTERM"
    local is_exact, rows = announced == "truecolor" or announced == "24bit", {}
    for row = 1, #pixels, 2 do
        local cells = {}
        for column, upper in ipairs(pixels[row]) do
            cells[column] = ("\27[38;%s;48;%sm▀"):format(colour_code(upper, is_exact),
                colour_code((pixels[row + 1] or pixels[row])[column], is_exact))
        end
        rows[#rows + 1] = table.concat(cells) .. "\27[0m"
    end
    return rows
end

local function shaded_rows(means, low, high)
    local rows = {}
    for row, line in ipairs(gpu.totable(means)) do
        local cells = {}
        for column, mean in ipairs(line) do
            local position = (mean / 2 - low / 2) / (high / 2 - low / 2) * #SHADES
            local shade = math.floor(math.min(#SHADES - 1, math.max(0, position))) + 1
            cells[column] = mean ~= mean and MISSING or SHADES:sub(shade, shade)
        end
        rows[row] = table.concat(cells)
    end
    return rows
end

local function render(screen, array, colormap, low, high)
    local height = screen.height * (screen.coloured and 2 or 1)
    local means = resized(resized(array, 1, height), 2, screen.width)
    if not screen.coloured then
        return shaded_rows(means.ndim == 3 and gpu.mean(means, 3) or means, low, high)
    end
    return coloured_rows(gpu.totable(means.ndim == 3 and colours.levels(means, low, high)
        or colours.mapped(means, colormap, low, high)))
end

local function scale_bar(screen, colormap, low, high)
    local ramp = gpu.linspace(0, 1, SCALE_CELLS)
    local pixels = gpu.totable(colours.mapped(ramp, colormap, 0, 1))
    local labels = terminal.labels(low, high)
    local bar = screen.coloured and coloured_rows { pixels }[1] or "[" .. SHADES .. "]"
    return ("%s %s %s"):format(labels[1], bar, labels[3])
end

---Draws a matrix through a colour map, or an RGB image as it is.
---@param ... any a [, colormap] [, {vmin, vmax, title, width, height}]
function imshow.imshow(...)
    local value, colormap, vmin, vmax, title, width, height =
        core.options(1, 1, { "colormap", "vmin", "vmax", "title", "width", "height" }, ...)
    local array, screen = colours.picture(value, colormap), terminal.screen(width, height, title)
    if array.size == 0 then
        return terminal.draw_nothing(screen, "shape " .. shapes.text(array.shape))
    end
    local rows, columns, channels = table.unpack(array.shape)
    if channels then
        array = array[{ {}, {}, { 1, channels < 3 and 1 or 3 } }]
    end
    local low, high = extent.scale(array, vmin, vmax, channels and colours.white(array.dtype))
    local caption = not channels and scale_bar(screen, colormap, low, high) or nil
    fit(screen, rows, columns)
    terminal.draw(screen, render(screen, array, colormap, low, high),
        terminal.labels(1, columns, true), terminal.labels(1, rows, true), caption)
end

return imshow
