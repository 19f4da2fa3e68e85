-- Lays out the benchmark table, in Markdown.
local report = {}

local function number_only(value)
    return type(value) == "number" and value or nil
end

local function show_time(row, microseconds)
    if not number_only(microseconds) then
        return microseconds and "failed" or "-"
    end
    local value = row.process and microseconds / 1000 or microseconds
    return (value < 100 and "%.1f" or "%.0f"):format(value) .. (row.process and " ms" or "")
end

local function show_ratio(numerator, denominator)
    if number_only(numerator) and number_only(denominator) then
        return ("%.2f"):format(numerator / denominator)
    end
    return "-"
end

local function best_peer(times, peers)
    local best
    for _, peer in ipairs(peers) do
        local time = number_only(times[peer])
        best = time and math.min(time, best or time) or best
    end
    return best
end

local function row_cells(result, peers, has_baseline)
    local row, times = result.row, result.times
    local best = best_peer(times, peers)
    local cells = { row.name, show_time(row, result.floor) }
    for _, peer in ipairs(peers) do
        cells[#cells + 1] = show_time(row, times[peer])
    end
    return table.move({
        show_time(row, times.gpuops), show_ratio(times.gpuops, best),
        show_time(row, times.baseline), show_ratio(times.gpuops, times.baseline),
    }, 1, has_baseline and 4 or 2, #cells + 1, cells)
end

-- The lines of a table, given its rows of strings with the heading first.
function report.align(grid)
    local widths, rule, lines = {}, {}, {}
    for _, cells in ipairs(grid) do
        for column, cell in ipairs(cells) do
            widths[column] = math.max(widths[column] or 0, #cell)
            rule[column] = ("-"):rep(widths[column] - 1) .. (column == 1 and "-" or ":")
        end
    end
    table.insert(grid, 2, rule)
    for index, cells in ipairs(grid) do
        for column, cell in ipairs(cells) do
            cells[column] = ("%" .. (column == 1 and "-" or "") .. widths[column] .. "s"):format(cell)
        end
        lines[index] = "| " .. table.concat(cells, " | ") .. " |"
    end
    return lines
end

local function summarize(results, peers)
    local lines = {}
    for _, peer in ipairs(peers) do
        local logs, count = 0, 0
        for _, result in ipairs(results) do
            if number_only(result.times.gpuops) and number_only(result.times[peer]) then
                logs, count = logs + math.log(result.times.gpuops / result.times[peer]), count + 1
            end
        end
        if count > 1 then
            lines[#lines + 1] = ("\ngpuops / %s, geometric mean of %d rows: %.2f"):format(
                peer, count, math.exp(logs / count))
        end
    end
    return table.concat(lines)
end

-- Each result is { row =, times = (by contender), floor = }. Failures follow the table.
function report.format(results, peers, has_baseline)
    local heading = { "Workload", "Floor", table.unpack(peers) }
    table.move({ "gpuops", "/ best peer" }, 1, 2, #heading + 1, heading)
    if has_baseline then
        table.move({ "baseline", "/ baseline" }, 1, 2, #heading + 1, heading)
    end
    local grid, failures = { heading }, {}
    for _, result in ipairs(results) do
        grid[#grid + 1] = row_cells(result, peers, has_baseline)
        for contender, time in pairs(result.times) do
            if not number_only(time) then
                failures[#failures + 1] = ("\n%s, %s: %s"):format(result.row.name, contender, time)
            end
        end
    end
    return table.concat(report.align(grid), "\n") .. "\n" .. summarize(results, peers)
        .. table.concat(failures)
end

return report
