-- What plots and pictures share: the room to draw in, labels, and the frame with its axes.
local core = require "gpuops.core"

local terminal = {}

local PLAIN_COLUMNS, PLAIN_ROWS, LARGEST_SIZE = 80, 24, 4096
local LABEL_ROOM, CAPTION_ROOM = 14, 6

---@class gpuops.Screen
---@field width integer cells inside the frame
---@field height integer
---@field coloured boolean
---@field title? string

local function size_option(value, what, default)
    local size = value == nil and math.max(default, 2) or core.integer(value, what)
    if size < 2 or size > LARGEST_SIZE then
        core.raise("%s must be from 2 to %d, not %d", what, LARGEST_SIZE, size)
    end
    return size
end

---The room on Lua's default output, from a function's options.
---@param width any
---@param height any
---@param title any
---@return gpuops.Screen
function terminal.screen(width, height, title)
    if not io then
        core.raise("this Lua state has no io library to draw with")
    elseif title ~= nil and type(title) ~= "string" then
        core.raise("title must be a string, not %s", core.describe(title))
    end
    local columns, rows = core.terminal_size(io.output())
    local getenv = os and os.getenv or function(_) end
    return {
        width = size_option(width, "width",
            (columns and columns > 0 and columns or PLAIN_COLUMNS) - LABEL_ROOM),
        height = size_option(height, "height",
            (rows and rows > 0 and rows or PLAIN_ROWS) - CAPTION_ROOM),
        coloured = columns ~= nil and (getenv "NO_COLOR" or "") == "" and getenv "TERM" ~= "dumb",
        title = title,
    }
end

---A number, with the digits that tell it from others along an axis of this span.
---@param value number
---@param span number
---@return string
function terminal.label(value, span)
    span = math.abs(span)
    if math.abs(value) < span * 1e-4 then
        return "0"
    elseif value == math.floor(value) and math.abs(value) < 1e9 then
        return ("%.0f"):format(value)
    end
    local lead = span > 0 and math.log(math.abs(value) / span, 10) or 0
    local whole_digits = math.abs(value) < 1e9 and math.log(math.abs(value), 10) + 1 or 0
    return ("%." .. math.floor(math.min(math.max(4, 4 + lead, whole_digits), 17)) .. "g"):format(value)
end

---The labels of the two ends and the middle of an axis.
---@param first number
---@param last number
---@param whole? boolean whether it counts, and so has no fractions
---@return string[]
function terminal.labels(first, last, whole)
    local span, middle = last / 2 - first / 2, first / 2 + last / 2
    middle = whole and math.floor(middle) or middle
    local is_between = middle ~= first and middle ~= last
    return {
        terminal.label(first, span), is_between and terminal.label(middle, span) or "",
        terminal.label(last, span),
    }
end

local function bottom_axis(width, labels)
    local first, middle, last = table.unpack(labels)
    local centre = (width + 1) // 2
    local before = centre - 1 - #middle // 2 - #first
    local after = width - #first - before - #middle - #last
    if middle == "" or before < 2 or after < 2 then
        return "┬" .. ("─"):rep(width - 2) .. (width > 1 and "┬" or ""),
            first .. (" "):rep(math.max(width - #first - #last, 1)) .. last
    end
    return "┬" .. ("─"):rep(centre - 2) .. "┬" .. ("─"):rep(width - centre - 1) .. "┬",
        first .. (" "):rep(before) .. middle .. (" "):rep(after) .. last
end

---Writes rows of `screen.width` cells between two axes, with a line of text below if there is one.
---@param screen gpuops.Screen
---@param rows string[]
---@param across string[] labels from left to right
---@param down string[] labels from top to bottom
---@param caption? string
function terminal.draw(screen, rows, across, down, caption)
    local ticks = { [#rows] = down[3] }
    ticks[(#rows + 1) // 2] = #rows > 2 and down[2] ~= "" and down[2] or nil
    ticks[1] = down[1]
    local margin = math.max(#down[1], #(ticks[(#rows + 1) // 2] or ""), #down[3])
    local indent, lines = (" "):rep(margin + 2), {}
    lines[1] = screen.title and indent .. screen.title
    for number, row in ipairs(rows) do
        local tick = ticks[number] or ""
        lines[#lines + 1] = (" "):rep(margin - #tick) .. tick .. (tick == "" and " │" or " ┤")
            .. row:sub(1, (row:find "[^ ] *$" or 0))
    end
    local rule, labels = bottom_axis(screen.width, across)
    lines[#lines + 1] = (" "):rep(margin + 1) .. "└" .. rule
    lines[#lines + 1] = indent .. labels
    lines[#lines + 1] = caption and indent .. caption
    io.write(table.concat(lines, "\n"), "\n")
end

---Writes one line in place of a drawing.
---@param screen gpuops.Screen
---@param reason string
function terminal.draw_nothing(screen, reason)
    io.write(screen.title and screen.title .. ": " or "", "nothing to draw (", reason, ")\n")
end

return terminal
