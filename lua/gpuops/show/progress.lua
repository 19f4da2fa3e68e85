-- A loop that shows how far it has come.
local core = require "gpuops.core"
local gpu = require "gpuops.own"

local progress = {}

local REDRAW_SECONDS, WIDEST_BAR, PLAIN_COLUMNS = 0.1, 30, 80

local function duration(seconds)
    if seconds < 60 then
        return ("%.1f s"):format(seconds)
    end
    local whole = math.floor(math.min(seconds, 1e12))
    return ("%d:%02d:%02d"):format(whole // 3600, whole // 60 % 60, whole % 60)
end

local function show(meter, ending)
    local done, total, elapsed = meter.done, meter.total, gpu.clock() - meter.start
    local figures = ("%3d%%  %d/%d  %s"):format(math.floor(100 * (done / total)), done, total,
        duration(elapsed))
    if done > 0 and ending == "" then
        figures = ("%s, %s left"):format(figures, duration(elapsed * (total - done) / done))
    end
    local room = math.min(WIDEST_BAR, meter.columns - #meter.title - #figures - 2)
    local filled = math.floor(room * (done / total))
    io.stderr:write("\r", meter.title, ("█"):rep(filled), ("░"):rep(room - filled), " ", figures,
        "\27[K", ending)
end

local function advance(meter)
    meter.done = meter.begun
    if meter.done >= meter.total then
        return nil
    elseif meter.columns and gpu.clock() >= meter.due then
        meter.due = gpu.clock() + REDRAW_SECONDS
        show(meter, "")
    end
    meter.begun = meter.begun + 1
    return meter.begun
end

-- However the loop ends, its line is finished.
local function finish(meter)
    if meter.columns and meter.total > 0 then
        show(meter, "\n")
    end
end

---For a generic `for`: counts from 1 to n, with a bar on stderr if that is a terminal.
---@param ... any n [, title]
---@return fun(): integer? step
---@return nil state
---@return nil start
---@return table closer
function progress.progress(...)
    local count, title = core.options(1, 1, { "title" }, ...)
    local columns = io and core.terminal_size(io.stderr)
    local meter = {
        total = core.integer(count, "n"),
        title = title and tostring(title) .. " " or "",
        columns = columns == 0 and PLAIN_COLUMNS or columns,
        start = gpu.clock(),
        due = -math.huge,
        begun = 0,
        done = 0,
    }
    local closer = setmetatable({}, { __close = function() finish(meter) end })
    return function() return advance(meter) end, nil, nil, closer
end

return progress
