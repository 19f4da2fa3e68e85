-- Line and scatter plots in the terminal. The device marks a small canvas, and only that is read.
local core = require "gpuops.core"
local extent = require "gpuops.show.extent"
local gpu = require "gpuops.own"
local shapes = require "gpuops.shapes"
local terminal = require "gpuops.show.terminal"
local values = require "gpuops.values"

local plot = {}

local DOTS_ACROSS, DOTS_DOWN, BRAILLE = 2, 4, 0x2800
local DOT_BITS = { 0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80 }
local MARKERS = { "*", "o", "+", "x", "#", "@" }
local COLOURS = { 34, 33, 32, 31, 35, 36 }

-- With sorted x, a line within one column is left to fill_columns, so a point costs O(1).
local NO_LINES, BETWEEN_COLUMNS, ALL_LINES = 0, 1, 2

-- Threads may race, but each writes the same value. Halves keep a wide range finite.
local preamble = [[
__device__ inline int dot_of(double value, double origin, double scale, int dots) {
    const double position = (value / 2 - origin / 2) * scale + 0.5;
    return position >= dots ? dots - 1 : position > 0 ? int(position) : 0;
}

__device__ inline int part_of(int distance, int step, int steps) {
    return (2 * distance * step + (distance < 0 ? -steps : steps)) / (2 * steps);
}
]]

local operation = [[
    const double u = X_AT(i), v = double(y[i]);
    if (!isfinite(u) || !isfinite(v)) continue;
    const int column = dot_of(u, left, x_scale, width), row = dot_of(v, top, y_scale, height);
    if (!canvas[row * width + column]) canvas[row * width + column] = 1;
    if (lines == 0 || i + 1 == n) continue;

    const double next_u = X_AT(i + 1);
    const int across = dot_of(next_u, left, x_scale, width) - column;
    if (across == 0 && lines == 1) continue;
    const double next_v = double(y[i + 1]);
    if (!isfinite(next_u) || !isfinite(next_v)) continue;
    const int down = dot_of(next_v, top, y_scale, height) - row;
    const int steps = max(abs(across), abs(down));
    for (int step = 1; step < steps; step++)
        canvas[(row + part_of(down, step, steps)) * width + column + part_of(across, step, steps)] = 1;
]]

local function tracer(x_parameter, x_at)
    local kernel = core.ElementwiseKernel {
        in_params = "raw Y y, int32 lines, int32 width, int32 height, float64 left, float64 top,"
            .. " float64 x_scale, float64 y_scale" .. x_parameter,
        out_params = "raw uint8 canvas",
        operation = operation:gsub("X_AT%((.-)%)", x_at),
        preamble = preamble,
        name = "plot",
    }
    return core.primitive("scatter", function(...) kernel(...) end)
end

local trace_by_position = tracer("", "double(%1 + 1)")
local trace_by_x = tracer(", raw X x", "double(x[%1])")

local function fill_columns(dots, width, height)
    for column = 1, width do
        local first, last = height + 1, 0
        for row = 1, height do
            if dots[row][column] == 1 then
                first, last = math.min(first, row), row
            end
        end
        for row = first, last do
            dots[row][column] = 1
        end
    end
end

-- Rows of 0 and 1, with a dot for each part of each of the screen's cells.
local function trace(view, y)
    local width, height = view.screen.width * DOTS_ACROSS, view.screen.height * DOTS_DOWN
    local canvas = gpu.zeros({ height, width }, { dtype = "uint8", device = y.device })
    local arguments = {
        y, view.lines, width, height, view.left, view.top,
        (width - 1) / (view.right / 2 - view.left / 2),
        (height - 1) / (view.bottom / 2 - view.top / 2), view.x,
    }
    table.move({ canvas, { size = #y } }, 1, 2, #arguments + 1, arguments)
    local kernel = view.x and trace_by_x or trace_by_position
    kernel(table.unpack(arguments))
    local dots = gpu.totable(canvas)
    if view.lines == BETWEEN_COLUMNS then
        fill_columns(dots, width, height)
    end
    return dots
end

local function cell_bits(dots, row, column)
    local bits = 0
    for index, bit in ipairs(DOT_BITS) do
        local line = dots[(row - 1) * DOTS_DOWN + (index + 1) // DOTS_ACROSS]
        bits = bits | bit * line[(column - 1) * DOTS_ACROSS + (index - 1) % DOTS_ACROSS + 1]
    end
    return bits
end

-- Without colour, several series are told apart by their markers.
local function glyph(screen, bits, series, count)
    local style = (series - 1) % #COLOURS + 1
    if screen.coloured then
        return ("\27[%dm%s\27[0m"):format(COLOURS[style], utf8.char(BRAILLE + bits))
    end
    return count > 1 and MARKERS[style] or utf8.char(BRAILLE + bits)
end

local function render(screen, traces)
    local rows = {}
    for row = 1, screen.height do
        local cells = {}
        for column = 1, screen.width do
            cells[column] = " "
            for series, dots in ipairs(traces) do
                local bits = cell_bits(dots, row, column)
                cells[column] = bits ~= 0 and glyph(screen, bits, series, #traces) or cells[column]
            end
        end
        rows[row] = table.concat(cells)
    end
    return rows
end

local function legend(screen, given, count)
    local names = values.plain_table(given)
    if given ~= nil and not (names and #names == count) then
        core.raise("names must be a list with one entry for each of the %d series", count)
    end
    local entries = {}
    for series = 1, count do
        local sample = glyph(screen, 0x36, series, count)
        entries[series] = sample .. " " .. tostring(names and names[series] or series)
    end
    return (names or count > 1) and table.concat(entries, "   ") or nil
end

local function is_monotonic(x)
    if #x < 3 then
        return true
    end
    local earlier, later = x[{ { 1, -2 } }], x[{ { 2, -1 } }]
    return not gpu.any(gpu.less(later, earlier)) or not gpu.any(gpu.greater(later, earlier))
end

local function lines_for(style, x)
    style = values.choice(style, "style", { "auto", "lines", "dots" })
    if style ~= "dots" and (not x or is_monotonic(x)) then
        return BETWEEN_COLUMNS
    end
    return style == "lines" and ALL_LINES or NO_LINES
end

local function check_data(first, second)
    local device = values.device_among(first, second)
    local x = second ~= nil and extent.real_array(first, device) or nil
    local y = extent.real_array(second == nil and first or second, device)
    if y.ndim < 1 or y.ndim > 2 then
        core.raise("y must be a vector, or a matrix with a column for each series, not shape %s",
            shapes.text(y.shape))
    elseif y.ndim == 2 and y.shape[2] > 2 * #MARKERS then
        core.raise("y of shape %s has %d series, and %d can be drawn; try y.T or imshow",
            shapes.text(y.shape), y.shape[2], 2 * #MARKERS)
    elseif x and (x.ndim ~= 1 or #x ~= #y) then
        core.raise("x of shape %s must be a vector as long as y of shape %s", shapes.text(x.shape),
            shapes.text(y.shape))
    end
    return x, y
end

local function draw(view, y, names)
    local count, traces = y.ndim == 2 and y.shape[2] or 1, {}
    local caption = legend(view.screen, names, count)
    for series = 1, count do
        traces[series] = trace(view, y.ndim == 2 and y[{ {}, series }] or y)
    end
    -- The middle position is rounded only where that moves it by less than a cell.
    terminal.draw(view.screen, render(view.screen, traces),
        terminal.labels(view.left, view.right, not view.x and #y > view.screen.width),
        terminal.labels(view.top, view.bottom), caption)
end

---Draws y, or each column of y, against x or against its positions from 1.
---@param ... any [x,] y [, {title, names, style, width, height}]
function plot.plot(...)
    local first, second, title, names, style, width, height =
        core.options(1, 1, { "y", "title", "names", "style", "width", "height" }, ...)
    local x, y = check_data(first, second)
    local view = { screen = terminal.screen(width, height, title), x = x, lines = lines_for(style, x) }
    local bottom, top = extent.finite(y)
    local left, right = 1, #y
    if x then
        left, right = extent.finite(x) --[[@as integer, integer]]
    end
    if not (left and bottom and top) then
        return terminal.draw_nothing(view.screen, y.size == 0 and "no points" or "no finite points")
    end
    view.left, view.right = extent.widened(left, right)
    view.bottom, view.top = extent.widened(bottom, top)
    draw(view, y, names)
end

return plot
